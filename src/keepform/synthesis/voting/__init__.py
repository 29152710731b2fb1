"""Texture optimisation that follows a draft: how a variation's rock, foliage, cloud and water take new outlines.

`pyramid` holds the photo at each level, `optimisation` finds a nearest-neighbour field, and `blend` renders it.
"""
