"""PSNR and SSIM, over a whole picture or a region of it."""

import math

import numpy as np

from keepform.errors import InputError, require_extra
from keepform.files.masks import read_mask
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture

IDENTICAL = 100.0  # dB. The true figure is infinite, which neither JSON nor a mean can hold.
WINDOW = 11


def psnr(reference: PictureSource, picture: PictureSource, mask: PictureSource | None = None) -> float:
    """The PSNR in dB, at most 100, over the colour values that `mask` selects."""
    first, second, region = _read_pair(reference, picture, mask)
    error = float(np.square(first[region] - second[region]).mean(dtype=np.float64))
    return min(-10 * math.log10(error), IDENTICAL) if error else IDENTICAL


def ssim(reference: PictureSource, picture: PictureSource, mask: PictureSource | None = None) -> float:
    """Wang et al.'s SSIM, with an 11 px Gaussian window: the mean over channels and the pixels that `mask` selects.

    Outside the mask the picture takes the reference's values, so nothing there can change the result.
    """
    require_extra("evaluate", "skimage", needed_by="SSIM")
    from skimage.metrics import structural_similarity

    first, second, region = _read_pair(reference, picture, mask)
    if mask is None:  # the usual definition leaves out windows that overhang the border
        centres = np.pad(region[WINDOW - 1 :, WINDOW - 1 :], WINDOW // 2)
    else:
        second, centres = np.where(region[..., None], second, first), region
    spans = (np.flatnonzero(centres.any(axis)) for axis in (1, 0))
    box = tuple(slice(max(span[0] - WINDOW, 0), span[-1] + WINDOW + 1) for span in spans)
    maps = (
        structural_similarity(a, b, data_range=1, gaussian_weights=True, use_sample_covariance=False, full=True)[1]
        for a, b in zip(np.moveaxis(first[box], 2, 0), np.moveaxis(second[box], 2, 0), strict=True)
    )
    return float(np.mean([each[centres[box]].mean(dtype=np.float64) for each in maps]))


def colour_values(picture: Picture) -> np.ndarray:
    """H x W x 3 in [0, 1], over white, at the picture's own depth."""
    values = picture.floats()
    if picture.has_alpha:
        values = values[..., :-1] + (1 - values[..., -1:])
    return np.broadcast_to(values, (*values.shape[:2], 3))


def _read_pair(
    reference: PictureSource, picture: PictureSource, mask: PictureSource | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    first, second = read_picture(reference), read_picture(picture)
    if first.size != second.size:
        sizes = [f"{each.name} is {each.size[0]}x{each.size[1]} px" for each in (first, second)]
        raise InputError(f"{sizes[0]}, but {sizes[1]}. PSNR and SSIM compare pictures of one size.")
    shape = first.pixels.shape[:2]
    if mask is None:
        region = np.ones(shape, bool)
    elif isinstance(mask, np.ndarray) and mask.dtype == bool and mask.shape == shape:
        region = mask  # may select everything, unlike an edit's mask
    else:
        region = read_mask(mask, first.size, first)
    if not region.any():
        raise InputError("The mask selects nothing. White, or True, selects.")
    return colour_values(first), colour_values(second), region
