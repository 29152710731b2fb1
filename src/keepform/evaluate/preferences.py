"""The two sides of an agreement study: people's votes on pairs of pictures, and metrics' scores for each picture."""

import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from keepform.errors import InputError
from keepform.evaluate.measures import MEASURES
from keepform.evaluate.rows import Scores
from keepform.evaluate.tables import read_table

A, TIE, B = 1, 0, -1
CHOICES = {"a": A, "b": B, "tie": TIE, "equal": TIE, "same": TIE}
NUMERIC = re.compile(r"[-+\u2212]?[.,]?\d[\d.,eE+%-]*$")
NO_SCORE = {"", "n/a", "na", "nan", "null", "#n/a"}


@dataclass(frozen=True)
class Vote:
    a: str
    b: str
    choice: int
    line: int


def read_votes(path: Path) -> list[Vote]:
    """Reads the columns a, b and preferred. Others, such as the voter's name, are ignored."""
    votes = []
    for number, row in read_table(path, ("a", "b", "preferred")):
        a, b, preferred = (_plain(row[column]) for column in ("a", "b", "preferred"))
        if not a or not b or a == b:
            raise InputError(f"{path}, line {number}: columns a and b must name two different pictures.")
        by_name, by_word = {a: A, b: B}.get(preferred), CHOICES.get(preferred.lower())
        if len(meanings := {by_name, by_word} - {None}) != 1:
            fault = "could be a column or a picture, so rename the picture" if meanings else "is not a, b or tie"
            raise InputError(f"{path}, line {number}: the preference {row['preferred']!r} {fault}.")
        votes.append(Vote(a, b, meanings.pop() or TIE, number))
    return votes


class ScoreSheet:
    """Scores by picture. `ours/01.png` is `01.png` in `ours.json`, and so is `01.png` if no other file has one."""

    def __init__(self) -> None:
        self._scores: dict[tuple[str, str], Scores] = defaultdict(dict)
        self._owners: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self.metrics: dict[str, None] = {}  # in order of appearance

    def add(self, label: str, name: str, scores: Mapping[str, float | None], where: str) -> None:
        owner = (_plain(label), _plain(name))
        if any(self._scores[owner].get(key, value) != value for key, value in scores.items()):
            raise InputError(f"{where}: {name} already has other scores. Give each method's file a name of its own.")
        self._scores[owner].update(scores)
        self.metrics.update(dict.fromkeys(scores))
        for alias in (owner[1], "/".join(owner)):
            self._owners[alias].add(owner)

    def add_file(self, path: Path) -> None:
        """Adds a report's JSON, or a CSV with a `picture` column and a column for each metric."""
        label = path.name.partition(".")[0]
        if path.suffix.lower() == ".json":
            for name, scores in _report_rows(path):
                self.add(label, name, scores, str(path))
            return
        rows = read_table(path, ("picture",))
        # A column without a single number holds remarks. In any other, a word is a mistake.
        metrics = [key for key in rows[0][1] if key != "picture" and any(NUMERIC.match(row[key]) for _, row in rows)]
        for number, row in rows:
            where = f"{path}, line {number}"
            self.add(label, row["picture"], {key: _number(row[key], key, where) for key in metrics}, where)

    def find(self, name: str, where: str) -> Scores:
        owners = sorted(self._owners.get(name, ()))
        if not owners:
            example = "/".join(next(iter(self._scores), ("ours", "01.png")))
            raise InputError(
                f"{where}: there are no scores for {name}. Name pictures as the scores do, like {example}."
            )
        keys = [key for owner in owners for key in self._scores[owner]]
        if len(set(keys)) < len(keys):
            raise InputError(f"{where}: {name} is in several files. Write {' or '.join(map('/'.join, owners))}.")
        return {key: value for owner in owners for key, value in self._scores[owner].items()}


def comparable_scores(row: Mapping[str, object]) -> Scores:
    """The figures in a report's row that rank pictures."""
    ranked = {key: value for key, value in row.items() if key in MEASURES and MEASURES[key].better}
    return {key: value if isinstance(value, int | float) else None for key, value in ranked.items()}


def _report_rows(path: Path) -> list[tuple[str, Scores]]:
    try:
        return [(str(row["name"]), comparable_scores(row)) for row in json.loads(path.read_bytes())["rows"]]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is not a report. Write one with `keepform evaluate ... -o {path.name}`.") from error


def _number(text: str, metric: str, where: str) -> float | None:
    if text.lower() in NO_SCORE:
        return None
    with suppress(ValueError):
        if math.isfinite(value := float(text)):
            return value
    raise InputError(f"{where}: {metric} is {text!r}. Write a number with a decimal point, like 0.75, or nothing.")


def _plain(name: str) -> str:
    """Normalises a path, which Windows and macOS spell in their own ways."""
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")
