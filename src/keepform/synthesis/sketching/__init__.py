"""Texture by numbers (Hertzmann et al., 2001): a sketch's colours name surfaces, whose patches fill them."""
