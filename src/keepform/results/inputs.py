"""Gathering what a recipe was run on. Its photo is whichever picture opens the sealed part."""

import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from keepform.errors import InputError
from keepform.files.paths import is_folder
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture
from keepform.progress import Progress
from keepform.results.reading import Content, Stored, Wanted, masks_of
from keepform.results.record import Link, Private, Reference
from keepform.results.sealing import PictureKey, key_of
from keepform.results.search import Search, readable

PICTURES_KEPT = 2  # a photo and one other input


class Inputs:
    """Finds recipes' inputs. `photo` and `others` are what the user gave: pictures, or folders to look in."""

    def __init__(self, photo: PictureSource | None, others: Sequence[PictureSource], progress: Progress) -> None:
        given = [source for source in (photo, *others) if source is not None]
        self.search = Search([Path(str(source)) for source in given if is_folder(source)], progress)
        self._given = [source for source in given if not is_folder(source)]
        self._offered = [read_picture(source) for source in self._given]
        self._photo = None if photo is None or is_folder(photo) else self._offered[0]
        # A wrong candidate is decoded once for a whole folder of results: only its key is kept.
        self._read = functools.lru_cache(PICTURES_KEPT)(readable)
        self._key = functools.cache(lambda path, packed: (picture := self._read(path, packed)) and key_of(picture))
        self._used: dict[Path, None] = {}

    def of(self, stored: Stored) -> tuple[Private, dict[str, Picture]]:
        """The recipe's private part, and its pictures by role."""
        if not (source := stored.source):
            return Private(), {}
        private, picture = self._find(source, stored.path, stored.opened)
        return private, {source.role: picture} | self._others(private, stored.path)

    def chain(self, stored: Stored) -> tuple[list[Link], Picture] | None:
        """The recipe's chain of edits and the original photo. None if only its last edit can be replayed."""
        if not (chain := stored.record.chain):
            return None
        try:
            return self._find(Wanted(chain.role, chain.size), stored.path, stored.links)
        except InputError as lacking_original:
            try:
                self.of(stored)
            except InputError:
                raise lacking_original from None
            return None

    def link_inputs(self, path: Path, link: Link, so_far: Picture) -> dict[str, Picture]:
        """The pictures, by role, of one edit of the chain in `path`."""
        found = self._others(link.private, path) | dict.fromkeys(link.follows, so_far)
        return found | ({"photo": self._referred_to("picture", link.photo, path)} if link.photo else {})

    def _others(self, private: Private, result: Path) -> dict[str, Picture]:
        found = {role: self._referred_to(role, reference, result) for role, reference in private.inputs.items()}
        return found | masks_of(private, result)

    def _referred_to(self, role: str, reference: Reference, result: Path) -> Picture:
        wanted = Wanted(role, reference.size, reference.name)
        return self._find(wanted, result, lambda key: key.digest == reference.sha256)[1]

    def _find(
        self, wanted: Wanted, result: Path, opened: Callable[[PictureKey], Content | None]
    ) -> tuple[Content, Picture]:
        """The first picture, given or near the result, for whose key `opened` returns something."""
        packed = wanted.role.startswith("map")  # a material's
        for offered in (read_picture(source, packed=True) for source in self._given) if packed else self._offered:
            if content := opened(key_of(offered)):
                return content, offered
        if self._photo and wanted.role == "photo":
            raise _missing(wanted, result, self._photo.name)
        named = self.search.named(wanted.name, result) if wanted.name else []
        for path in self._candidates(named, wanted.size, result):
            if (key := self._key(path, packed)) and (content := opened(key)) and (picture := self._read(path, packed)):
                self._used[path] = None
                return content, picture
        raise _missing(wanted, result, str(named[0]) if named else None)

    def _candidates(self, named: list[Path], size: tuple[int, int] | None, result: Path) -> Iterator[Path]:
        yield from named
        if size:
            yield from self.search.sized(size, result, list(self._used))


def _missing(wanted: Wanted, result: Path, instead: str | None) -> InputError:
    noun = "edge map" if wanted.role == "edges" else wanted.role
    what = f"the {noun} {wanted.name}" if wanted.name or not wanted.size else "a {}x{} {}".format(*wanted.size, noun)
    problem = f"and {instead} has other pixels" if instead else "which is not near it"
    flag = "--photo" if wanted.role == "photo" else "--input"
    return InputError(f"{result} was made from {what}, {problem}. Give the original with {flag}.")
