"""What every evaluation returns, and its three forms: a table, JSON and a page."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from keepform.errors import InputError
from keepform.evaluate.measures import MEASURES, written
from keepform.evaluate.page import BODY
from keepform.evaluate.rows import Row, Scores, means
from keepform.files.atomic import check_writable, write_file
from keepform.files.pages import render_page
from keepform.files.paths import PathLike, names_a_file
from keepform.files.text import printable

MANY = 200  # past this many pictures they are smaller, which keeps a full benchmark's page light enough to open


@dataclass(frozen=True)
class Report:
    """An evaluation's figures, as in `report["sifid"]`. `references` are the photos that a `group` was compared to."""

    evaluation: str
    scores: Scores
    rows: list[Row] = field(repr=False)
    settings: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    references: list[Row] = field(default_factory=list, repr=False)

    def __getitem__(self, key: str) -> float | None:
        return self.scores[key]

    def __str__(self) -> str:
        return self.table()

    def json(self) -> str:
        rows, references = (
            [{"name": row.name, **row.scores, **row.remarks} for row in each] for each in (self.rows, self.references)
        )
        details = {"settings": self.settings, "notes": self.notes, "references": references, "rows": rows}
        return json.dumps({"evaluation": self.evaluation, **self.scores, **details}, allow_nan=False)

    def summary(self) -> list[list[str]]:
        """The cells of the main table, under their headings."""
        if self.evaluation == "agreement":  # there the rows are the result
            keys = list(self.rows[0].scores)
            body = [[row.name, *(written(key, row.scores[key]) for key in keys)] for row in self.rows]
            return [["Metric", *(MEASURES[key].label for key in keys)], *body]
        body = [
            [MEASURES[key].label, written(key, value), MEASURES[key].better, MEASURES[key].meaning]
            for key, value in self.scores.items()
        ]
        return [["Measure", "Value", "Better", "Meaning"], *body]

    def table(self) -> str:
        cells = [[printable(cell) for cell in row] for row in self.summary()]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
        lines += ["", *(f"{name}: {value}" for name, value in self.settings.items())]
        return "\n".join(map(printable, [*lines, *(f"Note: {note}" for note in self.notes)]))

    def html(self) -> str:
        """Returns a page with the main table, and then the rows that have a picture, by group."""
        groups: dict[str, list[Row]] = {}
        for row in self.rows:
            if row.picture:
                groups.setdefault(row.group, []).append(row)
        title, side = f"keepform evaluate {self.evaluation}", 512 if len(self.rows) <= MANY else 256
        helpers = {"measures": MEASURES, "means": means, "written": written}
        return render_page(title, BODY, report=self, groups=groups, side=side, **helpers)

    def save(self, output: PathLike, force: bool = False) -> list[Path]:
        """Writes an .html or a .json file, or both into a folder."""
        paths = report_paths(output, self.evaluation, force)
        for path in paths:
            text = self.json() + "\n" if path.suffix.lower() == ".json" else self.html()
            write_file(path, text.encode(), force)
        return paths


def report_paths(output: PathLike, evaluation: str, force: bool) -> list[Path]:
    """The files that `Report.save` would write, once it is clear that it can."""
    path = Path(output)
    if not names_a_file(output):
        paths = [path / f"{evaluation}.html", path / f"{evaluation}.json"]
    elif path.suffix.lower() in (".html", ".htm", ".json"):
        paths = [path]
    else:
        raise InputError(f"Cannot write a report as {path}. Give -o an .html file, a .json file or a folder.")
    check_writable(paths, force)
    return paths
