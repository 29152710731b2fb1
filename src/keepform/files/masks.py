"""Masks as people have them: white on black, labels, a cut-out, or a copy of the photo with a hole or paint in it."""

import math
import os
from dataclasses import dataclass, replace
from numbers import Real

import cv2
import numpy as np

from keepform.errors import InputError
from keepform.files.mask_paint import is_photographic, paint_on
from keepform.files.mask_tones import NOISE_FLOOR, Tones, is_two_valued, share, stretched, tone_strength
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture

MARK = "White surround", "yes, intended"  # PNG text, which other formats carry too
MOST = 0.75  # of the picture. Past this, what a mask leaves out is as likely meant, whichever sides it touches
MOST_ERASED = 0.5  # likewise, where what it selects is filled in from the rest


@dataclass(frozen=True)
class _Reading:
    """How firmly each pixel is selected, from 0 to 1 or as booleans, if white, paint or opacity selects."""

    strength: np.ndarray
    doubt: str | None = None  # what the mask looks like, if the opposite is as likely meant
    holed: bool = False  # the opposite is surely meant


def read_mask(
    source: PictureSource,
    size: tuple[int, int],
    photo: Picture | None = None,
    *,
    invert: bool | None = None,
    flag: str = "--mask",
    erases: bool = False,
) -> np.ndarray:
    """Returns booleans at `size` (width, height), from a mask of that shape at any resolution.

    `photo` is the picture that it may be a painted copy of. With `invert` True, what is black or transparent selects,
    and with False what is white or opaque. With None, a mask that could mean either is refused. `erases`
    says that what it selects will be filled in, which makes a large selection more doubtful.
    """
    picture = read_picture(source, min_side=1)
    label = os.fspath(source) if isinstance(source, str | os.PathLike) else picture.name
    if not _same_shape(picture.size, size):
        raise InputError(
            f"The mask {label} is {picture.size[0]}x{picture.size[1]}, another shape than the {size[0]}x{size[1]} "
            "picture. Give a mask of the whole picture, at any resolution."
        )
    photo = photo if photo and _same_shape(picture.size, photo.size) else None
    booleans = isinstance(source, np.ndarray) and source.dtype == bool and picture.pixels.shape[2] == 1
    reading = _Reading(picture.pixels[..., 0] > 0) if booleans else _read(picture, photo, label)
    mask = _thresholded(reading.strength, size)
    if invert or (invert is None and reading.holed):
        mask = ~mask
    if invert is None and not booleans and MARK not in picture.metadata.text:
        area, most = share(mask), MOST_ERASED if erases else MOST
        if doubt := reading.doubt or (most < area < 1 and f"selects {min(area, 0.99):.0%} of the picture"):
            remedy = _remedy(flag, f"keepform mask {'PHOTO' if photo else label} --mask {label}")
            raise InputError(f"The mask {label} {doubt}, so either part could be meant. {remedy}")
    if invert and not mask.any():
        raise InputError(f"The mask {label} selects everything, so --invert leaves nothing. Leave out --invert.")
    if not mask.any():
        raise InputError(f"The mask {label} is empty. Paint what it should select in white.")
    return mask


def check_grow(grow: float) -> None:
    if not isinstance(grow, Real) or not math.isfinite(grow):
        raise InputError(f"--grow {grow} is not a distance. Give a number of pixels, negative to shrink.")


def grow_mask(mask: np.ndarray, grow: float) -> np.ndarray:
    """Dilates by a disc of that radius in pixels, or erodes if it is negative. The frame is not an outline."""
    check_grow(grow)
    if not grow:
        return mask
    outside = ~mask if grow > 0 else mask
    if not outside.all():
        outside = cv2.distanceTransform(outside.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) > abs(grow)
    if not (mask := ~outside if grow > 0 else outside).any():
        raise InputError(f"--grow {grow:g} shrinks the selection to nothing. Give a number nearer 0.")
    return mask


def mask_picture(mask: np.ndarray) -> Picture:
    return Picture(mask[..., None] * np.uint8(255), None, "mask")


def marked(mask: Picture) -> Picture:
    """Adds a note to a white-on-black mask's metadata, if `read_mask` could otherwise doubt so much white."""
    white = mask.pixels[..., 0] > mask.peak // 2
    large = 0.9 * MOST_ERASED < share(white) < 1  # with room for what resizing or a JPEG adds
    if not (large or surrounds(white)) or not Tones(mask).are_black_and_white():
        return mask
    return replace(mask, metadata=replace(mask.metadata, caption="", text=(MARK,), keep_text=True))


def surrounds(mask: np.ndarray) -> bool:
    """Whether a mask looks like the background of something else. A sky, which misses one side, does not."""
    area, sides = share(mask), [side.mean() for side in (mask[0], mask[-1], mask[:, 0], mask[:, -1])]
    rim = np.mean(sides)
    return bool(area < 1 and min(sides) > 0.05 and ((area > 0.5 and rim > 0.7) or (area > 0.3 and rim > 0.9)))


