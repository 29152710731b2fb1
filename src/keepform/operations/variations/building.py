"""One variation: things and structures are carried whole, and the stuff around them follows the network's draft.

As far as that leaves the picture like the photo, a warp then gives it a new layout.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from keepform.declarations.operation import Outcome
from keepform.imaging.resampling import shape_of
from keepform.operations.variations.planning import Division, Plan
from keepform.results import Doubt
from keepform.scene.judging import Judge, Verdict, likeness
from keepform.scene.renderer import Renderer
from keepform.scene.scene import Scene
from keepform.structdiff.presets import GOLDEN
from keepform.synthesis.scenes.carrying import Arrangement
from keepform.synthesis.scenes.drawing import Brief, Drawing, PinsAt
from keepform.synthesis.scenes.panorama import panorama
from keepform.synthesis.scenes.pyramid import stretched
from keepform.synthesis.source import side_of

if TYPE_CHECKING:
    from keepform.structdiff.model import Model

NEW, OLD, COPY = 0.15, 0.4, 0.8  # in `likeness`: a picture needs no warp; needs all of it; has nothing else that is new
FLAWED = 0.27  # past this in the critic's `worst`, a drawing or a warp gives way to a warier one
FOLLOW = 0.35  # how closely a wide draft follows a panorama of the photo
MILDER = 0.75  # each further warp, against the last
LEAST_CHANGE = 0.025  # of the side: how far a warp has to move things among each other to be seen


def variation(
    scene: Scene, model: "Model | None", plan: Plan, aim: float, ancestral: bool, rng: np.random.Generator
) -> Outcome:
    """`aim` is where across the subject should stand, from 0 to 1 of the room that it has."""
    drawings = (_drawn(scene, model, plan, division, aim, ancestral, rng) for division in plan.divisions)
    if not plan.layouts:
        drawn, verdict = next(drawings)
        picture = scene.photo.with_floats(drawn.pixels(plan.contents.things))
        return Outcome(picture, doubts=verdict.doubts(drawn.pyramid.shape))
    drawing, failed = None, False
    for drawn, verdict in drawings:
        if verdict.worst < FLAWED:
            drawing = drawn
            break
        failed = True
    pixels = drawing.pixels(plan.contents.things) if drawing else scene.source.pixels
    same, change, name, doubts = likeness(scene.source, pixels), 0.0, scene.photo.name, []
    if amount := float(np.interp(same, (NEW, OLD), (0, 1))):
        pixels, change, verdict = _warped(
            partial(plan.layouts.apply, pixels, drawing, aim, rng=rng), amount, plan.judge
        )
        doubts = verdict.doubts(scene.shape)
    picture, why = (
        scene.photo.with_floats(pixels),
        "Little of {} can be drawn anew" if plan.redraws else "{} is not redrawn",
    )
    why = ("No new drawing of {} came out clean" if failed else why).format(name)
    if same > COPY and change <= LEAST_CHANGE:
        return Outcome(picture, doubts=[Doubt(f"{why}, so this picture is nearly a copy."), *doubts])
    return Outcome(picture, [f"{why}, so this picture is the photo in new proportions."] * (same > COPY), doubts)


def _warped(
    warp: Callable[[float], tuple[np.ndarray, float]], amount: float, judge: Judge
) -> tuple[np.ndarray, float, Verdict]:
    """A warp by this `amount`, its change and its verdict. One that the critic faults gives way to a milder one."""
    tried = []
    for attempt in range(judge.attempts - 1):
        pixels, change = warp(amount * MILDER**attempt)
        tried.append((pixels, change, verdict := judge.verdict(pixels)))
        if verdict.worst < FLAWED:
            break
    return min(tried, key=lambda each: each[2].worst)


def _drawn(
    scene: Scene,
    model: "Model | None",
    plan: Plan,
    division: Division,
    aim: float,
    ancestral: bool,
    rng: np.random.Generator,
) -> tuple[Drawing, Verdict]:
    pieces, pyramid, attempts = division
    shape, wrap = pyramid.shape, pyramid.wrap
    # Defects average out over a large canvas, so there a choice costs more and gains less.
    growth = (side_of(shape) / side_of(scene.shape)) ** 2
    count = max(1, round(scene.preset.drafts / max(1, growth / 2)))
    empty = Arrangement(scene.source, shape, wrap, pyramid.rows)

    def pins(large: Arrangement, draft: np.ndarray) -> PinsAt | None:
        return large.with_small(pieces, draft).pins if pieces else None

    def brief(start: int) -> Brief:
        place = (aim + start * GOLDEN / 3) % 1
        large = empty.with_large_together(pieces, place) if start else empty.with_large(pieces, place, rng)
        # Around a piece that has not moved, the network would draw the photo again. So at first it is not shown one.
        shown = large if start else large.moved()
        known, keep = shown.shown(scene.draft_shape())
        if wrap[0] or not (wrap[1] or shape[1] > scene.shape[1]):
            return Brief(known, keep, partial(pins, large))
        # Left to itself over a long way, the network would end hills where no patch can.
        land = stretched(panorama(pyramid.backdrop, shape[1] / scene.shape[1], rng), shape_of(keep), pyramid.rows)
        return Brief(land + keep[..., None] * (known - land), keep, partial(pins, large), FOLLOW)

    # A taller draft would stack several scenes, with land in the sky. One of the photo's height is stretched instead.
    drafted = scene.draft_shape(shape if wrap[0] else (min(shape[0], scene.shape[0]), shape[1]))
    renderer = Renderer(pyramid, model, drafted, plan.judge, plan.contents.things, count, ancestral)
    return renderer.render(brief, attempts, rng)
