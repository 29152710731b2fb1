"""`paint` on six photos: a whole sketch for each, and then its last shape painted on the photo itself.

A result's surfaces are read by a nearest-neighbour classifier of local colour and texture, which knows only the boxes
in `sketches.py`. A shape's IoU is with that reading, out to 3% of the side beyond it. Judge outlines by the sheet.
"""

import time

import cv2
import numpy as np
from PIL import Image
from reporting import parser_for, save_sheet, show, show_summary
from scipy import ndimage
from scipy.spatial import KDTree
from sketches import SKETCHES, SURFACES, Box

import keepform
from keepform.files.reading import read_picture
from keepform.imaging.colour import lab_of
from keepform.imaging.resampling import blurred, dilated, resized, resized_mask, shape_of
from keepform.synthesis.source import shrunk_to

SIDE = 128


def inside(pixels: np.ndarray, box: Box) -> np.ndarray:
    left, top, right, bottom = np.multiply(box, 2 * shape_of(pixels)[::-1]) // 100
    return pixels[top:bottom, left:right].reshape(-1, pixels.shape[2])


def drawn(name: str, photo: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sketch, the index of each pixel's surface, and the last shape."""
    names, labels = list(SURFACES[name]), np.zeros(shape_of(photo), np.uint8)
    for surface, corners in SKETCHES[name]:
        points = (np.reshape(corners, (-1, 2)) * shape_of(photo)[::-1] // 100).astype(np.int32)
        last = cv2.fillPoly(np.zeros_like(labels), [points], 1) > 0
        labels[last] = names.index(surface)
    paints = np.uint8([np.median(inside(photo, boxes[0]), 0) for boxes in SURFACES[name].values()])
    return paints[labels], labels, last


def described(pixels: np.ndarray) -> np.ndarray:
    lab, shape = lab_of(resized(pixels / 255, shrunk_to(shape_of(pixels), 4 * SIDE))), shrunk_to(shape_of(pixels), SIDE)
    energy = np.log(blurred(np.abs(lab[..., 0] - blurred(lab[..., 0], 1.5)), 3) + 0.003)
    return resized(np.dstack([blurred(lab, 3) * (1, 2, 2), 0.1 * energy]), shape)


def read_surfaces(name: str, photo: np.ndarray, picture: np.ndarray) -> np.ndarray:
    rng, known = np.random.default_rng(0), described(photo)
    samples = [rng.choice(np.vstack([inside(known, box) for box in boxes]), 1000) for boxes in SURFACES[name].values()]
    votes = KDTree(np.vstack(samples)).query(described(picture), 15)[1] // 1000
    return np.argmax([blurred((votes == index).mean(2), 1.2) for index in range(len(samples))], 0)


def overlaps(labels: np.ndarray, found: np.ndarray) -> list[float]:
    """Of each shape over 1% of the picture."""
    scores = []
    for label in np.unique(labels):
        every = resized_mask(labels == label, found.shape)
        parts, count = ndimage.label(every)
        for shape in (parts == index + 1 for index in range(count)):
            if shape.mean() > 0.01:
                seen = (found == label) & dilated(shape, 0.03 * SIDE) & (shape | ~every)
                scores.append((seen & shape).sum() / (seen | shape).sum())
    return scores


def main() -> None:
    parser = parser_for(__doc__, "paint")
    parser.add_argument("--photos", nargs="+", choices=SKETCHES, default=list(SKETCHES))
    options, rows, pictures = parser.parse_args(), [], []
    options.output.mkdir(parents=True, exist_ok=True)
    for name in options.photos:
        photo = read_picture(options.data / f"photos/{name}.jpg").pixels
        sketch, labels, last = drawn(name, photo)
        started, result = time.process_time(), keepform.paint(photo, sketch)
        seconds, edited = time.process_time() - started, keepform.paint(photo, np.where(last[..., None], sketch, photo))
        for index, overlap in enumerate(overlaps(labels, read_surfaces(name, photo, result.pixels))):
            rows.append(show(f"{name}, shape {index}", {"iou": overlap, "passes": overlap >= 0.8, "seconds": seconds}))
        result.save(options.output / f"{name}.png", force=True)
        edited.save(options.output / f"{name}-edit.png", force=True)
        pictures += [Image.fromarray(photo), Image.fromarray(sketch), result.image, edited.image]
    show_summary("paint", rows, ("mean", "min"))
    save_sheet(options.output / "paint.jpg", pictures, 4)


if __name__ == "__main__":
    main()
