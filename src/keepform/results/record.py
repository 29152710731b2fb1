"""The recipe that a PNG carries: settings that anyone can read, and a private part that is sealed."""

import base64
import hashlib
import io
import json
import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

from PIL import Image
from pydantic import BaseModel, field_validator

from keepform.files.picture import Picture
from keepform.results.owner import key_remarks, sealing_key
from keepform.results.sealing import owner_tag, seal

KEY, FORMAT = "keepform", 3
UNCHANGED = "unchanged"  # the operation of a photo that a run on a folder passed on
TAG_BYTES = 16
# These erase no part of a photo while they keep the rest, so they are sealed without the owner's key and replay for
# anyone who has the photo. After any other edit, whoever guessed the erased part would have the photo too.
ERASE_NOTHING = ("generate", "outpaint", "subject")


class Reference(BaseModel):
    """A file by name and content."""

    name: str
    sha256: str
    size: tuple[int, int] | None = None  # a picture's, by which it is found under another name


class Private(BaseModel):
    """The sealed part of a recipe. The photo's name is not here: once it is found, nothing needs it."""

    inputs: dict[str, Reference] = {}
    masks: dict[str, str] = {}  # whole, as base64 PNGs: they are small and may never have been files
    model: Reference | None = None  # only if it was given as a file
    settings: dict[str, Any] = {}  # those that name a local folder
    analysis: dict[str, str] = {}  # likewise
    result: str | None = None  # the pixels' digest, by which a replay knows whether it matched
    metadata: str | None = None  # a `metadata_digest`, by which a rerun knows that the inputs' has changed

    def sealed(self, operation: str, picture: Picture, role: str) -> "Sealed":
        return Sealed.of(self.model_dump(exclude_none=True), picture, role, operation not in ERASE_NOTHING)


class Sealed(BaseModel):
    """JSON, encrypted under the input that has this role and size, and under the owner's key if it has a tag."""

    role: str  # "photo", or "edges" for a subject made from an edge map alone
    size: tuple[int, int]
    data: str
    owner: str | None = None  # an `owner_tag`

    @classmethod
    def of(cls, content: Any, picture: Picture, role: str = "photo", owned: bool = True) -> Self:
        owner = sealing_key() if owned else None
        data = seal(json.dumps(content, sort_keys=True), picture, owner)
        tag = owner_tag(data, owner) if owner else None
        return cls(role=role, size=picture.size, data=base64.b64encode(data).decode(), owner=tag)

    @field_validator("data")
    @classmethod
    def _is_ciphertext(cls, data: str) -> str:
        if len(base64.b64decode(data, validate=True)) <= TAG_BYTES:
            raise ValueError("too short")
        return data


class Record(BaseModel):
    format: int = FORMAT
    operation: str
    settings: dict[str, Any]
    fitting: dict[str, Any] = {}
    analysis: dict[str, str] | None = None  # the pretrained models that looked at the photo, by role
    sealed: Sealed | None = None  # None for a picture made from words alone
    chain: Sealed | None = None  # every edit since the original photo, as `Link`s sealed under that photo

    @classmethod
    def of(
        cls,
        result: Picture,
        operation: str,
        settings: Mapping[str, Any],
        inputs: Mapping[str, Picture],
        *,
        masks: Collection[str] = (),
        private_settings: Collection[str] = (),
        fitting: Mapping[str, Any] | None = None,
        model: Reference | None = None,
        analysis: Mapping[str, str] | None = None,
    ) -> Self:
        """Records a result. `inputs` are by role, with the photo and the `masks`. `private_settings` are sealed."""
        sealed, folders = None, {role: name for role, name in (analysis or {}).items() if os.path.isdir(name)}
        if inputs:
            role = "photo" if "photo" in inputs else "edges"
            others = {name: picture for name, picture in inputs.items() if name != role}
            private = Private(
                inputs={name: reference_to(picture) for name, picture in others.items() if name not in masks},
                masks={name: _packed(picture) for name, picture in others.items() if name in masks},
                model=model,
                settings={name: settings[name] for name in private_settings},
                analysis=folders,
                result=result.digest,
                metadata=metadata_digest(inputs, masks, result.metadata.keep_text),
            )
            sealed = private.sealed(operation, inputs[role], role)
        public = {**settings, **dict.fromkeys(private_settings)}
        ran = None if analysis is None else {**analysis, **dict.fromkeys(folders, "a folder")}
        return cls(operation=operation, settings=public, fitting=dict(fitting or {}), analysis=ran, sealed=sealed)

    def remarks(self) -> tuple[str, ...]:
        """What the user should know about a record that has just been made."""
        return key_remarks() if self.sealed and self.sealed.owner else ()

    def text(self) -> dict[str, str]:
        """Returns the record as PNG text chunks, by keyword."""
        return {KEY: json.dumps(self.model_dump(exclude_none=True))}


class Link(BaseModel):
    """One edit of a chain. Nothing in it is sealed again, so a replay whose pixels differ can still go on."""

    record: Record
    private: Private
    follows: list[str]  # the roles that the picture so far takes
    photo: Reference | None = None  # where that is another picture, such as a style


def sealed_chain(links: Sequence[Link], original: Picture) -> Sealed:
    return Sealed.of([link.model_dump(mode="json", exclude_none=True) for link in links], original)


def metadata_digest(inputs: Mapping[str, Picture], masks: Collection[str], keep_text: bool) -> str:
    """Identifies what a result takes from its inputs besides pixels."""
    pictures = (inputs[role] for role in sorted(inputs) if role not in masks)
    taken = [(one.icc, one.span, one.metadata.after(None, keep_text).written()) for one in pictures]
    return hashlib.sha256(ascii(taken).encode()).hexdigest()


def reference_to(picture: Picture) -> Reference:
    return Reference(name=picture.name, sha256=picture.digest, size=picture.size)


def _packed(mask: Picture) -> str:
    buffer = io.BytesIO()
    Image.fromarray(mask.pixels[..., 0] > 0).save(buffer, "PNG")
    return base64.b64encode(buffer.getvalue()).decode()
