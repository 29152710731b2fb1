"""`cutout` beside SAM's hard mask and pymatting: errors on drawn composites, then sheets of the photos in subjects/.

The composites' alpha and colours are known. The first half were used for tuning, and the rest were held out.
"""

import io
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from products import BACKGROUNDS, photographed
from reporting import mask_of, parser_for, photos_in, save_sheet, show, show_summary
from skimage import data

import keepform
from keepform.imaging.resampling import blurred, distance_to, resized

SIDE, FINE, CASES = 1024, 3, 32  # shapes are drawn `FINE` times as large, and shrunk
KINDS = ["jug", "fur", "box", "plush"]
BACKDROPS = {"white": "white", "black": "black", "green": "#00b140"}


def silhouette(kind: str, rng: np.random.Generator) -> np.ndarray:
    side, turn = SIDE * FINE, np.linspace(0, 2 * np.pi, 720, endpoint=False)
    canvas, rays = np.zeros((side, side), np.uint8), np.column_stack([np.cos(turn), np.sin(turn)])
    radius = 0.24 + sum(0.05 / k * np.cos(k * turn + rng.uniform(0, 7)) for k in (2, 3, 4))
    outline = side * (0.5 + radius[:, None] * rays)
    if kind == "box":
        outline = side * (0.5 + np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * rng.uniform(0.15, 0.3, (4, 2)))
    cv2.fillPoly(canvas, [outline.astype(np.int32)], 255)
    if kind == "jug":
        cv2.ellipse(canvas, outline[0].astype(int).tolist(), (side // 10, side // 8), 0, 0, 360, 255, side // 40)
    if kind in ("fur", "plush"):
        count, length = (2500, 0.016) if kind == "fur" else (7000, 0.006)
        for at in rng.integers(0, 720, count):
            root, angle = outline[at] + rng.normal(0, 5, 2), turn[at] + 0.5 * np.sin(9 * turn[at]) + rng.normal(0, 0.3)
            tip = root + side * length * rng.uniform(0.2, 1.2) * np.array([np.cos(angle), np.sin(angle)])
            cv2.line(canvas, root.astype(int).tolist(), tip.astype(int).tolist(), 255, 1)
    return blurred(resized(canvas / 255, (SIDE, SIDE)), rng.uniform(0.4, 1.1))


def drawn_case(case: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A JPEG photo, and the true alpha and colour of its object."""
    rng, kind = np.random.default_rng(case), KINDS[case // 2 % 4]
    alpha = silhouette(kind, rng)
    rounded = np.sqrt(np.minimum(distance_to(alpha < 0.5) / 60, 1))
    shading = (0.75 + 0.25 * blurred(rounded, 4)) * np.linspace(1.05, 0.7, SIDE)[:, None]
    grain = blurred(rng.standard_normal((SIDE, SIDE)), 1) * (0.2 if kind in ("fur", "plush") else 0.02)
    colour = np.full((SIDE, SIDE, 3), rng.uniform(0.1, 0.95, 3))
    if kind == "box":
        colour[450:560] = rng.uniform(0.05, 0.95, 3)
    colour = (colour * (shading + grain)[..., None]).clip(0, 1)
    behind = np.asarray(Image.fromarray(getattr(data, BACKGROUNDS[case % 6])()).convert("RGB")) / 255
    behind = blurred(resized(behind, (SIDE, SIDE), cv2.INTER_CUBIC), rng.choice([0.3, 3]))
    photo = Image.fromarray(photographed(behind + alpha[..., None] * (colour - behind), case))
    photo.save(file := io.BytesIO(), "JPEG", quality=92)
    return np.asarray(Image.open(file)), alpha, colour


def sam_mask(photo: np.ndarray, alpha: np.ndarray, path: Path) -> np.ndarray:
    if not path.exists():
        left, top, width, height = cv2.boundingRect(np.uint8(alpha > 0.1))
        keepform.mask(photo, box=(left, top, left + width, top + height), analysis=False, output=path, force=True)
    return np.asarray(Image.open(path)) > 0


def hard(photo: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return np.dstack([photo / 255, mask])


def ours(photo: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return keepform.cutout(photo, mask).pixels / 255


def closed_form(photo: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """pymatting's defaults, with a trimap that is unknown for 12 px on each side of the mask's edge."""
    import pymatting

    band = len(mask) / 85
    trimap = np.where(distance_to(~mask) > band, 1, np.where(distance_to(mask) > band, 0, 0.5))
    alpha = pymatting.estimate_alpha_cf(photo / 255, trimap)
    return np.dstack([pymatting.estimate_foreground_ml(photo / 255, alpha), alpha])


def errors(cut: np.ndarray, alpha: np.ndarray, colour: np.ndarray) -> dict[str, float]:
    """Sums of absolute differences, in thousands: of alpha, and of the edge's colour over black."""
    over_black = np.abs(cut[..., :3] * cut[..., 3:] - colour * alpha[..., None]).mean(2)[distance_to(alpha < 0.99) < 8]
    return {"alpha": np.abs(cut[..., 3] - alpha).sum() / 1000, "colour": over_black.sum() / 1000}


def composites(output: Path, methods: list) -> None:
    rows = []
    for case in range(CASES):
        photo, alpha, colour = drawn_case(case)
        mask, row = sam_mask(photo, alpha, output / f"sam-{case}.png"), {}
        for method in methods:
            row |= {f"{method.__name__} {key}": x for key, x in errors(method(photo, mask), alpha, colour).items()}
        rows.append(show(f"{case} {KINDS[case // 2 % 4]}", row))
    show_summary("tuning", rows[: CASES // 2])
    show_summary("held out", rows[CASES // 2 :])


def subjects(folder: Path, output: Path) -> None:
    """The interior is what lies over 2% of the photo's side within the given mask."""
    cuts = []
    for path in photos_in(folder):
        start, cut = time.process_time(), keepform.cutout(path, mask_of(path))
        seconds, photo = time.process_time() - start, np.asarray(Image.open(path))
        interior = distance_to(np.asarray(Image.open(mask_of(path)).convert("L")) < 128) > 0.02 * len(photo)
        changed = (cut.pixels[..., :3] != photo).any(2) | (cut.pixels[..., 3] < 255)
        show(path.name, {"interior pixels changed": changed[interior].sum(), "CPU seconds": seconds})
        cuts.append(cut.save(output / f"{path.stem}.png", force=True))
    for name, colour in BACKDROPS.items():
        shots = [keepform.cutout(cut.path, background=colour, size=(600, 600), shadow=True).image for cut in cuts]
        save_sheet(output / f"on-{name}.png", shots, 4)


if __name__ == "__main__":
    parser = parser_for(__doc__, "cutouts")
    parser.add_argument("--no-peer", action="store_true", help="leave out pymatting, which compiles for a minute")
    arguments = parser.parse_args()
    composites(arguments.output, [hard, ours, closed_form][: 3 - arguments.no_peer])
    subjects(arguments.data / "subjects", arguments.output)
