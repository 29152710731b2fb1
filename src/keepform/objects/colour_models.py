"""Gaussians of the object's and the background's colours near each point of an outline (Chuang et al., 2001)."""

from dataclasses import dataclass

import cv2
import numpy as np

from keepform.imaging.resampling import blurred, resized, scaled, shape_of

NOISE, CHROMA_NOISE = 0.012, 0.02  # JPEG keeps hue less exactly than brightness
RIM, CONTACT = 0.1, 0.45  # how much darker an object may be at its rim, and the ground just below it
DISTINCT = 4.5  # standard deviations between two colours, at which a measured mix is half trusted
FLOOR = 1.0  # of the background's own deviation: a smaller share is none


class Points:
    """The true pixels of a mask, in reading order."""

    def __init__(self, mask: np.ndarray) -> None:
        shares = ((np.argwhere(mask) + 0.5) / mask.shape).astype(np.float32)[:, ::-1]
        self._count = len(shares)
        self._shares = np.resize(shares, (len(shares) // 1024 + 1, 1024, 2))  # OpenCV takes no side over 32,767

    def read(self, field: np.ndarray) -> np.ndarray:
        """An array that covers the mask at any resolution, interpolated at each point."""
        planes = field.reshape(*field.shape[:2], -1).astype(np.float32)
        places = self._shares * np.array(field.shape[1::-1], np.float32) - np.float32(0.5)
        values = [
            cv2.remap(planes[..., at : at + 4], places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for at in range(0, planes.shape[2], 4)
        ]
        return (np.dstack(values) if len(values) > 1 else values[0]).reshape(-1, *field.shape[2:])[: self._count]


@dataclass(frozen=True)
class ColourModel:
    """On a coarse grid over the picture."""

    mean: np.ndarray  # H x W x C
    scatter: np.ndarray  # H x W x C x C, as measured
    covariance: np.ndarray  # that, with allowances for noise and shade

    def surprise(self, colours: np.ndarray, points: Points) -> np.ndarray:
        """The negative log likelihood of the colours at those points, with the tails of a Student's t."""
        gap = colours - points.read(self.mean)
        distance = np.einsum("ni,nij,nj->n", gap, points.read(np.linalg.inv(self.covariance)), gap)
        return 3.5 * np.log1p(distance / 4) + points.read(np.linalg.slogdet(self.covariance)[1]) / 2


def colour_models(image: np.ndarray, depth: np.ndarray, doubt: float) -> tuple[ColourModel, ColourModel]:
    """The object's and the background's. `depth` is the signed distance from the outline, positive within."""
    grid, channels = scaled(shape_of(image), min(1, 1 / doubt)), image.shape[2]
    rows, columns = np.triu_indices(channels)
    moments = np.dstack([np.ones_like(depth), image, image[..., rows] * image[..., columns]])
    slope = np.gradient(blurred(resized(depth, (max(2, grid[0]), grid[1])), 1), axis=0)[: grid[0]] / doubt
    noise = NOISE**2 * np.eye(channels) + CHROMA_NOISE**2 * (np.eye(channels) - 1 / channels)

    def model(distance: np.ndarray, sure: float, shade: np.ndarray) -> ColourModel:
        # Pixels near the outline may be mixed, so they count only where there are no others, as in a thin part.
        sums = resized(moments * np.square(np.square(distance / sure).clip(0, 1) * (distance > 0))[..., None], grid)
        sums = blurred(sums, 1.3) + 0.02 * blurred(sums, 5) + 1e-8 * (sums.mean((0, 1)) + 1e-9)
        sums = sums[..., 1:].astype(float) / sums[..., :1]
        mean, squares = sums[..., :channels], np.empty((*grid, channels, channels))
        squares[..., rows, columns] = squares[..., columns, rows] = sums[..., channels:]
        outer = mean[..., :, None] * mean[..., None, :]
        return ColourModel(mean, squares - outer, squares + (shade[..., None, None] ** 2 - 1) * outer + noise)

    return model(depth, 2.5 * doubt, np.array(RIM)), model(-depth, 4.5 * doubt, CONTACT * np.clip(-slope, 0, 1))


class Mixture:
    """Fisher's discriminant between the two models, which ignores whatever either colour varies in by itself."""

    def __init__(self, front: ColourModel, back: ColourModel) -> None:
        self.front, self.back, gap = front.mean, back.mean, front.mean - back.mean
        direction = np.linalg.solve((front.covariance + back.covariance) / 2, gap[..., None])[..., 0]
        separation = (direction * gap).sum(2) + 1e-6
        self._direction = direction = direction / separation[..., None]
        scatter, noise = (
            np.einsum("hwi,hwij,hwj->hw", direction, x, direction) for x in (back.scatter, back.covariance)
        )
        self._floor = np.clip(FLOOR * np.sqrt(scatter.clip(0)), 0.05, 0.3)
        # Hairs are seen against the background's noise alone, however mottled the coat.
        separations = np.dstack([separation, np.minimum(separation, 1) / (1.5 * noise + 1e-6)])
        self._trust = blurred(separations**2 / (separations**2 + DISTINCT**4), 0.7)

    def share(self, colours: np.ndarray, depth: np.ndarray, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """The object's share in the colours at those points, and how far to trust each, from 0 to 1."""
        share = ((colours - points.read(self.back)) * points.read(self._direction)).sum(1)
        share *= 1.04 * np.clip(share / points.read(self._floor) - 1, 0, 1)
        within, beyond = points.read(self._trust).T
        return share.clip(0, 1), within + (beyond - within) * np.clip(0.5 - depth / 3, 0, 1)
