"""`reframe` beside a centre crop and ImageMagick's liquid rescale, on sheets for a blind judge.

python -m benchmarks.reframe DATA                       (needs `magick` or `convert`, built with liblqr)
python -m benchmarks.reframe DATA --verdicts FILE.json

The first writes a sheet for each photo in DATA/photos: the photo, then three pictures of each shape in shuffled order,
with the order in key.json. The second scores a judge's answers, which look like
{"rm_2 16:9": {"usable": "AC", "best": "A", "harms_person": "B"}}. Several letters under "best" are a tie.
"""

import json
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

import keepform
from benchmarks.reporting import parser_for, photos_in, show, show_summary
from keepform.files.reading import read_picture

SHAPES = {"16:9": (640, 360), "1:1": (480, 480), "9:16": (315, 560)}  # as the judge sees them
METHODS = ("reframe", "centre crop", "liquid rescale")
LETTERS = "ABC"
GAP = 8


def liquid_rescaled(photo: Image.Image, size: tuple[int, int], scratch: Path) -> Image.Image:
    """Scaled to cover the size, so that seams are only removed, which is where seam carving does best."""
    ImageOps.cover(photo, size, Image.Resampling.LANCZOS).save(scratch)
    program = shutil.which("magick") or "convert"
    subprocess.run([program, scratch, "-liquid-rescale", f"{size[0]}x{size[1]}!", scratch], check=True)
    image = Image.open(scratch).convert("RGB")
    scratch.unlink()
    return image


def sheet_of(photo: Image.Image, rows: list[list[Image.Image]]) -> Image.Image:
    rows = [*rows[:-1], [*rows[-1], ImageOps.contain(photo, (840, 560))]]
    size = max(sum(cell.width + GAP for cell in row) for row in rows), sum(row[0].height + GAP for row in rows)
    sheet, top = Image.new("RGB", size, "white"), 0
    for row in rows:
        left = 0
        for cell, label in zip(row, [*LETTERS, "photo"], strict=False):
            sheet.paste(cell, (left, top))
            ImageDraw.Draw(sheet).text(
                (left + 4, top), label, "white", ImageFont.load_default(22), stroke_width=2, stroke_fill="black"
            )
            left += cell.width + GAP
        top += row[0].height + GAP
    return sheet


def make(data: Path, output: Path) -> None:
    key, rng = {}, np.random.default_rng()  # unseeded, so that an earlier run's key tells a judge nothing
    for path in photos_in(data / "photos"):
        photo, rows = read_picture(path).rgb(), []
        for shape, size in SHAPES.items():
            start = time.process_time()
            (ours,) = keepform.reframe(path, shape, output=output / "results", force=True)
            seconds, order = time.process_time() - start, rng.permutation(len(METHODS))
            images = [
                ours.picture.rgb().resize(size, Image.Resampling.LANCZOS),
                ImageOps.fit(photo, size, Image.Resampling.LANCZOS),
                liquid_rescaled(photo, size, output / "scratch.png"),
            ]
            rows.append([images[index] for index in order])
            key[f"{path.stem} {shape}"] = {
                "order": [METHODS[i] for i in order],
                "did": ours.report[0],
                "seconds": seconds,
            }
        sheet_of(photo, rows).save(output / f"{path.stem}.png")
    (output / "key.json").write_text(json.dumps(key, indent=1))
    for words in ("stretched|squeezed", "outpainted", "blurred"):
        show(words, {"cases": sum(any(word in case["did"] for word in words.split("|")) for case in key.values())})
    show_summary("CPU seconds", [{"a picture": case["seconds"]} for case in key.values()], ("median", "max"))


def score(output: Path, verdicts: dict[str, dict[str, str]]) -> None:
    """The weights were first tuned on the odd photos by name."""
    key = json.loads((output / "key.json").read_text())
    photos = list(dict.fromkeys(case.rpartition(" ")[0] for case in key))
    for half, names in (("all", photos), ("odd photos", photos[::2]), ("even photos", photos[1::2])):
        for method in METHODS:
            rows = []
            for case in (case for case in key if case.rpartition(" ")[0] in names):
                letter, verdict = LETTERS[key[case]["order"].index(method)], verdicts[case]
                rows.append(
                    {
                        "usable": letter in verdict["usable"],
                        "best alone": letter == verdict["best"],
                        "best or tied": letter in verdict["best"],
                        "harms a person": letter in verdict.get("harms_person", ""),
                    }
                )
            show_summary(f"{method}, {half}, of {len(rows)}", rows, ("sum",))


if __name__ == "__main__":
    parser = parser_for(__doc__, "reframe")
    parser.add_argument("--verdicts", type=Path)
    arguments = parser.parse_args()
    if arguments.verdicts:
        score(arguments.output, json.loads(arguments.verdicts.read_text()))
    else:
        make(arguments.data, arguments.output)
