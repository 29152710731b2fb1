"""What an operation returns."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from keepform.files.paths import PathLike
from keepform.files.picture import Picture
from keepform.files.reading import read_picture
from keepform.files.writing import png_bytes, write_picture
from keepform.results.reading import read_record
from keepform.results.record import Record


@dataclass(frozen=True)
class Doubt:
    """Something in a result that its user should check."""

    text: str
    box: tuple[int, int, int, int] | None = None  # x0, y0, x1, y1 in the result's pixels


@dataclass(frozen=True)
class Result:
    picture: Picture
    record: Record
    path: Path | None = None  # where it was written, if `output` was given
    report: tuple[str, ...] = ()  # sentences on what was done, where the operation had a choice
    doubts: tuple[Doubt, ...] = ()

    @property
    def image(self) -> Image.Image:
        return self.picture.pil()

    @property
    def pixels(self) -> np.ndarray:
        """H x W for grey, else H x W x C, at the photo's depth. A map of floats comes as floats."""
        pixels = self.picture.values()
        return pixels[..., 0] if pixels.shape[2] == 1 else pixels

    def save(self, path: PathLike, force: bool = False) -> "Result":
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

    def __init__(self, path: Path, report: tuple[str, ...] = (), doubts: tuple[Doubt, ...] = ()) -> None:
        vars(self).update(path=path, report=report, doubts=doubts)

    @property
    def picture(self) -> Picture:
        picture = read_picture(self.path, packed=True)
        return replace(picture, metadata=replace(picture.metadata, keep_text=True))  # it holds only what was kept

    @property
    def record(self) -> Record:
        return read_record(self.path).record

    def save(self, path: PathLike, force: bool = False) -> Result:
        return Result(self.picture, self.record, report=self.report, doubts=self.doubts).save(path, force)

    def __repr__(self) -> str:
        return f"<Result in {self.path}>"
