"""Building a canvas from whichever of several drafts suits the photo best."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from keepform.imaging.threads import CORES
from keepform.operations.core.scene import Scene
from keepform.progress import Step
from keepform.synthesis.shiftmap.arranging import Arrangement
from keepform.synthesis.shiftmap.canvas import Canvas
from keepform.synthesis.shiftmap.rendering import render


def built(
    scene: Scene,
    canvas: Canvas,
    drafts: np.ndarray,
    rng: np.random.Generator,
    side: float,
    fidelity: float | np.ndarray,
    spots: int,
    kind: type[Arrangement] = Arrangement,
) -> np.ndarray:
    """The canvas at full resolution. `spots` is how many of the plainest seams are then worked on."""

    def arranged(draft: np.ndarray, own: np.random.Generator) -> Arrangement:
        return kind(canvas, draft, own, side, fidelity)

    arrangements: list[Arrangement] = []
    scene.progress(Step("Rendering", 0, len(drafts) + 1))
    with ThreadPoolExecutor(CORES) as pool:
        for arrangement in pool.map(arranged, drafts, rng.spawn(len(drafts))):
            arrangements.append(arrangement)
            scene.progress(Step("Rendering", len(arrangements), len(drafts) + 1))
    best = min(arrangements, key=kind.flaws)
    best.polish(spots)
    pixels = render(best.refined())
    scene.progress(Step("Rendering", len(drafts) + 1, len(drafts) + 1))
    return pixels
