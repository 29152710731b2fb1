"""The rows of a report."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from statistics import fmean

from PIL import Image

Scores = dict[str, float | None]  # None where a figure is undefined; the notes say why


@dataclass(frozen=True)
class Row:
    """One picture's figures, or one metric's in a report on agreement."""

    name: str
    scores: Scores = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)
    picture: Callable[[], Image.Image] | None = field(default=None, repr=False)  # read only when a page is made
    group: str = ""


def means(rows: list[Row], keys: Iterable[str] = ()) -> Scores:
    """Each key's mean over the rows that have a figure for it. By default, of every key that the rows have."""
    keys = keys or dict.fromkeys(key for row in rows for key in row.scores)
    found = {key: [value for row in rows if (value := row.scores.get(key)) is not None] for key in keys}
    return {key: fmean(values) if values else None for key, values in found.items()}
