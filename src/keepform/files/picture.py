"""The picture that every part of keepform takes and returns."""

import hashlib
import io
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image, ImageCms

from keepform.files.metadata import Metadata
from keepform.files.source_type import SourceType
from keepform.files.xmp import xmp_bytes

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class FloatView:
    """A picture's pixels, read and written as its `floats` a window at a time, so that a local edit costs no more."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels, self.shape = pixels, pixels.shape
        self._peak, self._has_alpha = int(np.iinfo(pixels.dtype).max), pixels.shape[2] in (2, 4)

    def __getitem__(self, where: Any) -> np.ndarray:
        """Returns a copy, in floats. `where` picks whole pixels."""
        values = np.multiply(self.pixels[where], np.float32(1 / self._peak), dtype=np.float32)
        if self._has_alpha:
            values[..., :-1] *= values[..., -1:]
        return values

    def __setitem__(self, where: Any, values: np.ndarray) -> None:
        values = np.clip(values, 0, 1)
        if self._has_alpha:
            values[..., :-1] = np.minimum(values[..., :-1] / np.maximum(values[..., -1:], 1e-6), 1)
            values[values[..., -1] * self._peak < 0.5] = 0
        values *= self._peak
        self.pixels[where] = np.rint(values, out=values)


Floats = np.ndarray | FloatView
"""H x W x C in [0, 1]. Whoever changes a window of it assigns that window back."""


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright pixels at their own depth: uint8 or uint16, H x W x C, as grey or RGB, then alpha if any.

    `name` is a file name without its folders, because it goes into results that users share.
    `metadata` goes into every file written from this picture, or from one derived from it.
    `span` is for a map of floats, such as heights in metres: the values that its lowest and highest levels stand for.
    """

    pixels: np.ndarray
    icc: bytes | None = None
    name: str = "image"
    metadata: Metadata = field(default_factory=Metadata)
    span: tuple[float, float] | None = None

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def has_alpha(self) -> bool:
        return self.pixels.shape[2] in (2, 4)

    @property
    def colours(self) -> int:
        """1 for grey, 3 for RGB."""
        return self.pixels.shape[2] - self.has_alpha

    @property
    def peak(self) -> int:
        return int(np.iinfo(self.pixels.dtype).max)

    @cached_property
    def digest(self) -> str:
        """Identifies the pixels, whatever file held them."""
        digest = hashlib.sha256(f"{self.pixels.shape}{self.peak}".encode())
        digest.update(np.ascontiguousarray(self.pixels).data)
        return digest.hexdigest()

    def pil(self) -> Image.Image:
        """Returns a PIL image with the profile and metadata. Only plain grey keeps 16 bits, as PIL holds no other."""
        pixels = self.pixels if self.pixels.shape[2] == 1 else self.eight_bit()
        image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        if self.icc:
            image.info["icc_profile"] = self.icc
        if xmp := xmp_bytes(self.metadata.written()):
            image.info["xmp"] = xmp
        if self.metadata.dpi:
            image.info["dpi"] = self.metadata.dpi
        return image

    def made_by(self, done: SourceType | None, keep_text: bool = False) -> "Picture":
        """Returns the picture labelled as the result of an operation of that type: see `Metadata.after`."""
        return replace(self, metadata=self.metadata.after(done, keep_text))

    def values(self) -> np.ndarray:
        """The pixels, or the floats that they stand for if there is a `span`."""
        if self.span is None:
            return self.pixels
        low, high = self.span
        return self.pixels * np.float32((high - low) / self.peak) + np.float32(low)

    def eight_bit(self) -> np.ndarray:
        return self.pixels if self.peak == 255 else ((self.pixels.astype(np.uint32) + 128) // 257).astype(np.uint8)

    def rgb(self) -> Image.Image:
        """Returns it in 8-bit sRGB over white, as pretrained models and browsers expect."""
        image = replace(self, pixels=self.eight_bit()).pil()
        flat = convert_profile(image.convert("RGB" if self.colours == 3 else "L"), self.icc, None)
        if self.has_alpha:
            flat = Image.composite(flat, Image.new("RGB", self.size, "white"), image.getchannel("A"))
        flat.info.clear()
        return flat

    def floats(self) -> np.ndarray:
        """Returns float32 in [0, 1]. Colours are multiplied by alpha, so what transparency hides stays hidden."""
        return FloatView(self.pixels)[:]

    def with_floats(self, values: np.ndarray) -> "Picture":
        """The inverse of `floats`: other content at this picture's depth and in its profile."""
        pixels = np.empty(values.shape, self.pixels.dtype)
        FloatView(pixels)[:] = values
        return replace(self, pixels=pixels)

    def like(self, other: "Picture") -> "Picture":
        """Converts to the other picture's channels, depth and profile. Alpha that it cannot hold goes over white."""
        colour, alpha = self.pixels[..., : self.colours], self.pixels[..., self.colours :]
        if self.icc != other.icc and other.colours == 3:
            opaque = replace(self, pixels=self.eight_bit()[..., : self.colours]).pil()
            colour = np.asarray(convert_profile(opaque, self.icc, other.icc))
        values = colour / np.float32(np.iinfo(colour.dtype).max)
        if values.shape[2] != other.colours:
            values = np.repeat(values, 3, 2) if other.colours == 3 else (values @ LUMA)[..., None]
        opacity = alpha / np.float32(self.peak) if self.has_alpha else np.ones_like(values[..., :1])
        values = np.dstack([values * opacity, opacity]) if other.has_alpha else values * opacity + 1 - opacity
        return replace(other.with_floats(values), name=self.name, metadata=self.metadata)


def convert_profile(image: Image.Image, source: bytes | None, target: bytes | None) -> Image.Image:
    """`image` as RGB in the `target` profile. None stands for sRGB."""
    if source == target:
        return image.convert("RGB")
    if source is None:
        image = image.convert("RGB")
    profiles = (io.BytesIO(icc) if icc else ImageCms.createProfile("sRGB") for icc in (source, target))
    converted = ImageCms.profileToProfile(image, next(profiles), next(profiles), outputMode="RGB")
    assert converted is not None
    return converted
