"""Recipes out of PNGs, in any format."""

import base64
import io
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from PIL import Image
from pydantic import TypeAdapter

from keepform.errors import ForeignKey, InputError
from keepform.files.exif import MALFORMED
from keepform.files.picture import Picture
from keepform.files.reading import open_image, read_picture
from keepform.results.owner import VARIABLE, key_file, known_keys
from keepform.results.record import FORMAT, KEY, Link, Private, Record, Reference, Sealed, metadata_digest
from keepform.results.sealing import PictureKey, key_of, owner_tag, unseal

Content = TypeVar("Content")

# What a recipe means that lacks these settings, where that is not their default.
UNWRITTEN: dict[str, dict[str, Any]] = {
    "subject": {"restore": False},
    "generate": {"variety": 0},
    "harmonize": {"medium": "painting"},
}
PNG_END = b"IEND\xaeB`\x82"


@dataclass(frozen=True)
class Wanted:
    """What a recipe tells of a picture that it needs."""

    role: str
    size: tuple[int, int] | None = None
    name: str | None = None


@dataclass(frozen=True)
class Stored:
    """The recipe in one file."""

    path: Path
    record: Record

    @property
    def source(self) -> Wanted | None:
        """The picture that opens the private part. None for a result made from words alone."""
        return Wanted(sealed.role, sealed.size) if (sealed := self.record.sealed) else None

    def opened(self, key: PictureKey) -> Private | None:
        """The private part, or None if the key is another picture's."""
        return self._unsealed(self.record.sealed, key, Private)

    def links(self, key: PictureKey) -> list[Link] | None:
        """The chain of edits, or None if the key is not the original photo's."""
        links = self._unsealed(self.record.chain, key, list[Link])
        return links and [
            one.model_copy(update={"record": Record(**_with_later_settings(dict(one.record)))}) for one in links
        ]

    def made_from(self, inputs: Mapping[str, Picture], keep_text: bool) -> Private | None:
        """The private part, if these are all of its inputs, by role, with the same pixels and metadata."""
        if not (source := self.source) or source.role not in inputs:
            return None
        if (private := self.opened(key_of(inputs[source.role]))) is None:
            return None
        digests = {role: one.sha256 for role, one in private.inputs.items()}
        digests |= {role: mask.digest for role, mask in masks_of(private, self.path).items()}
        same_pixels = digests == {role: one.digest for role, one in inputs.items() if role != source.role}
        same_metadata = private.metadata == metadata_digest(inputs, private.masks, keep_text)
        return private if same_pixels and same_metadata else None

    def resealed(self, photo: Picture) -> Record:
        """The record as this release seals it. Older formats confirm a guess at the photo, or name it."""
        owned = self.record.sealed and self.record.sealed.owner
        if owned or not (source := self.source) or (private := self.opened(key_of(photo))) is None:
            return self.record
        return self.record.model_copy(update={"sealed": private.sealed(self.record.operation, photo, source.role)})

    def _unsealed(self, sealed: Sealed | None, key: PictureKey, kind: type[Content]) -> Content | None:
        if sealed is None:
            return None
        data = base64.b64decode(sealed.data)
        owner = next((one for one in known_keys() if owner_tag(data, one) == sealed.owner), None)
        if sealed.owner and owner is None:
            raise ForeignKey(
                f"{self.path} is sealed with another user's or computer's key. If that is yours, add the line in its "
                f"{key_file().name} to {key_file()}, or set {VARIABLE} to it."
            )
        if (text := unseal(data, key, owner)) is None:
            return None
        with _naming_damage(self.path):
            return TypeAdapter(kind).validate_python(json.loads(text))


@dataclass(frozen=True)
class _Format1(Stored):
    """A recipe in format 1, which sealed nothing and named its photo."""

    role: str
    reference: Reference
    private: Private

    @property
    def source(self) -> Wanted:
        return Wanted(self.role, name=self.reference.name)

    def opened(self, key: PictureKey) -> Private | None:
        return self.private.model_copy(deep=True) if key.digest == self.reference.sha256 else None


def masks_of(private: Private, path: Path) -> dict[str, Picture]:
    """The masks, by role, of the recipe in that file."""
    with _naming_damage(path):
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
            return _from_format_1(path, _with_later_settings(values))
        if values["format"] <= FORMAT:  # format 2 is format 3 without owners' keys
            return Stored(path, Record.model_validate(_with_later_settings(values) | {"format": FORMAT}))
    raise InputError(f"{path} was made by a newer keepform. Upgrade to replay it.")


def _with_later_settings(values: dict[str, Any]) -> dict[str, Any]:
    """Fills in the settings that were added after this recipe was written."""
    return values | {"settings": UNWRITTEN.get(values["operation"], {}) | values["settings"]}


def _from_format_1(path: Path, values: dict[str, Any]) -> Stored:
    """Converts format 1, whose private part lies beside the settings, with the masks and photo among the `inputs`."""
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
    role = next((role for role in ("photo", "edges") if role in private.inputs), None)
    return _Format1(path, record, role, private.inputs.pop(role), private) if role else Stored(path, record)


def _text(path: Path) -> str | None:
    with open_image(path) as image:
        # `text` decodes the pixels to reach chunks behind them, where only another tool would have put this one.
        return image.info.get(KEY) or getattr(image, "text", {}).get(KEY)


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (*MALFORMED, AttributeError, RecursionError, Image.DecompressionBombError) as error:
        raise InputError(f"The recipe in {path} is damaged. Use the original file.") from error
