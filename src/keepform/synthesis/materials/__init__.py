"""Seamless materials: a texture and its maps, seen straight on, evenly lit, and closed into a loop each way.

`perspective` and `light` prepare the photo, and `outliers` finds the part to use. A `tiling` is a series of `loops`,
whose strips meet along elastic `seams`. `rendering` applies a loop to each picture of the set.
"""
