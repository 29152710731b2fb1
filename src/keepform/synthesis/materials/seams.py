"""What a seam between two parts of a texture costs, and the cheapest one round a new patch (Kwatra et al., 2003).

An origin is a flat index into the swatch, which is the texture at the size at which seams are placed.
"""

import numpy as np
from scipy import ndimage

from keepform.imaging.maxflow import min_cut
from keepform.imaging.resampling import Shape, blurred, distance_to, hull_of, resized
from keepform.synthesis.materials.lattice import structure_tensor
from keepform.synthesis.materials.outliers import outlier_map
from keepform.synthesis.source import Source

EMPTY = -1  # the origin of a pixel that no patch has covered
GRADIENT, GRAIN, DEPTH = 3.0, 4.0, 0.4  # the weights of features, where a colour channel's full range is 1
ANY_SEAM, SPLICE = 0.05, 1.0  # the cost of each step of a seam, and more for each side that lies within an element
SLIVER, PARTIAL = 0.8, 0.7  # along an element's outline: if it hides most of another, and if it is not whole itself
WIDEST_JOINT = 10  # pixels
HOLLOW = 2  # pixels within its convex hull, from which an element's outline is a neighbour's
QUANTA = 40  # to a unit of cost. Finer capacities slow the max-flow, and change nothing visible


class Swatch:
    """The source at `shape`, where `numbers` counts its stones, fruit or flowers from 1, and is 0 between them."""

    def __init__(self, source: Source, shape: Shape, numbers: np.ndarray) -> None:
        self.shape, self.scale, self.full_shape = shape, np.divide(shape, source.shape), source.shape
        self.pixels, self.colours, self.steps = source.at(shape), source.colours, (shape[1], 1)
        self.outliers = resized(outlier_map(source), shape)
        areas = np.bincount(numbers.ravel())[numbers[numbers > 0]]
        self.element_area, self.covered = float(np.median(areas)) if areas.size else 0, areas.size / numbers.size
        depth = distance_to((numbers == 0) | (ndimage.morphological_gradient(numbers, 3) > 0))
        tone = np.sqrt(self.pixels[..., : self.colours].mean(2, keepdims=True) + 0.01)  # so that dark edges count too
        (down, across), tensor = np.gradient(blurred(tone, 0.6), axis=(0, 1)), structure_tensor(tone, 2)
        grain = tensor / np.sqrt(tensor[..., :1] + 1e-8)
        planes = [self.pixels, GRADIENT * down, GRADIENT * across, GRAIN * grain, DEPTH * np.tanh(depth / 8)]
        self.features = np.dstack(planes).astype(np.float32)
        # By axis, and then for the pixel before a seam and the one after it.
        self._hidden = np.array([_hidden_shares(numbers, axis) for axis in (0, 1)])
        self._outlines = _outlines(numbers, self.element_area).reshape(2, 2, -1)
        self._splice = np.float32(SPLICE) * (numbers > 0).ravel()

    def seam_costs(self, first: np.ndarray, second: np.ndarray, axis: int) -> np.ndarray:
        """Of showing the origins `second` just after `first`.

        An element's outline hides any mismatch, since the element then lies in front of whatever is beyond it.
        """
        costs, step = np.zeros(first.shape, np.float32), self.steps[axis]
        seam = (second != first + step) & (first != EMPTY) & (second != EMPTY)
        first, second, table = first[seam], second[seam], self.features.reshape(-1, self.features.shape[2])
        gaps = (
            table.take(one, 0) - table.take(other, 0) for one, other in ((first, second - step), (first + step, second))
        )
        mismatch = sum(np.sqrt(np.einsum("ij,ij->i", gap, gap)) for gap in gaps)
        sliver = SLIVER * np.square(np.maximum(self._hidden[axis, 0, first], self._hidden[axis, 1, second]))
        splice = mismatch + self._splice[first] + self._splice[second]
        costs[seam] = ANY_SEAM + np.minimum(self.outline_costs(first, second, axis) + sliver, splice)
        return costs

    def outline_costs(self, first: np.ndarray, second: np.ndarray, axis: int) -> np.ndarray:
        return np.minimum(self._outlines[axis, 0, first], self._outlines[axis, 1, second])

    def cut(self, old: np.ndarray, new: np.ndarray, unary: np.ndarray) -> np.ndarray:
        """Where the `new` origins should replace the `old`, if each that does costs `unary` (Boykov et al., 2001)."""
        nodes, excess = np.arange(old.size, dtype=np.int32).reshape(old.shape), unary.astype(np.float32)
        neighbours, capacity = np.full((*old.shape, 4), -1, np.int32), np.zeros((*old.shape, 4), np.float32)
        for axis, (p, q) in enumerate(((np.s_[:-1, :], np.s_[1:, :]), (np.s_[:, :-1], np.s_[:, 1:]))):
            stay, enter, leave = (self.seam_costs(a[p], b[q], axis) for a, b in ((old, old), (old, new), (new, old)))
            saved = np.minimum(stay / (enter + leave + 1e-9), 1)  # an old seam goes if both of its pixels change
            excess[p] -= saved * enter
            excess[q] -= saved * leave
            neighbours[*p, 2 * axis + 1], capacity[*p, 2 * axis + 1] = nodes[q], (1 - saved) * enter
            neighbours[*q, 2 * axis], capacity[*q, 2 * axis] = nodes[p], (1 - saved) * leave
        # Each pixel's rounding error is passed on to the next, so that small unary costs still add up.
        quanta = np.diff(np.rint(np.cumsum(QUANTA * excess, dtype=float)), prepend=0).astype(np.float32)
        return min_cut(neighbours.reshape(-1, 4), np.rint(QUANTA * capacity).reshape(-1, 4), quanta).reshape(old.shape)


