"""New pixels from the photo's own: PatchMatch, patch voting and shift-map editing. No torch here."""
