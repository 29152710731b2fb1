"""A result, and the record in its PNG from which it can be made again."""

import base64
import io
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pydantic import BaseModel, ValidationError

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.reading import open_image, read_picture
from keepform.files.writing import png_bytes, write_picture
from keepform.recipes import is_mask

KEY, FORMAT = "keepform", 1


class Reference(BaseModel):
    """A file by name and content. Masks are small and may never have been files, so they are kept whole in `png`."""

    name: str
    sha256: str
    png: str | None = None

    @classmethod
    def to(cls, role: str, picture: Picture) -> "Reference":
        if not is_mask(role):
            return cls(name=picture.name, sha256=picture.digest)
        buffer = io.BytesIO()
        Image.fromarray(picture.pixels[..., 0] > 0).save(buffer, "PNG")
        return cls(name=picture.name, sha256=picture.digest, png=base64.b64encode(buffer.getvalue()).decode())

    def embedded(self) -> Picture | None:
        if self.png is None:
            return None
        try:
            image = Image.open(io.BytesIO(base64.b64decode(self.png)), formats=["PNG"])
        except (ValueError, OSError, Image.DecompressionBombError) as error:
            raise InputError(f"The recipe's copy of {self.name} is damaged. Use the original file.") from error
        return replace(read_picture(image, min_side=1), name=self.name)


class Record(BaseModel):
    format: int = FORMAT
    operation: str
    settings: dict[str, Any]
    inputs: dict[str, Reference]
    fitting: dict[str, Any] = {}
    model: Reference | None = None  # only if it was given as a file
    result: str | None = None  # the pixels' digest, by which a replay knows whether it matched


def has_record(path: Path) -> bool:
    with open_image(path) as image:
        return KEY in getattr(image, "text", {})


def read_record(path: Path) -> Record:
    with open_image(path) as image:
        text = getattr(image, "text", {}).get(KEY)
    if text is None:
        raise InputError(f"{path} carries no keepform recipe. Only PNG results do, and editors often strip it.")
    try:
        values = json.loads(text)
        if values["format"] > FORMAT:
            raise InputError(f"{path} was made by a newer keepform. Upgrade to replay it.")
        return Record.model_validate(values)
    except (ValidationError, json.JSONDecodeError, KeyError, TypeError) as error:
        raise InputError(f"The recipe in {path} is damaged. Use the original file.") from error


@dataclass(frozen=True)
class Result:
    picture: Picture
    record: Record
    path: Path | None = None  # where it was written, if `output` was given

    @property
    def image(self) -> Image.Image:
        return self.picture.pil()

    @property
    def pixels(self) -> np.ndarray:
        """H x W for grey, else H x W x C, at the photo's depth."""
        pixels = self.picture.pixels
        return pixels[..., 0] if pixels.shape[2] == 1 else pixels

    def save(self, path: str | os.PathLike[str], force: bool = False) -> "Result":
        write_picture(self.picture, Path(path), text=self._text(), force=force)
        return replace(self, path=Path(path))

    def png(self) -> bytes:
        """The file that `save` would write."""
        return png_bytes(self.picture, self._text())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.pixels, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<Result of {self.record.operation}, {self.picture.size[0]}x{self.picture.size[1]}>"

    def _repr_png_(self) -> bytes:
        return self.png()

    def _text(self) -> Mapping[str, str]:
        return {KEY: json.dumps(self.record.model_dump(exclude_none=True))}
