"""The loops that turn a texture into a tile, one axis after the other."""

from dataclasses import dataclass

import numpy as np

from keepform.files.reading import MIN_SIDE
from keepform.imaging.resampling import Shape, Wrap, resized, scaled, shape_of
from keepform.synthesis.materials.loops import WHOLE, Band, Loop, closed, shuffled
from keepform.synthesis.materials.rendering import rendered
from keepform.synthesis.source import side_of

SIDE, LEAST_SPAN = 480, 48  # of the copy on which the loops are planned: its largest side, and least height or width
TILE_SIDE = 1100  # the largest side of the tile in that plan
STRETCH = 1.1  # the most that an axis without a loop is stretched


@dataclass(frozen=True, eq=False)
class Tiling:
    loops: list[tuple[int, Loop]]  # each with its axis
    zoom: float  # from the plan to the texture
    shape: Shape  # of the tile
    draft: np.ndarray  # the tile in the plan, at another scale

    def of(self, texture: np.ndarray, colours: int = 0) -> np.ndarray:
        """The tile of any map of the texture. It keeps that map's range."""
        least, most = texture.min(0).min(0), texture.max(0).max(0)
        for axis, loop in self.loops:
            last = self.shape[1 - axis], self.shape[axis]
            shape = last if loop is self.loops[-1][1] else scaled(loop.shape, self.zoom)
            texture = _along(axis, rendered(loop, _along(axis, texture), shape, colours))
        return texture.clip(least, most)


def tiling_of(
    texture: np.ndarray,
    colours: int,
    size: Shape | None,
    wrap: Wrap,
    is_level: bool,
    first: int,
    mixed: bool,
    rng: np.random.Generator,
) -> Tiling:
    """A tile of this `size`, or else of the one that hides its seams best. The axis `first` is closed first.

    The texture stays in one piece, unless it is too small for the size or is to be `mixed`. Then it is closed, and
    strips from all round it are joined.
    """
    shape = shape_of(texture)
    scale = min(1, SIDE / side_of(shape), TILE_SIDE / side_of(size or shape))
    scale = max(scale, LEAST_SPAN / min(shape + (size or ())))
    draft, side, loops = resized(texture, scaled(shape, scale)), scale * side_of(shape), list[tuple[int, Loop]]()
    axes = [axis for axis in (first, 1 - first) if wrap[axis] or (size and size[axis] > STRETCH * shape[axis])]
    mixed |= bool(size and any(size[axis] > WHOLE * shape[axis] for axis in axes))
    lengths = scaled(size or scaled(shape, WHOLE), scale)
    for number, axis in enumerate(axes * (1 + mixed)):
        band = Band(_along(axis, draft), side, number > 0 and len(axes) == 2, is_level)
        if number >= len(axes):
            loop = shuffled(band, lengths[axis], rng)
        else:
            loop = closed(band, lengths[axis] if size and not mixed else None, rng)
        draft = _along(axis, rendered(loop, band.pixels, loop.shape, colours))
        loops.append((axis, loop))
    rows, columns = size or (max(MIN_SIDE, length) for length in scaled(shape_of(draft), 1 / scale))
    return Tiling(loops, 1 / scale, (rows, columns), draft)


def _along(axis: int, picture: np.ndarray) -> np.ndarray:
    """With that axis from left to right, and back again."""
    return picture if axis else np.ascontiguousarray(picture.swapaxes(0, 1))
