"""Names and random choices made by hashing. A resumed build finds its images by them, so they must never change."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from keepform.errors import InputError

T = TypeVar("T")


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def number(limit: int, *values: object) -> int:
    """A uniform draw below `limit`, from the values' hash. Python's `random` may change its integer draws."""
    return int(digest(*values), 16) % limit


def pick(choices: Sequence[T], *values: object) -> T:
    return choices[number(len(choices), *values)]


def shuffled(choices: Sequence[str], *values: object) -> list[str]:
    """Orders the choices by their hashes, so that adding one leaves the others in their order."""
    return sorted(choices, key=lambda choice: digest(choice, *values))


def hashed_path(folder: Path, name: str) -> Path:
    """Spreads files over 256 folders, since tools slow down on a folder of 100,000."""
    return folder / name[:2] / name
