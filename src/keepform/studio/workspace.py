"""The folder that holds all that the studio is given and makes, one project a photo.

    studio.json                       the format's version
    PROJECT/pictures/ID/NAME          a file as it was uploaded or made; ID.json beside it describes it
    PROJECT/jobs/ID.json              how a result or a selection was made
    PROJECT/page.json                 the undo history and unfinished edits
    PROJECT/shown/                    copies for the browser, made again if missing
    PROJECT/links/ID.json             a job as a link of a chain of edits, made again if missing

Requests name things only by id, so no path is ever built from a name that a request gave to read.
"""

import contextlib
import functools
import hashlib
import json
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from keepform.api.selection import own_cut_out
from keepform.errors import InputError
from keepform.files.atomic import write_file
from keepform.files.paths import PathLike
from keepform.files.picture import Picture
from keepform.files.reading import read_picture

FORMAT = 1
ID = r"^[0-9a-f]{16}$"
NAME_BYTES = 180
PICTURES_KEPT = 3
UNSAFE = r'[\x00-\x1f\x7f-\x9f<>:"|?*]' if os.name == "nt" else r"[\x00-\x1f\x7f-\x9f]"
_page_lock = threading.Lock()


class Missing(InputError):
    """The workspace holds nothing with that id."""


class Stored(BaseModel):
    """A picture in a project."""

    id: str
    name: str
    width: int
    height: int
    alpha: bool
    cut_out: bool = False
    box: tuple[int, int, int, int] | None = None  # around what a mask selects: left, top, right, bottom
    remark: str | None = None  # on what reading the file left out, such as an animation's other frames
    origin: str | None = None  # the name of the user's file that a result comes from


@functools.lru_cache(PICTURES_KEPT)
def _decoded(path: Path, packed: bool) -> Picture:
    return read_picture(path, packed=packed)


def decoded(path: Path, packed: bool = False) -> Picture:
    """A picture of the workspace. Its path holds its content's hash, so what is kept cannot be stale.

    `packed` is for a material's map, whose alpha is one more channel of data.
    """
    return _decoded(path, packed)


def file_name(name: str) -> str:
    """The last part of a name, short and plain enough to be a file's."""
    name = re.sub(UNSAFE, "_", re.split(r"[/\\]", name)[-1]).strip(". ") or "picture"
    stem, suffix = Path(name).stem, Path(name).suffix[:10]
    return (stem.encode(errors="replace")[:NAME_BYTES] + suffix.encode(errors="replace")).decode(errors="ignore")


def without_folders(message: str, workspace: Path) -> str:
    """Cuts the workspace's folders from the paths in a message, since users know their files by name."""
    return re.sub(re.escape(str(workspace)) + r".[0-9a-f]{16}.pictures.[0-9a-f]{16}.", "", message)


def _id_of(name: str, content: bytes) -> str:
    digest = hashlib.sha256(name.encode())
    digest.update(content)
    return digest.hexdigest()[:16]


class Project:
    """One photo's pictures, jobs and history. Its id is that photo's."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.id = folder, folder.name

    def page(self) -> dict[str, Any] | None:
        """Returns the history and options that the page last kept, if they can be read."""
        with contextlib.suppress(FileNotFoundError, ValueError):
            return json.loads((self.folder / "page.json").read_bytes())
        return None

    def keep_page(self, page: dict[str, Any]) -> None:
        """Keeps a tab's history, unless the user has edited in another tab since."""
        with _page_lock:
            if page.get("edited", 0) >= (self.page() or {}).get("edited", 0):
                write_file(self.folder / "page.json", json.dumps(page).encode(), force=True)

    def add(self, name: str, content: bytes, known: Picture | None = None, **facts: Any) -> Stored:
        """Keeps a file if it reads as a picture. `known` is its pixels, and `facts` are of `Stored`."""
        name = file_name(name)
        picture_id = _id_of(name, content)
        with contextlib.suppress(Missing):
            return self.picture(picture_id)
        with tempfile.TemporaryDirectory(dir=self.folder.parent, prefix=".incoming") as incoming:
            write_file(path := Path(incoming, name), content, force=True)
            try:
                picture = known or read_picture(path)
            except InputError as error:
                raise InputError(str(error).replace(str(path), name)) from error
            width, height = picture.size
            stored = Stored(id=picture_id, name=name, width=width, height=height, alpha=picture.has_alpha, **facts)
            stored.remark = " ".join(picture.metadata.remarks) or None
            stored.cut_out = own_cut_out(picture) is not None
            self.path(stored).parent.mkdir(parents=True, exist_ok=True)
            path.replace(self.path(stored))
        write_file(self.folder / "pictures" / f"{picture_id}.json", stored.model_dump_json().encode(), force=True)
        return stored

    def picture(self, picture_id: str) -> Stored:
        if re.fullmatch(ID, picture_id):
            with contextlib.suppress(OSError, ValidationError):
                stored = Stored.model_validate_json((self.folder / "pictures" / f"{picture_id}.json").read_bytes())
                if self.path(stored).is_file():
                    return stored
        raise Missing("That picture is no longer in the workspace. Open it again.")

    def path(self, stored: Stored) -> Path:
        return self.folder / "pictures" / file_name(stored.id) / file_name(stored.name)

    def pixels(self, stored: Stored) -> Picture:
        return decoded(self.path(stored))


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def start(self, name: str, content: bytes) -> Project:
        """A project for this photo. The same file gives the same project, with its results."""
        project = Project(self.folder / _id_of(file_name(name), content))
        project.add(name, content)
        return project

    def project(self, project_id: str) -> Project:
        if not re.fullmatch(ID, project_id) or not (self.folder / project_id).is_dir():
            raise Missing("That photo is no longer in the workspace. Open it again.")
        return Project(self.folder / project_id)

    def photos(self) -> list[Stored]:
        """Returns each project's photo, the one last worked on first."""
        found = []
        for folder in self.folder.iterdir():
            with contextlib.suppress(Missing, FileNotFoundError):
                found.append((folder.stat().st_mtime, self.project(folder.name).picture(folder.name)))
        return [photo for _, photo in sorted(found, key=lambda pair: -pair[0])]

    def delete(self, project: Project) -> None:
        shutil.rmtree(project.folder)


@contextlib.contextmanager
def open_workspace(folder: PathLike | None) -> Iterator[Workspace]:
    """Makes the folder if need be, closes it to other users, and holds it against a second studio."""
    path = Path(folder or Path(platformdirs.user_data_dir("keepform"), "studio")).expanduser().resolve()
    lock = FileLock(path / "studio.lock")
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        _check_format(path)
        path.chmod(0o700)
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(
            f"Another studio is using {path}. Open {path / 'open.html'} to reach it, or give another --workspace."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot use the workspace {path}: {error.strerror}. Give another --workspace.") from error
    try:
        yield Workspace(path)
    finally:
        _decoded.cache_clear()
        lock.release()


def _check_format(folder: Path) -> None:
    marker = folder / "studio.json"
    if not marker.exists():
        if any(not path.name.startswith(".") for path in folder.iterdir()):
            raise InputError(f"--workspace {folder} holds other files. Give a new or empty folder.")
        write_file(marker, json.dumps({"format": FORMAT}).encode(), force=True)
    try:
        newer = json.loads(marker.read_bytes())["format"] > FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{marker} is damaged. Restore it, or give another --workspace.") from error
    if newer:
        raise InputError(f"{folder} was made by a newer keepform. Upgrade, or give another --workspace.")
