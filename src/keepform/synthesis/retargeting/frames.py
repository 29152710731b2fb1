"""The candidate frames of one aspect."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from keepform.files.reading import MIN_SIDE
from keepform.imaging.resampling import Shape

Space = tuple[int, int]
"""The side that is to have room for a headline: an axis, and 0 for its start or 1 for its end."""

ROOM = 0.3  # of the frame, for a headline
ZOOMS = np.linspace(0.6, 1, 9)[:-1]  # of the largest crop
STEP = 1.04  # between larger frames
MOST_SIZES = 32
BEYOND = 1.5  # times the frame that holds the whole photo, where room is asked for
PLACES = 41
SQUEEZES = 0.05, 0.1, 0.18, 0.3  # of the frame
SHARES = np.linspace(0, 1, 5)


@dataclass(frozen=True, eq=False)
class Frames:
    """N windows on a photo, in its pixels, each array 2 x N. What a window has beyond the photo is to be invented.

    Where a window is longer or shorter than its frame's `size`, the background in it is squeezed or stretched.
    """

    photo: Shape
    start: np.ndarray
    stop: np.ndarray
    size: np.ndarray

    @cached_property
    def stretch(self) -> np.ndarray:
        return self.size - (self.stop - self.start)

    @cached_property
    def extension(self) -> np.ndarray:
        """2 x 2 x N: by axis, before and after the photo."""
        return np.stack([-self.start, self.stop - np.array(self.photo)[:, None]], 1).clip(0)


def frames_of(photo: Shape, aspect: float, space: Space | None) -> Frames:
    """From a close crop up to a frame that holds the whole photo. `aspect` is width over height."""
    inside, around = sorted([photo[0], photo[1] / aspect])  # heights
    count = min(MOST_SIZES, 1 + int(np.ceil(np.log(around / inside) / np.log(STEP))))
    heights = [*inside * ZOOMS, *np.geomspace(inside, around, count)]
    heights += [*np.geomspace(around, BEYOND * around, 7)[1:]] * bool(space)
    heights = np.maximum(heights, MIN_SIDE * max(1, 1 / aspect)).tolist()
    long_axis, tables = int(photo[1] / aspect > photo[0]), []
    for size in sorted({(round(height), round(height * aspect)) for height in heights}):
        rooms = [space[1] if space and space[0] == axis else None for axis in (0, 1)]
        rows, columns = (_spans(photo[axis], size[axis], axis == long_axis, rooms[axis]) for axis in (0, 1))
        pairs = np.stack([np.repeat(rows, len(columns), 0), np.tile(columns, (len(rows), 1))], 2)
        tables.append(np.concatenate([pairs, np.broadcast_to(size, (len(pairs), 1, 2))], 1))
    start, stop, sizes = np.concatenate(tables).transpose(1, 2, 0)
    return Frames(photo, start, stop, sizes)


def _spans(photo: int, frame: int, squeezes: bool, room: int | None) -> np.ndarray:
    """K x 2: starts and stops along one axis. `room` is the side for a headline, if it is on this axis."""
    if frame > photo:
        lengths = photo + (frame - photo) * np.append(SHARES, 0.88)
    else:
        lengths = np.minimum(frame * (1 + np.array([0, *SQUEEZES * squeezes])), photo)
    spans = []
    if room is not None and frame <= photo:
        lengths = np.append(lengths, frame * (1 - ROOM * SHARES[1::2]))
    for length in np.unique(np.rint(lengths)):
        starts = (photo - length) * (np.linspace(0, 1, PLACES) if length <= photo else SHARES)
        if room is not None:  # also slid off the photo, which extends that side and crops the other
            slides = np.linspace(0, 1.5 * ROOM, 10) * frame
            starts = np.append(starts, photo - length + slides if room else -slides)
        spans += [(start, start + length) for start in np.rint(starts)]
    return np.unique(np.array(spans, int), axis=0)
