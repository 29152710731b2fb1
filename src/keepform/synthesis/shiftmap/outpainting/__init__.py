"""The detail pass beyond the photo's frame."""
