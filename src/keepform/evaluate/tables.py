"""CSV files as spreadsheets save them."""

import csv
from collections.abc import Collection
from pathlib import Path

from keepform.errors import InputError
from keepform.files.text import numbered_lines

DELIMITERS = ",;\t|"


def read_table(path: Path, required: Collection[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number and its cells by lower-case heading. The header is the first line to hold `required`."""
    list(numbered_lines(path))  # refuses a missing file or another encoding by name
    lines = path.read_text(encoding="utf-8-sig").split("\n")
    try:
        for start, line in enumerate(lines):
            for delimiter in DELIMITERS:
                header = [_heading(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])]
                if set(required) <= set(header):
                    return _rows(path, lines, start, header, delimiter)
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file ({error}). Save it again as CSV.") from error
    raise InputError(f"{path} has no header with the columns {', '.join(required)}. Add one as its first line.")


def _rows(
    path: Path, lines: list[str], start: int, header: list[str], delimiter: str
) -> list[tuple[int, dict[str, str]]]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{path}, line {start + 1}: two columns are called {twice[0]}. Rename one.")
    rows = []
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    for record in reader:
        number, cells = start + 1 + reader.line_num, [cell.strip() for cell in record]
        if any(cells[len(header) :]):
            raise InputError(f"{path}, line {number} has more cells than the header. Quote a cell with {delimiter!r}.")
        if any(cells) and list(map(_heading, cells)) != header:  # joined files repeat their header
            cells += [""] * (len(header) - len(cells))
            rows.append((number, {name: cell for name, cell in zip(header, cells, strict=False) if name}))
    if not rows:
        raise InputError(f"{path} has no rows under its header.")
    return rows


def _heading(cell: str) -> str:
    return cell.strip('\ufeff" \t\u00a0').lower()
