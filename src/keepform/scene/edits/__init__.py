"""One module an operation. Each takes a `Scene`, a recipe and its input pictures, and returns a picture."""
