"""The candidate frames of one aspect."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from keepform.files.reading import MIN_SIDE
from keepform.imaging.resampling import Shape

Space = tuple[int, int]
"""The side that is to have room for a headline: an axis, and 0 for its start or 1 for its end."""

ROOM = 1 / 3  # of the frame, for a headline
PANEL, FADE = 0.26, 0.24  # likewise: the least that is plain where that room is faded, and the most that fades
ZOOMS = np.linspace(0.55, 1, 13)  # of the largest crop
STEP, MOST_SIZES = 1.04, 32  # between larger frames, and their number
BEYOND = 1.5  # times the frame that holds the whole photo, where room is asked for
PLACES, FINEST = 61, 0.012  # the most along an axis, and the least step between them as a share of the frame
SPLITS = np.linspace(0, 1, 9)  # of an extension between two sides


@dataclass(frozen=True, eq=False)
class Frames:
    """N windows on a photo, in its pixels, each array 2 x N. What a window has beyond the photo is to be invented."""

    photo: Shape
    start: np.ndarray
    size: np.ndarray

    @cached_property
    def stop(self) -> np.ndarray:
        return self.start + self.size

    @cached_property
    def extension(self) -> np.ndarray:
        """2 x 2 x N: by axis, before and after the photo."""
        return np.stack([-self.start, self.stop - np.array(self.photo)[:, None]], 1).clip(0)


def frames_of(photo: Shape, aspect: float, space: Space | None, crops_only: bool) -> Frames:
    """From a close crop up to a frame that holds the whole photo. `aspect` is width over height."""
    inside, around = sorted([photo[0], photo[1] / aspect])  # heights
    heights = [*np.maximum(inside * ZOOMS, min(inside, MIN_SIDE * max(1, 1 / aspect)))]
    if not crops_only:
        largest = around * (BEYOND if space else 1)
        heights += [*np.geomspace(inside, largest, min(MOST_SIZES, 2 + int(np.log(largest / inside) / np.log(STEP))))]
    tables = []
    for size in sorted({(max(1, round(height)), max(1, round(height * aspect))) for height in heights}):
        rooms = [space[1] if space and space[0] == axis and not crops_only else None for axis in (0, 1)]
        starts = np.reshape(np.meshgrid(*map(_starts, photo, size, rooms)), (2, -1))
        tables.append([starts, np.broadcast_to(np.array(size)[:, None], starts.shape)])
    return Frames(photo, *np.concatenate(tables, 2))


def _starts(photo: int, frame: int, room: int | None) -> np.ndarray:
    """Along one axis. `room` is the side for a headline, if it is on this axis."""
    count = min(PLACES, 1 + 2 * int(np.ceil((photo - frame) / (2 * FINEST * frame))))
    starts = (photo - frame) * (np.linspace(0, 1, count) if frame <= photo else SPLITS)
    if room is not None:  # also slid off the photo, which extends that side and crops the other
        slides = np.linspace(0, 2 * ROOM, 16) * frame
        starts = np.append(starts, photo - frame + slides if room else -slides)
    return np.unique(np.rint(starts[(starts < photo - 1) & (starts > 1 - frame)]).astype(int))
