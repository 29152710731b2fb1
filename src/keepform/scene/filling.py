"""Completing a canvas of which a part is kept."""

import numpy as np

from keepform.detail.arranging import Arrangement
from keepform.detail.canvas import Canvas
from keepform.detail.refining import refine
from keepform.detail.rendering import render
from keepform.progress import Step
from keepform.scene.scene import Scene


def built(
    scene: Scene,
    canvas: Canvas,
    drafts: np.ndarray,
    rng: np.random.Generator,
    side: float,
    fidelity: float | np.ndarray,
) -> np.ndarray:
    """The canvas at full resolution, from whichever draft the photo can build with the faintest seams."""
    arrangements: list[Arrangement] = []
    for draft in drafts:
        scene.progress(Step("Rendering", len(arrangements), len(drafts) + 1))
        arrangements.append(Arrangement(canvas, draft, rng, side, fidelity))
    pixels = render(refine(min(arrangements, key=Arrangement.flaws).collage))
    scene.progress(Step("Rendering", len(drafts) + 1, len(drafts) + 1))
    return pixels
