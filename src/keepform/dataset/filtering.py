"""`keepform dataset filter`."""

from collections.abc import Iterator
from pathlib import Path

from keepform.dataset.digests import digest, file_digest
from keepform.dataset.joining import finish
from keepform.dataset.lettering import CONFIDENCE, LetteringCheck
from keepform.dataset.outcomes import Outcome
from keepform.dataset.outputs import Outputs, Summary
from keepform.dataset.review import PAGE_ROWS
from keepform.files.pairs import check_pairs, iter_pairs
from keepform.files.paths import PathLike
from keepform.progress import Progress, Step, silent
from keepform.shards import Shard


def filter_pairs(
    pairs: PathLike,
    output: PathLike | None = None,
    *,
    confidence: float = CONFIDENCE,
    page_rows: int = PAGE_ROWS,
    force: bool = False,
    progress: Progress = silent,
) -> Summary:
    """Keeps the pairs whose text is there, read with `confidence`, and the same in both views.

    Writes them to `output` (by default NAME.filtered.jsonl, beside `pairs`), with the rest and a page next to it.
    """
    shard = Shard.current()
    total = len(range(shard.rank, check_pairs(pairs), shard.count))
    outputs = Outputs(output or Path(pairs).with_suffix(".filtered.jsonl"))
    outputs.check(force, [pairs])
    check = LetteringCheck(outputs.work, confidence)

    def judged() -> Iterator[list[Outcome]]:
        for done, pair in enumerate(shard.share(iter_pairs(pairs)), 1):
            yield [Outcome(pair.source, pair.target, pair.prompt, check.pair(pair.source, pair.target), pair.notes)]
            progress(Step("Reading text", done, total))

    return finish(shard, judged(), digest(file_digest(Path(pairs)), confidence), outputs, page_rows, force)
