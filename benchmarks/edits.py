"""Outpainting, tiles, paint, stylize, harmonize and place, each with its measure and a contact sheet."""

from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from reporting import gradient_energy, mask_of, parser_for, photos_in, save_sheet, show, show_summary

import keepform
from keepform.evaluate import sifid, structure
from keepform.evaluate.metrics.sifid import INCEPTION, inception_stem
from keepform.files.masks import read_mask
from keepform.files.reading import read_picture
from keepform.imaging.resampling import blurred, distance_to, resized_mask
from keepform.imaging.windows import bounds
from keepform.operations.core.contents import contents_of
from keepform.operations.core.scene import Scene
from keepform.perception.ocr import line_counts, read_text


def pixels_of(path: Path) -> np.ndarray:
    return np.asarray(read_picture(path).rgb())


def step_ratio(pixels: np.ndarray, axis: int, at: int) -> float:
    """The colour step into line `at`, over the mean of the four steps on each side of it."""
    steps = np.abs(np.diff(np.moveaxis(pixels, axis, 0)[at - 5 : at + 5].astype(float), axis=0)).mean((1, 2))
    return steps[4] / max(np.delete(steps, 4).mean(), 1e-9)


def sides_of(result: np.ndarray, left: int, top: int) -> list[np.ndarray]:
    """The rows beside the photo, twice: each way round, so that its border is at column `left`."""
    return [result[top:-top, ::way].astype(np.float32) for way in (1, -1)]


def cut_ratio(rows: np.ndarray, left: int) -> float:
    """The strongest short vertical edge just outside the border, over the strongest just inside.

    The step of one line misses a seam that is feathered, or that lies a few pixels out.
    """
    steps = np.linalg.norm(cv2.blur(rows[:, 4:] - rows[:, :-4], (1, 21)), axis=2).max(0)
    return steps[left - 22 : left - 3].max() / steps[left : left + 19].max()


def symmetry(rows: np.ndarray, left: int) -> float:
    """The correlation of the new part's detail with the photo's, reflected in the border: 1 for a mirror."""
    detail = rows - blurred(rows, 4)
    return np.corrcoef(detail[:, :left][:, ::-1].ravel(), detail[:, left : 2 * left].ravel())[0, 1]


def things_of(path: Path, top: int, left: int) -> np.ndarray:
    """On the canvas: the photo's things, which outpainting is not meant to repeat."""
    scene = Scene(read_picture(path))
    things = np.any(contents_of(scene, None, (1, 1)).groups or [np.zeros((1, 1))], 0)
    return np.pad(resized_mask(things, scene.shape), [(top, top), (left, left)])


def outpaint(data: Path) -> list[np.ndarray]:
    rows, pictures = [], []
    for path in photos_in(data / "scenes"):
        height, width = pixels_of(path).shape[:2]
        left, top = width // 2, height // 4
        result = keepform.outpaint(path, (width + 2 * left, height + 2 * top)).pixels
        old, band, column = np.zeros(result.shape[:2], bool), result[top:-top], result[:, left:-left]
        old[top:-top, left:-left] = True
        beside = ~old & old.any(1)[:, None]
        steps = [step_ratio(band, 1, x) for x in (left, left + width)] + [
            step_ratio(column, 0, y) for y in (top, top + height)
        ]
        row = {"step": max(steps), "sharpness": gradient_energy(result, beside) / gradient_energy(result, old)}
        row["against_backdrop"] = gradient_energy(result, beside) / gradient_energy(
            result, old & ~things_of(path, top, left)
        )
        for measure in (cut_ratio, symmetry):
            row[measure.__name__] = max(measure(side, left) for side in sides_of(result, left, top))
        rows.append(show(path.name, row))
        pictures.append(result)
    show_summary("outpaint", rows, ("mean", "min", "max"))
    return pictures


def tile(data: Path) -> list[np.ndarray]:
    rows, pictures = [], []
    textures = [(data / "edits" / name, True) for name in ("cobbles.jpeg", "olives.png")]
    for path, axes in [*textures, *((path, "x") for path in photos_in(data / "scenes"))]:
        one, photo = keepform.generate(path, 1, tile=axes)[0].pixels, pixels_of(path)
        pictures.append(np.tile(one, (2 if axes is True else 1, 2, 1)))
        steps = [step_ratio(pictures[-1], axis, one.shape[axis]) for axis in ((0, 1) if axes is True else (1,))]
        whole = np.ones(one.shape[:2], bool)
        rows.append(
            show(
                path.name,
                {"step": max(steps), "sharpness": gradient_energy(one, whole) / gradient_energy(photo, whole)},
            )
        )
    show_summary("tile", rows, ("mean", "min", "max"))
    return pictures


def rough_sketch(pixels: np.ndarray) -> np.ndarray:
    """The photo mirrored, in five flat colours."""
    shapes = Image.fromarray(cv2.medianBlur(np.ascontiguousarray(pixels[:, ::-1]), 21))
    return np.asarray(shapes.quantize(5, kmeans=5, dither=Image.Dither.NONE).convert("RGB"))


