"""Pictures straight from the network, at its own size, as the `compact` and `paper` presets make them."""

from collections.abc import Sequence

import numpy as np

from keepform.files.picture import Picture
from keepform.objects.warps import EditedObject
from keepform.operations.core.objects import union
from keepform.operations.core.scene import Scene
from keepform.structdiff.layout import edited_layout


def own_pixels(scene: Scene, drafts: np.ndarray) -> np.ndarray:
    """The first draft, with the photo's channels."""
    pixels, colour = drafts[0, ..., :-1], scene.source.at(scene.draft_shape())[..., : scene.photo.colours]
    if (colour == colour[..., :1]).all():  # grey saved as RGB
        pixels[..., : scene.photo.colours] = pixels[..., : scene.photo.colours].mean(2, keepdims=True)
    return pixels


def from_layout(scene: Scene, objects: Sequence[EditedObject], seed: int) -> Picture:
    """The paper's spatial control: the (x, y, mask) layout is edited, and the network renders it."""
    model, shape = scene.drafter.model(union(objects)), scene.draft_shape()
    with scene.drafter.threads():
        drafts = model.draft(shape, np.random.default_rng(seed), layout=edited_layout(objects, shape))
    return scene.photo.with_floats(own_pixels(scene, drafts))
