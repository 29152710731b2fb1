"""Text files that hold one record a line, and text for the terminal."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from keepform.errors import InputError
from keepform.files.atomic import atomic_write


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Streams the lines that are not blank, stripped, with the numbers that an editor shows."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                # `cat` leaves the mark of each file it joins at the start of a line.
                if text := line.lstrip("\ufeff").strip():
                    if "\0" in text:
                        raise UnicodeError
                    yield number, text
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist. Check the path.") from error
    except OSError as error:
        remedy = "Give a file, not a folder" if isinstance(error, IsADirectoryError) else "Check the path"
        raise InputError(f"Cannot read {path}: {error.strerror}. {remedy}.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error


@contextmanager
def writing_rows(path: Path, force: bool = False) -> Iterator[Callable[[Mapping[str, Any]], object]]:
    """Yields a function that adds a line of JSON. The file appears, whole, when the block ends."""
    # A file's name need not be valid Unicode. Escaped with a backslash, it is valid JSON and reads back the same.
    with (
        atomic_write(path, force) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file,
    ):
        yield lambda row: file.write(json.dumps(row, ensure_ascii=False) + "\n")


def printable(text: str) -> str:
    """Replaces control characters, so that a file's name or a server's message cannot steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)


def rows_in(path: Path) -> Iterator[dict[str, Any]]:
    """Streams what `writing_rows` wrote."""
    return (json.loads(text) for _, text in numbered_lines(path))
