"""A folder's photos, and the files of the same names in other folders, such as their masks."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from keepform.errors import InputError
from keepform.files import raw
from keepform.files.mask_tones import Tones, is_two_valued
from keepform.files.reading import SUFFIXES, open_image, pictures_in, read_picture

MASK_ENDINGS = ("-mask", "_mask", ".mask")
SYSTEM_FILES = ("thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Listing:
    """A folder's contents, divided into photos to process and files that are left out."""

    photos: dict[str, Path]  # by the name that their results start with
    left_out: dict[Path, str]  # with the reason

    def remarks(self) -> list[str]:
        """Returns a sentence for each reason for which files are left out."""
        names = defaultdict(list)
        for path, reason in sorted(self.left_out.items()):
            names[reason].append(path.name)
        return [f"Left out, as {reason}: {', '.join(these)}." for reason, these in names.items()]


def list_folder(folder: Path, operation: str, output: Path | None = None, holds_masks: bool = False) -> Listing:
    """Sorts out a folder for an operation. `holds_masks` says that the operation takes its masks from here too."""
    in_place = output is not None and output.resolve() == folder.resolve()
    try:
        paths = sorted(path for path in folder.iterdir() if not (output and path.resolve() == output.resolve()))
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    paths = [path for path in paths if not _is_litter(path)]
    left_out = {path: reason for path in paths if (reason := _why_no_picture(path))}
    pictures = [path for path in paths if path not in left_out]
    known = {name.casefold() for path in pictures for name in (path.stem, path.name)}

    def is_named(path: Path, ending: str) -> bool:
        stem = path.stem.casefold()
        return any(stem[: found.start()] in known for found in re.finditer(f"(?=(?:{ending})$)", stem))

    endings = "|".join(map(re.escape, MASK_ENDINGS))
    masks = [path for path in pictures if is_named(path, endings) and (holds_masks or _looks_like_mask(path))]
    overlays = {f"{path.stem}-overlay.png" for path in masks}
    left_out |= dict.fromkeys(masks + [path for path in pictures if path.name in overlays], "another photo's mask")
    if in_place:
        results = (path for path in pictures if is_named(path, f"-{operation}(-.+)?") and _has_recipe(path))
        left_out |= dict.fromkeys(results, "a result of this command")
    listing = Listing(_by_name([path for path in pictures if path not in left_out]), left_out)
    if not listing.photos:
        nothing = f"{folder} holds no pictures (JPEG, PNG, WebP, TIFF, AVIF or HEIC)."
        raise InputError(" ".join([nothing, *listing.remarks()]))
    return listing


def _is_litter(path: Path) -> bool:
    """Whether a system or a program put it there, as macOS does its `._` twins."""
    hidden = path.name.startswith("._") or (path.name[0] == "." and path.suffix.lower() not in SUFFIXES)
    return hidden or path.name.casefold() in SYSTEM_FILES


def _why_no_picture(path: Path) -> str | None:
    if path.is_dir():
        return "a subfolder, which needs a command of its own"
    if path.suffix.lower() in raw.SUFFIXES:
        return "camera RAW, which has to be exported as TIFF or JPEG first"
    if path.suffix.lower() not in SUFFIXES:
        return "not a picture that keepform reads, by its suffix"
    if not path.is_file():
        return "a broken link or a special file"
    return "a hidden file" if path.name[0] == "." else None


def _looks_like_mask(path: Path) -> bool:
    """Whether it is plainly a drawn mask. A doubtful file is done as a photo, which loses nothing."""
    try:
        tones = Tones(read_picture(path, min_side=1))
    except InputError:
        return False  # so that it fails by name
    return tones.are_black_and_white() or is_two_valued(tones.brightest) or tones.brightest.max() < tones.floor


def _has_recipe(path: Path) -> bool:
    try:
        with open_image(path) as image:
            return "keepform" in image.info
    except InputError:
        return False


def _by_name(photos: list[Path]) -> dict[str, Path]:
    """Keys the photos by stem, or by whole name where the stem is another photo's stem or name."""
    uses = Counter(name.casefold() for path in photos for name in (path.stem, path.name))
    return {path.stem if uses[path.stem.casefold()] == 1 else path.name: path for path in photos}


class Namesakes:
    """A folder that holds one picture for each photo, or with `masks`, one mask."""

    def __init__(self, folder: Path, masks: bool) -> None:
        self._folder, self._masks = folder, masks
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for path in pictures_in(folder):
            self._by_stem[path.stem.casefold()].append(path)

    def of(self, photo: Path) -> Path:
        """Finds a.jpg's file: the first of a.jpg-mask.png, a-mask.png, a.jpg.png and a.png, in any case and format."""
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
