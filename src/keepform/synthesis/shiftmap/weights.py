"""The energy of a rearranged photo: every term, and its weight."""

from keepform.synthesis.shiftmap.features import SeamWeights

SEAM = SeamWeights(
    height=0.6,
    log_texture=0.2,
    gradient=3.0,
    horizon=0.3,
    surface=0.2,
    line=0.5,
    any_cut=0.01,
    salient_cut=0.8,
    thing_cut=1.0,
)
