"""Telling a photo from a drawn mask, and finding the paint on a copy of a photo. Values are 8-bit levels."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage

from keepform.files.mask_tones import RINGING, local_range, share
from keepform.files.picture import Picture

SIDE = 512  # of the small copies that decide what kind of picture it is
BLACK, WHITE = 24, 231
AGREES = 10  # the most that saving again changes a blurred pixel, away from edges
BLUR = 1.5  # pixels: evens out compression and the differences between resampling filters


def is_photographic(picture: Picture) -> bool:
    """Whether much of it is textured mid-tones. Soft edges are smooth, and hard ones span most of the range."""
    small = _small(_colours(picture)).max(2).astype(np.float32)
    rough = cv2.blur(np.abs(small - cv2.GaussianBlur(small, (0, 0), 1.5)), (3, 3)) > 0.8
    textured = rough & (small > BLACK) & (small < WHITE) & (local_range(small, 9) < 0.7 * np.ptp(small))
    common = np.sort(np.bincount(small[textured].astype(np.uint8), minlength=256))[-32:].sum()
    return bool(textured.mean() > 0.1 and common < 0.95 * textured.sum())  # a label map has few levels


def paint_on(copy: Picture, photo: Picture, two_tone: bool) -> np.ndarray | None:
    """Booleans at the copy's size: where it differs from the photo by more than saving can. None if it is no copy.

    The few mid-tones of a `two_tone` picture are edges, which a drawn mask can share with the photo.
    """
    painted = _colours(copy)
    small = _small(painted)
    # An editor either keeps the photo's values or converts them to sRGB.
    originals = [_colours(photo)] + ([np.asarray(photo.rgb())] if photo.icc and photo.icc != copy.icc else [])
    if copy.colours == 1:
        originals = [_as_rgb(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY)) for each in originals]
    smalls = [_resized(each, small.shape[1::-1]) for each in originals]
    best = None if two_tone else _match_mid_tones(small, smalls)
    if best is None and (best := _match_faint_tones(small, smalls)) is None:
        return None
    size = min(copy.size, photo.size)
    painted, original = _resized(painted, size), _resized(originals[best], size)
    difference = _difference(painted, original, 0)
    textured = difference[local_range(painted, 3).max(2) > 1]
    lossless = copy.size == photo.size and share(textured <= 1) > 0.3 and _is_clean(difference)
    paint = _with_gaps_filled(difference > 2 if lossless else _above_noise(painted, original), painted)
    return cv2.resize(paint.astype(np.float32), copy.size, interpolation=cv2.INTER_LINEAR) > 0.5


def _match_mid_tones(copy: np.ndarray, originals: list[np.ndarray]) -> int | None:
    """Returns the index of the original whose textured mid-tones the copy has, if any."""
    evidence = (copy.max(2) > BLACK) & (copy.min(2) < WHITE) & (local_range(copy, 3).max(2) > 1)
    if evidence.mean() < 0.002:
        return None
    errors = [_difference(copy, each, BLUR)[evidence] for each in originals]
    best = int(np.argmin([error.mean() for error in errors]))
    agreed = (errors[best] <= AGREES).mean()
    untouched = (errors[best] <= 2).mean() * evidence.mean()  # what a wash over most of the picture leaves
    return None if agreed < 0.7 and untouched < 0.1 and (agreed < 0.35 or agreed * evidence.mean() < 0.05) else best


def _match_faint_tones(copy: np.ndarray, originals: list[np.ndarray]) -> int | None:
    """Returns the index of the original whose near-black and near-white the copy has. A mask's are pure."""
    grey, agreed = cv2.blur(copy.mean(2), (5, 5)), []
    for original in originals:
        own = cv2.blur(original.mean(2), (5, 5))
        tint = np.minimum(own, 255 - own)
        evidence = (tint >= 2) & (tint <= BLACK) & (local_range(original, RINGING + 1).max(2) <= 2 * BLACK)
        enough = (tint <= BLACK).mean() > 0.5 and evidence.mean() >= 0.002
        agreed.append((np.abs(grey - own) <= 0.5 + tint / 4)[evidence].mean() if enough else 0)
    return int(np.argmax(agreed)) if max(agreed) > 0.5 else None


