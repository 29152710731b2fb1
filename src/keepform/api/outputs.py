"""Where results go, and which files a rerun on a folder finds finished."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from keepform.errors import ForeignKey, InputError, UsageError
from keepform.files.atomic import check_writable
from keepform.files.paths import PathLike, names_a_file
from keepform.files.picture import Picture
from keepform.files.reading import read_picture
from keepform.files.writing import format_for

Output = PathLike  # a file if `names_a_file`, else a folder


@dataclass(frozen=True)
class Slot(os.PathLike[str]):
    """The output folder, as `each_photo` passes it to the call for one photo."""

    folder: Path
    name: str  # which no other photo has
    finished: list[Path] = field(default_factory=list)  # what an earlier run had made

    def __fspath__(self) -> str:
        return os.path.join(self.folder, "")  # noqa: PTH118  (the slash marks a folder that has a dot in its name)

    def __str__(self) -> str:
        return self.__fspath__()


def destination(output: Output, picture_name: str, ending: str) -> Path:
    """The file that `output` names, or in that folder, the picture's stem with this ending."""
    if names_a_file(output):
        return Path(output)
    return Path(output) / f"{output.name if isinstance(output, Slot) else Path(picture_name).stem}{ending}"


def check_pictures_writable(paths: list[Path], like: Picture, size: tuple[int, int] | None, force: bool) -> None:
    for path in paths:
        format_for(path, size or like.size, like.has_alpha)
    check_writable(paths, force)


def resumes(output: Output | None, force: bool) -> bool:
    """Whether a file that exists may be this photo's finished result."""
    return isinstance(output, Slot) and not force


def holds(digest: str) -> Callable[[Path], bool]:
    """Returns a test, for `is_finished`, of whether a file has the pixels with this digest."""
    return lambda path: read_picture(path).digest == digest


def is_finished(path: Path, output: Output | None, force: bool, is_same: Callable[[Path], bool]) -> bool:
    """Whether an earlier run on the folder made this file. Refuses one that `is_same` says was made otherwise."""
    if not isinstance(output, Slot) or force or not os.path.isfile(path):
        return False
    try:
        same = is_same(path)
    except (ForeignKey, UsageError):
        raise
    except InputError:
        same = False
    if not same:
        raise InputError(
            f"{path} already exists, and is not what these inputs and settings make. "
            "Delete it, pass --force to make everything again, or give another folder with -o."
        )
    output.finished.append(path)
    return True
