"""Removal on photos whose true background is known, beside PyPatchMatch (extra: peers) and OpenCV's Telea.

An object of subjects/ is pasted on each photo of photos/, and so are dust, a wire and blemishes. None casts a shadow,
so nothing away from a mask has a reason to change.
"""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from patchmatch import patch_match
from PIL import Image
from reporting import mask_of, parser_for, photos_in, save_sheet, show_summary

import keepform
from keepform.evaluate.metrics.diversity import lpips_diversity
from keepform.imaging.resampling import distance_to
from keepform.imaging.windows import bounds

PEER = """import sys; from PIL import Image; from patchmatch import patch_match
photo, mask = (Image.open(path) for path in sys.argv[1:3])
Image.fromarray(patch_match.inpaint(photo, mask, patch_size=3)).save(sys.argv[3])"""
METHODS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "keepform": lambda photo, mask: keepform.remove(photo, mask).pixels,
    "PyPatchMatch": lambda photo, mask: patch_match.inpaint(photo, mask.astype(np.uint8), patch_size=3),
}


def pasted(truth: Image.Image, subject: Path, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The subject, at 22% to 42% of the shorter side, and its mask with a pixel to spare."""
    matte = Image.open(mask_of(subject)).convert("L")
    thing, matte = (image.crop(matte.getbbox()) for image in (Image.open(subject).resize(matte.size), matte))
    size = np.rint(np.multiply(matte.size, rng.uniform(0.22, 0.42) * min(truth.size) / max(matte.size))).astype(int)
    corner = (rng.uniform(0.05, 0.95, 2) * (truth.size - size)).astype(int).tolist()
    photo, mask, matte = truth.copy(), Image.new("L", truth.size), matte.resize(size.tolist())
    photo.paste(thing.resize(matte.size), corner, matte)
    mask.paste(matte, corner)
    return np.array(photo), cv2.dilate(np.asarray(mask), np.ones((3, 3))) > 0


def object_scores(result: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> dict[str, float]:
    box = bounds(mask, max(span.stop - span.start for span in bounds(mask)) // 8)
    crops = np.array([cv2.resize(each[box], (256, 256), interpolation=cv2.INTER_AREA) for each in (result, truth)])
    ours, true = (np.hypot(*np.gradient(each.mean(2)))[mask].mean() for each in (result, truth))
    changed = np.abs(result.astype(int) - truth).max(2) > 12
    return {
        "lpips": lpips_diversity(torch.from_numpy(crops).permute(0, 3, 1, 2) / 255) or 0.0,
        "sharp": ours / true,
        "harm": (changed & (distance_to(mask) > 0.015 * mask.size**0.5)).sum() / mask.sum(),
    }


def small_marks(shape: tuple[int, ...], rng: np.random.Generator) -> dict[str, np.ndarray]:
    marks = {kind: np.zeros(shape[:2], np.uint8) for kind in ("dust", "wire", "blemishes")}
    for kind, count, radii in (("dust", 40, (1, 4)), ("blemishes", 6, (5, 12))):
        for centre in rng.integers(0, shape[1::-1], (count, 2)).tolist():
            cv2.circle(marks[kind], centre, int(rng.integers(*radii)), 1, -1)
    left, right = rng.integers(shape[0], size=2).tolist()
    cv2.line(marks["wire"], (0, left), (shape[1], right), 1, 3)
    return {kind: mask > 0 for kind, mask in marks.items()}


def mark_scores(truth: np.ndarray, mask: np.ndarray) -> dict[str, float]:
    photo = np.where(mask[..., None], np.uint8(20), truth)
    result, telea = keepform.remove(photo, mask).pixels, cv2.inpaint(photo, mask.view(np.uint8), 3, cv2.INPAINT_TELEA)
    errors = [np.abs(each.astype(int) - truth)[mask].mean() for each in (result, telea)]
    grains = [np.abs(cv2.Laplacian(each.mean(2), -1))[mask].mean() for each in (result, telea, truth)]
    return {
        "error_over_telea": errors[0] / errors[1],
        "grain": grains[0] / grains[2],
        "telea_grain": grains[1] / grains[2],
        "furthest_change": distance_to(mask)[(result != photo).any(2)].max(),
    }


def process_seconds(folder: Path, photo: np.ndarray, mask: np.ndarray) -> dict[str, float]:
    given, outline, result = (str(folder / name) for name in ("photo.png", "mask.png", "result.png"))
    Image.fromarray(photo).save(given)
    Image.fromarray(mask).convert("L").save(outline)
    seconds = {}
    ours = ["-m", "keepform", "remove", given, "--mask", outline, "-o", result, "--force"]
    for name, words in zip(METHODS, (ours, ["-c", PEER, given, outline, result]), strict=True):
        started = time.perf_counter()
        subprocess.run([sys.executable, *words], check=True, capture_output=True)
        seconds[name] = time.perf_counter() - started
    return seconds


def main() -> None:
    parser = parser_for(__doc__, "removal")
    parser.add_argument("--seed", type=int, default=0, help="for the objects and their places")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    rng, subjects = np.random.default_rng(options.seed), photos_in(options.data / "subjects")
    rows, sheet = defaultdict(list), []
    for index, path in enumerate(photos_in(options.data / "photos")):
        (image := Image.open(path).convert("RGB")).thumbnail((1024, 1024), Image.Resampling.LANCZOS)
        truth, (photo, mask) = np.array(image), pasted(image, subjects[rng.integers(len(subjects))], rng)
        if not index:
            keepform.remove(photo, mask)  # compiles the kernels
        whole, box = process_seconds(options.output, photo, mask), bounds(mask, 60)
        for name, method in METHODS.items():
            started = time.perf_counter()
            result = method(photo, mask)
            row = {"seconds": time.perf_counter() - started, "process_seconds": whole[name]}
            row |= object_scores(result, truth, mask)
            rows[name].append(row)
            rows[f"{name}, {'held out' if index % 2 else 'tuned on'}"].append(row)
            sheet.append(Image.fromarray(result[box]))
        for kind, marks in small_marks(truth.shape, rng).items():
            rows[kind].append(mark_scores(truth, marks))
    for name, group in sorted(rows.items()):
        show_summary(name, group, ("mean", "max") if "grain" in group[0] else ("mean",))
    save_sheet(options.output / "fills.jpg", sheet, 8)


if __name__ == "__main__":
    main()
