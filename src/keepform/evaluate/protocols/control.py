"""StructDiff's Table III: after an object is moved, is it the same object, and is the rest left alone?"""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from PIL import Image

from keepform.errors import InputError
from keepform.evaluate.metrics.fidelity import psnr, ssim
from keepform.evaluate.report import Report
from keepform.evaluate.rows import Row, Scores, means
from keepform.evaluate.samples import Samples, in_colours_of, list_samples, same_shape, shrunk, some_of
from keepform.files.masks import grow_mask, read_mask
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture
from keepform.placement import Placement
from keepform.progress import Progress, counted, silent

KEYS = ("psnr_fg", "ssim_fg", "psnr_bg", "ssim_bg", "identical_bg")


@dataclass(frozen=True)
class Expectation:
    """What a perfect result of one size would hold, and where."""

    pixels: np.ndarray
    foreground: np.ndarray
    background: np.ndarray


def control(
    photo: PictureSource,
    results: Samples,
    *,
    mask: PictureSource,
    invert: bool | None = None,
    grow: float = 0,
    by: tuple[float, float] = (0.0, 0.0),
    scale: float = 1.0,
    rotate: float = 0.0,
    flip: bool = False,
    anchor: str = "base",
    copy: bool = False,
    margin: float = 0.0,
    progress: Progress = silent,
) -> Report:
    """Scores results in which the masked object was placed as `keepform.move` would place it, by any method.

    Keys: psnr_fg, ssim_fg, psnr_bg, ssim_bg, identical_bg. `by` and `margin` are in the photo's pixels, whatever the
    results' size. `margin` leaves out a band on both sides of each outline, where methods blend.
    """
    if not 0 <= margin < float("inf"):
        raise InputError(f"--margin {margin} is out of range. Give a number of pixels, 0 or more.")
    original, placement = read_picture(photo), Placement(by, scale, rotate, flip)
    subject = grow_mask(read_mask(mask, original.size, original, invert=invert), grow)
    image, matrix = in_colours_of(original, original), placement.anchored(anchor, subject).matrix(subject)
    samples = list_samples(results, photo, mask)

    expectations: dict[tuple[int, int], Expectation] = {}
    rows, others = [], []
    for name, source in counted(samples.items(), "Scoring", progress):
        result = in_colours_of(original, read_picture(source))
        if same_shape(result.size, image.size):
            if result.size not in expectations:
                expectations[result.size] = _expect(image, subject, matrix, result.size, copy, margin)
            figures = _compare(expectations[result.size], np.asarray(result))
            rows.append(Row(name, figures, picture=partial(_thumbnail, original, source)))
        else:
            others.append(name)
    if not rows:
        raise InputError(
            f"No result has the shape of {original.name}, {image.width}x{image.height}: {some_of(others)}. "
            "Give edits of the whole photo, at any resolution."
        )

    scores: Scores = {"samples": len(rows), **means(rows)}
    notes = [f"Left out for having another shape than the photo: {some_of(others)}."] if others else []
    if placement == Placement():
        notes.append("No movement was given, so the object was looked for where the photo has it.")
    if scores["psnr_bg"] is None:
        notes.append("The object's old and new places cover the whole picture, which leaves no background.")
    movement = f"by {by[0]:g},{by[1]:g}, scale {scale:g}" + f" about its {anchor}" * (scale != 1)
    movement += f", rotate {rotate:g}" + ", flip" * flip + ", copy" * copy
    settings = {
        "Photo": original.name,
        "Movement": movement,
        "Margin": f"{margin:g} px",
        "Scored at": ", ".join(f"{width}x{height} px" for width, height in expectations),
    }
    key = {"key": "outlined, the foreground; grey, neither foreground nor background"}
    references = [
        Row(original.name, picture=partial(shrunk, image, 512)),
        Row("what is scored", remarks=key, picture=partial(_regions, next(iter(expectations.values())))),
    ]
    return Report("control", scores, rows, settings, notes, references)


def _expect(
    photo: Image.Image, subject: np.ndarray, matrix: np.ndarray, size: tuple[int, int], copy: bool, margin: float
) -> Expectation:
    zoom = np.divide(size, photo.size)
    if size != photo.size:
        photo = photo.resize(size, Image.Resampling.LANCZOS)
        subject = np.asarray(Image.fromarray(subject.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)) > 0.5
        resize = np.diag([*zoom, 1.0])
        resize[:2, 2] = (zoom - 1) / 2  # pixel centres are at whole numbers in both sizes
        matrix = (resize @ np.vstack([matrix, [0, 0, 1]]) @ np.linalg.inv(resize))[:2]
    placed = cv2.warpAffine(subject.astype(np.float32), matrix, size) > 0.5
    band = margin * zoom.mean()
    if not (foreground := _inside(placed, band)).any():
        raise InputError("None of the object is left in the picture to score. Check --by, --scale and --margin.")
    background = _inside(~(placed if copy else placed | subject), band)
    pixels = np.asarray(photo)
    return Expectation(np.where(placed[..., None], _warped(pixels, matrix), pixels), foreground, background)


def _warped(pixels: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Warps bicubically, and exactly for whole shifts. An object that shrinks is blurred first, against aliasing."""
    size, scale = (pixels.shape[1], pixels.shape[0]), abs(np.linalg.det(matrix[:, :2])) ** 0.5
    if scale < 0.99:
        pixels = cv2.GaussianBlur(pixels, (0, 0), (1 / scale - 1) / 2)
    return cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _inside(region: np.ndarray, band: float) -> np.ndarray:
    if not band or region.all():
        return region
    return cv2.distanceTransform(region.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) > band


def _compare(expected: Expectation, result: np.ndarray) -> Scores:
    scores: Scores = dict.fromkeys(KEYS)
    for part, region in (("fg", expected.foreground), ("bg", expected.background)):
        if region.any():
            scores[f"psnr_{part}"] = psnr(expected.pixels, result, region)
            scores[f"ssim_{part}"] = ssim(expected.pixels, result, region)
    if expected.background.any():
        scores["identical_bg"] = float((expected.pixels == result).all(2)[expected.background].mean())
    return scores


def _thumbnail(photo: Picture, result: PictureSource) -> Image.Image:
    return shrunk(in_colours_of(photo, read_picture(result)), 512)


def _regions(expected: Expectation) -> Image.Image:
    pixels = np.where((expected.foreground | expected.background)[..., None], expected.pixels, np.uint8(128))
    outlines = cv2.findContours(expected.foreground.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(pixels, outlines, -1, (255, 0, 200), max(1, max(pixels.shape) // 250))
    return Image.fromarray(pixels)
