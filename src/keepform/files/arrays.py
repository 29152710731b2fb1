"""Decoded arrays of any type as a `Picture`."""

import io

import numpy as np
from PIL import Image, ImageCms

from keepform.errors import InputError
from keepform.files.metadata import Metadata
from keepform.files.picture import Picture, convert_profile


def profile_space(icc: bytes | None) -> str | None:
    """Returns "RGB", "GRAY" or "CMYK". A profile that cannot be used counts as none, as it does in viewers."""
    if not icc:
        return None
    try:
        space = ImageCms.ImageCmsProfile(io.BytesIO(icc)).profile.xcolor_space.strip()
        convert_profile(Image.new({"GRAY": "L", "CMYK": "CMYK"}.get(space, "RGB"), (1, 1)), icc, None)
    except (OSError, ImageCms.PyCMSError):
        return None
    return space


def picture_from(array: np.ndarray, icc: bytes | None, metadata: Metadata, name: str, packed: bool) -> Picture:
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4 or not pixels.size:
        raise InputError(f"{name} has shape {array.shape}. Pass height x width, or height x width x 1 to 4 channels.")
    if pixels.dtype == bool:
        pixels = pixels * np.uint8(255)
    elif pixels.dtype.kind == "f":
        if not (pixels.min() >= -1e-3 and pixels.max() <= 1.001):
            if packed:
                return spanned_picture(pixels, metadata, name)
            raise InputError(
                f"{name} holds floats outside 0 to 1, as an HDR picture does. Convert it to 8 or 16 bits first, "
                "or if it is a material's map, give it with --map."
            )
        pixels = np.rint(pixels.astype(np.float32).clip(0, 1) * 65535).astype(np.uint16)
    elif pixels.dtype.kind not in "iu" or pixels.min() < 0 or pixels.max() > 65535:
        raise InputError(f"{name} holds values outside 0 to 65535. Convert it to 8 or 16 bits first.")
    elif pixels.dtype != np.uint8:
        deep = pixels.dtype.itemsize == 2 and pixels.dtype.kind == "u"
        pixels = pixels.astype(np.uint16 if deep or pixels.max() > 255 else np.uint8)
    fits = profile_space(icc) == ("RGB" if pixels.shape[2] > 2 else "GRAY")
    return Picture(np.ascontiguousarray(pixels), icc if fits else None, name, metadata)


def unpremultiplied(values: np.ndarray) -> np.ndarray:
    """Divides float colours by their alpha, up to 1. Colours past 1 stay as they are, to be known as HDR."""
    colours, alpha = values[..., :-1], values[..., -1:]
    return np.dstack([colours / np.maximum(alpha, colours.clip(1e-6, 1)), alpha])


def spanned_picture(values: np.ndarray, metadata: Metadata, name: str) -> Picture:
    """Stores a map of floats in 16 bits over its own range. Signed vectors get -1 to 1, as normal maps have."""
    if not np.isfinite(values).all():
        raise InputError(f"{name} holds values that are infinite or not numbers. Replace them, and give it again.")
    low, high = float(values.min()), float(values.max())
    if values.shape[2] > 2 and low >= -1.01 and high <= 1.01:
        low, high = min(low, -1.0 if low < -0.01 else 0.0), max(high, 1.0)
    levels = np.rint((values.astype(np.float32) - low) * (65535 / (high - low or 1))).clip(0, 65535)
    return Picture(np.ascontiguousarray(levels, np.uint16), None, name, metadata, (low, high))
