"""Recipes out of PNGs, in any format."""

import base64
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from PIL import Image
from pydantic import TypeAdapter

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.reading import open_image, read_picture
from keepform.results.record import FORMAT, KEY, Link, Private, Record, Sealed
from keepform.results.sealing import unseal

Content = TypeVar("Content")

# What a recipe means that lacks these settings, where that is not their default.
UNWRITTEN: dict[str, dict[str, Any]] = {
    "subject": {"restore": False},
    "generate": {"variety": 0},
    "harmonize": {"medium": "painting"},
}
PNG_END = b"IEND\xaeB`\x82"


@dataclass(frozen=True)
class Stored:
    """The recipe in one file."""

    path: Path
    record: Record
    unsealed: Private  # empty, except in format 1, which sealed nothing

    def opened(self, key: bytes) -> Private | None:
        """The sealed part, or None if the key is another picture's."""
        return self._opened(self.record.sealed, key, Private)

    def links(self, key: bytes) -> list[Link] | None:
        """The chain of edits, or None if the key is not the original photo's."""
        links = self._opened(self.record.chain, key, list[Link])
        return links and [one.model_copy(update={"record": Record(**_completed(dict(one.record)))}) for one in links]

    def _opened(self, sealed: Sealed | None, key: bytes, kind: type[Content]) -> Content | None:
        assert sealed
        if (text := unseal(base64.b64decode(sealed.data), key)) is None:
            return None
        with _naming_damage(self.path):
            return TypeAdapter(kind).validate_python(json.loads(text))

    def masks(self, private: Private) -> dict[str, Picture]:
        with _naming_damage(self.path):
            return {
                role: read_picture(Image.open(io.BytesIO(base64.b64decode(png)), formats=["PNG"]), min_side=1)
                for role, png in private.masks.items()
            }


def has_record(path: Path) -> bool:
    return _text(path) is not None


def is_whole(path: Path) -> bool:
    """Whether a PNG has its last chunk, without decoding it."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(PNG_END)))
        return file.read() == PNG_END


def read_record(path: Path) -> Stored:
    if (text := _text(path)) is None:
        raise InputError(f"{path} carries no keepform recipe. Only PNG results do, and editors often strip it.")
    with _naming_damage(path):
        values = json.loads(text)
        if values["format"] == 1:
            return _from_format_1(path, _completed(values))
        if values["format"] <= FORMAT:
            return Stored(path, Record.model_validate(_completed(values)), Private())
    raise InputError(f"{path} was made by a newer keepform. Upgrade to replay it.")


def _completed(values: dict[str, Any]) -> dict[str, Any]:
    """With the settings that its time lacked."""
    return values | {"settings": UNWRITTEN.get(values["operation"], {}) | values["settings"]}


def _from_format_1(path: Path, values: dict[str, Any]) -> Stored:
    """Its private part lies beside the settings, with the masks and the photo among the `inputs`."""
    inputs = values["inputs"].items()
    private = Private(
        inputs={role: given for role, given in inputs if given.get("png") is None},
        masks={role: given["png"] for role, given in inputs if given.get("png") is not None},
        model=values.get("model"),
        result=values.get("result"),
    )
    unwritten = {"complete": False} if values["operation"] in ("move", "remove") else {}  # before masks were completed
    record = Record(
        operation=values["operation"], settings=unwritten | values["settings"], fitting=values.get("fitting", {})
    )
    return Stored(path, record, private)


def _text(path: Path) -> str | None:
    with open_image(path) as image:
        # `text` decodes the pixels to reach chunks behind them, where only another tool would have put this one.
        return image.info.get(KEY) or getattr(image, "text", {}).get(KEY)


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        InputError,
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        RecursionError,
        OSError,
        Image.DecompressionBombError,
    ) as error:
        raise InputError(f"The recipe in {path} is damaged. Use the original file.") from error
