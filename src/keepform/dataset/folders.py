"""Folders that each hold several views of one subject, as the DreamBooth set does."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from keepform.dataset.prompts import caption_of
from keepform.errors import InputError
from keepform.files import raw
from keepform.files.pairs import Pair
from keepform.files.reading import SUFFIXES, check_headers


def files_by_folder(root: Path, suffixes: set[str]) -> Iterator[list[Path]]:
    """The matching files of `root` and of each folder below it, by name. Hidden files and folders are left out."""

    def unreadable(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    for folder, children, names in os.walk(root, onerror=unreadable, followlinks=True):
        children[:] = sorted(name for name in children if name[0] != ".")
        paths = [Path(folder, name) for name in sorted(names) if name[0] != "."]
        if found := [path for path in paths if path.suffix.lower() in suffixes]:
            yield found


def folder_pairs(root: Path, caption: str | None, views: int, skipped: Counter[str]) -> Iterator[Pair]:
    """Makes each picture the target of up to `views` others in its folder. All pairs would swamp a set."""
    for files in files_by_folder(root, SUFFIXES | raw.SUFFIXES):
        photos = [path for path in files if path.suffix.lower() in SUFFIXES]
        skipped.update(["camera_raw"] * (len(files) - len(photos)) + ["single_view"] * (len(photos) == 1))
        if len(photos) < 2:
            continue
        name = photos[0].absolute().parent.name.replace("_", " ").replace("-", " ")
        check_headers(photos)
        for index, target in enumerate(photos):
            prompt = caption_of(target, caption or f"A photo of this {name}.")
            for step in range(1, min(views + 1, len(photos))):
                yield Pair(photos[(index + step) % len(photos)], target, prompt)
