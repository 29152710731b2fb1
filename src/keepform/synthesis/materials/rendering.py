"""A loop rendered from any picture of a set, at any resolution."""

import cv2
import numpy as np

from keepform.imaging.resampling import Shape, blurred, resized, scaled, shape_of, wrap_cropped, wrap_padded
from keepform.imaging.smoothing import smoothed
from keepform.synthesis.materials.loops import Loop, Strip

FEATHER = 0.8  # pixels of the plan
TONE_SCALE, TONE_REACH = 0.5, 20  # of the copy on which tones are levelled; and how far they spread, in its pixels
EDGE = 0.03  # the step in colour that holds a tone back
FADING = 0.02  # the weight, against a seam's, that takes a tone to nothing far from it
LARGEST_STEP = 0.2  # a larger one is where different things meet, and levelling it would smudge both


def rendered(loop: Loop, texture: np.ndarray, shape: Shape, colours: int = 0) -> np.ndarray:
    """The strips are feathered. Only `colours` are levelled at the seams, since a map's values are measurements."""
    picture, zoom = np.zeros((*shape, texture.shape[2]), np.float32), np.divide(shape, loop.shape)[::-1]
    pieces = [_piece(one, texture, shape[0], zoom, loop.cyclic) for one in loop.strips]
    for columns, pixels, share in pieces:
        _add(picture, columns[0], pixels * share)
    if colours:
        blended = picture[..., :colours].copy()
        for columns, pixels, share in pieces:
            step = blended.take(columns, 1, mode="wrap") - pixels[..., :colours]
            small = scaled(shape_of(share), TONE_SCALE / zoom[0])
            _add(picture[..., :colours], columns[0], share * _tone(step, share, resized(pixels, small), loop.cyclic))
    return picture


def _piece(strip: Strip, texture: np.ndarray, height: int, zoom: np.ndarray, cyclic: bool) -> tuple[np.ndarray, ...]:
    """The columns of a strip, its pixels, and its share of each."""
    rows, columns = np.arange(height) + 0.5, np.arange(*np.rint(np.multiply(strip.span, zoom[0])).astype(int))
    down = _weights(rows, (0, height), strip.mesh.shape[1])
    across = _weights((columns + 0.5) / zoom[0], strip.span, strip.mesh.shape[2])
    places = np.dstack([*(down @ strip.mesh @ across.T)]) * np.array(texture.shape[1::-1], np.float32) - 0.5
    if not cyclic:
        places[..., 1].clip(0, len(texture) - 1, out=places[..., 1])
    period = height if cyclic else None
    left, right = (
        np.interp(rows, np.sort(y) + 1e-6 * np.arange(len(y)), x, period=period)[:, None]
        for x, y in ((one * zoom).T for one in strip.seams)
    )
    share = blurred((columns + 0.5 >= left) & (columns + 0.5 < right), FEATHER * zoom[0])
    planes = (texture[..., at : at + 4] for at in range(0, texture.shape[2], 4))  # as many as OpenCV takes
    pixels = np.dstack([cv2.remap(one, places, None, cv2.INTER_LANCZOS4, None, cv2.BORDER_WRAP) for one in planes])
    return columns, pixels, share[..., None]


def _weights(at: np.ndarray, ends: tuple[float, float], count: int) -> np.ndarray:
    """N x count: those of linear interpolation between knots from end to end. OpenCV's are rounded to 1/32."""
    return (1 - np.abs(np.interp(at, ends, (0, count - 1))[:, None] - np.arange(count))).clip(0).astype(np.float32)


def _tone(step: np.ndarray, share: np.ndarray, guide: np.ndarray, cyclic: bool) -> np.ndarray:
    """The `step` from a strip to the blend along its seams, spread as far as the edges of the elements that they cross.

    So a stone or a plank that is made of two gets one colour. `guide` is a small copy of the strip.
    """
    seam = share * (1 - share)
    known = resized(np.dstack([step * seam, seam]), shape_of(guide))
    size = np.linalg.norm(known[..., :-1], axis=2, keepdims=True) / (known[..., -1:] + 1e-6)
    known /= 1 + (size / LARGEST_STEP) ** 4
    known, guide = (wrap_padded(one, TONE_REACH, (cyclic, False)) for one in (known, guide))
    spread = wrap_cropped(smoothed(known, guide, TONE_REACH, EDGE), TONE_REACH, (cyclic, False))
    return resized(spread[..., :-1] / (spread[..., -1:] + FADING / TONE_REACH), shape_of(share))


def _add(picture: np.ndarray, first: int, pixels: np.ndarray) -> None:
    """From the column `first` on, and round the picture's end."""
    for start in range(-(first % picture.shape[1]), pixels.shape[1], picture.shape[1]):
        part = pixels[:, max(start, 0) : start + picture.shape[1]]
        picture[:, max(-start, 0) :][:, : part.shape[1]] += part
