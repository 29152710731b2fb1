"""Resampling, windows, histograms and grain, on NumPy arrays. No torch here."""
