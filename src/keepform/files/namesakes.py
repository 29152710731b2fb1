"""A folder's photos, and the files of the same names in other folders, such as their masks."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from keepform.errors import InputError
from keepform.files.reading import pictures_in

MASK_ENDINGS = ("-mask", "_mask", ".mask")


def named_photos(folder: Path, written_here: str | None = None) -> dict[str, Path]:
    """By stem, or by whole name where two share a stem. Masks that are named after another picture are left out.

    So are the results of the operation `written_here`, which a rerun would otherwise take for photos.
    """
    paths = pictures_in(folder)
    known = {name.casefold() for path in paths for name in (path.stem, path.name)}
    endings = [f"{re.escape(ending)}(-overlay)?" for ending in MASK_ENDINGS]
    derived = re.compile(f"(.+)({'|'.join(endings + [rf'-{written_here}(-.+)?'] * bool(written_here))})")
    paths = [path for path in paths if not ((match := derived.fullmatch(path.stem.casefold())) and match[1] in known)]
    stems = Counter(path.stem.casefold() for path in paths)
    return {path.stem if stems[path.stem.casefold()] == 1 else path.name: path for path in paths}


class Namesakes:
    """A folder that holds one picture for each photo, or with `masks`, one mask."""

    def __init__(self, folder: Path, masks: bool) -> None:
        self._folder, self._masks = folder, masks
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in pictures_in(folder):
            self._by_stem[path.stem.casefold()].append(path)

    def of(self, photo: Path) -> Path:
        """For a.jpg, the first of a.jpg-mask.png, a-mask.png, a.jpg.png and a.png, in any case and format."""
        names = photo.name.casefold(), photo.stem.casefold()
        for stem in [name + ending for name in names for ending in MASK_ENDINGS if self._masks] + list(names):
            found = [path for path in self._by_stem.get(stem, ()) if not (self._masks and path.samefile(photo))]
            found = [path for path in found if path.name == photo.name] or found
            if len(found) > 1:
                raise InputError(f"Both {found[0]} and {found[1]} are named after {photo}. Keep one of them.")
            if found:
                return found[0]
        kind, ending = ("mask", MASK_ENDINGS[0]) if self._masks else ("picture", "")
        raise InputError(f"{self._folder} holds no {kind} for {photo}. Add one named {photo.stem}{ending}.png.")
