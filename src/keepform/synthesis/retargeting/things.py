"""The things that a frame must respect, and where a figure's head is."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from keepform.imaging.resampling import Shape, distance_to, resized_mask, shape_of
from keepform.imaging.windows import bounds

NEVER = 4.0  # a cost that any other way to the frame undercuts
RIM = 3  # cells. A thing this near the photo's edge is taken to run off it
LIMB = 0.36  # of the body's radius: a thinner part is an arm or an ear
HEAD, EARS = 1.45, 2.3  # times the radius of the skull: to take in the hair and the chin, and an animal's ears


@dataclass(frozen=True, eq=False)
class Protected:
    """A thing with the costs of losing it. A cost of 1 ruins a picture."""

    name: str
    mask: np.ndarray
    cut: float  # of showing only half of it. From `NEVER` up, the least cut counts in full
    drop: float  # of leaving it out
    behead: float = 0  # of showing it without all of its head. With this cost it is a figure, which may lose its legs
    leads: bool = False  # whether the picture is composed round it
    gaze: float = 0  # from -1 for a figure that looks to the left, to 1

    def on(self, grid: Shape) -> "Protected":
        return replace(self, mask=resized_mask(self.mask, grid, "any"))

    @cached_property
    def box(self) -> np.ndarray:
        return box_of(self.mask)

    @cached_property
    def runs_off(self) -> np.ndarray:
        """2 x 2: at the top and bottom, then at the left and right."""
        return np.column_stack([self.box[:, 0], self.mask.shape - self.box[:, 1]]) < RIM

    @property
    def vital(self) -> np.ndarray | None:
        """The part that is never cut, if it has one."""
        return self.mask if self.cut >= NEVER else self.head if self.behead >= NEVER else None

    @cached_property
    def head(self) -> np.ndarray | None:
        """A figure's head as a mask. None for other things."""
        if not self.behead:
            return None
        (row, column, radius), (rows, columns) = _skull_of(self.mask), np.indices(shape_of(self.mask))
        reach = np.where(rows < row, HEAD if self.name == "person" else EARS, HEAD) * radius + 1
        return self.mask & (np.hypot(rows - row - 0.15 * radius, columns - column) <= reach)


def shows_top_of_head(figure: np.ndarray) -> bool:
    """False where the photo's top edge runs through the figure, be it at the brow or at the knees."""
    return bool(figure[1].sum() < 1.7 * _skull_of(figure)[2])


def _skull_of(figure: np.ndarray) -> tuple[int, int, float]:
    """The row, column and radius of the largest disc in a figure's mask that reaches the top of its body."""
    radii = distance_to(~np.pad(figure, 1))[1:-1, 1:-1]
    tops = np.where(radii >= LIMB * radii.max(), np.arange(len(radii))[:, None] - radii, np.inf)
    row, column = divmod(int(np.argmax(radii * (tops <= tops.min() + 0.3 * radii))), radii.shape[1])
    return row, column, float(radii[row, column])


def box_of(mask: np.ndarray) -> np.ndarray:
    """2 x 2: the start and stop of its rows, and of its columns."""
    return np.array([[span.start, span.stop] for span in bounds(mask)])