def _outlines(numbers: np.ndarray, usual: float) -> np.ndarray:
    """2 x 2 x H x W: by axis, the cost of a seam after and before each pixel that bounds an element and its joint.

    Other pixels get infinity. An element that is small, or partly hidden, is less fit to lie in front.
    """
    outlines, joint = np.full((2, 2, *numbers.shape), np.inf, np.float32), _joint_width(numbers)
    for number, spans in enumerate(ndimage.find_objects(numbers), 1):
        if spans is None:
            continue
        box = tuple(slice(max(span.start - WIDEST_JOINT - 2, 0), span.stop + WIDEST_JOINT + 2) for span in spans)
        own = numbers[box] == number
        others = (numbers[box] > 0) & ~own
        shown = blurred((distance_to(own) <= joint) & ~others, 1.5) > 0.5
        # A neighbour in front leaves a hollow. Notches between petals have no neighbour in them.
        hollows = others & (distance_to(~hull_of(own)) > HOLLOW)
        in_front = shown & (distance_to(hollows) > np.minimum(distance_to(others), joint + 2) + HOLLOW + 1)
        cost = PARTIAL * max(1 - 2 * own.sum() / usual, min(1, 15 * hollows.sum() / own.sum()))
        for axis, side in np.ndindex(2, 2):
            outlines[axis, side, *box][in_front & ~np.roll(shown, 2 * side - 1, axis)] = cost
    return outlines


def _joint_width(numbers: np.ndarray) -> float:
    """Of the mortar or the shadow between elements. It is 0 if they lie far apart, and slight in a loose pile."""
    distances, nearest = ndimage.distance_transform_edt(numbers == 0, return_indices=True)
    widths = 2 * distances[ndimage.morphological_gradient(numbers[*nearest], 2) > 0]
    narrow, usual, wide = np.quantile(widths, (0.2, 0.4, 0.7)) if widths.size else (0, 0, 0)
    return 0 if usual > WIDEST_JOINT else usual if wide < 2 * narrow + 2 else min(usual, 1.5)


def _hidden_shares(numbers: np.ndarray, axis: int) -> list[np.ndarray]:
    """The share of its element's chord that is lost if a pixel is the last one shown, and if it is the first."""
    place = np.indices(numbers.shape, np.float32)[axis]
    ends, starts = (numbers != np.roll(numbers, step, axis) for step in (-1, 1))
    before = place - np.maximum.accumulate(place * starts, axis)
    after = np.flip(np.minimum.accumulate(np.flip(np.where(ends, place, place.max()), axis), axis), axis) - place
    return [((numbers > 0) * one / (before + after + 1)).ravel() for one in (after, before)]
