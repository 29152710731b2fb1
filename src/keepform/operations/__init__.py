"""One module an operation, which declares its recipe, its inputs and its function."""
