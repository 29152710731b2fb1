"""A surface seen straight on, from the vanishing points of its edges (Liebowitz and Zisserman, 1998)."""

from dataclasses import dataclass

import cv2
import numpy as np
import scipy.fft
from scipy import ndimage

from keepform.imaging.resampling import Shape, blurred, resized, scaled, shape_of
from keepform.synthesis.materials.seams import grain_of
from keepform.synthesis.source import shrunk_to

SIDE, BINS = 400, 180  # of the copy whose edges vote; and of their directions
FANS = np.linspace(-1.2, 1.2, 81)  # the photo's diagonal over the distance to a vanishing point
LINED = 3.4  # a family of lines gets this many times the mean vote of a direction
PATTERN_SIDE, PATTERNED = 128, 40  # the copy for the spectrum, and its least mean square over its squared mean
SQUARE = 15  # degrees: a family this near to an axis is turned onto it, and a second one is sought this near to square


@dataclass(frozen=True, eq=False)
class View:
    homography: np.ndarray | None = None  # from the photo to the plane, about the centre, with a diagonal of 1
    is_level: bool = False  # whether lines then run along an axis

    def of(self, photo: np.ndarray) -> np.ndarray:
        """H x W x C of the plane, at the size of any map of the photo."""
        if self.homography is None:
            return photo
        matrix, size = self.matrix(shape_of(photo)), shape_of(photo)[::-1]
        planes = (photo[..., at : at + 4] for at in range(0, photo.shape[2], 4))  # as many as OpenCV takes
        flat = [cv2.warpPerspective(one, matrix, size, None, cv2.INTER_LANCZOS4, cv2.BORDER_REFLECT) for one in planes]
        return np.dstack(flat).clip(photo.min(0).min(0), photo.max(0).max(0))

    def beyond(self, shape: Shape) -> np.ndarray:
        """H x W: 1 where the plane lies beyond the photo."""
        if self.homography is None:
            return np.zeros(shape, np.float32)
        return 1 - cv2.warpPerspective(np.ones(shape, np.float32), self.matrix(shape), shape[::-1])

    def turned(self, slopes: np.ndarray) -> np.ndarray:
        """H x W x 2 vectors over the photo, as (x, y), turned to stay square to their contour lines in the plane."""
        if self.homography is None:
            return slopes
        y, x = (line.astype(np.float32) for line in np.ogrid[: slopes.shape[0], : slopes.shape[1]])
        contours = np.dstack([slopes, -slopes[..., 0] * x - slopes[..., 1] * y])
        turned = contours @ np.linalg.inv(self.matrix(shape_of(slopes)))[:, :2].astype(np.float32)
        before, after = (np.linalg.norm(vectors, axis=2, keepdims=True) for vectors in (slopes, turned))
        return turned * before / np.maximum(after, 1e-9)

    def matrix(self, shape: Shape) -> np.ndarray:
        """The homography in pixels."""
        (height, width), unit = shape, np.hypot(*shape)
        pixels = np.array([[unit, 0, (width - 1) / 2], [0, unit, (height - 1) / 2], [0, 0, 1]])
        return pixels @ self.homography @ np.linalg.inv(pixels)


def view_of(photo: np.ndarray) -> View:
    """The strongest family of lines is made parallel, and so is one across it. Failing that, a pattern is evened."""
    grain = grain_of(np.sqrt(resized(photo, shrunk_to(shape_of(photo), SIDE)).clip(0) + 0.01))
    if (votes := _votes(grain)).max() < LINED:
        return _view_of_pattern(resized(grain[..., 1:], shrunk_to(shape_of(grain), PATTERN_SIDE)))
    first, fan = _peak(votes)
    across = np.abs((np.arange(BINS) - first) % 180 - 90) < SQUARE
    second, other_fan = _peak(votes * across) if (votes * across).max() > LINED else (first + 90, 0)
    miss = (first + 45) % 90 - 45
    turn = -miss if (is_level := abs(miss) < SQUARE) else 0
    second = first + (second - first) % 180
    angles = np.radians([[first, second], [first + turn, first + turn + 90 if is_level else second]])
    seen, wanted = np.dstack([np.cos(angles), np.sin(angles)])
    linear, horizon = np.linalg.solve(seen, wanted).T, np.linalg.solve(seen, [-fan, -other_fan])
    return View(np.block([[linear, np.zeros((2, 1))], [horizon, 1]]), bool(is_level))


def _view_of_pattern(grain: np.ndarray) -> View:
    """The horizon at which the spectrum of H x W x 2 `grain` is most concentrated, if that makes it a pattern's."""
    shape, detail = shape_of(grain), grain - blurred(grain, 8)
    window = np.sqrt(np.outer(*map(np.hanning, shape)), dtype=np.float32)[..., None]

    def view(horizon: np.ndarray) -> View:
        return View(np.array([[1, 0, 0], [0, 1, 0], [*horizon, 1]]))

    def concentration(horizon: np.ndarray) -> float:
        flat = cv2.warpPerspective(detail, view(horizon).matrix(shape), shape[::-1]) * window
        power = np.square(np.abs(scipy.fft.rfft2(flat, scaled(shape, 2), axes=(0, 1)))).sum(2, float)
        return np.square(power).mean() / (np.square(power.mean()) + 1e-20)

    best = np.zeros(2)
    for step in (0.2, 0.07, 0.025):
        best = max((best + step * np.subtract(index, 2) for index in np.ndindex(5, 5)), key=concentration)
    return view(best) if concentration(best) > max(PATTERNED, 1.1 * concentration(0 * best)) else View()


def _votes(grain: np.ndarray) -> np.ndarray:
    """Fans x degrees at the centre, over their mean: how much of the edges points at each vanishing point."""
    _, x, y = blurred(grain, 1.5)[1::3, 1::3].reshape(-1, 3).T
    places = np.indices(shape_of(grain))[::-1, 1::3, 1::3].reshape(2, -1).T - np.array(shape_of(grain)[::-1]) / 2
    angles, weights = np.arctan2(y, x) / 2 + np.pi / 2, np.hypot(x, y)
    offsets = (places[:, 1] * np.cos(angles) - places[:, 0] * np.sin(angles)) / np.hypot(*shape_of(grain))
    votes = []
    for fan in FANS:  # past 180 degrees, a direction is the opposite one with the opposite fan
        degrees = np.degrees(angles + np.arcsin(fan * offsets))
        votes.append(np.bincount(np.rint(degrees).astype(int) % (2 * BINS), weights, 2 * BINS))
    smooth = ndimage.gaussian_filter(np.array(votes), 1.2, mode=("nearest", "wrap"))
    folded = smooth[:, :BINS] + smooth[::-1, BINS:]
    return folded / (folded.mean() + 1e-9)


def _peak(votes: np.ndarray) -> tuple[float, float]:
    """Its direction in degrees, and its fan."""
    row, column = np.unravel_index(votes.argmax(), votes.shape)
    return float(column), float(FANS[row])
