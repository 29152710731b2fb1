"""Filling what objects leave: the model drafts the background behind them, and the photo's own pieces build it."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from keepform.detail.canvas import Canvas
from keepform.detail.rendering import FEATHER_REACH
from keepform.detail.resampling import blurred, grown, resized
from keepform.detail.source import shrunk_to, side_of
from keepform.errors import InputError
from keepform.objects.bridging import Bridge
from keepform.objects.focusing import refocus
from keepform.objects.matting import doubt_of
from keepform.objects.mending import drawn_across, mend
from keepform.scene.filling import built
from keepform.scene.layout import layout_of
from keepform.scene.model import Model
from keepform.scene.scene import Scene
from keepform.scene.training import sigmas_of

HOLE_SIDE = 640  # holes are outlined at this size
LEAST_BACKGROUND = 0.05
STRIKING = 0.3
DOUBT = 0.1  # a bridge's, above which it says little
DRAFTED = 0.3  # the drafts' share in the guides: they vary the fill, but blur the bridge's edges
HIGHEST_SIGMA = 0.8  # from more noise, the network puts back the object that it has always seen there


def fill(
    scene: Scene,
    picture: np.ndarray,
    subject: np.ndarray,
    objects: np.ndarray,
    hole: np.ndarray,
    shadows: Sequence[np.ndarray],
    seed: int,
) -> None:
    """Replaces the hole and the shadows with background, and leaves all but a thin margin around them alone.

    Nothing of `objects` is used for it. `subject` is the mask that the model is adapted to.
    """
    shape = shrunk_to(scene.shape, HOLE_SIDE)
    # However small the object, the seams' feather must not reach it, or its colour would tint the fill.
    doubt = max(doubt_of(objects) * side_of(shape) / side_of(scene.shape) + 1, FEATHER_REACH)
    shaded = np.logical_or.reduce([resized(region, shape) > 0.5 for region in shadows] + [np.zeros(shape, bool)])
    barred = grown(resized(objects, shape) > 0, doubt) | shaded
    if 1 - barred.mean() < LEAST_BACKGROUND:
        raise InputError(
            "The mask covers nearly all of the photo, which leaves no background to fill with. Is it inverted?"
        )
    emptied = grown(resized(hole, shape) > 0, doubt) | shaded
    kept = ~grown(emptied, 2 + doubt)
    # Other things that stand out would show as stray twins.
    reserved = barred | (resized(scene.source.survey.rarity, shape) > STRIKING)
    reserved = reserved if reserved.mean() < 0.6 else barred

    rng, bridge = np.random.default_rng(seed), Bridge(scene.source, barred)
    guides, fidelity = _backgrounds(scene, scene.model(subject), bridge, rng)
    canvas = Canvas(
        scene.source, scene.shape, kept=kept, barred=emptied, reserved=reserved, gravity=2, lines=tuple(bridge.angles)
    )
    side = float(np.clip(24 / math.sqrt(max(emptied.mean(), 1e-6)), scene.preset.collage_side, 200))
    with ThreadPoolExecutor(1) as aside:
        drawing = aside.submit(drawn_across, scene.source, bridge)
        filled = built(scene, canvas, guides, rng, side, fidelity, scene.preset.spots)
    mend(filled, scene.source, drawing.result(), ~kept, rng)
    refocus(filled, scene.source, bridge)
    np.copyto(picture, filled, where=(resized(kept, scene.shape) < 0.999)[..., None])


def _backgrounds(scene: Scene, model: Model, bridge: Bridge, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Drafts of the photo without its objects, and how closely each place should be followed.

    The model renders a layout in which the background's vectors run on behind the objects, starting from the bridge.
    """
    shape, sigmas = scene.draft_shape(), sigmas_of(scene.preset)
    features, hidden = scene.source.features(shape), bridge.hidden(shape)
    start, doubt = bridge.across(features)[0], blurred(bridge.across(features, calm=2)[1], 2) / DOUBT
    # Where no line runs across, the usual background nearby is the least wrong.
    start += (np.median(features[grown(hidden, 8) & ~hidden], 0) - start) * (1 - 1 / (1 + doubt**6))[..., None]
    drafts = model.draft(
        shape,
        rng,
        scene.preset.fills,
        layout=layout_of(np.zeros(shape))[:, *bridge.origins(shape)],
        start=model.tensor(start),
        sigmas=sigmas[sigmas <= HIGHEST_SIGMA],
    )
    return start + DRAFTED * (drafts - start), 1 / (1 + 2 * doubt**2)
