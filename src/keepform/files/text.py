"""Text files that hold one record a line."""

from collections.abc import Iterator
from pathlib import Path

from keepform.errors import InputError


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
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
