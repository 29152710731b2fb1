"""The arithmetic: pictures or features in, numbers out."""
