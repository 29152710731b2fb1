"""How often the OCR filter is right on drawn pairs, half of which have one character changed.

python -m benchmarks.dataset_filter FOLDER [--chinese-font FILE] [--photos FOLDER]

Readings are kept in FOLDER, so a stopped run goes on where it was.
"""

import argparse
import itertools
import json
from collections import Counter
from pathlib import Path

from keepform.dataset import Summary, filter_pairs
from keepform.files.pairs import Pair, writing_pairs
from keepform.files.reading import pictures_in
from tests.dataset.drawing import drawn_pair


def verdicts(summary: Summary) -> list[dict]:
    assert summary.pairs and summary.rejections
    lines = [line for path in (summary.pairs, summary.rejections) for line in path.read_text("utf-8").splitlines()]
    return [{"reason": "kept", **json.loads(line)} for line in lines]


def drawn(folder: Path, count: int, seed: int, chinese_font: str | None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with writing_pairs(folder / "drawn.jsonl", force=True) as add:
        for index in range(count):
            changed, language = bool(index % 2), "zh" if chinese_font and index // 2 % 2 else "en"
            font = chinese_font if language == "zh" else None
            views, texts = drawn_pair(f"{seed}/{index}", changed, language, font)
            paths = [folder / f"{index}-{side}.jpg" for side in (0, 1)]
            for view, path in zip(views, paths, strict=True):
                view.save(path, quality=90)
            prompt = " | ".join(" / ".join(text) for text in texts)
            add(Pair(*paths, prompt, {"changed": changed, "language": language}))
    rows = verdicts(filter_pairs(folder / "drawn.jsonl", force=True))
    for changed, language in sorted({(row["changed"], row["language"]) for row in rows}):
        counts = Counter(row["reason"] for row in rows if (row["changed"], row["language"]) == (changed, language))
        print(
            f"{'changed' if changed else 'unchanged'}, {language}: {counts['kept']} of {counts.total()} kept",
            dict(counts),
        )


def photographed(folder: Path, photos: Path) -> None:
    with writing_pairs(folder / "photos.jsonl", force=True) as add:
        for source, target in itertools.combinations(pictures_in(photos), 2):
            add(Pair(source, target, f"{source.stem} with {target.stem}"))
    for row in verdicts(filter_pairs(folder / "photos.jsonl", force=True)):
        print(f"{row['prompt']}: {row['reason']}", row.get("detail", ""))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pairs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--chinese-font", help="Draws half of the pairs in Chinese, with this font file.")
    parser.add_argument("--photos", type=Path, help="Also judges every pair of the photos in this folder.")
    arguments = parser.parse_args()
    drawn(arguments.folder, arguments.pairs, arguments.seed, arguments.chinese_font)
    if arguments.photos:
        photographed(arguments.folder, arguments.photos)
