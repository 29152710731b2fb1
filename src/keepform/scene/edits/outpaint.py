"""Continuing the photo over a larger canvas (Eq. 4)."""

import cv2
import numpy as np

from keepform.detail.canvas import Canvas
from keepform.detail.extension import Extension
from keepform.detail.resampling import Shape, blurred, distance_to, resized, shape_of
from keepform.detail.source import side_of
from keepform.diffusion.guides import KeepRegion
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.objects.remnants import completed
from keepform.objects.shadows import find_shadow, with_surroundings
from keepform.recipes import Outpaint
from keepform.scene import costs
from keepform.scene.filling import built
from keepform.scene.scene import Scene
from keepform.scene.training import sigmas_of

FIDELITY = 0.6
HIGHEST_SIGMA = 2.5
REACH = 0.5  # of the photo's side
LARGEST_GUESS = 0.28  # of the photo: reserving a larger guess at the subject leaves too little to build from


def outpaint(scene: Scene, recipe: Outpaint, mask: np.ndarray | None = None) -> Picture:
    shape, (top, left) = (recipe.size[1], recipe.size[0]), _corner(scene, recipe)
    costs.check_canvas(scene.photo, shape, f"--size {shape[1]}x{shape[0]}")
    costs.check_network(scene.preset, scene.draft_shape(shape), scene.device, training=False)
    window, kept = np.s_[top : top + scene.shape[0], left : left + scene.shape[1]], np.zeros(shape, bool)
    kept[window] = True
    reserved, rng = _reserved(scene, mask), np.random.default_rng(recipe.seed)
    drafts = _drafts(scene, kept, (top, left), reserved, rng)
    canvas = Canvas(scene.source, shape, kept=kept, origin=(top, left), reserved=reserved, gravity=1.2)
    side, spots = 1.3 * scene.preset.collage_side, 7 * scene.preset.spots
    picture = scene.photo.with_floats(built(scene, canvas, drafts, rng, side, FIDELITY, spots, Extension))
    picture.pixels[window] = scene.photo.pixels
    return picture


def _reserved(scene: Scene, mask: np.ndarray | None) -> np.ndarray:
    """What must not be repeated, at a small size: the subject and its shadow."""
    if mask is None:
        guess = scene.source.survey.subject
        return np.zeros((1, 1), bool) if guess is None or guess.mean() > LARGEST_GUESS else guess
    whole = completed(scene.source, mask)
    if (reserved := find_shadow(scene.source, whole) | with_surroundings(scene.source, whole)).mean() > 0.95:
        raise InputError("The mask covers nearly all of the photo, which leaves nothing to continue. Is it inverted?")
    return reserved


def _drafts(
    scene: Scene, kept: np.ndarray, corner: Shape, reserved: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Far from the photo the network has never seen so much room, so it starts from the photo's edges, drawn out."""
    model, shape, features = (
        scene.model(),
        scene.draft_shape(shape_of(kept)),
        scene.source.features(scene.draft_shape()),
    )
    scale = np.divide(shape, kept.shape)
    zoom = np.divide(scene.shape, shape_of(features)) * scale
    down, across = corner * scale + (zoom - 1) / 2

    def on_canvas(image: np.ndarray) -> np.ndarray:
        onto, planes = np.array([[zoom[1], 0, across], [0, zoom[0], down]]), np.moveaxis(image, 2, 0)
        return np.dstack(
            [cv2.warpAffine(plane, onto, shape[::-1], borderMode=cv2.BORDER_REPLICATE) for plane in planes]
        )

    # What happens to touch an edge soon gives way to what is usual at that height.
    hidden, inside = resized(reserved, shape_of(features)) > 0.5, resized(kept, shape)
    usual = np.array([np.median(row[~gap | gap.all()], 0) for row, gap in zip(features, hidden, strict=True)])
    near = np.exp(-distance_to(inside >= inside.max() / 2) / (REACH * side_of(shape_of(features))))[..., None]
    reference = near * on_canvas(features) + (1 - near) * on_canvas(usual[:, None].repeat(features.shape[1], 1))

    guide = KeepRegion(model.tensor(reference), (model.tensor(inside[..., None]) + 1) / 2)
    start, sigmas = model.tensor(blurred(reference, 1.5)), sigmas_of(scene.preset)
    count = max(1, round(scene.preset.candidates / 3))
    drafts = model.draft(shape, rng, count, guides=[guide], start=start, sigmas=sigmas[sigmas < HIGHEST_SIGMA])
    return (drafts + blurred(reference, 1)) / 2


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
