"""Texture optimisation: the one coarse-to-fine loop of PatchMatch and voting.

`optimiser` is the loop, `fields` what it does with its matches, and `rendering` the way from matches to pixels.
A variation, an outpainting, a fill and a repainting differ only in the `Level`s that they give it.
"""
