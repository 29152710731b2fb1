"""Outpainting's terms that depend on the solver's state, and so cannot be tabulated."""

import numpy as np

from keepform.imaging.resampling import blurred, distance_to
from keepform.synthesis.shiftmap.energy import Cost
from keepform.synthesis.shiftmap.labelling import PINNED, ShiftMap, listed
from keepform.synthesis.shiftmap.solver import Solver

BORDER_WIDTH = 3  # pixels of the coarse level: the median width of the ragged border


def ragged_border(solver: Solver) -> Cost:
    """A reward for extending the kept photo's label by a random width, so that no seam follows the photo's frame."""
    noise = blurred(solver.rng.standard_normal(solver.level.shape), 2)
    width = BORDER_WIDTH * np.exp(0.5 * noise / noise.std())
    reward = np.maximum(1 - (distance_to(solver.level.kept) - 1) / width, 0)
    return lambda shift_map, pixels, labels: -reward[*coarse_pixels(solver, shift_map, pixels).T] * (labels == PINNED)


def repetition(solver: Solver) -> Cost:
    """The repetition penalty: how distinctive a source pixel is, times how often it would then have been copied."""
    features = solver.features
    # An edge that runs right across is meant to repeat.
    edges = np.maximum(features.edge_strength - np.median(features.edge_strength, 1, keepdims=True), 0)
    distinctive = blurred(edges, 1) + features.low_passed.cut_cost
    free = listed(solver.free)

    def cost(shift_map: ShiftMap, pixels: np.ndarray, labels: np.ndarray | int) -> np.ndarray:
        shown = coarse_origins(solver, shift_map, free, shift_map.labels[solver.free])
        uses = np.bincount(np.ravel_multi_index(shown, features.shape), minlength=edges.size).reshape(features.shape)
        origins = coarse_origins(solver, shift_map, pixels, labels)
        return distinctive[origins] * (uses[origins] + (labels != shift_map.labels[*pixels.T]))

    return cost


def mean_unary_cost(solver: Solver) -> float:
    state = solver.shift_map, listed(solver.free), solver.shift_map.labels[solver.free]
    return sum(term.weight * float(term.function(*state).mean()) for term in solver.unary)


def coarse_pixels(solver: Solver, shift_map: ShiftMap, pixels: np.ndarray) -> np.ndarray:
    """Canvas pixels of a shift map at any level, at the solver's own level."""
    if shift_map.level is solver.level:
        return pixels
    return (np.add(pixels, 0.5) * solver.level.shape / shift_map.level.shape).astype(int)


def coarse_origins(
    solver: Solver, shift_map: ShiftMap, pixels: np.ndarray, labels: np.ndarray | int
) -> tuple[np.ndarray, ...]:
    """The rows and columns of the source that those pixels would show, at the solver's own level."""
    axes = zip(pixels.T, shift_map.label_set.shifts.T, shift_map.features.shape, solver.features.shape, strict=True)
    return tuple((at + shifts[labels]).clip(0, full - 1) * size // full for at, shifts, full, size in axes)