def _thresholded(strength: np.ndarray, size: tuple[int, int] | None = None) -> np.ndarray:
    """Thresholds a strength at half, after any resizing to `size`."""
    if size is None or size == strength.shape[::-1]:
        return strength if strength.dtype == bool else strength > 0.5
    levels, half = (strength * np.uint16(65534), 32767) if strength.dtype == bool else (strength, 0.5)
    shrinks = max(strength.shape) > max(size)
    return cv2.resize(levels, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR) > half


def _same_shape(size: tuple[int, int], other: tuple[int, int]) -> bool:
    scale = max(size) / max(other)
    slack = max(1.0, scale, 0.005 * max(size))  # what rounding a resized copy's sides can do
    return max(abs(size[0] - scale * other[0]), abs(size[1] - scale * other[1])) <= slack


def _remedy(flag: str, command: str) -> str:
    choice = "--invert to select what is dark, transparent or unpainted, or --no-invert to select the rest"
    if flag == "--mask":
        return f"Add {choice}."
    return f"Run `{command}` with {choice}, and give {flag} the mask that it writes."


def _read(picture: Picture, photo: Picture | None, label: str) -> _Reading:
    opacity = _opacity(picture)
    inherited = opacity is not None and photo is not None and _has_opacity(photo, opacity)
    if opacity is not None and not inherited:
        return _from_opacity(picture, opacity, inherited)
    tones = Tones(picture)
    two_tone, faint = tones.are_black_and_white(), tones.brightest.max() < tones.floor
    drawn = (two_tone or faint) and is_two_valued(tones.brightest)  # so nothing of a photo is left in it
    paint = None if photo is None or drawn else paint_on(picture, photo, two_tone)
    if paint is not None and paint.any():
        return _from_paint(picture, paint)
    if opacity is not None:
        return _from_opacity(picture, opacity, inherited)
    if paint is not None:
        raise InputError(
            f"The mask {label} is the photo itself, with no paint that stands out. Paint over what it should select "
            "in a strong colour, or use --point or --box."
        )
    if not (two_tone or faint) and is_photographic(picture):
        what = f"a photo, but not a copy of {photo.name}" if photo else "a photo"
        raise InputError(f"The mask {label} looks like {what}. Paint what it should select in white on black.")
    strength = tone_strength(tones)
    return _Reading(
        strength, "is dark on a light surround" if not faint and surrounds(_thresholded(strength)) else None
    )


def _opacity(picture: Picture) -> np.ndarray | None:
    """Returns alpha as a strength, or None if it outlines nothing."""
    if not picture.has_alpha:
        return None
    alpha = np.ascontiguousarray(picture.pixels[..., -1])
    low, high = int(alpha.min()), int(alpha.max())
    if not high:
        return alpha > 0
    erased = low < high / 2 or (low < 0.9 * high and is_photographic(picture))
    return stretched(alpha) if erased else None


def _has_opacity(photo: Picture, opacity: np.ndarray) -> bool:
    if (own := _opacity(photo)) is None:
        return False
    shown = _thresholded(opacity)
    return share(shown ^ _thresholded(own, (shown.shape[1], shown.shape[0]))) <= 0.02 * share(~shown)


def _from_opacity(picture: Picture, opacity: np.ndarray, inherited: bool) -> _Reading:
    """Reads a mask by its alpha. `inherited` alpha is the photo's own, so nobody erased it to select it."""
    shown = _thresholded(opacity)
    if (area := share(shown)) > 0.85:
        colours = picture.pixels[..., :-1][shown]
        black, white = (colours.max(1) < 0.05 * picture.peak).mean(), (colours.min(1) > 0.95 * picture.peak).mean()
        # Black and white paint on a nearly opaque layer is still a painted mask, not a cut-out.
        if min(black, white) > (0.01 if area < 0.999 else 0) and black + white > 0.98:
            strength = opacity * picture.pixels[..., :-1].max(2) / picture.peak
            return _Reading(strength, "is dark on a light surround" if surrounds(strength > 0.5) else None)
    if not surrounds(shown):
        return _Reading(opacity)
    enclosed = shown[[0, -1]].all() and shown[:, [0, -1]].all()
    if not inherited and (enclosed or area > 0.95):
        return _Reading(opacity, holed=True)
    return _Reading(opacity, "is opaque around a transparent part")


def _from_paint(picture: Picture, paint: np.ndarray) -> _Reading:
    around = surrounds(paint)
    black = np.median(picture.pixels[..., : picture.colours][paint].max(1)) < NOISE_FLOOR * picture.peak
    if black and (around or paint.mean() > 0.5):  # a cut-out, flattened onto black
        return _Reading(~paint)
    return _Reading(paint, "is painted all around a part of the photo" if around else None)
