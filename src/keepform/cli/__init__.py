"""The command line: a thin front end that imports nothing heavy until a command runs."""

import os

# Read when NumPy loads. OpenBLAS's idle threads would go on spinning, on cores that other pictures need.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