def _is_clean(difference: np.ndarray) -> bool:
    """Whether a difference is free of compression noise, which is mostly of a few levels."""
    return bool(((difference > 1) & (difference <= 4)).sum() <= 0.1 * (difference > 1).sum())


def _above_noise(painted: np.ndarray, original: np.ndarray) -> np.ndarray:
    """Finds paint by hysteresis on the blurred difference. The threshold rises with contrast, as JPEG's error does."""
    difference = _difference(painted, original, BLUR).astype(np.float32)
    contrast = local_range(cv2.GaussianBlur(original, (0, 0), BLUR), 7).max(2).astype(np.float32)
    unpainted = difference[difference <= 2 * AGREES]
    if not unpainted.size:
        return np.ones(difference.shape, bool)
    usual = np.median(unpainted)
    noise = 8 + 4 * usual + (0.15 + 0.03 * usual) * contrast + 1.5 * _palette_error(painted, original)
    peak = cv2.dilate(difference, np.ones((7, 7), np.uint8))
    # Half the local peak undoes the blur's spread.
    parts, count = ndimage.label((difference > noise / 2 + 2) & (difference > 0.45 * peak))
    seeded = np.zeros(count + 1, bool)
    seeded[parts[difference > 1.5 * noise]] = True
    seeded[0] = False
    return seeded[parts]


def _palette_error(painted: np.ndarray, original: np.ndarray) -> np.ndarray | float:
    """How far each of the photo's pixels is from the copy's palette, if it has one, as a GIF does."""
    if (used := Image.fromarray(painted).getcolors(256)) is None:
        return 0.0
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.array([colour for _, colour in used], np.uint8).tobytes())
    nearest = Image.fromarray(original).quantize(palette=palette, dither=Image.Dither.NONE).convert("RGB")
    error = _difference(np.asarray(nearest), original, 0)
    return cv2.dilate(error, np.ones((5, 5), np.uint8)).astype(np.float32)


def _with_gaps_filled(paint: np.ndarray, painted: np.ndarray) -> np.ndarray:
    """Adds the gaps where the photo already had the paint's colour."""
    if not paint.any():
        return paint
    colour = np.median(painted[paint], axis=0).astype(np.int16)
    closed = cv2.morphologyEx(paint.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)) > 0
    parts, count = ndimage.label(~closed)
    other = np.abs(painted - colour).max(2) > 3 * AGREES
    areas = np.bincount(parts.ravel(), minlength=count + 1)
    gaps = (np.bincount(parts[other], minlength=count + 1) <= 0.1 * areas) | (areas <= 25)
    gaps &= areas < paint.sum()
    return closed | gaps[parts]


def _colours(picture: Picture) -> np.ndarray:
    return _as_rgb(replace(picture, pixels=picture.pixels[..., : picture.colours]).eight_bit())


def _as_rgb(pixels: np.ndarray) -> np.ndarray:
    pixels = np.ascontiguousarray(pixels)
    return pixels if pixels.shape[2:] == (3,) else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)


def _small(pixels: np.ndarray) -> np.ndarray:
    scale = min(1, SIDE / max(pixels.shape[:2]))
    return _resized(pixels, (max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))))


def _resized(pixels: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    return pixels if pixels.shape[1::-1] == size else cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _difference(first: np.ndarray, second: np.ndarray, blur: float) -> np.ndarray:
    if blur:
        first, second = (cv2.GaussianBlur(each, (0, 0), blur) for each in (first, second))
    return np.maximum.reduce(cv2.split(cv2.absdiff(first, second)))
