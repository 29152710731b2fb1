"""The command line: a thin front end that imports nothing heavy until a command runs."""
