"""Continuing the photo over a larger canvas, as a shift map of the photo and its reflected margin."""

import numpy as np

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.imaging.resampling import resized
from keepform.objects.remnants import completed
from keepform.objects.shadows import with_surroundings
from keepform.operations.core import limits
from keepform.operations.core.declaration import Mask, Operation, Recipe, Side
from keepform.operations.core.filling import filled
from keepform.operations.core.scene import Scene
from keepform.synthesis.shiftmap.moves import rematch
from keepform.synthesis.shiftmap.outpainting.drafts import extrapolated_drafts
from keepform.synthesis.shiftmap.outpainting.padded import PaddedSource
from keepform.synthesis.shiftmap.outpainting.strips import expand_strips
from keepform.synthesis.shiftmap.solver import Search
from keepform.synthesis.shiftmap.weights import outpainting_energy
from keepform.synthesis.source import side_of

DETAIL = 1.3  # the size of the coarse level, over a variation's
LARGEST_GUESS = 0.28  # of the photo: reserving a larger guess at the subject leaves too little to build from
NOTHING = np.zeros((1, 1), bool)


class Outpaint(Recipe):
    """A mask is what must not be repeated."""

    size: tuple[Side, Side]
    at: tuple[int, int] | None = None


def outpaint(scene: Scene, recipe: Outpaint, mask: np.ndarray | None = None) -> Picture:
    shape, (top, left) = (recipe.size[1], recipe.size[0]), _corner(scene, recipe)
    limits.check_canvas(scene.photo, shape, f"--size {shape[1]}x{shape[0]}")
    window, kept = np.s_[top : top + scene.shape[0], left : left + scene.shape[1]], np.zeros(shape, bool)
    kept[window] = True
    opened = ~np.array([kept[[0, -1]].any(1), kept[:, [0, -1]].any(0)])
    padded = PaddedSource(scene.source, *_unrepeated(scene, mask), opened)
    canvas, rng = padded.canvas(kept, (top, left)), np.random.default_rng(recipe.seed)
    side = DETAIL * scene.preset.collage_side * side_of(padded.shape) / side_of(scene.shape)
    drafts = extrapolated_drafts(canvas, scene.draft_shape(shape), scene.preset.outpainting_drafts)
    if scene.preset.architecture.large:  # a small network's drafts are no better than these
        scene.drafter.check(scene.draft_shape(shape))
        keep = resized(kept, scene.draft_shape(shape))
        drafts = np.array([(draft + scene.drafter.continuing(draft, keep, rng)) / 2 for draft in drafts])
    search = Search(side, (rematch, expand_strips))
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
