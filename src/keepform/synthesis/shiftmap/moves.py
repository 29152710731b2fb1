"""Moves of the search. Each proposes more labels to a solver, and expands them."""

import numpy as np

from keepform.synthesis.shiftmap.labelling import PINNED
from keepform.synthesis.shiftmap.solver import Solver

SLIDES = 28  # sideways shifts of the kept photo


def rematch(solver: Solver) -> None:
    """Runs PatchMatch again on the mean of the guide and the result, whose edges are sharper."""
    shown = solver.shift_map.shown(solver.features.descriptor)
    solver.propose(solver.match((shown + solver.guide.descriptor) / 2))
    if solver.canvas.kept is not None:
        add_aligned_labels(solver, solver.label_set.shifts[PINNED, 0])
        _add_slides(solver)
    solver.sweep()


def add_aligned_labels(solver: Solver, row_shift: int) -> None:
    """Adds each label in use again with this vertical shift, at which their horizons meet."""
    if not solver.canvas.wrap[0]:
        labels = solver.label_set
        for label in np.unique(solver.shift_map.labels):
            labels.add((row_shift, labels.shifts[label, 1]), labels.starts[label])


def _add_slides(solver: Solver) -> None:
    """Adds the kept photo shifted sideways, which continues a horizon or a table's edge."""
    if len(columns := np.flatnonzero(solver.free.any(0))):
        low, high = 4 - columns[-1], solver.features.shape[1] - 4 - columns[0]
        for step in np.arange(SLIDES) + solver.rng.random():
            solver.label_set.add((solver.label_set.shifts[PINNED, 0], round(low + step * (high - low) / SLIDES)))
