"""Solving a canvas once for each of several drafts, and keeping the best."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from keepform.imaging.threads import CORES
from keepform.operations.core.scene import Scene
from keepform.progress import Step
from keepform.synthesis.shiftmap.blend import render
from keepform.synthesis.shiftmap.canvas import Canvas
from keepform.synthesis.shiftmap.energy import Energy
from keepform.synthesis.shiftmap.polish import polish
from keepform.synthesis.shiftmap.solver import Search, Solver


def filled(
    scene: Scene,
    canvas: Canvas,
    energy: Energy,
    search: Search,
    drafts: np.ndarray,
    rng: np.random.Generator,
    trials: int,
) -> np.ndarray:
    """The canvas at full resolution. The best solution is polished with this many `trials`."""
    solvers: list[Solver] = []
    scene.progress(Step("Rendering", 0, len(drafts) + 1))
    with ThreadPoolExecutor(CORES) as pool:
        for solver in pool.map(partial(Solver, canvas, energy, search), drafts, rng.spawn(len(drafts))):
            solvers.append(solver)
            scene.progress(Step("Rendering", len(solvers), len(drafts) + 1))
    best = min(solvers, key=Solver.score)
    polish(best, trials)
    pixels = render(best.refined())
    scene.progress(Step("Rendering", len(drafts) + 1, len(drafts) + 1))
    return pixels
