"""What the analysis knows of an object's surroundings, for taking it away."""

from collections import Counter

import numpy as np

from keepform.imaging.resampling import dilated, resized_mask
from keepform.imaging.windows import bounds
from keepform.objects.rearranging import Surroundings
from keepform.perception.analysis.findings import GRID, Thing
from keepform.perception.analysis.labels import CARRIED, FIGURES, VEHICLES
from keepform.results import Doubt
from keepform.scene.scene import Scene

FLOCK, SMALL = 6, 0.01  # this many of a kind, each under this share of the photo, are part of the ground
HIDDEN = 0.15  # of a figure's outline: with more along the object, it was partly behind that


def surroundings_of(scene: Scene, selected: np.ndarray) -> Surroundings:
    with scene.analyst.alongside("features"):
        others = np.any([np.zeros(GRID), *(one.mask for one in _bystanders(scene, selected))], 0)
    others = resized_mask(dilated(others, 1), scene.shape, "any") & ~selected
    return Surroundings(others, scene.analyst.kinds.get("water", np.zeros((1, 1))))


def uncovered_figures(scene: Scene, selected: np.ndarray, covered: np.ndarray | bool = False) -> list[Doubt]:
    """A doubt for each figure that stood partly behind the object, and so lacks a part that is not `covered` anew."""
    own, vacated = (resized_mask(mask, GRID, "any") for mask in (selected, selected > covered))
    doubts = []
    for one in _bystanders(scene, selected):
        outline = dilated(one.mask, 2) & ~one.mask
        if one.label in FIGURES and _is_behind(one, own) and vacated[outline].mean() > HIDDEN:
            rows, columns = bounds(resized_mask(one.mask, scene.shape, "any"))
            text = f"The object hid part of another figure ({one.label}), which cannot be restored. Check it there."
            doubts.append(Doubt(text, (columns.start, rows.start, columns.stop, rows.stop)))
    return doubts


def _bystanders(scene: Scene, selected: np.ndarray) -> list[Thing]:
    """Not what is selected, nor a figure that the selection is a small part of, nor a vehicle behind it."""
    own, counts = resized_mask(selected, GRID, "any"), Counter(one.label for one in scene.analyst.detected)
    ring = dilated(own, 4) & ~dilated(own, 1)

    def is_apart(one: Thing) -> bool:
        most = 0.15 if one.label in VEHICLES and _is_behind(one, own) else 0.6
        in_flock = one.label != "person" and counts[one.label] >= FLOCK and one.mask.mean() < SMALL
        return own[one.mask].mean() <= 0.8 and one.mask[ring].sum() <= most * ring.sum() and not in_flock

    return [one for one in scene.analyst.detected if one.label in FIGURES | CARRIED and is_apart(one)]


def _is_behind(thing: Thing, mask: np.ndarray) -> bool:
    """Of two things on one ground, the nearer ends lower in the photo."""
    return bounds(thing.mask)[0].stop <= bounds(mask)[0].stop
