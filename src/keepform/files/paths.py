"""Whether a path that a user gave stands for a file or for a folder."""

import os
from pathlib import Path

PathLike = str | os.PathLike[str]


def is_folder(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)


def names_a_file(output: PathLike) -> bool:
    """An output is a file if it has a suffix, unless it ends in a slash or is a folder already."""
    return bool(Path(output).suffix) and not os.fspath(output).endswith(("/", os.sep)) and not os.path.isdir(output)
