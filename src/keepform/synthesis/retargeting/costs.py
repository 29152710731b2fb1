"""What each candidate frame loses and invents. A cost of 1 stands for a picture that no one would use."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from keepform.imaging.resampling import dilated
from keepform.synthesis.retargeting.frames import ROOM, Frames, Space
from keepform.synthesis.retargeting.maps import BAND, OUTLINE, Maps, Protected, sums_within

LOSS = 0.5  # of all the photo's importance
CLEARANCE, CROWDING = 9, 0.5  # cells that a thing wants round it, and the share of its cut cost that they are worth
SLIVER = 0.05  # of a thing: less than this, in or out, is only partly a cut
IMBALANCE = 2.0
# Each operator costs something to use at all, so that a crop wins where it will do, and then by its share of the frame.
SCALING, OUTPAINTING, PADDING = (0.03, 0.3), (0.1, 0.35), (0.65, 0.45)
DISTORTION, RISK = 0.8, 1.2
SCALES = 0.55, 2.2  # the least and the most for any row of background
BUSY, COVERED = 0.9, 12.0  # of detail, and of things, in the room for a headline


class Costs:
    """Each term has one value a frame."""

    def __init__(self, maps: Maps, frames: Frames) -> None:
        self.maps, self.frames = maps, frames
        self.first, self.last = maps.cells(frames.start), maps.cells(frames.stop)

    def lost_importance(self) -> np.ndarray:
        return LOSS * (1 - self._kept)

    def harm_to_things(self) -> np.ndarray:
        corners, back = _distinct(np.vstack([self.first, self.last]))
        return sum((_harm(one, corners[:2], corners[2:]) for one in self.maps.things), np.zeros(corners.shape[1]))[back]

    def imbalance(self) -> np.ndarray:
        """The centre of importance should lie between the middle and where the photo has it."""
        total, frames, importance = np.zeros(len(self._kept)), self.frames, self.maps.importance
        for axis, cells in enumerate(np.indices(self.maps.grid) + 0.5):
            centre = sums_within(importance * cells, self.first, self.last) / np.maximum(self._kept, 1e-9)
            pixels = centre * frames.photo[axis] / self.maps.grid[axis] - frames.start[axis]
            ease = self._compliance(axis, centre.astype(np.intp)) / self._compliance(axis, self.last[axis])
            place = (pixels + frames.stretch[axis] * ease) / frames.size[axis]
            low, high = sorted([0.5, (importance * cells).sum() / self.maps.grid[axis]])
            total += IMBALANCE * np.square(place - place.clip(low, high))
        return total

    def scaling(self) -> np.ndarray:
        """Rows share a change of length as springs in series do, and this is their energy."""
        total = SCALING[0] * self.frames.stretch.any(0)
        for axis, (stretch, size) in enumerate(zip(self.frames.stretch, self.frames.size, strict=True)):
            cell = self.frames.photo[axis] / self.maps.grid[axis]
            tension = stretch / (cell * self._compliance(axis, self.last[axis]))
            sums, back = self._compliances[axis]
            extreme = 1 + tension * np.diff(sums).max(1)[back]
            energy = DISTORTION * np.where(stretch < 0, 2, 1) * tension * stretch + SCALING[1] * np.abs(stretch)
            total = total + np.where((extreme < SCALES[0]) | (extreme > SCALES[1]), np.inf, energy / size)
        return total

    def outpainting(self) -> np.ndarray:
        total = OUTPAINTING[0] * self.frames.extension.any((0, 1))
        for axis, side in np.ndindex(2, 2):
            share = self.frames.extension[axis, side] / self.frames.size[axis]
            risks, back = self._across(axis, partial(self.maps.edge_risk, axis, side))
            risk = np.where(share > 0, risks[back], 0)
            total = total + OUTPAINTING[1] * share + RISK * risk * np.sqrt(share)  # a broken edge shows at once
        return total

    def padding(self) -> np.ndarray:
        """The last resort: the photo stands on a blurred copy of itself."""
        shown = (1 - self.frames.extension.sum(1) / self.frames.size).prod(0)
        return np.where((shown < 1) & ~self.frames.stretch.any(0), PADDING[0] + PADDING[1] * (1 - shown), np.inf)

    def clutter(self, space: Space, padded: bool) -> np.ndarray:
        """In the room for a headline. Outpainting is as busy as the edge that it continues, and padding is calm."""
        (axis, side), frames, maps = space, self.frames, self.maps
        room, inward, border = ROOM * frames.size[axis], (1, -1)[side], (frames.start, frames.stop)[side].astype(float)
        border[axis] += inward * room
        own = 1 - (frames.extension[axis, side] / room).clip(0, 1)

        def mean(plane: np.ndarray, least_depth: int) -> np.ndarray:
            corners = [self.first.copy(), self.last.copy()]
            outer = corners[side][axis]
            depth = np.maximum(inward * (maps.cells(border)[axis] - outer), least_depth)
            corners[1 - side][axis] = (outer + inward * depth).clip(0, maps.grid[axis])
            return sums_within(plane, *corners) / np.maximum((corners[1] - corners[0]).prod(0), 1)

        things = np.max([np.zeros(maps.grid), *(one.mask * min(one.cut, 1) for one in maps.things)], 0)
        busy = own * mean(maps.detail, 0) if padded else mean(maps.detail, BAND // 2)
        return BUSY * busy + COVERED * own * mean(things, 0)

    @cached_property
    def _kept(self) -> np.ndarray:
        return sums_within(self.maps.importance, self.first, self.last)

    @cached_property
    def _compliances(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """By axis: running sums for each distinct span across it, and which of those each frame has."""
        tables = (self._across(axis, partial(self.maps.compliance, axis)) for axis in (0, 1))
        return [(np.pad(table.cumsum(1), ((0, 0), (1, 0))), back) for table, back in tables]

    def _compliance(self, axis: int, until: np.ndarray) -> np.ndarray:
        """Summed from each frame's first cell."""
        sums, back = self._compliances[axis]
        return sums[back, until] - sums[back, self.first[axis]] + 1e-9

    def _across(self, axis: int, measure: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        spans, back = _distinct(np.array([self.first[1 - axis], self.last[1 - axis]]))
        return measure(spans), back


def shown_share(mask: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    return sums_within(mask, first, last) / mask.sum()


def _harm(thing: Protected, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    outlined = dilated(thing.mask, OUTLINE if thing.strict else 1)
    shown = shown_share(outlined, first, last)
    # With the window open on the sides where the photo cuts the thing, what is left is a new cut.
    opened = first * ~thing.runs_off[:, :1], np.where(thing.runs_off[:, 1:], np.array(outlined.shape)[:, None], last)
    whole, clear = (shown_share(mask, *opened) for mask in (outlined, dilated(thing.mask, CLEARANCE)))
    cut = np.minimum(np.minimum(1 - whole, shown) / (1e-9 if thing.strict else SLIVER), 1)
    trimmed = np.minimum(thing.trim * np.square(3 * (whole - shown)), thing.cut * np.minimum(shown / SLIVER, 1))
    crowded = CROWDING * min(thing.drop, 1) * np.sqrt(1 - clear) * shown
    return thing.cut * cut + trimmed + crowded + thing.drop * np.where(cut > 0, 1 - shown, (1 - shown) ** 3)


def _distinct(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct columns of cells, and where each one went."""
    _, where, back = np.unique(
        np.ravel_multi_index(tuple(columns), columns.max(1) + 1), return_index=True, return_inverse=True
    )
    return columns[:, where], back
