"""Objects at full resolution: cutting them out, their shadows, and setting them down again. No torch here."""
