"""The files near a result that may be one of its inputs, likeliest first."""

import functools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from keepform.errors import InputError
from keepform.files.exif import block_tags, exif_fields
from keepform.files.picture import Picture
from keepform.files.reading import SUFFIXES, open_image, read_picture
from keepform.progress import Progress, Step
from keepform.results.record import KEY

TRIED_QUIETLY = 5  # a short search needs no progress bar


@dataclass(frozen=True)
class Header:
    sides: list[int] | None  # sorted, since EXIF may turn the picture. None if only a full read can tell
    is_result: bool = False
    captured: str = ""  # from EXIF, to the second


class Search:
    """Finds files near results. It lists each folder, and reads each header, once."""

    def __init__(self, folders: Sequence[Path], progress: Progress) -> None:
        self._folders, self._progress = folders, progress
        self._files, self._header = functools.cache(_files_in), functools.cache(_header_of)

    def named(self, name: str, result: Path) -> list[Path]:
        return [path for place in self._places(result) if os.path.isfile(path := place / Path(name).name)]

    def sized(self, size: tuple[int, int], result: Path, likely: Sequence[Path] = ()) -> Iterator[Path]:
        """Pictures of this size: those that the result is named after, then `likely`, then the rest."""
        files = [path for place in self._places(result) for path in self._files(place)]
        stem = result.stem.casefold()
        # Longest first: a-move-remove.png was made from a-move.png, not from a.jpg.
        namesakes = sorted((p for p in files if _starts_with(stem, p.stem.casefold())), key=lambda p: -len(p.stem))
        first = dict.fromkeys([*namesakes, *likely])
        yield from (path for path in first if self._may_have(path, size))

        rest = [p for p in files if p not in first and p.suffix.lower() in SUFFIXES and self._may_have(p, size)]
        rest.sort(key=lambda path: self._rank(path, result))
        for done, path in enumerate(rest):
            if done >= TRIED_QUIETLY:
                self._progress(Step("Trying nearby pictures", done, len(rest)))
            yield path

    def _rank(self, path: Path, result: Path) -> tuple[bool, bool, float]:
        """Sorts other results last, and pictures with the result's capture date or a like name first."""
        header, likeness = self._header(path), SequenceMatcher(None, path.stem.casefold(), result.stem.casefold())
        return header.is_result, header.captured != self._header(result).captured, -likeness.ratio()

    def _places(self, result: Path) -> list[Path]:
        places = [*self._folders, *result.absolute().parents[:3], Path()]
        return list(dict.fromkeys(Path(os.path.realpath(place)) for place in places))

    def _may_have(self, path: Path, size: tuple[int, int]) -> bool:
        return self._header(path).sides in (None, sorted(size))


def readable(path: Path, packed: bool = False) -> Picture | None:
    """The picture, or None if it cannot be read: a damaged neighbour must not stop a replay."""
    try:
        return read_picture(path, packed=packed)
    except InputError:
        return None


def _starts_with(name: str, words: str) -> bool:
    return name.startswith(words) and len(name) > len(words) and not name[len(words)].isalnum()


def _files_in(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if os.path.isfile(path))
    except OSError:
        return []


def _header_of(path: Path) -> Header:
    try:
        with open_image(path) as image:
            captured = exif_fields(block_tags(image.info.get("exif") or b""))["captured"]
            return Header(sorted(image.size), KEY in image.info, captured[: len("2000:01:01 00:00:00")])
    except InputError:
        return Header(None)  # Pillow cannot open every TIFF that `read_picture` can
