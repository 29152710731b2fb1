"""Seamless materials: a texture and its maps, straightened, evenly lit, and rearranged as one.

`lattice` finds a regular pattern and `straightening` fits it to the tile. `light` evens the colour, and `outliers`
marks what to leave out. `arrangement` says where the patches of a `quilt` go, `seams` says what their borders cost, and
`rendering` applies the quilt to each picture of the set.
"""
