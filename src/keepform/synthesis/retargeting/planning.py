"""Choosing a frame, and where each of its rows and columns then lies in the photo."""

from dataclasses import dataclass

import numpy as np

from keepform.synthesis.retargeting.costs import Costs, shown_share
from keepform.synthesis.retargeting.frames import Space, frames_of
from keepform.synthesis.retargeting.maps import Maps


@dataclass(frozen=True, eq=False)
class Plan:
    """Lengths are in the photo's pixels. Arrays are by axis, and where they are 2 x 2, then by side."""

    cropped: np.ndarray
    extended: np.ndarray
    stretched: np.ndarray  # background that is added, or if negative, taken out
    padded: bool  # whether the extension is a blurred backdrop, and not outpainting
    lines: tuple[np.ndarray, np.ndarray]  # the borders of the frame's rows and of its columns, in the photo
    shown: list[float]  # of each protected thing


def plan_for(maps: Maps, aspect: float, space: Space | None = None) -> Plan:
    frames = frames_of(maps.shape, aspect, space)
    costs = Costs(maps, frames)
    clutter = np.array([costs.clutter(space, padded) if space else np.zeros(1) for padded in (False, True)])
    shared = costs.lost_importance() + costs.cutting_borders() + costs.harm_to_things() + costs.scaling()
    shared += costs.imbalance() * (0.2 if space else 1)  # room for a headline is off balance by design
    total = shared + np.array([costs.outpainting(), costs.padding(space)]) + clutter
    padded, best = np.unravel_index(total.argmin(), total.shape)
    start, stop, stretch = (each[:, best] for each in (frames.start, frames.stop, frames.stretch))
    first, last = costs.first[:, [best]], costs.last[:, [best]]
    rows, columns = (
        _lines(maps, axis, start[axis], stop[axis], stretch[axis], np.array([first[1 - axis], last[1 - axis]]))
        for axis in (0, 1)
    )
    return Plan(
        cropped=np.column_stack([start, maps.shape - stop]).clip(0),
        extended=frames.extension[..., best],
        stretched=stretch,
        padded=bool(padded),
        lines=(rows, columns),
        shown=[float(shown_share(one.mask, first, last)[0]) for one in maps.things],
    )


def _lines(maps: Maps, axis: int, start: int, stop: int, stretch: int, across: np.ndarray) -> np.ndarray:
    source = np.arange(start, stop + 1.0)
    if not stretch:
        return source
    cells = (source[:-1] + 0.5) * maps.grid[axis] / maps.shape[axis]
    profile, inside = maps.compliance(axis, across)[0], (cells > 0) & (cells < maps.grid[axis])
    ease = np.interp(cells - 0.5, np.arange(len(profile)), profile) * inside
    shift = np.append(0, ease.cumsum() * stretch / ease.sum())
    # What is not scaled moves by whole pixels, so that it is copied and not interpolated.
    fixed = np.flatnonzero(np.append(True, ease == 0) | np.append(ease == 0, True))
    shift += np.interp(np.arange(len(shift)), fixed, np.rint(shift[fixed]) - shift[fixed])
    return np.interp(np.arange(stop - start + stretch + 1), source - start + shift, source)
