"""The detail pass: a small draft rebuilt at full resolution from the photo itself. No torch here."""
