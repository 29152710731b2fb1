"""Whether things stay single in `generate` and `outpaint`, by a detector's count, and whether one click selects them.

The count is of people, animals and vehicles whose box covers over 1% of the photo's area. The detector is the one that
the analysis uses, so what it misses in the photo it may miss again: look at the sheets too.
"""

from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image
from reporting import mask_of, parser_for, photos_in, save_sheet, show, show_summary

import keepform
from keepform.files.masks import read_mask
from keepform.files.reading import read_picture
from keepform.perception.analysis.labels import ANIMALS, FIGURES
from keepform.perception.detection import detect
from keepform.perception.hub import DETECTOR
from keepform.perception.segmentation import Segmenter

CLICKS = 20


def figures(image: Image.Image, least_area: float) -> Counter[str]:
    """By kind, since a truck is sometimes called a car."""
    found = (
        x for x, box in detect(image, DETECTOR, None) if (box[2:] - box[:2]).prod() * np.prod(image.size) > least_area
    )
    return Counter(x if x == "person" else "animal" if x in ANIMALS else "vehicle" for x in found if x in FIGURES)


def counts(path: Path, sheet: list[Image.Image]) -> dict[str, float]:
    photo = Image.open(path).convert("RGB")
    wider = keepform.outpaint(path, (round(1.6 * photo.width), round(1.3 * photo.height)))
    images, least = [result.image for result in (*keepform.generate(path, 4), wider)], 0.01 * np.prod(photo.size)
    # The photo's own count takes in smaller boxes, so that one near the limit does not pass for a clone.
    own = figures(photo, least / 2)
    extra = [(figures(image, least) - own).total() for image in images]
    for image in (photo, *images):
        sheet.append(image.copy())
        sheet[-1].thumbnail((600, 600))
    return {"figures": own.total(), "extra_in_variations": sum(extra[:-1]), "extra_in_outpainting": extra[-1]}


def clicks(path: Path) -> dict[str, float]:
    photo = read_picture(path)
    truth, segmenter = read_mask(mask_of(path), photo.size), Segmenter(photo)
    points = np.random.default_rng(0).choice(np.argwhere(truth), CLICKS)[:, ::-1].tolist()
    overlaps = [(mask & truth).sum() / (mask | truth).sum() for mask in (segmenter.select([x]) for x in points)]
    return {"whole": np.mean(np.greater_equal(overlaps, 0.85)), "iou": np.mean(overlaps)}


def main() -> None:
    options, sheet = parser_for(__doc__, "things").parse_args(), []
    show_summary("clicks", [show(path.name, clicks(path)) for path in photos_in(options.data / "subjects")])
    rows = [show(path.name, counts(path, sheet)) for path in photos_in(options.data / "photos")]
    show_summary("tuned on", rows[::2], ["sum"])
    show_summary("held out", rows[1::2], ["sum"])
    for page, first in enumerate(range(0, len(sheet), 36)):
        save_sheet(options.output / f"{page}.jpg", sheet[first : first + 36], 6)


if __name__ == "__main__":
    main()
