"""Pictures straight from the network, at its own size, as the `compact` and `paper` presets make them."""

from collections.abc import Sequence

import numpy as np

from keepform.declarations.operation import Outcome
from keepform.imaging.resampling import Shape, distance_to, lanczos, scaled, shape_of
from keepform.objects.rearranging import union
from keepform.objects.warps import EditedObject
from keepform.scene.scene import Scene
from keepform.structdiff.layout import edited_layout
from keepform.synthesis.source import side_of

FADE = 20  # of the network's pixels


def own_pixels(scene: Scene, drafts: np.ndarray) -> np.ndarray:
    """The first draft, with the photo's channels."""
    pixels, colour = drafts[0, ..., :-1], scene.source.at(scene.draft_shape())[..., : scene.photo.colours]
    if (colour == colour[..., :1]).all():  # grey saved as RGB
        pixels[..., : scene.photo.colours] = pixels[..., : scene.photo.colours].mean(2, keepdims=True)
    return pixels


def from_layout(scene: Scene, objects: Sequence[EditedObject], seed: int) -> Outcome:
    """The paper's spatial control: the (x, y, mask) layout is edited, and the network renders it."""
    model, shape = scene.drafter.model(union(objects)), scene.draft_shape()
    with scene.drafter.threads():
        drafts = model.draft(shape, np.random.default_rng(seed), layout=edited_layout(objects, shape))
    return Outcome(scene.photo.with_floats(own_pixels(scene, drafts)))


def continued(scene: Scene, canvas: Shape, corner: Shape, seed: int) -> Outcome:
    """Outpainting by Eq. 4. The `canvas`, and the photo's `corner` on it, are in the photo's pixels."""
    own, shape = scene.draft_shape(), scene.draft_shape(canvas)
    scene.drafter.check(shape)
    room = np.subtract(shape, own)
    stride, share = scene.preset.architecture.stride, corner / np.maximum(np.subtract(canvas, scene.shape), 1)
    before = stride * np.rint(room * share / stride).astype(int)  # in the phase in which the network has seen it
    padding, photo = np.c_[before, room - before], lanczos(scene.source.pixels, own)
    # The network has never seen past the photo's edges, so a fading reflection leads it over them.
    keep = (1 - distance_to(np.pad(np.ones(own, bool), padding)) / FADE).clip(0) ** 2
    start = np.pad(photo, [*padding, (0, 0)], "symmetric")
    heights = np.pad(np.linspace(-1, 1, own[0]), padding[0], "reflect")
    drafts = scene.drafter.continuing(start, keep, heights, np.random.default_rng(seed))
    return Outcome(scene.photo.with_floats(own_pixels(scene, drafts)))


def from_sketch(
    scene: Scene, sketch: np.ndarray, strength: float, rng: np.random.Generator, firm: bool = False
) -> Outcome:
    """Eq. 3, on a canvas of the sketch's proportions. More `strength` keeps finer parts of the sketch.

    If `firm`, it is a picture whose content has to last, and no rough painting.
    """
    shape = scene.draft_shape(scaled(shape_of(sketch), side_of(scene.shape) / side_of(shape_of(sketch))))
    scene.drafter.check(shape)
    drafts = scene.drafter.following(sketch, shape, rng, (16 if firm else 32) * 8**-strength, firm)
    return Outcome(scene.photo.with_floats(own_pixels(scene, drafts)))
