"""New pixels from the photo's own: PatchMatch, patch voting, graph cuts and warps. No torch here."""
