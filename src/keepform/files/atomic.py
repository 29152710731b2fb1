"""Writes that leave either the whole file or what was there before."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from keepform.errors import InputError

PARTIAL_SUFFIX = ".keepform-partial"


def check_writable(paths: Iterable[Path], force: bool) -> None:
    """Refuses, before long work, what `atomic_write` would refuse after it."""
    for path in paths:
        try:
            if path.is_dir():
                raise InputError(f"{path} is a folder. Give another name with -o.")
            if os.path.lexists(path) and not force:
                raise _taken(path)
            folder = next(parent for parent in path.absolute().parents if parent.exists())
        except OSError as error:
            raise _unwritable(path, error) from error
        if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write {path}: {folder} is not a writable folder. Give another with -o.")


@contextmanager
def atomic_write(path: Path, force: bool = False) -> Iterator[Path]:
    """Yields a temporary path to fill, which becomes `path` when the block ends without an error."""
    check_writable([path], force)
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # there is no earlier file, or the disk has no modes
            partial.chmod(path.stat().st_mode & 0o777 | 0o600)  # a private file stays private
        if not force:
            path.touch(exist_ok=False)  # claims the name, against another writer since the check
        partial.replace(path)
    except FileExistsError as error:
        raise _taken(path) from error
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: bytes, force: bool = False) -> None:
    with atomic_write(path, force) as partial:
        partial.write_bytes(content)


def _taken(path: Path) -> InputError:
    return InputError(f"{path} already exists. Pass --force to replace it, or give another name with -o.")


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write {path}: {error.strerror or error}.")
