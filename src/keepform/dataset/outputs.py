"""The files that a command leaves: kept pairs, rejected pairs with their reasons, and a page that shows both."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from keepform.dataset.outcomes import NOT_MADE, VERDICT_KEYS
from keepform.dataset.review import Sample, review_page
from keepform.errors import InputError
from keepform.files.atomic import check_writable, write_file
from keepform.files.paths import PathLike, names_a_file
from keepform.files.text import writing_rows


@dataclass(frozen=True)
class Summary:
    """What a command wrote. `pairs` is None after a dry run, and in a process that ended before other shards."""

    pairs: Path | None = None
    kept: int = 0
    rejected: Mapping[str, int] = field(default_factory=dict)  # by reason
    rejections: Path | None = None
    page: Path | None = None
    made: int = 0  # pictures that this process had made
    reused: int = 0  # pictures that it found already there


@dataclass(frozen=True)
class Outputs:
    pairs: Path

    @classmethod
    def at(cls, output: PathLike) -> "Outputs":
        """A pair file if `output` has a suffix, else a folder for pairs.jsonl."""
        path = Path(output)
        if not names_a_file(output):
            return cls(path / "pairs.jsonl")
        if path.suffix.lower() != ".jsonl":
            raise InputError(f"-o {output}: a pair file ends in .jsonl. End a folder's name with a slash.")
        return cls(path)

    @property
    def rejections(self) -> Path:
        return self.pairs.with_suffix(".rejected.jsonl")

    @property
    def page(self) -> Path:
        return self.pairs.with_suffix(".html")

    @property
    def images(self) -> Path:
        return self.pairs.parent / "images"

    @property
    def work(self) -> Path:
        """A hidden folder for OCR readings and shards' results, which cost nothing to make again."""
        return self.pairs.parent / ".keepform"

    def check(self, force: bool, inputs: Iterable[PathLike | None] = ()) -> None:
        paths = [self.pairs, self.rejections, self.page]
        for source in filter(None, inputs):
            if Path(source).resolve() in [path.resolve() for path in paths]:
                raise InputError(f"{source} is the input, and would be replaced. Give another name with -o.")
        check_writable(paths, force)

    def publish(self, rows: Iterable[dict[str, Any]], page_rows: int, force: bool) -> Summary:
        """Writes the three files in one pass and in constant memory. The pair file comes last."""
        counts: Counter[str | None] = Counter()
        sample = Sample(page_rows)
        with writing_rows(self.pairs, force) as keep, writing_rows(self.rejections, force) as reject:
            for row in rows:
                counts[row["reason"]] += 1
                sample.offer(row)
                if row["reason"]:
                    reject(row)
                else:
                    keep({key: value for key, value in row.items() if key not in VERDICT_KEYS})
            if counts and all(reason in NOT_MADE for reason in counts):
                raise InputError(f"No pair was made. The last answer was: {row['detail']}")
            write_file(self.page, review_page(self.pairs, counts, sample).encode(), force)
        rejected = {reason: count for reason, count in counts.most_common() if reason}
        return Summary(self.pairs, counts[None], rejected, self.rejections, self.page)
