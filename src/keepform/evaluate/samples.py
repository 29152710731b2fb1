"""The pictures to be scored, as callers give them, and at the size that they are scored at."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from keepform.errors import InputError
from keepform.files.picture import Picture, convert_profile
from keepform.files.reading import HoldsPicture, PictureSource, pictures_in

Samples = PictureSource | Iterable[PictureSource]

SIDE = 256  # single-image papers work at about this size, and SIFID changes with scale
SHAPE_TOLERANCE = 0.02  # other methods round their sizes
NAMES_SHOWN = 5


def list_samples(samples: Samples, *inputs: PictureSource) -> dict[str, PictureSource]:
    """Returns a folder's pictures, or those given, under unique names. Skips a folder's `inputs` and edge maps."""
    sources: list[PictureSource]
    if isinstance(samples, str | os.PathLike) and Path(samples).is_dir():
        paths = pictures_in(Path(samples))
        given = [source for source in inputs if isinstance(source, str | os.PathLike)]
        maps = {f"{path.stem}-edges" for path in paths}
        sources = [path for path in paths if path.stem not in maps and not any(map(path.samefile, given))]
        if not sources:
            raise InputError(f"{samples} holds only the photo itself. Give the folder of the generated pictures.")
    elif isinstance(samples, str | os.PathLike | Image.Image | Picture | HoldsPicture) or (
        isinstance(samples, np.ndarray) and samples.ndim < 4
    ):
        sources = [samples]
    elif not (sources := list(samples)):
        raise InputError("There are no pictures to score. Pass a folder, a picture or a list of pictures.")
    names = [Path(source).name if isinstance(source, str | os.PathLike) else "picture" for source in sources]
    if len(set(names)) < len(names):
        names = [f"{number}-{name}" for number, name in enumerate(names, 1)]
    return dict(zip(names, sources, strict=True))


def in_colours_of(photo: Picture, picture: Picture) -> Image.Image:
    """8-bit RGB in the photo's colour space. An untagged picture is already there: most tools just drop the tag."""
    image = replace(picture, icc=None).rgb()
    if picture.icc and picture.colours == 3:
        return convert_profile(image, picture.icc, photo.icc if photo.colours == 3 else None)
    return image


def shrunk(image: Image.Image, side: int = SIDE) -> Image.Image:
    small = image.copy()
    small.thumbnail((side, side), Image.Resampling.LANCZOS)
    return small


def same_shape(first: tuple[int, int], second: tuple[int, int]) -> bool:
    """Whether one size is a scaled copy of the other."""
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) <= SHAPE_TOLERANCE


def some_of(names: list[str]) -> str:
    return ", ".join(names[:NAMES_SHOWN]) + (
        f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    )
