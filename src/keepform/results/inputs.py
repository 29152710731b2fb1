"""Gathering what a recipe was run on. Its photo is whichever picture opens the sealed part."""

import functools
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture
from keepform.progress import Progress
from keepform.results.reading import Content, Stored
from keepform.results.record import Link, Private, Reference, Sealed
from keepform.results.sealing import key_of
from keepform.results.search import Search, readable

PICTURES_KEPT = 2  # a photo and one other input


class Inputs:
    """`photo` and `others` are what the user gave: pictures, or folders to look in."""

    def __init__(self, photo: PictureSource | None, others: Sequence[PictureSource], progress: Progress) -> None:
        given = [source for source in (photo, *others) if source is not None]
        self.search = Search([Path(str(source)) for source in given if _is_folder(source)], progress)
        self._given = [source for source in given if not _is_folder(source)]
        self._offered = [read_picture(source) for source in self._given]
        self._photo = None if photo is None or _is_folder(photo) else self._offered[0]
        # A wrong candidate is decoded once for a whole folder of results: only its key or digest is kept.
        self._read = functools.lru_cache(PICTURES_KEPT)(readable)
        self._key = functools.cache(lambda path: (picture := self._read(path)) and key_of(picture))
        self._digest = functools.cache(lambda path, packed: (picture := self._read(path, packed)) and picture.digest)
        self._used: dict[Path, None] = {}

    def of(self, stored: Stored) -> tuple[Private, dict[str, Picture]]:
        """The recipe's private part, and its pictures by role."""
        private = stored.unsealed
        found: dict[str, Picture] = {}
        if sealed := stored.record.sealed:
            private, found[sealed.role] = self._unseal(stored, sealed, stored.opened)
        found |= {role: self._find(role, reference, stored.path) for role, reference in private.inputs.items()}
        return private, found | stored.masks(private)

    def chain(self, stored: Stored) -> tuple[list[Link], Picture] | None:
        """The recipe's chain of edits and the original photo. None if only its last edit can be replayed."""
        if not stored.record.chain:
            return None
        try:
            return self._unseal(stored, stored.record.chain, stored.links)
        except InputError as lacking_original:
            try:
                self.of(stored)
            except InputError:
                raise lacking_original from None
            return None

    def of_link(self, path: Path, link: Link, so_far: Picture) -> tuple[Stored, dict[str, Picture]]:
        """One edit of the chain in `path` as a recipe of its own, and its pictures by role."""
        stored = Stored(path, link.record, link.private)
        found = self.of(stored)[1] | dict.fromkeys(link.follows, so_far)
        return stored, found | ({"photo": self._find("picture", link.photo, path)} if link.photo else {})

    def _unseal(
        self, stored: Stored, sealed: Sealed, opened: Callable[[bytes], Content | None]
    ) -> tuple[Content, Picture]:
        for offered in self._offered:
            if private := opened(key_of(offered)):
                return private, offered
        described = f"{stored.path} was made from a {sealed.size[0]}x{sealed.size[1]} {_noun(sealed.role)}"
        if self._photo and sealed.role == "photo":
            raise _missing(described, sealed.role, self._photo.name)
        for path in self.search.sized(sealed.size, stored.path, list(self._used)):
            if (key := self._key(path)) and (private := opened(key)) and (picture := self._read(path)):
                self._used[path] = None
                return private, picture
        raise _missing(described, sealed.role, None)

    def _find(self, role: str, reference: Reference, result: Path) -> Picture:
        packed = role.startswith("map")  # a material's
        for offered in (read_picture(source, packed=True) for source in self._given) if packed else self._offered:
            if offered.digest == reference.sha256:
                return offered
        described = f"{result} was made from the {_noun(role)} {reference.name}"
        if self._photo and role == "photo":
            raise _missing(described, role, self._photo.name)
        named = self.search.named(reference.name, result)
        renamed: Iterator[Path] = self.search.sized(reference.size, result) if reference.size else iter(())
        for path in itertools.chain(named, renamed):
            if self._digest(path, packed) == reference.sha256 and (picture := self._read(path, packed)):
                return picture
        raise _missing(described, role, str(named[0]) if named else None)


def _missing(described: str, role: str, instead: str | None) -> InputError:
    problem = f"and {instead} has other pixels" if instead else "which is not near it"
    return InputError(f"{described}, {problem}. Give the original with {'--photo' if role == 'photo' else '--input'}.")


def _noun(role: str) -> str:
    return "edge map" if role == "edges" else role


def _is_folder(source: PictureSource) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)
