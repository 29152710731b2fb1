"""Spatial control on every photo of subjects/: StructDiff's Table III, the fill, and new outlines."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image
from reporting import gradient_energy, mask_of, parser_for, photos_in, save_sheet, show, show_summary

import keepform
from keepform import evaluate
from keepform.files.masks import read_mask
from keepform.files.picture import Picture
from keepform.files.reading import read_picture
from keepform.imaging.resampling import distance_to
from keepform.imaging.windows import bounds
from keepform.objects.shadows import find_shadows
from keepform.perception.segmentation import Segmenter
from keepform.scene.scene import Scene

MEASURES = ("psnr_bg", "ssim_bg", "psnr_fg", "ssim_fg")
MARGIN = 0.03  # of the width: "away from" an object or its shadow


def towards_freer_side(mask: np.ndarray) -> int:
    columns = bounds(mask)[1]
    return mask.shape[1] // 4 * (1 if columns.start < mask.shape[1] - columns.stop else -1)


def moves_of(mask: np.ndarray) -> dict[str, dict[str, Any]]:
    by = towards_freer_side(mask), 0
    return {
        "shift": {"by": by},
        "scale 0.6": {"scale": 0.6},
        "scale 1.3": {"scale": 1.3},
        "copy": {"by": by, "copy": True},
    }


def table_three(photo: Picture, result: np.ndarray, mask: np.ndarray, **movement: Any) -> dict[str, float]:
    scores = evaluate.control(photo, [result], mask=mask, **movement).scores
    return {key: scores[key] for key in MEASURES}


def energy_beside(pixels: np.ndarray, mask: np.ndarray, ring: np.ndarray) -> float:
    """The ring's gradient energy, each row weighed by the mask's width there: focus changes from row to row."""
    down, across = np.gradient(pixels.astype(np.float32).mean(2))
    rows = ((down**2 + across**2) * ring).sum(1) / np.maximum(ring.sum(1), 1)
    return float(np.average(rows, weights=mask.sum(1) * ring.any(1)))


def measure(
    path: Path, rows: dict[str, list[dict[str, float]]], sheet: list[Image.Image], zoom: list[Image.Image]
) -> None:
    photo = read_picture(path)
    mask, (width, height) = read_mask(mask_of(path), photo.size), photo.size
    scene, dx, results = Scene(photo), towards_freer_side(mask), {}
    for name, move in moves_of(mask).items():
        results[name] = keepform.move(photo, mask, **move)
        rows.setdefault(name, []).append(table_three(photo, results[name].pixels, mask, **move))

    old = mask | find_shadows(scene.source.pixels, 3, mask)
    new = cv2.warpAffine(old.astype(np.uint8), np.float32([[1, 0, dx], [0, 1, 0]]), photo.size) > 0
    away = distance_to(old | new) > MARGIN * width
    results["remove"], distance = keepform.remove(photo, mask), distance_to(mask)
    ring = (distance > 0.01 * width) & (distance < 0.08 * width)

    columns = bounds(mask)[1]
    wider = np.float32([[1.2, 0, -0.1 * (columns.start + columns.stop - 1)], [0, 1, 0]])
    outline = cv2.warpAffine(mask.astype(np.uint8), wider, photo.size) > 0
    results["reshape"], box = keepform.reshape(photo, mask, to=outline), bounds(outline)
    found = Segmenter(results["reshape"].picture).select(box=(box[1].start, box[0].start, box[1].stop, box[0].stop))

    row = {
        "shift_psnr_fg": rows["shift"][-1]["psnr_fg"],
        "identical_away": (results["shift"].pixels == photo.pixels).all(2)[away].mean(),
        "fill_energy": gradient_energy(results["remove"].pixels, mask) / gradient_energy(photo.pixels, ring),
        "fill_energy_by_row": gradient_energy(results["remove"].pixels, mask) / energy_beside(photo.pixels, mask, ring),
        "reshape_iou": (found & outline).sum() / (found | outline).sum(),
    }
    rows.setdefault("checks", []).append(show(path.name, row))
    sheet += [
        image.resize((300, 300 * height // width)) for image in (photo.pil(), *(r.image for r in results.values()))
    ]
    y, x = np.argwhere(mask)[0]
    zoom += [
        results[name].image.crop((x + shift - 150, y - 100, x + shift + 150, y + 200))
        for name, shift in (("shift", dx), ("remove", 0))
    ]


def main() -> None:
    options = parser_for(__doc__, "control").parse_args()
    rows: dict[str, list[dict[str, float]]] = {}
    sheet, zoom = [], []
    for path in photos_in(options.data / "subjects"):
        measure(path, rows, sheet, zoom)
    for name, group in rows.items():
        show_summary(name, group, ("mean", "min", "max") if name == "checks" else ("mean",))
    save_sheet(options.output / "edits.jpg", sheet, 7)
    save_sheet(options.output / "zoom.jpg", zoom, 4)


if __name__ == "__main__":
    main()
