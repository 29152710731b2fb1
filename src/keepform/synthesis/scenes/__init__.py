"""Building a network's draft from the photo's own patches, so that rock, foliage, cloud and water take new outlines.

`pyramid` holds the photo at each level, and `drawing` has the texture optimiser follow one draft. What the draft has
to keep comes from `carrying`, which places whole things, or from `extrapolation`, which continues a kept photo.
`relayout` warps a finished picture.
"""
