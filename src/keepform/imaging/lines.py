"""Long straight lines, by the line segment detector LSD (Grompone von Gioi et al., 2010)."""

import cv2
import numpy as np

from keepform.imaging.resampling import Shape, blurred, shape_of

SHORTEST = 0.06  # of the picture's side
UPRIGHT, LEVEL = 0.15, 0.03  # the most that an upright line leans, and that a level one slopes
ASIDE, HIDDEN = 0.003, 0.6  # how far from a line a part of it may lie, and how far along it


def line_segments(colour: np.ndarray, shortest: float = SHORTEST) -> np.ndarray:
    """N x 2 x 2: their ends as (x, y), in shares of the picture's size."""
    grey = np.rint(255 * colour.mean(2).clip(0, 1)).astype(np.uint8)
    found = cv2.createLineSegmentDetector().detect(grey)[0]
    ends = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2)
    long = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) > shortest * np.sqrt(grey.size)
    return (ends[long] + 0.5) / grey.shape[::-1]


def joined(segments: np.ndarray) -> np.ndarray:
    """The segments, in square units, each extended over the others that lie on its line: things hide parts of lines."""
    steps = segments[:, 1] - segments[:, 0]
    along = steps / np.linalg.norm(steps, axis=1, keepdims=True)
    ends = segments - segments[:, None, None, 0]
    ahead, aside = (np.einsum("ijek,ik->ije", ends, x) for x in (along, along[:, ::-1] * (1, -1)))
    alike = (np.abs(aside) < ASIDE * (1 + 3 * np.abs(ahead))).all(2) & (np.abs(ahead).min(2) < HIDDEN)
    ahead *= alike[..., None]
    spans = np.c_[ahead.min((1, 2), initial=0), ahead.max((1, 2), initial=0)]
    return segments[:, :1] + spans[..., None] * along[:, None]


def lines_within(segments: np.ndarray, region: np.ndarray) -> np.ndarray:
    """A mask of the lines that have both ends in the region."""
    x, y = np.moveaxis((segments * region.shape[::-1]).astype(int).clip(0, np.subtract(region.shape[::-1], 1)), 2, 0)
    return _drawn(segments[region[y, x].all(1)], shape_of(region))


def lines_near(segments: np.ndarray, region: np.ndarray, least: float) -> np.ndarray:
    """A mask of the lines that enter the region, are not level, and are longer than this share of the side."""
    shape = shape_of(region)
    across, down = _extents(segments, shape)
    long = segments[(np.hypot(across, down) > least) & (down > LEVEL * across)]
    strokes = (_drawn(one[None], shape) for one in long)
    return np.any([np.zeros(shape, bool), *(one for one in strokes if region[one].any())], 0)


def longer_than(segments: np.ndarray, shape: Shape, least: float) -> np.ndarray:
    """The segments that are longer than this share of the side."""
    return segments[np.hypot(*_extents(segments, shape)) > least]


def upright_lines(segments: np.ndarray, shape: Shape, least: float) -> np.ndarray:
    """A mask of the upright lines that are longer than this share of the side."""
    across, down = _extents(segments, shape)
    return _drawn(segments[(across < UPRIGHT * down) & (down > least)], shape)


def _extents(segments: np.ndarray, shape: Shape) -> np.ndarray:
    """2 x N: how far each line runs across and down, as shares of the side."""
    return np.abs(np.diff(segments, axis=1)[:, 0] * shape[::-1]).T / np.sqrt(np.prod(shape))


def _drawn(segments: np.ndarray, shape: Shape) -> np.ndarray:
    ends = np.rint(segments * shape[::-1] - 0.5).astype(np.int32)
    return blurred(cv2.polylines(np.zeros(shape, np.float32), list(ends), False, 1), 0.7) > 0.2
