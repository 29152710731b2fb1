"""A move for thin bands, such as a sliver of sky, which are too small for PatchMatch to find."""

import cv2
import numpy as np

from keepform.synthesis.shiftmap.labelling import listed
from keepform.synthesis.shiftmap.outpainting.tables import CostTable, band_of_each_row
from keepform.synthesis.shiftmap.outpainting.terms import unary_costs
from keepform.synthesis.shiftmap.solver import Solver

TRIALS, STRIP = 30, (15, 3)  # its width and height
COSTLY = 0.09


def expand_strips(solver: Solver) -> None:
    """Samples pixels with a high unary cost, and expands the shift to the source's cheapest strip for their row."""
    _, when_copied = next(x.function for x in solver.energy.unary if isinstance(x.function, CostTable)).table(solver)
    free, bands = listed(solver.free), band_of_each_row(solver)
    for _ in range(TRIALS):
        if (excess := np.maximum(unary_costs(solver) - COSTLY, 0, dtype=float)).sum() < 1:
            return
        pixel = free[solver.rng.choice(len(free), p=excess**2 / np.square(excess).sum())]
        costs = cv2.blur(when_copied[bands[pixel[0]]] + solver.features.access, STRIP)
        best = np.unravel_index((costs + 0.02 * solver.rng.random(costs.shape)).argmin(), costs.shape)
        solver.expand([solver.add_label(best - pixel, pixel)])