def paint(data: Path) -> list[np.ndarray]:
    rows, pictures = [], []
    for path in [data / "edits/stone.png", data / "edits/tree.png", *photos_in(data / "scenes")[::3]]:
        sketch = rough_sketch(pixels_of(path))
        result, unguided = keepform.paint(path, sketch).pixels, keepform.generate(path, 2)
        gaps = [np.abs(blurred(x.astype(float) - sketch, 8)).mean() for x in (result, *(r.pixels for r in unguided))]
        row = {
            "gap": gaps[0],
            "unguided_gap": min(gaps[1:]),
            "sifid": sifid(path, result),
            "sketch_sifid": sifid(path, sketch),
        }
        rows.append(
            show(path.name, row | {"both_better": gaps[0] < row["unguided_gap"] and row["sifid"] < row["sketch_sifid"]})
        )
        pictures += [sketch, result]
    show_summary("paint", rows)
    for name in ("stone", "tree"):
        edit = pixels_of(data / f"edits/{name}_edit.png")
        pictures += [edit, keepform.paint(data / f"edits/{name}.png", edit).pixels]
        show(f"{name}_edit", {"unchanged": (pictures[-1] == edit).all(2).mean()})
    return pictures


def stylize(data: Path) -> list[np.ndarray]:
    contents = [
        pixels_of(data / name) for name in ("edits/valley_river.jpeg", "scenes/places_41.jpg", "scenes/places_31.jpg")
    ]
    rows, pictures = [], []
    for style in (data / "edits" / name for name in ("starry_night.png", "seascape.png", "poppies.png")):
        for index, content in enumerate(contents):
            pictures.append(keepform.stylize(style, content).pixels)
            near = [structure(other, pictures[-1]) for other in contents]
            row = {"sifid_share": sifid(style, pictures[-1]) / sifid(style, content), "own_content": near.pop(index)}
            rows.append(show(f"{style.name} {index}", row | {"lead_over_others": row["own_content"] - max(near)}))
    show_summary("stylize", rows, ("mean", "min", "max"))
    return pictures


def object_sifid(photo: np.ndarray, picture: np.ndarray, mask: np.ndarray) -> float:
    """SIFID from the features inside the mask alone, since the background in its box is not meant to change."""
    stem = inception_stem(INCEPTION, torch.device("cpu"))
    with torch.no_grad():
        whole, part = (
            stem(torch.tensor(x).permute(2, 0, 1)[None] / 127.5 - 1)[0].double().numpy() for x in (photo, picture)
        )
    whole, part = whole.reshape(64, -1), part[:, mask[3::2, 3::2][: part.shape[1], : part.shape[2]]]
    a, b = np.cov(whole), np.cov(part)
    cross = np.sqrt(np.linalg.eigvals(a @ b).real.clip(0)).sum()
    return float(np.square(whole.mean(1) - part.mean(1)).sum() + np.trace(a + b) - 2 * cross)


def harmonize(data: Path) -> list[np.ndarray]:
    pictures = []
    for name, suffix in (("seascape", "jpg"), ("poppies", "png")):
        photo, composite = data / f"edits/{name}.png", pixels_of(data / f"edits/{name}_composite.{suffix}")
        mask = read_mask(data / f"edits/{name}_mask.{suffix}", composite.shape[1::-1])
        result, box = keepform.harmonize(photo, composite, mask).pixels, bounds(mask)
        before, after = sifid(photo, composite[box]), sifid(photo, result[box])
        own = [object_sifid(pixels_of(photo), x, mask) for x in (composite, result)]
        identical = (result == composite).all(2)[distance_to(mask) > 4].mean()
        falls = {"object_fall": 1 - own[1] / own[0], "box_fall": 1 - after / before}
        show(
            name,
            falls
            | {
                "box_fall_with_no_object": 1 - sifid(photo, pixels_of(photo)[box]) / before,
                "identical_away": identical,
            },
        )
        pictures += [composite, result]
    return pictures


def place(data: Path) -> list[np.ndarray]:
    can, pictures = data / "subjects/can.jpg", []
    before = line_counts(line for line in read_text(read_picture(can).rgb()) if line.confidence > 0.9)
    print("before:", list(before))
    for name, at in (("sneaker.jpg", (1680, 1850)), ("sloth.jpg", (1550, 1800)), ("duck.jpg", (1080, 1180))):
        result = keepform.place(data / "subjects" / name, can, mask_of(can), at=at)
        after = line_counts(read_text(result.image))
        print(f"{name}: read the same: {list(before & after)}, not: {list(before - after)}")
        pictures.append(result.pixels)
    return pictures


def main() -> None:
    parts = {part.__name__: part for part in (outpaint, tile, paint, stylize, harmonize, place)}
    parser = parser_for(__doc__, "edits")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    for name in options.only:
        print(f"# {name}")
        save_sheet(options.output / f"{name}.jpg", [Image.fromarray(x) for x in parts[name](options.data)], 4)


if __name__ == "__main__":
    main()
