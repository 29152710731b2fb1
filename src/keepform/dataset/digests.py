"""Names and random choices made by hashing. A resumed build finds its images by them, so they must never change."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from keepform.files import paths


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    return paths.file_digest(path)[:32]


def number(limit: int, *values: object) -> int:
    """A uniform draw below `limit`, from the values' hash. Python's `random` may change its integer draws."""
    return int(digest(*values), 16) % limit


def shuffled(choices: Sequence[str], *values: object) -> list[str]:
    """Orders the choices by their hashes, so that adding one leaves the others in their order."""
    return sorted(choices, key=lambda choice: digest(choice, *values))


def hashed_path(folder: Path, name: str) -> Path:
    """Spreads files over 256 folders, since tools slow down on a folder of 100,000."""
    return folder / name[:2] / name
