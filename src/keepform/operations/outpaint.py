"""Continuing the photo over a larger canvas (Eq. 4)."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.imaging.resampling import blurred, distance_to, extended, resized, resized_mask, scaled, shape_of
from keepform.objects.remnants import completed
from keepform.objects.shadows import with_surroundings
from keepform.operations.core import limits
from keepform.operations.core.declaration import Mask, Operation, Recipe, Side
from keepform.operations.core.filling import filled
from keepform.operations.core.scene import Scene
from keepform.synthesis.shiftmap.canvas import Canvas
from keepform.synthesis.shiftmap.moves import match_small_patches, rematch
from keepform.synthesis.shiftmap.outpainting.padded import PaddedSource
from keepform.synthesis.shiftmap.outpainting.strips import expand_strips
from keepform.synthesis.shiftmap.solver import Search
from keepform.synthesis.shiftmap.weights import outpainting_energy
from keepform.synthesis.source import side_of

HIGHEST_SIGMA = 2.5
LARGEST_GUESS = 0.28  # of the photo: reserving a larger guess at the subject leaves too little to build from
# Drafts take turns with these: how much of the margin at the sides they follow, and over how many sides of the photo
# what touches its edge then gives way to what is usual at that height.
PLANS = (0.5, 1.2), (1.0, 1.2), (0.25, 2.0), (0.5, 0.5)
NOTHING = np.zeros((1, 1), bool)


class Outpaint(Recipe):
    """A mask is what must not be repeated."""

    size: tuple[Side, Side]
    at: tuple[int, int] | None = None


def outpaint(scene: Scene, recipe: Outpaint, mask: np.ndarray | None = None) -> Picture:
    shape, (top, left) = (recipe.size[1], recipe.size[0]), _corner(scene, recipe)
    limits.check_canvas(scene.photo, shape, f"--size {shape[1]}x{shape[0]}")
    scene.drafter.check(scene.draft_shape(shape))
    window, kept = np.s_[top : top + scene.shape[0], left : left + scene.shape[1]], np.zeros(shape, bool)
    kept[window] = True
    opened = ~np.array([kept[[0, -1]].any(1), kept[:, [0, -1]].any(0)])
    padded = PaddedSource(scene.source, *_unrepeated(scene, mask), opened)
    canvas, rng = padded.canvas(kept, (top, left)), np.random.default_rng(recipe.seed)
    side = 1.3 * scene.preset.collage_side * side_of(padded.shape) / side_of(scene.shape)
    drafts = _drafts(scene, padded, canvas, resized(kept, scene.draft_shape(shape)), rng)
    search = Search(side, (rematch, match_small_patches, expand_strips))
    pixels = filled(scene, canvas, outpainting_energy(), search, drafts, rng, 7 * scene.preset.spots)
    picture = scene.photo.with_floats(pixels)
    picture.pixels[window] = scene.photo.pixels
    return picture


def _unrepeated(scene: Scene, mask: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """What must not be repeated, and what had better not be: the subject and its shadow."""
    if mask is None:
        guess = NOTHING if scene.source.survey.subject is None else scene.source.survey.subject
        return (guess, NOTHING) if guess.mean() <= LARGEST_GUESS else (NOTHING, guess)
    reserved = with_surroundings(
        scene.source, completed(scene.source.pixels, scene.photo.colours, mask), shadow_reach=np.inf
    )
    if reserved.mean() > 0.95:
        raise InputError("The mask covers nearly all of the photo, which leaves nothing to continue. Is it inverted?")
    return reserved, NOTHING


def _drafts(
    scene: Scene, padded: PaddedSource, canvas: Canvas, inside: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Far from the photo the network has never seen so much room, so it starts from the photo's edges, drawn out."""
    drafts = []
    away = distance_to(inside >= inside.max() / 2)[..., None] / side_of(scene.draft_shape())
    for reference in itertools.islice(_drawn_out(padded, canvas, away), scene.preset.fills + 1):
        draft = scene.drafter.continuing(reference, inside, rng, HIGHEST_SIGMA)
        drafts.append((draft + blurred(reference, 1)) / 2)
    return np.array(drafts)


def _drawn_out(padded: PaddedSource, canvas: Canvas, away: np.ndarray) -> Iterator[np.ndarray]:
    """For each of `PLANS` in turn: the photo's edges, repeated, and further `away` each row's usual colour."""
    shape = shape_of(away)
    scale = np.divide(shape, canvas.shape)
    height, width = scaled(padded.shape, float(scale.mean()))
    features = padded.features((max(height, 3), max(width, 3)))
    zoom = np.divide(padded.shape, shape_of(features)) * scale
    rows, columns = padded.window(shape_of(features))
    hidden = resized_mask(padded.reserved, shape_of(features))
    backdrop = extended(features, ~hidden)
    usual = np.median(backdrop[rows], 1, keepdims=True)
    backdrop[rows, columns] = features[rows, columns]

    def on_canvas(image: np.ndarray, corner: tuple[int, int]) -> np.ndarray:
        down, across = canvas.origin * scale + corner * zoom + (zoom - 1) / 2
        onto, planes = np.array([[zoom[1], 0, across], [0, zoom[0], down]]), np.moveaxis(image, 2, 0)
        return np.dstack([cv2.warpAffine(x, onto, shape[::-1], borderMode=cv2.BORDER_REPLICATE) for x in planes])

    far = on_canvas(usual, (rows.start, 0))
    for share, reach in itertools.cycle(PLANS):
        cut, near = round((1 - share) * columns.start), np.exp(-away / reach)
        yield near * on_canvas(backdrop[rows, cut : -cut or None], (rows.start, cut)) + (1 - near) * far


def _corner(scene: Scene, recipe: Outpaint) -> tuple[int, int]:
    (width, height), room = scene.photo.size, np.subtract(recipe.size, scene.photo.size)
    if room.min() < 0 or not room.any():
        raise InputError(
            f"--size {recipe.size[0]}x{recipe.size[1]} must be larger than {scene.photo.name}, which is "
            f"{width}x{height}, and smaller on neither side."
        )
    left, top = recipe.at or room // 2
    if not (0 <= left <= room[0] and 0 <= top <= room[1]):
        raise InputError(f"--at {left},{top} puts part of the photo off the canvas. Use 0,0 to {room[0]},{room[1]}.")
    return int(top), int(left)


OPERATION = Operation(Outpaint, (Mask("mask", required=False),), outpaint)
