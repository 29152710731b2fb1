"""Filling holes by patch voting."""
