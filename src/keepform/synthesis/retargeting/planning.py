"""Choosing a frame, and where each of its rows and columns then lies in the photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from keepform.imaging.resampling import Shape
from keepform.synthesis.retargeting.costs import CALM, Costs
from keepform.synthesis.retargeting.frames import FADE, PANEL, Frames, Space, frames_of
from keepform.synthesis.retargeting.maps import DISTANT, Maps
from keepform.synthesis.retargeting.things import box_of

ALIKE, REPEAT = 0.6, 0.6  # frames count as alike from this IoU on, and one that equals a better one costs this much
NOTABLE = 0.3  # the cost of cutting a thing that a fade should spare


class Means(IntEnum):
    """How far a plan may go to fill its frame. Each allows those before it."""

    CROP = 0
    STRETCH_OR_PAD = 1
    OUTPAINT = 2


@dataclass(frozen=True, eq=False)
class Plan:
    """Lengths are in the photo's pixels. Arrays are 2 x 2: by axis, then by side."""

    cropped: np.ndarray
    added: np.ndarray  # beyond the photo
    stretched: np.ndarray  # by which the background grows
    padded: bool  # whether what is added is a blurred backdrop or a fade, and not outpainting
    space: Space | None
    lines: list[np.ndarray]  # the borders of the frame's rows and of its columns, in the photo
    broken: list[str]  # the names of things that had to be whole, and are not
    left_out: list[str]
    has_room: bool  # whether its `space` is calm enough for a headline
    fade: tuple[float, float] | None  # from that side, as shares of the frame: where the photo begins, and is clear

    @property
    def shape(self) -> Shape:
        return len(self.lines[0]) - 1, len(self.lines[1]) - 1

    @property
    def bars(self) -> np.ndarray:
        """What is added as a blurred backdrop."""
        bars = self.added * self.padded
        if self.space:
            bars[self.space] = 0
        return bars

    @property
    def outpaints(self) -> bool:
        return bool(self.added.any()) and not self.padded


def plan_for(
    maps: Maps, aspect: float, spaces: Sequence[Space | None] = (None,), means: Means = Means.OUTPAINT, rank: int = 0
) -> Plan:
    """The best frame with room on one of the `spaces`. From `rank` 1 on, the best that is unlike those before it."""
    options = [_options(maps, frames_of(maps.shape, aspect, one, means == Means.CROP), one, means) for one in spaces]
    totals, windows, outpainted = (np.concatenate(each, -1) for each in zip(*options, strict=True))
    sides = np.repeat(np.arange(len(spaces)), [option[0].shape[1] for option in options])
    crops = ((windows[0] >= 0) & (windows[1] <= np.array(maps.shape)[:, None])).all(0)
    if crops[totals.min(0).argmin()]:  # then nothing is invented for variety's sake
        totals += 2 * REPEAT * ~crops
    for _ in range(rank + 1):
        padded, best = np.unravel_index(totals.argmin(), totals.shape)
        overlap = _overlaps(windows, best)
        totals = totals + REPEAT * ((overlap - ALIKE) / (1 - ALIKE)).clip(0) + 1e3 * (overlap == 1)
    start, stop = windows[..., best]
    beyond = np.column_stack([start, maps.shape - stop])
    added = (-beyond).clip(0) if padded else outpainted[..., best]
    stretched, spans = (-beyond).clip(0) - added, maps.cells(windows[..., best].T)
    lines = [_lines(maps, axis, start[axis], stop[axis], stretched[axis], spans[1 - axis, :, None]) for axis in (0, 1)]
    space = spaces[sides[best]]
    costs = Costs(maps, Frames(maps.shape, start[:, None], (stop - start)[:, None]), space, bool(padded))
    broken = [one.name for one in maps.things if costs.broken(one)[0]]
    left_out = [one.name for one in maps.things if one.name and one.mask.mean() > DISTANT and not costs.shown(one.mask)]
    has_room = bool(space and (padded or costs.clutter(space)[0] < CALM))
    fade = _fade(costs, space) if space and padded else None
    return Plan(beyond.clip(0), added, stretched, bool(padded), space, lines, broken, left_out, has_room, fade)


def _fade(costs: Costs, space: Space) -> tuple[float, float]:
    """For one frame. The fade ends before what has to be whole, and reaches only a little way into other things."""
    (axis, side), frame, maps = space, costs.frames, costs.maps
    begins = max(PANEL, frame.extension[axis, side, 0] / frame.size[axis, 0])
    outer, ends = (frame.start, frame.stop)[side][axis, 0], [begins + FADE]
    for one in maps.things:
        for mask, least in ((one.vital, 0), (one.mask if one.leads or one.cut > NOTABLE else None, 2 * FADE / 3)):
            if mask is not None and costs.shown(mask):
                edge = box_of(mask)[axis, side] * maps.shape[axis] / maps.grid[axis]
                ends.append(max((1 - 2 * side) * (edge - outer) / frame.size[axis, 0], begins + least))
    return begins, min(ends)


def _options(maps: Maps, frames: Frames, space: Space | None, means: Means) -> tuple[np.ndarray, ...]:
    """2 x N costs, of each frame grown and padded; 2 x 2 x N starts and stops; and what growing it outpaints."""
    costs = Costs(maps, frames, space)
    growing, outpainted = costs.growing()
    if means < Means.OUTPAINT:
        growing[outpainted.any((0, 1))] = np.inf
    framing = costs.framing()
    padded = costs.padding() + (Costs(maps, frames, space, faded=True).framing() if space else framing)
    if means == Means.CROP:
        padded += np.inf
    return np.array([framing + growing, padded]), np.array([frames.start, frames.stop]), outpainted


def _overlaps(windows: np.ndarray, index: np.intp) -> np.ndarray:
    """The intersection over union of each window with one of them."""
    (start, stop), areas = windows, (windows[1] - windows[0]).prod(0)
    shared = (np.minimum(stop, stop[:, [index]]) - np.maximum(start, start[:, [index]])).clip(0).prod(0)
    return shared / (areas + areas[index] - shared)


def _lines(maps: Maps, axis: int, start: int, stop: int, stretched: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Each margin's rows share its stretch as far as each can grow unseen (Panozzo, Weber and Sorkine, 2012)."""
    source = np.arange(start + stretched[0], stop - stretched[1] + 1.0)
    cells, heights = (source[:-1] + 0.5) * maps.grid[axis] / maps.shape[axis], np.ones(len(source) - 1)
    for side in np.flatnonzero(stretched).tolist():
        limits = maps.stretch_limits(axis, side, across)[0, :: 1 - 2 * side]
        ease = np.interp(cells - 0.5, np.arange(len(limits)), limits)
        heights += ease * stretched[side] / ease.sum()
    # Between the margins, rows move by whole pixels, so they are copied and not interpolated.
    return np.interp(np.arange(stop - start + 1), np.append(0, heights.cumsum()), source).round(6)
