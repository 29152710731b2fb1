"""Variations at the photo's own resolution: `planning` says what may vary, and `building` makes each picture."""
