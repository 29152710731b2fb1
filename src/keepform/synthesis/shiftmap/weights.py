"""The energy of each operation: every term, and its weight."""

from dataclasses import replace
from functools import partial

from keepform.synthesis.shiftmap import variation
from keepform.synthesis.shiftmap.defects import repeated_edges, total_defects, visible_seams
from keepform.synthesis.shiftmap.energy import Energy, Term
from keepform.synthesis.shiftmap.features import SeamWeights
from keepform.synthesis.shiftmap.outpainting import tables, terms

SEAM = SeamWeights(
    height=0.6,
    log_texture=0.2,
    gradient=3.0,
    horizon=0.3,
    surface=0.2,
    line=0.5,
    outline=0,  # squared differences would hold a variation too close to the photo
    any_cut=0.01,
    salient_cut=0.8,
    thing_cut=1.0,
)
TUNED_SIDE = 56  # the coarse level at which a variation's unary weights hold


def variation_energy(side: float) -> Energy:
    """For a coarse level of this `side`."""
    return Energy(
        seam=SEAM,
        draft=0.25 * _area_weight(side),
        coarse_unary=[Term(variation.horizon_mismatch, 1.5 * _area_weight(side))],
        defects=[Term(visible_seams, 1)],
        ranking=[
            Term(total_defects, 3),
            Term(repeated_edges, 99),
            Term(variation.histogram_distance, 18),
            Term(variation.dominant_share, 1),
            Term(variation.similarity, 4),
            Term(variation.distance_from_aim, 5),
        ],
    )


def dominant_shift_penalty(side: float) -> float:
    """The weight of the unary term that `variation.diversify` adds."""
    return 0.1 * _area_weight(side)


def outpainting_energy() -> Energy:
    """Its solvers share one table of costs, so it serves one canvas."""
    table = tables.CostTable(
        [
            Term(tables.foreign_surface, 0.6),
            Term(tables.missing_texture, 0.25),
            Term(tables.vertical_distance, 0.24),
            Term(tables.horizon_mismatch, 0.36),
            Term(tables.margin_depth, 0.06),
            Term(tables.upside_down, 0.5),
            Term(tables.mirrored_texture, 0.5),
            Term(tables.copied_margin, 0.36),
            Term(tables.copied_salience, 1.0),
        ]
    )
    return Energy(
        seam=replace(SEAM, height=0.84, outline=5.0, surface=0.4, line=3.0),
        draft=0.1,
        unary=[Term(table, 1), Term(terms.ragged_border, 0.1)],
        coarse_unary=[Term(terms.repetition, 0.09)],
        defects=[Term(partial(visible_seams, ceiling=8), 0.5)],
        ranking=[Term(total_defects, 1), Term(repeated_edges, 33), Term(terms.mean_unary_cost, 25)],
    )


def _area_weight(side: float) -> float:
    """Areas grow faster than seams, so unary weights fall as the coarse level grows."""
    return min(1.0, TUNED_SIDE / side)
