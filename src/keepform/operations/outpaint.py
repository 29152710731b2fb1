"""Continuing the photo over a larger canvas, as a shift map of the photo and its reflected margin."""

import numpy as np

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.imaging.resampling import Shape, shape_of
from keepform.operations.core import limits
from keepform.operations.core.contents import contents_of
from keepform.operations.core.declaration import Aspect, Mask, Operation, Recipe, Side
from keepform.operations.core.direct import continued
from keepform.operations.core.filling import filled
from keepform.operations.core.protection import protected_things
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
    shape, corner = (recipe.size[1], recipe.size[0]), _corner(scene, recipe)
    limits.check_canvas(scene.photo, shape, f"--size {shape[1]}x{shape[0]}")
    if mask is not None and mask.mean() > 0.9:
        raise InputError("The mask covers nearly all of the photo, which leaves nothing to continue. Is it inverted?")
    widths = np.column_stack([corner, np.subtract(shape, scene.shape) - corner])
    if not scene.preset.detail:
        return continued(scene, shape, corner, recipe.seed)
    _tell_of_cut_figures(scene, widths > 0)
    return extended(scene, widths, recipe.seed, mask)


def extended(scene: Scene, widths: np.ndarray, seed: int, mask: np.ndarray | None) -> Picture:
    """The photo with more rows and columns, `widths` as for `np.pad`."""
    kept, (top, left), opened = np.pad(np.ones(scene.shape, bool), widths), widths[:, 0].tolist(), widths > 0
    shape, window = shape_of(kept), np.s_[top : top + scene.shape[0], left : left + scene.shape[1]]
    padded = _padded(scene, mask, shape, opened)
    canvas, rng = padded.canvas(kept, (top, left)), np.random.default_rng(seed)
    side = DETAIL * scene.preset.collage_side * side_of(padded.shape) / side_of(scene.shape)
    drafts = extrapolated_drafts(canvas, scene.draft_shape(shape), scene.preset.outpainting_drafts)
    search = Search(side, [rematch])
    pixels = filled(scene, canvas, outpainting_energy(), search, drafts, rng, 7 * scene.preset.spots)
    picture = scene.photo.with_floats(pixels)
    picture.pixels[window] = scene.photo.pixels
    return picture


def _padded(scene: Scene, mask: np.ndarray | None, canvas: Shape, opened: np.ndarray) -> PaddedSource:
    """Things and their shadows are never copied or reflected."""
    contents = contents_of(scene, mask, canvas, shadow_reach=np.inf)
    reserved = np.any(contents.groups, 0) if contents.groups else np.zeros((1, 1), bool)
    return PaddedSource(scene.source, contents, reserved, opened)


def canvas_for(scene: Scene, aspect: Aspect, mask: np.ndarray | None) -> tuple[tuple[int, int], tuple[int, int]]:
    """The least size of this aspect that holds the photo, and a corner that leaves a cut subject at its edge."""
    (width, height), ratio = scene.photo.size, aspect[0] / aspect[1]
    size = max(width, round(height * ratio)), max(height, round(width / ratio))
    if size == (width, height):
        raise InputError(
            f"{scene.photo.name} is already {aspect[0]:g}:{aspect[1]:g}. Give another --aspect, or --size."
        )
    limits.check_canvas(scene.photo, size[::-1], f"--aspect {aspect[0]:g}:{aspect[1]:g}")
    things = (one for _, one in protected_things(scene.analyst.analysis(), mask) if one.closes)
    cut = sum((one.runs_off * one.mask.mean() for one in things), np.zeros((2, 2)))
    top, left = (1 + np.sign(cut[:, 1] - cut[:, 0])) * np.subtract(size[::-1], scene.shape) // 2
    return size, (int(left), int(top))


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
