"""A quick, small version of an object edit, to show while the full one renders."""

from collections.abc import Mapping
from dataclasses import replace

import cv2

from keepform.declarations.settings import Recipe
from keepform.files.masks import mask_picture
from keepform.files.picture import Picture
from keepform.imaging.resampling import resized
from keepform.runner import Runner, operation_named
from keepform.scene.scene import Scene
from keepform.synthesis.source import shrunk_to

SIDE = 320


def preview(scene: Scene, recipe: Recipe, masks: Mapping[str, Picture]) -> Picture:
    """Renders the edit at `SIDE` px. The recipe must hold no lengths in pixels. The fill can differ at full size."""
    shape = shrunk_to(scene.shape, SIDE)
    pixels = cv2.resize(scene.photo.pixels, shape[::-1], interpolation=cv2.INTER_AREA).reshape(*shape, -1)
    shares = {role: resized(mask.pixels[..., 0], shape) for role, mask in masks.items()}
    small = {role: mask_picture(share >= share.max() / 2) for role, share in shares.items()}
    runner = Runner(operation_named(recipe.operation), Scene(replace(scene.photo, pixels=pixels)), small)
    return runner.outcome(recipe).picture
