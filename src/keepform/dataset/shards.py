"""One job shared between the processes of `accelerate launch`, `torchrun`, or anything that sets their variables.

Processes meet only in the output folder. A process group would time out, since shards can end hours apart.
"""

import heapq
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from keepform.dataset.digests import digest
from keepform.dataset.outcomes import Outcome
from keepform.dataset.outputs import Outputs, Summary
from keepform.errors import InputError
from keepform.files.text import numbered_lines, writing_rows

T = TypeVar("T")

# The rank, the count and the rank on this machine, as PyTorch's launcher, Open MPI and Intel MPI name them.
VARIABLES = (
    ("RANK", "WORLD_SIZE", "LOCAL_RANK"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"),
    ("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"),
)


@dataclass(frozen=True)
class Shard:
    rank: int = 0
    count: int = 1
    local_rank: int = 0

    @classmethod
    def current(cls) -> "Shard":
        for names in VARIABLES:
            if names[1] in os.environ:
                values = [os.environ.get(name, "0") for name in names]
                if not all(value.isdecimal() for value in values) or int(values[0]) >= int(values[1]):
                    raise InputError(f"{names[0]} must be a whole number below {names[1]}. Correct or unset them.")
                return cls(*map(int, values))
        return cls()

    def share(self, items: Iterable[T]) -> Iterator[T]:
        return islice(items, self.rank, None, self.count)

    def size(self, total: int) -> int:
        return len(range(self.rank, total, self.count))

    def finish(
        self, results: Iterable[Sequence[Outcome]], job: str, outputs: Outputs, page_rows: int, force: bool
    ) -> Summary:
        """Takes the outcomes of each item in this shard's share. The last shard to end publishes them all, in order.

        `job` identifies the inputs and settings, so that shards of different runs are never joined.
        """
        folder = outputs.pairs.parent.resolve()
        batches = ([outcome.row(folder) for outcome in outcomes] for outcomes in results)
        if self.count == 1:
            return outputs.publish((row for rows in batches for row in rows), page_rows, force)
        name = digest(job, outputs.pairs.name, self.count)
        parts = [outputs.work / "shards" / f"{name}-{rank}.jsonl" for rank in range(self.count)]
        parts[self.rank].unlink(missing_ok=True)
        with writing_rows(parts[self.rank], force=True) as add:
            for index, rows in enumerate(batches):
                add({"index": index, "rows": rows})
        with FileLock(parts[0].with_suffix(".lock")):
            if not all(part.exists() for part in parts):
                return Summary()
            merged = heapq.merge(*map(_read, parts), key=lambda batch: batch["index"])  # ties go to the lower rank
            # Two shards that end together both publish, the same rows. Each checked the names before it began.
            return outputs.publish((row for batch in merged for row in batch["rows"]), page_rows, force=True)


def _read(part: Path) -> Iterator[dict[str, Any]]:
    return (json.loads(text) for _, text in numbered_lines(part))
