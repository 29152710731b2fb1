"""Lifting an object off its background, soft edges and all."""

from dataclasses import dataclass

import cv2
import numpy as np

from keepform.files.picture import Floats
from keepform.imaging.resampling import mean_over, resized, resized_mask, scaled, shape_of
from keepform.imaging.windows import Window, bounds
from keepform.objects.colour_models import Mixture, Points, colour_models
from keepform.objects.fur import FUR, enclosed_fur, softness
from keepform.objects.outlines import REACH, outline_of
from keepform.objects.warps import Warp
from keepform.synthesis.source import side_of

DOUBT = 1 / 170  # of the photo's side: how far a mask's edge may be from the true one
WORKING_DOUBT = 7  # pixels: the outline is found at the scale that makes the doubt this wide
INNER = 1.2  # times the doubt: how far a matte may reach within the outline
LIKE = 0.65, 0.95  # a rim's share of the object's colour, from which a mix measured there is trusted at all, and fully
SPREAD = 20  # how far hairs reach, over the width that they would fill side by side


@dataclass(frozen=True)
class Cutout:
    """`layer` covers `window` of the photo, at any resolution: its channels multiplied by the matte, then the matte."""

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


def cut_out(pixels: Floats, mask: np.ndarray, choke: float = 0, zoom: float = 1) -> Cutout:
    """Near the outline, each pixel is a mix of the nearby object and the nearby background.

    Where their colours are far apart the mix is measured, which finds fur. Elsewhere a smooth edge is drawn.
    `choke` is the share of that edge's blur by which it is drawn further in, and sharper, and without faint fur.
    The layer is drawn `zoom` times as finely as the photo, since an enlarged matte would show its pixels as teeth.
    """
    doubt = doubt_of(mask)
    window = bounds(mask, round((REACH + FUR + 2) * doubt))
    image, shape, scale = pixels[window], shape_of(mask[window]), min(1, WORKING_DOUBT / doubt)
    small = resized(image, scaled(shape, scale))
    if (given := resized_mask(mask[window], shape_of(small))).all() or not given.any():
        return Cutout(np.dstack([image, np.ones(shape, np.float32)]) * mask[window][..., None], window)
    outline = outline_of(small, given, doubt * scale)
    mixture = Mixture(*colour_models(small, outline, doubt * scale))
    if (inset := enclosed_fur(mixture, small, outline, doubt * scale))[np.abs(outline) < 1].max(initial=0) > 1:
        mixture = Mixture(*colour_models(small, outline := outline - inset, doubt * scale))
    image = resized(image, shape := scaled(shape, zoom), cv2.INTER_CUBIC)
    layer, depth = np.dstack([image, np.ones(shape, np.float32)]), resized(outline, shape) / np.float32(scale)
    band = (depth > -FUR * doubt) & (depth < INNER * doubt)
    layer[depth <= 0] = 0

    points, colour, depth = Points(band), image[band], depth[band]
    fur, blur = points.read(softness(mixture, small, outline, doubt * scale)).T / scale
    share, trust = mixture.share(colour, depth, points)
    depth, edge = depth - choke * (1 + blur), np.clip((1 - 4 * choke) * blur, max(1.6, doubt / 5), 2 * doubt)
    fur = np.maximum(fur - 4 * choke, 0)  # a trace of it is as often JPEG's bleeding of a strong colour
    outwards = np.minimum(edge / 2 + SPREAD * fur, FUR * doubt)
    drawn = np.clip(0.5 + depth / (edge + 2 * fur), 0, 1)
    rim = points.read(mean_over(small, (outline / 2 + 0.25).clip(1e-3, 1) ** 4 * (outline > -1), 1.2))
    likeness, sure = mixture.share(rim, np.abs(depth) + 2, points)
    # A shaded or inked rim is no mix, however much it looks like one.
    trust *= np.maximum(np.interp(likeness, LIKE, (0, 1)), np.minimum(SPREAD * fur, 1))
    # Within the outline a shaded rim must not turn see-through, and beyond it specks must not appear.
    least, most = np.clip(depth / np.minimum(outwards, INNER * doubt), 0, 1), np.clip(1 + depth / outwards, 0, 1)
    matte = drawn + np.where(depth < -edge, trust**2, trust) * (np.clip(share, least, most) - drawn)
    matte = np.minimum(matte * np.where(depth > 0.5, 1.1, 1), 1)  # what is nearly solid keeps its exact colour

    # Take the old background's share out of mixed pixels, or it would follow the object as a halo. At the very edge,
    # where sharpening and JPEG leave colours that are neither's, the colour from just within takes over. That is the
    # rim's and not the body's, since a drawing has an outline.
    mixed, hair = np.clip(4 * likeness - 1.6, 0, 1) * sure, np.clip(-depth / edge - 1, 0, 1)
    body, back = points.read(mixture.front), points.read(mixture.back)
    rim += (mixed * (1 - likeness))[:, None] * (body - back)
    front, mixed = rim + hair[:, None] * (body - rim), np.maximum(mixed, hair)
    mixed *= np.clip(1 - depth / np.minimum(2 * edge + outwards, INNER * doubt), 0, 1)
    own = np.minimum(matte, 1.15 * (1 - mixed * (1 - share)))[:, None]
    detail = own * (colour - own * front - (1 - own) * back) / (own**2 + 3 * (1 - own) ** 2)
    pure = front + detail * np.clip(2 * depth / edge - 4 * choke + 2 * fur, 0, 1)[:, None]
    layer[band] = np.column_stack([pure.clip(0, 1) * matte[:, None], matte])
    return Cutout(layer, window)
