"""OpenEXR, in which materials' maps often come. Neither Pillow nor OpenCV's wheels decode it."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np

from keepform.errors import InputError

EXR_MAGIC = b"v/1\x01"
CHANNELS = {1: "Y", 2: "YA", 3: "RGB", 4: "RGBA"}


def read_exr(path: Path, check_size: Callable[[tuple[int, int]], None]) -> np.ndarray:
    """The first part's values as float32, H x W x C: its RGB or its one channel, and then any alpha."""
    import OpenEXR

    content = path.read_bytes()
    header = OpenEXR.File(io.BytesIO(content), header_only=True).header()
    data, shown = (np.array(header[window], np.int64) for window in ("dataWindow", "displayWindow"))
    for first, last in (data, shown):
        check_size(tuple((last - first + 1).tolist()))
    channels = OpenEXR.File(io.BytesIO(content), separate_channels=True).channels()
    names = list("RGB") if set("RGB") <= channels.keys() else [name for name in channels if name != "A"]
    if len(names) > 1 and names != list("RGB"):
        raise InputError(f"{path} has the channels {', '.join(channels)}. Export it with R, G and B, or with one.")
    stored = np.dstack([channels[name].pixels for name in names + ["A"] * ("A" in channels)])
    # Renderers store only the box that holds something, or more than is shown.
    values = np.zeros((*(shown[1] - shown[0] + 1)[::-1], stored.shape[2]), np.float32)
    first, size = np.maximum(data[0], shown[0]), (np.minimum(data[1], shown[1]) - np.maximum(data[0], shown[0]) + 1)
    (left, top), (x, y), (width, height) = first - shown[0], first - data[0], size.clip(0)
    values[top : top + height, left : left + width] = stored[y : y + height, x : x + width]
    return values


def exr_bytes(values: np.ndarray) -> bytes:
    import OpenEXR

    planes = {name: np.ascontiguousarray(values[..., at]) for at, name in enumerate(CHANNELS[values.shape[2]])}
    buffer = io.BytesIO()
    OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}, planes).write(buffer)
    return buffer.getvalue()
