"""`restore` on real views, drawn products, FLUX's results, pictures that are right already, and unrelated pairs.

A line is visible in both if OCR reads it alike in the photo and in the unspoilt view. Even-numbered real pairs were
used in tuning, as were drawn ones below 30. DATA holds lettering/, generated/, subjects/ and photos/.
"""

import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from products import drawn_case, garbled
from reporting import parser_for, photos_in, save_sheet, show, show_summary

import keepform
from keepform.perception.ocr import line_counts, read_text

Case = tuple[str, bool, np.ndarray, np.ndarray, np.ndarray, Counter[str] | None]
"""Its name, whether it is held out, the photo, the true view, the spoilt view, and the lines if they are known."""


@cache
def opened(path: Path, side: int = 1280) -> np.ndarray:
    image = Image.open(path).convert("RGB")
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    return np.asarray(image)


def lines_in(pixels: np.ndarray) -> Counter[str]:
    return line_counts(read_text(Image.fromarray(pixels)))


def restored(photo: np.ndarray, picture: np.ndarray) -> tuple[np.ndarray, dict[str, float]]:
    start = time.process_time()
    try:
        pixels, refused = keepform.restore(photo, picture).pixels, False
    except keepform.InputError:
        pixels, refused = picture, True
    return pixels, {"refused": refused, "cpu_seconds": time.process_time() - start}


def close_up(before: np.ndarray, after: np.ndarray) -> list[Image.Image]:
    """Both pictures, in a square around what changed."""
    changed = (before != after).any(2)
    left, top, width, height = cv2.boundingRect((changed if changed.any() else ~changed).astype(np.uint8))
    x, y, half = left + width / 2, top + height / 2, 0.6 * max(width, height)
    box = round(x - half), round(y - half), round(x + half), round(y + half)
    return [Image.fromarray(each).crop(box).resize((300, 300), Image.Resampling.LANCZOS) for each in (before, after)]


def views(data: Path) -> Iterator[Case]:
    cans = [data / "subjects/can.jpg", *sorted(data.glob("lettering/can_*"))]
    pairs = [*permutations(cans, 2), *permutations(sorted(data.glob("lettering/bowl_*")), 2)]
    for number, (photo, view) in enumerate(pairs):
        truth = opened(view, 1024)
        spoilt = garbled(truth, np.random.default_rng(number))
        yield f"{photo.stem} to {view.stem}", number % 2 == 1, opened(photo), truth, spoilt, None


def drawn(count: int) -> Iterator[Case]:
    for seed in range(count):
        product, *pictures = drawn_case(seed)
        yield f"drawn {seed}", seed >= 30, *pictures, line_counts(product.lines)


def reading(name: str, cases: Iterator[Case], output: Path) -> None:
    rows, cells = [], []
    for case, held_out, photo, truth, spoilt, printed in cases:
        visible = lines_in(photo) & lines_in(truth)
        visible &= printed or visible
        after, row = restored(photo, spoilt)
        read = [lines_in(each) for each in (spoilt, after)]
        before, now = ((visible & each).total() for each in read)
        row |= {"held_out": held_out, "visible": visible.total(), "before": before, "after": now, "worse": now < before}
        if printed:
            row |= {"printed": printed.total(), "printed_after": (printed & read[1]).total()}
        rows.append(show(case, row))
        cells += close_up(spoilt, after)
    for label, held_out in (("tuned", False), ("held out", True)):
        show_summary(f"{name}, {label}", [row for row in rows if row["held_out"] == held_out], ["sum"])
    show_summary(name, [{"cpu_seconds": row["cpu_seconds"]} for row in rows], ["median", "max"])
    for page, start in enumerate(range(0, len(cells), 36)):
        save_sheet(output / f"{name}-{page}.png", cells[start : start + 36], 6)


def generated(data: Path, output: Path) -> None:
    cells = []
    for path in sorted(data.glob("generated/*_[0-9].jpg")):
        after, row = restored(opened(path.with_stem(f"{path.stem.rpartition('_')[0]}_photo")), opened(path))
        show(path.stem, row)
        cells += close_up(opened(path), after)
    save_sheet(output / "generated.png", cells, 4)


def right(data: Path, output: Path) -> None:
    """`visibly_percent` is the share of pixels that change by more than 16 of 255 levels."""
    rows, cells = [], []
    for name, _, photo, truth, *_ in (*views(data), *drawn(10)):
        after, row = restored(photo, truth)
        change = np.abs(after.astype(int) - truth).max(2)
        rows.append(show(name, row | {"identical": not change.any(), "visibly_percent": 100 * (change > 16).mean()}))
        cells += close_up(truth, after) if change.any() else []
    show_summary("right", rows, ["sum", "max"])
    if cells:
        save_sheet(output / "right.png", cells, 6)


def unrelated(data: Path) -> None:
    """Photos with print against other things, and then drawn products against others from the same mould."""
    photos = [data / "subjects/can.jpg", *sorted(data.glob("generated/*_photo.jpg"))]
    others = [path for path in photos_in(data / "subjects") if path.stem != "can"] + photos_in(data / "photos")[::3]
    pairs = [(photos[number % 4], other) for number, other in enumerate(others)] + list(permutations(photos, 2))[::2]
    rows = [show(f"{a.stem} in {b.stem}", restored(opened(a), opened(b, 1024))[1]) for a, b in pairs[:20]]
    show_summary("unrelated", rows, ["sum", "max"])
    siblings = [(drawn_case(seed)[1], drawn_case(seed + 1)[2]) for seed in range(100, 140, 2)]
    show_summary("siblings", [show("sibling", restored(*pair)[1]) for pair in siblings], ["sum", "max"])


if __name__ == "__main__":
    parts = {
        "views": lambda: reading("views", views(given.data), given.output),
        "drawn": lambda: reading("drawn", drawn(given.count), given.output),
        "generated": lambda: generated(given.data, given.output),
        "right": lambda: right(given.data, given.output),
        "unrelated": lambda: unrelated(given.data),
    }
    parser = parser_for(__doc__, "restore")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("-n", "--count", type=int, default=100, help="of drawn products")
    given = parser.parse_args()
    restored(*drawn_case(0)[1::2])  # loads the models
    for part in given.only:
        parts[part]()
