"""Continuing the photo over a larger canvas (Eq. 4)."""

import cv2
import numpy as np

from keepform.detail.canvas import Canvas
from keepform.detail.extension import Extension
from keepform.detail.resampling import blurred, grown, resized, shape_of
from keepform.diffusion.guides import KeepRegion
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.objects.remnants import completed
from keepform.objects.shadows import find_shadow
from keepform.recipes import Outpaint
from keepform.scene import costs
from keepform.scene.filling import built
from keepform.scene.scene import Scene
from keepform.scene.training import sigmas_of

FIDELITY = 0.6
HIGHEST_SIGMA = 2.5
LARGEST_GUESS = 0.28  # of the photo: reserving a larger guess at the subject leaves too little to build from


def outpaint(scene: Scene, recipe: Outpaint, mask: np.ndarray | None = None) -> Picture:
    shape, (top, left) = (recipe.size[1], recipe.size[0]), _corner(scene, recipe)
    costs.check_canvas(scene.photo, shape, f"--size {shape[1]}x{shape[0]}")
    costs.check_network(scene.preset, scene.draft_shape(shape), scene.device, training=False)
    window, kept = np.s_[top : top + scene.shape[0], left : left + scene.shape[1]], np.zeros(shape, bool)
    kept[window] = True
    reserved = scene.source.survey.subject
    if mask is not None:
        whole = completed(scene.source, mask)
        shadow = find_shadow(scene.source, whole)
        reserved = shadow | grown(resized(whole, shape_of(shadow)) > 0, 3)
    elif reserved is not None and reserved.mean() > LARGEST_GUESS:
        reserved = None
    if reserved is not None and reserved.mean() > 0.95:
        raise InputError("The mask covers nearly all of the photo, which leaves nothing to continue. Is it inverted?")
    canvas = Canvas(scene.source, shape, kept=kept, origin=(top, left), reserved=reserved, gravity=1.2)

    model, rng, small = scene.model(), np.random.default_rng(recipe.seed), scene.draft_shape(shape)
    features = scene.source.features(scene.draft_shape())
    down, across = np.divide(small, shape)
    zoom = np.divide(scene.shape, features.shape[:2]) * (down, across)
    onto = np.array([[zoom[1], 0, left * across + (zoom[1] - 1) / 2], [0, zoom[0], top * down + (zoom[0] - 1) / 2]])
    reference = np.dstack(
        [cv2.warpAffine(p, onto, small[::-1], borderMode=cv2.BORDER_REPLICATE) for p in np.moveaxis(features, 2, 0)]
    )
    guide = KeepRegion(model.tensor(reference), (model.tensor(resized(kept, small)[..., None]) + 1) / 2)
    # Far from the photo the network has never seen so much room, so it starts from the photo's edges, drawn out.
    start, sigmas = model.tensor(blurred(reference, 1.5)), sigmas_of(scene.preset)
    count = max(1, scene.preset.candidates // 3)
    drafts = model.draft(small, rng, count, guides=[guide], start=start, sigmas=sigmas[sigmas < HIGHEST_SIGMA])
    drafts = (drafts + blurred(reference, 1)) / 2

    side, spots = 1.3 * scene.preset.collage_side, 5 * scene.preset.spots
    picture = scene.photo.with_floats(built(scene, canvas, drafts, rng, side, FIDELITY, spots, Extension))
    picture.pixels[window] = scene.photo.pixels
    return picture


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
