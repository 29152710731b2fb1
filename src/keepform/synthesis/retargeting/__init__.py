"""Retargeting: the frame of another shape that loses and invents least.

It is a multi-operator search (Rubinstein, Shamir and Avidan, 2009) over cropping, axis-aligned scaling of the
background (Panozzo, Weber and Sorkine, 2012) and extension. `maps` measures the photo, `frames` lists the candidates,
`costs` scores them all at once, and `planning` picks one. Axes are in NumPy's order: rows, then columns.
"""
