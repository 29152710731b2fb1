"""Lifting an object off its background, soft edges and all."""

from dataclasses import dataclass

import cv2
import numpy as np

from keepform.files.picture import Floats
from keepform.imaging.resampling import blurred, distance_to, push_pull, resized, resized_mask, shape_of
from keepform.imaging.windows import Window, bounds
from keepform.objects.warps import Warp
from keepform.synthesis.source import shrunk_to, side_of

DOUBT = 1 / 170  # of the photo's side: how far a mask's edge may be from the true one
GUESS_SIDE = 320  # colours on either side of the edge are estimated at this size


@dataclass(frozen=True)
class Cutout:
    """`layer` covers `window` of the photo: its channels multiplied by the matte, then the matte."""

    layer: np.ndarray
    window: Window

    def paste(self, picture: Floats, warp: Warp) -> None:
        layer, target = warp.pull(self.layer, self.window, shape_of(picture))
        layer = layer / np.maximum(layer[..., -1:], 1)  # cubic sampling overshoots, which would light up the rim
        matte = layer[..., -1:].clip(0, 1)
        under = picture[target]
        under *= 1 - matte
        under += layer[..., :-1] * (matte > 0)
        picture[target] = under


def doubt_of(mask: np.ndarray) -> float:
    """The width in pixels of the band, on each side of a mask's edge, that may hold both object and background."""
    return max(2.0, min(DOUBT * side_of(shape_of(mask)), 0.04 * np.sqrt(np.count_nonzero(mask))))


def cut_out(pixels: Floats, mask: np.ndarray) -> Cutout:
    """Near the edge, each pixel is explained as a mix of the nearby object and the nearby background."""
    doubt = doubt_of(mask)
    window = bounds(mask, round(3 * doubt))
    image, inside = pixels[window], np.ascontiguousarray(mask[window])
    depth = np.where(inside, distance_to(~inside) - 0.5, 0.5 - distance_to(inside))
    band = np.nonzero(np.abs(depth) <= doubt)
    layer = np.dstack([image, np.ones_like(depth)])
    layer[~inside] = 0
    if not len(band[0]):
        return Cutout(layer, window)
    depth_, colour = depth[band][:, None], image[band]
    solid = depth > min(doubt, depth.max() / 2)
    (front, front_noise), (back, back_noise) = (_nearby(image, sure, band) for sure in (solid, depth < -doubt))

    # Where the two differ by more than their own noise the colours decide, and elsewhere the mask does.
    contrast = np.square(front - back).sum(1, keepdims=True)
    noise = 6 * (front_noise + back_noise) + 2e-3
    drawn = np.clip(0.5 + depth_ / max(1, doubt / 3), 0, 1)
    measured = ((colour - back) * (front - back)).sum(1, keepdims=True) / (contrast + 1e-6)
    trust = contrast / (contrast + noise)
    matte = drawn + trust * (np.clip(1.15 * measured - 0.05, 0, 1) - drawn)
    # The mask is surer the further from its edge; and inside it, a shaded rim must not turn see-through.
    matte = np.clip(matte, np.clip((6 - 4 * trust**4) * depth_ / doubt, 0, 1), np.clip(2 + 2 * depth_ / doubt, 0, 1))
    layer[..., -1][band] = matte[:, 0]
    matte = np.where(matte < 1, blurred(layer[..., -1], 0.7)[band][:, None], 1)

    # Take the old background's share out of mixed pixels, or it would follow the object as a halo.
    own = front + matte * (colour - matte * front - (1 - matte) * back) / (matte**2 + 0.5 * (1 - matte) ** 2)
    layer[band] = np.hstack([own.clip(0, 1) * matte, matte])
    return Cutout(layer, window)


def _nearby(image: np.ndarray, sure: np.ndarray, at: tuple[np.ndarray, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of the `sure` pixels near each listed one."""
    shape = shrunk_to(shape_of(image), GUESS_SIDE)
    small, known = resized(image, shape), resized_mask(sure, shape)
    if not known.any():
        known = resized_mask(sure, shape, "any")
    mean = push_pull(small, known)
    variance = push_pull(np.square(mean - blurred(mean, 2)).sum(2, keepdims=True), known)
    rows, columns = (index * cells // size for index, cells, size in zip(at, shape, sure.shape, strict=True))
    return cv2.blur(mean, (3, 3)).reshape(mean.shape)[rows, columns], blurred(variance, 2)[rows, columns]
