"""The filter's peak memory at some number of rows and at ten times as many. Linux only.

python -m benchmarks.dataset_memory --rows 10             (every picture is new, and is read)
python -m benchmarks.dataset_memory --rows 10000 --pool 4 (rows repeat four pairs, read beforehand)

The first shows whether the OCR leaks. The second leaves the OCR out, whose memory could hide a cost for each row.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.reporting import peak_mib_of
from keepform.files.pairs import Pair, writing_pairs
from tests.dataset.drawing import drawn_pair

FILTER = "import sys; from keepform.dataset import filter_pairs; filter_pairs(sys.argv[1])"


def peak_mib(pairs: list[Pair], rows: int, path: Path) -> float:
    with writing_pairs(path) as add:
        for index in range(rows):
            add(pairs[index % len(pairs)])
    return peak_mib_of(FILTER, path)


def drawn(folder: Path, indices: range) -> list[Pair]:
    pairs = [Pair(folder / f"{index}-0.jpg", folder / f"{index}-1.jpg", f"label {index}") for index in indices]
    for index, pair in zip(indices, pairs, strict=True):
        source, target = drawn_pair(index, changed=bool(index % 2))[0]
        source.save(pair.source)
        target.save(pair.target)
    return pairs


def main(folder: Path, rows: int, pool: int | None) -> None:
    if pool:
        few = many = drawn(folder, range(pool))
        peak_mib(few, pool, folder / "pool.jsonl")
    else:
        few, many = drawn(folder, range(rows)), drawn(folder, range(rows, 11 * rows))
    small, large = peak_mib(few, rows, folder / "few.jsonl"), peak_mib(many, 10 * rows, folder / "many.jsonl")
    print(f"{rows} rows: {small:.1f} MiB; {10 * rows} rows: {large:.1f} MiB; ratio {large / small:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=10)
    parser.add_argument("--pool", type=int)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), arguments.rows, arguments.pool)
