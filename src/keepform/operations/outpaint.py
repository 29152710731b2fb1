"""Continuing the photo over a larger canvas, as a shift map of the photo and its reflected margin."""

import numpy as np

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.imaging.resampling import Shape
from keepform.operations.core import limits
from keepform.operations.core.contents import contents_of
from keepform.operations.core.declaration import Mask, Operation, Recipe, Side
from keepform.operations.core.direct import extended
from keepform.operations.core.filling import filled
from keepform.operations.core.scene import Scene
from keepform.perception.analysis.labels import FIGURES
from keepform.progress import Step
from keepform.synthesis.shiftmap.moves import rematch
from keepform.synthesis.shiftmap.outpainting.drafts import extrapolated_drafts
from keepform.synthesis.shiftmap.outpainting.padded import PaddedSource
from keepform.synthesis.shiftmap.solver import Search
from keepform.synthesis.shiftmap.weights import outpainting_energy
from keepform.synthesis.source import side_of

DETAIL = 1.3  # the size of the coarse level, over a variation's
LEAST_CUT = 0.04  # of an edge
SIDES = np.array([["top", "bottom"], ["left", "right"]])


class Outpaint(Recipe):
    """A mask adds to the things that are not repeated."""

    size: tuple[Side, Side]
    at: tuple[int, int] | None = None


def outpaint(scene: Scene, recipe: Outpaint, mask: np.ndarray | None = None) -> Picture:
    shape, (top, left) = (recipe.size[1], recipe.size[0]), _corner(scene, recipe)
    limits.check_canvas(scene.photo, shape, f"--size {shape[1]}x{shape[0]}")
    if not scene.preset.detail:
        return extended(scene, shape, (top, left), recipe.seed)
    window, kept = np.s_[top : top + scene.shape[0], left : left + scene.shape[1]], np.zeros(shape, bool)
    kept[window] = True
    opened = ~np.array([kept[[0, -1]].any(1), kept[:, [0, -1]].any(0)])
    padded = _padded(scene, mask, shape, opened)
    _tell_of_cut_figures(scene, opened)
    canvas, rng = padded.canvas(kept, (top, left)), np.random.default_rng(recipe.seed)
    side = DETAIL * scene.preset.collage_side * side_of(padded.shape) / side_of(scene.shape)
    drafts = extrapolated_drafts(canvas, scene.draft_shape(shape), scene.preset.outpainting_drafts)
    search = Search(side, [rematch])
    pixels = filled(scene, canvas, outpainting_energy(), search, drafts, rng, 7 * scene.preset.spots)
    picture = scene.photo.with_floats(pixels)
    picture.pixels[window] = scene.photo.pixels
    return picture


def _padded(scene: Scene, mask: np.ndarray | None, canvas: Shape, opened: np.ndarray) -> PaddedSource:
    """Things and their shadows are never copied or reflected."""
    if mask is not None and mask.mean() > 0.9:
        raise InputError("The mask covers nearly all of the photo, which leaves nothing to continue. Is it inverted?")
    contents = contents_of(scene, mask, canvas, shadow_reach=np.inf)
    reserved = np.any(contents.groups, 0) if contents.groups else np.zeros((1, 1), bool)
    return PaddedSource(scene.source, contents, reserved, opened)


def _tell_of_cut_figures(scene: Scene, opened: np.ndarray) -> None:
    """The rest of a person or an animal is not in the photo, so nothing can continue it."""
    for one in scene.analyst.analysis().objects:
        cut = np.array([one.mask[[0, -1]].mean(1), one.mask[:, [0, -1]].mean(0)]) > LEAST_CUT
        if one.label in FIGURES and (sides := SIDES[cut & opened]).size:
            edges = " and ".join(sides)
            remark = f"The {one.label} runs off the {edges} of {scene.photo.name}, and cannot be continued."
            scene.progress(Step(f"{remark} Use --at to keep that side at the canvas's edge."))
            return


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
