"""Training the adapters (section 3.2). `run.train` is the way in, and `trainer` holds the step itself."""
