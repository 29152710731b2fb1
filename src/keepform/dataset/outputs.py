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


class Outputs:
    """The paths for an `output`, which is a pair file if it has a suffix, and else a folder for pairs.jsonl."""

    def __init__(self, output: PathLike) -> None:
        self.pairs = Path(output) if names_a_file(output) else Path(output, "pairs.jsonl")
        if self.pairs.suffix.lower() != ".jsonl":
            raise InputError(f"-o {output}: a pair file ends in .jsonl. End a folder's name with a slash.")
        self.rejections, self.page = self.pairs.with_suffix(".rejected.jsonl"), self.pairs.with_suffix(".html")
        self.images = self.pairs.parent / "images"
        self.work = self.pairs.parent / ".keepform"  # OCR readings and shards' results, which can be made again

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
