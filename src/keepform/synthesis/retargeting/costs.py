"""What each candidate frame loses and invents. A cost of 1 stands for a picture that no one would use."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from keepform.imaging.resampling import dilated
from keepform.imaging.windows import bounds
from keepform.synthesis.retargeting.frames import ROOM, Frames, Space
from keepform.synthesis.retargeting.maps import BAND, OUTLINE, Maps, Protected, sums_within

LOSS = 0.5, 0.7  # of the share of the photo's importance, and of its square
BORDER, PEAKS = 0.07, 8  # of a new border, as far as this power mean of the interest along it is above average
CLEARANCE, CROWDING = 12, 0.5  # cells that a thing wants on each side, and their worth, in its cost of dropping
SLIVER = 0.05  # of a thing: less than this, in or out, is only partly a cut
IMBALANCE = 4.0
# Each operator costs something to use at all, so that a crop wins where it will do, and then by its share of the frame.
SCALING, OUTPAINTING, PADDING = (0.03, 0.1), (0.1, 0.28), (1.35, 0.5)
DISTORTION, RISK = 0.35, 0.6
STIFFNESS = 0.25  # without it, a photo with no empty background would be scaled a little all over
SCALES = 0.55, 2.2  # the least and the most for any row of background
MOST_TENSION = 0.8  # which holds foliage to far less than that
TOO_BUSY = 0.55, 8.0  # for a headline, and the cost of what is past that
COVERED = 12.0  # of things in its room


class Costs:
    """Each term has one value a frame."""

    def __init__(self, maps: Maps, frames: Frames) -> None:
        self.maps, self.frames = maps, frames
        self.first, self.last = maps.cells(frames.start), maps.cells(frames.stop)

    def lost_importance(self) -> np.ndarray:
        return (1 - self._kept) * (LOSS[0] + LOSS[1] * (1 - self._kept))

    def cutting_borders(self) -> np.ndarray:
        """A crop should end where little is going on, which spares things that no model has named."""
        density, total = (self.maps.interest / self.maps.interest.mean()) ** PEAKS, np.zeros(len(self._kept))
        for axis, side in np.ndindex(2, 2):
            first, last = self.first.copy(), self.last.copy()
            at, cells = (self.first, self.last)[side][axis], self.maps.grid[axis]
            first[axis], last[axis] = (at - OUTLINE).clip(0), (at + OUTLINE).clip(0, cells)
            mean = sums_within(density, first, last) / np.maximum((last - first).prod(0), 1)
            total += BORDER * np.square(mean.clip(1) ** (1 / PEAKS) - 1).clip(0, 6) * (at > 0) * (at < cells)
        return total

    def harm_to_things(self) -> np.ndarray:
        corners, back = _distinct(np.vstack([self.first, self.last]))
        return sum((_harm(one, corners[:2], corners[2:]) for one in self.maps.things), np.zeros(corners.shape[1]))[back]

    def imbalance(self) -> np.ndarray:
        """The centre of importance should lie between the middle and where the photo has it."""
        total, importance = np.zeros(len(self._kept)), self.maps.importance
        for axis, cells in enumerate(np.indices(self.maps.grid) + 0.5):
            centre = sums_within(importance * cells, self.first, self.last) / np.maximum(self._kept, 1e-9)
            place = self._place(axis, centre)
            low, high = sorted([0.5, (importance * cells).sum() / self.maps.grid[axis]])
            total += IMBALANCE * np.square(place - place.clip(low, high))
        return total

    def scaling(self) -> np.ndarray:
        """Rows share a change of length as springs in series do, and this is their energy."""
        total = np.where(self.frames.stretch.any(0), SCALING[0], 0.0)
        for axis, (stretch, size) in enumerate(zip(self.frames.stretch, self.frames.size, strict=True)):
            cell = self.frames.photo[axis] / self.maps.grid[axis]
            tension = stretch / (cell * self._compliance(axis, self.last[axis]))
            sums, back = self._compliances[axis]
            softest = np.diff(sums).max(1)[back] + 1e-9
            extreme = 1 + tension * softest
            energy = DISTORTION * np.where(stretch < 0, 2, 1) * tension * stretch
            energy += SCALING[1] * stretch.clip(0) + STIFFNESS * np.abs(stretch) / softest
            shows = (extreme < SCALES[0]) | (extreme > SCALES[1]) | (np.abs(tension) > MOST_TENSION)
            total = total + np.where(shows, np.inf, energy / size)
        return total

    def outpainting(self) -> np.ndarray:
        total = np.where(self.frames.extension.any((0, 1)), OUTPAINTING[0], 0.0)
        for axis, side in np.ndindex(2, 2):
            share = self.frames.extension[axis, side] / self.frames.size[axis]
            risks, back = self._across(axis, partial(self.maps.edge_risk, axis, side))
            risk = np.where(share > 0, risks[back], 0)
            # A broken edge shows at once, and a long extension repeats itself.
            total = total + RISK * risk * (np.sqrt(share) + 2 * share) + OUTPAINTING[1] * share * (1 + 2 * share)
        return total

    def padding(self, space: Space | None) -> np.ndarray:
        """The last resort: the photo stands on a blurred copy of itself."""
        shares = self.frames.extension / self.frames.size[:, None]
        shown, slivers = (1 - shares.sum(1)).prod(0), ((shares > 0) & (shares < ROOM / 3)).sum((0, 1))
        lopsided = sum(np.abs(shares[axis, 0] - shares[axis, 1]) for axis in (0, 1) if not space or axis != space[0])
        cost = PADDING[0] + PADDING[1] * (1 - shown + slivers / 4 + 3 * lopsided)
        return np.where((shown < 1) & ~self.frames.stretch.any(0), cost, np.inf)

    def clutter(self, space: Space, padded: bool) -> np.ndarray:
        """In the room for a headline. Outpainting is as busy as the edge that it continues, and padding is calm."""
        (axis, side), frames, maps = space, self.frames, self.maps
        inward, cells = (1, -1)[side], maps.grid[axis]
        own = 1 - (frames.extension[axis, side] / (ROOM * frames.size[axis])).clip(0, 1)
        low, border = self.first[axis], self.last[axis]
        while (low < border).any():  # bisects for the cell at the room's inner border
            middle = (low + border) // 2
            short = self._place(axis, middle) < (ROOM, 1 - ROOM)[side]
            low, border = np.where(short, np.minimum(middle + 1, border), low), np.where(short, border, middle)

        def mean(plane: np.ndarray, least_depth: int) -> np.ndarray:
            corners = [self.first.copy(), self.last.copy()]
            outer = corners[side][axis]
            depth = np.maximum(inward * (border - outer), least_depth)
            corners[1 - side][axis] = (outer + inward * depth).clip(0, cells)
            return sums_within(plane, *corners) / np.maximum((corners[1] - corners[0]).prod(0), 1)

        things = np.max([np.zeros(maps.grid), *(one.mask * min(4 * one.cut, 1) for one in maps.things)], 0)
        busy = own * mean(maps.busyness, 0) if padded else mean(maps.busyness, BAND // 2)
        return busy + TOO_BUSY[1] * (busy - TOO_BUSY[0]).clip(0) + COVERED * own * mean(things, 0)

    @cached_property
    def _kept(self) -> np.ndarray:
        return sums_within(self.maps.importance, self.first, self.last)

    @cached_property
    def _compliances(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """By axis: running sums for each distinct span across it, and which of those each frame has."""
        tables = (self._across(axis, partial(self.maps.compliance, axis)) for axis in (0, 1))
        return [(np.pad(table.cumsum(1), ((0, 0), (1, 0))), back) for table, back in tables]

    def _place(self, axis: int, cells: np.ndarray) -> np.ndarray:
        """Where one row (or column) of the grid for each frame lies in it, from 0 to 1."""
        frames, ease = (
            self.frames,
            self._compliance(axis, cells.astype(np.intp)) / self._compliance(axis, self.last[axis]),
        )
        pixels = cells * frames.photo[axis] / self.maps.grid[axis] - frames.start[axis]
        return (pixels + frames.stretch[axis] * ease) / frames.size[axis]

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
    opened = first * ~thing.trimmable[:, :1], np.where(thing.trimmable[:, 1:], np.array(outlined.shape)[:, None], last)
    whole = shown_share(outlined, *opened)
    cut = np.minimum(np.minimum(1 - whole, shown) / (1e-9 if thing.strict else SLIVER), 1)
    trimmed = np.minimum(thing.trim * np.square(3 * (whole - shown)), thing.cut * np.minimum(shown / SLIVER, 1))
    box = np.array([[span.start, span.stop] for span in bounds(thing.mask)])[..., None]
    had = np.stack([box[:, 0], np.array(outlined.shape)[:, None] - box[:, 1]]).clip(0, CLEARANCE)
    lack = ((had - np.stack([box[:, 0] - first, last - box[:, 1]]).clip(0)) / CLEARANCE).clip(0)
    crowded = CROWDING * min(thing.drop, 1) * np.square(lack).sum((0, 1)) * shown
    return thing.cut * cut + trimmed + crowded + thing.drop * np.where(cut > 0, 1 - shown, (1 - shown) ** 3)


def _distinct(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct columns of cells, and where each one went."""
    _, where, back = np.unique(
        np.ravel_multi_index(tuple(columns), columns.max(1) + 1), return_index=True, return_inverse=True
    )
    return columns[:, where], back
