"""One job shared between the processes of `accelerate launch`, `torchrun`, or anything that sets their variables.

Processes meet only in the output folder. A process group would time out, since shards can end hours apart.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from keepform.errors import InputError
from keepform.files.text import writing_rows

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

    @contextmanager
    def joining(self, folder: Path, job: str, rows: Iterable[Mapping[str, Any]]) -> Iterator[list[Path]]:
        """Writes this shard's rows as they come. Then yields every shard's file, under a lock, or none if one is due.

        `job` names the files, so that shards of different runs are never joined.
        """
        parts = [folder / f"{job}-{rank}.jsonl" for rank in range(self.count)]
        parts[self.rank].unlink(missing_ok=True)
        with writing_rows(parts[self.rank], force=True) as add:
            for row in rows:
                add(row)
        with FileLock(folder / f"{job}.lock"):
            yield parts if all(part.exists() for part in parts) else []
