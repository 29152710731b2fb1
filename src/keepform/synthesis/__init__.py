"""New pixels from the photo's own: PatchMatch, patch voting, seams and warps. No torch here."""
