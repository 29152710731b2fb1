"""Pair files: JSON Lines with `source`, `target` and `prompt`. Paths are relative to the file, or absolute."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from keepform.errors import InputError
from keepform.files.paths import PathLike
from keepform.files.reading import check_headers
from keepform.files.text import numbered_lines, writing_rows

EXAMPLE = '{"source": "a.png", "target": "b.png", "prompt": "a mug on a desk"}'
FAULTS_SHOWN = 10


@dataclass(frozen=True)
class Pair:
    """`target` shows the subject of `source` as `prompt` describes. `notes` holds the row's other keys."""

    source: Path
    target: Path
    prompt: str
    notes: Mapping[str, Any] = field(default_factory=dict, compare=False)


def read_pairs(path: PathLike) -> list[Pair]:
    """Returns every pair, once `check_pairs` has passed the whole file."""
    check_pairs(path)
    return list(iter_pairs(path))


def iter_pairs(path: PathLike) -> Iterator[Pair]:
    """Streams the pairs of a file that `check_pairs` has passed, without opening their images."""
    return (_parse(text, Path(path)) for _, text in numbered_lines(Path(path)))


def check_pairs(path: PathLike) -> int:
    """Counts the pairs in constant memory, and names the first few lines with a bad row or image, all at once."""
    count, faults = 0, []
    for number, text in numbered_lines(Path(path)):
        count += 1
        try:
            pair = _parse(text, Path(path))
            check_headers([pair.source, pair.target])
        except InputError as error:
            faults.append(f"{path}, line {number}: {error}")
            if len(faults) == FAULTS_SHOWN:
                faults.append("Later lines were not checked.")
                break
    if faults:
        raise InputError("\n".join(faults))
    if not count:
        raise InputError(f"{path} holds no pairs. Write one a line, like {EXAMPLE}")
    return count


@contextmanager
def writing_pairs(path: Path, force: bool = False) -> Iterator[Callable[[Pair], None]]:
    """Yields a function that adds a pair. The file appears, whole, when the block ends."""
    folder = path.parent.resolve()
    with writing_rows(path, force) as add_row:

        def add(pair: Pair) -> None:
            images = {"source": relative_name(pair.source, folder), "target": relative_name(pair.target, folder)}
            add_row({**images, "prompt": pair.prompt, **pair.notes})

        yield add


def relative_name(image: Path, folder: Path) -> str:
    """The image's path relative to the resolved `folder`, so that a set can move and names no home folder."""
    image = image.parent.resolve() / image.name
    return Path(os.path.relpath(image, folder) if image.drive == folder.drive else image).as_posix()


def _parse(text: str, path: Path) -> Pair:
    try:
        row = json.loads(text)
    except json.JSONDecodeError as error:
        fault = f"not JSON ({error.msg}, column {error.colno})"
        raise InputError(f"{fault}. Write one pair a line, like {EXAMPLE}") from error
    if not isinstance(row, dict):
        raise InputError(f"not a JSON object. Write one pair a line, like {EXAMPLE}")
    for key in ("source", "target", "prompt"):
        if key not in row:
            raise InputError(f'"{key}" is missing. Write each pair like {EXAMPLE}')
        if not isinstance(row[key], str) or not (row[key].strip() or key == "prompt"):
            raise InputError(f'"{key}" is {json.dumps(row[key])[:40]}. Write each pair like {EXAMPLE}')
    # Files written on Windows separate folders with backslashes.
    source, target = (path.parent / row.pop(key).strip().replace("\\", "/") for key in ("source", "target"))
    return Pair(source, target, row.pop("prompt").strip(), row)
