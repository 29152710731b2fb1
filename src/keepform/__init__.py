"""One photo in, new pictures out that keep its structure."""
