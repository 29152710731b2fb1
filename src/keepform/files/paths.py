"""Paths that a user gave: whether one stands for a file or for a folder, and what a file holds."""

import hashlib
import os
from pathlib import Path

from keepform.errors import InputError

PathLike = str | os.PathLike[str]


def is_folder(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)


def names_a_file(output: PathLike) -> bool:
    """An output is a file if it has a suffix, unless it ends in a slash or is a folder already."""
    return bool(Path(output).suffix) and not os.fspath(output).endswith(("/", os.sep)) and not os.path.isdir(output)


def file_digest(path: Path) -> str:
    """The SHA-256 of its content, in hexadecimal."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
