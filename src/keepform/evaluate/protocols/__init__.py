"""One module an evaluation: what it compares, and the report that it gives."""
