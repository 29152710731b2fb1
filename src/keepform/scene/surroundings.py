"""Moving and removing objects with what the analysis knows of their surroundings."""

from collections.abc import Sequence

import numpy as np

from keepform.files.picture import Picture
from keepform.imaging.resampling import NO_WRAP, Wrap, dilated, resized, resized_mask, shape_of
from keepform.imaging.windows import bounds
from keepform.objects.rearranging import Surroundings, rearranged, union
from keepform.objects.warps import EditedObject
from keepform.perception.analysis.analyst import Analyst, working_image
from keepform.perception.analysis.findings import GRID, Thing
from keepform.perception.analysis.labels import CARRIED, FIGURES, VEHICLES
from keepform.perception.candidates import box_of
from keepform.perception.critic import Flaws
from keepform.perception.patches import patch_features
from keepform.results import Doubt
from keepform.scene.scene import Scene

FLAWED = 0.32  # in the critic's `worst`
HIDDEN = 0.15  # of a figure's outline: with more along the object, it was partly behind that


def rearranged_in(
    scene: Scene,
    objects: Sequence[EditedObject],
    seed: int,
    shadow: np.ndarray | bool,
    looks: bool,
    wrap: Wrap = NO_WRAP,
) -> tuple[Picture, list[Doubt]]:
    """The edited photo and, if it `looks` around with the models, where to check it."""
    if not looks:
        return rearranged(scene.photo, objects, seed, shadow, None, wrap), []
    with scene.analyst.alongside("features"):
        figures = _bystanders(scene.analyst.detected, own := resized_mask(selected := union(objects), GRID, "any"))
    others = dilated(np.any([np.zeros(GRID), *(one.mask for one in figures)], 0), 1)
    water = scene.analyst.kinds.get("water", np.zeros((1, 1)))
    around = Surroundings(resized_mask(others, scene.shape, "any") & ~selected, water)
    picture, covered = rearranged(scene.photo, objects, seed, shadow, around, wrap), _covered(objects)
    vacated = resized_mask(selected > covered, GRID, "any")
    return picture, _uncovered(figures, own, vacated, scene.photo) or _flawed(scene.analyst, picture, covered)


def _covered(objects: Sequence[EditedObject]) -> np.ndarray:
    """Where the objects are afterwards."""
    covered = np.zeros_like(objects[0].mask)
    for one in objects:
        covered |= one.mask & one.stays
        for warp in one.warps:
            layer, target = warp.pull(one.mask[box := bounds(one.mask)].astype(np.float32), box, shape_of(covered))
            covered[target] |= layer > 0.5
    return covered


def _uncovered(figures: list[Thing], own: np.ndarray, vacated: np.ndarray, photo: Picture) -> list[Doubt]:
    """A doubt for each figure that stood partly behind the object, and so lacks a part."""
    text = "The object hid part of another figure ({}), which cannot be restored. Check it there."
    return [
        Doubt(text.format(one.label), _in_pixels(box_of(one.mask), photo))
        for one in figures
        if one.label in FIGURES and _is_behind(one, own) and vacated[dilated(one.mask, 2) & ~one.mask].mean() > HIDDEN
    ]


def _flawed(analyst: Analyst, picture: Picture, covered: np.ndarray) -> list[Doubt]:
    """A doubt where the fill is unlike all the rest of the picture, by DINOv2's patches."""
    if not (name := analyst.model("encoder")):
        return []
    features = patch_features(working_image(picture), name, analyst.device)
    changed = resized((picture.pixels != analyst.photo.pixels).any(2), grid := shape_of(features))
    filled, rest = (changed > 0.1) & ~dilated(resized_mask(covered, grid, "any"), 1), ~dilated(changed > 0, 1.5)
    if not rest.any() or (flaws := Flaws((1 - (features @ features[rest].T).max(2)) * filled)).worst < FLAWED:
        return []
    left, top, right, bottom = box = _in_pixels(np.reshape(flaws.box, (2, 2)), picture)
    place = f"{(left + right) // 2},{(top + bottom) // 2}"
    return [
        Doubt(f"Check the fill around {place}: it is unlike the rest of the photo. Another --seed may do better.", box)
    ]


def _in_pixels(corners: np.ndarray, picture: Picture) -> tuple[int, int, int, int]:
    left, top, right, bottom = (corners * picture.size).round().astype(int).ravel().tolist()
    return left, top, right, bottom


def _bystanders(detected: list[Thing], own: np.ndarray) -> list[Thing]:
    """Not what is selected, nor a figure that the selection is a small part of, nor a vehicle behind it."""
    ring = dilated(own, 4) & ~dilated(own, 1)

    def is_apart(one: Thing) -> bool:
        most = 0.15 if one.label in VEHICLES and _is_behind(one, own) else 0.6
        return own[one.mask].mean() <= 0.8 and one.mask[ring].sum() <= most * ring.sum()

    return [one for one in detected if one.label in FIGURES | CARRIED and is_apart(one)]


def _is_behind(thing: Thing, mask: np.ndarray) -> bool:
    """Of two things on one ground, the nearer ends lower in the photo."""
    return bounds(thing.mask)[0].stop <= bounds(mask)[0].stop
