"""StructDiff: a small diffusion model fitted to one photo, and what can be done with it."""
