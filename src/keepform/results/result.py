"""What an operation returns."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from keepform.files.picture import Picture
from keepform.files.reading import read_picture
from keepform.files.writing import png_bytes, write_picture
from keepform.results.reading import read_record
from keepform.results.record import Record


@dataclass(frozen=True)
class Result:
    picture: Picture
    record: Record
    path: Path | None = None  # where it was written, if `output` was given
    report: tuple[str, ...] = ()  # sentences on what was done, where the operation had a choice

    @property
    def image(self) -> Image.Image:
        return self.picture.pil()

    @property
    def pixels(self) -> np.ndarray:
        """H x W for grey, else H x W x C, at the photo's depth."""
        pixels = self.picture.pixels
        return pixels[..., 0] if pixels.shape[2] == 1 else pixels

    def save(self, path: str | os.PathLike[str], force: bool = False) -> "Result":
        write_picture(self.picture, Path(path), text=self.record.text(), force=force)
        return replace(self, path=Path(path))

    def png(self) -> bytes:
        """The file that `save` would write."""
        return png_bytes(self.picture, self.record.text())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.pixels, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<Result of {self.record.operation}, {self.picture.size[0]}x{self.picture.size[1]}>"

    def _repr_png_(self) -> bytes:
        return self.png()


class Written(Result):
    """A result that is read from its PNG whenever it is used, so that a folder's results take no memory."""

    path: Path

    def __init__(self, path: Path, report: tuple[str, ...] = ()) -> None:
        vars(self).update(path=path, report=report)

    @property
    def picture(self) -> Picture:
        return read_picture(self.path)

    @property
    def record(self) -> Record:
        return read_record(self.path).record

    def save(self, path: str | os.PathLike[str], force: bool = False) -> Result:
        return Result(self.picture, self.record, report=self.report).save(path, force)

    def __repr__(self) -> str:
        return f"<Result in {self.path}>"
