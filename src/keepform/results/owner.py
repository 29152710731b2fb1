"""The owner's key: a random secret of this user's, without which a guess at the photo cannot be checked."""

import os
import secrets
from pathlib import Path

import platformdirs
from filelock import FileLock

from keepform.errors import InputError, UsageError
from keepform.files.atomic import atomic_write

VARIABLE = "KEEPFORM_KEY"
LEAST_CHARACTERS = 32
TEMPORARY = "temporary-"  # starts a key that could not be saved


def key_file() -> Path:
    """Where the key is kept: among the user's data, since the cache may be deleted at any time."""
    return platformdirs.user_data_path("keepform", appauthor=False) / "recipe.key"


def known_keys() -> list[bytes]:
    """Every key that can open a recipe: those in the variable, then those in the file."""
    given = os.fsencode(os.environ.get(VARIABLE, "")).split()
    if any(len(key) < LEAST_CHARACTERS for key in given):
        raise UsageError(f"{VARIABLE} is too short to be secret. Give it at least {LEAST_CHARACTERS} random letters.")
    try:
        kept = key_file().read_text(encoding="utf-8-sig", errors="ignore").encode().split()
    except OSError:
        kept = []
    return given + [key for key in kept if len(key) >= LEAST_CHARACTERS]


def sealing_key() -> bytes:
    """The first known key. One is made when there is none."""
    if not known_keys():
        key, path = secrets.token_hex(LEAST_CHARACTERS), key_file()
        try:
            with FileLock(path.with_suffix(".lock")):  # the processes of one job can start together
                if not known_keys():
                    with atomic_write(path) as partial:
                        partial.touch(0o600)
                        partial.write_text(f"{key}\n", encoding="ascii")
        except (OSError, InputError):
            os.environ[VARIABLE] = TEMPORARY + key  # for this process and those that it starts
    return known_keys()[0]


def key_remarks() -> tuple[str, ...]:
    """A warning for a result's report if the key could not be saved, and else nothing."""
    remark = f"Cannot write {key_file()}, so this edit cannot be replayed later. Set {VARIABLE} to a key of your own."
    return (remark,) * sealing_key().startswith(TEMPORARY.encode())
