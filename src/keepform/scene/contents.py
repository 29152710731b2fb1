"""From a photo's analysis and a user's mask to what synthesis has to respect on one canvas."""

import numpy as np
from scipy import ndimage

from keepform.imaging.lines import lines_within
from keepform.imaging.resampling import NO_WRAP, Shape, Wrap, dilated, resized, resized_mask
from keepform.objects.shadows import with_surroundings
from keepform.perception.analysis.findings import GRID, Thing
from keepform.perception.analysis.labels import FIGURES, LANDFORM, LETTERING, OBJECT
from keepform.scene.scene import Scene
from keepform.scene.structures import kinds_of
from keepform.synthesis.contents import Contents
from keepform.synthesis.source import Source, shrunk_to

SIDE = 400  # at which shadows are looked for
# This many things of a kind may repeat: if each is under the first share of the photo, or all cover the second.
CROWD, SMALL, PATTERN = 6, 0.004, 0.25
MOST_COVERED = 0.8  # of the photo. Past it, too little is left to build from, and only figures are held to one showing
OPEN = 0.2  # a thing with more of its outline on the photo's frame, such as a bed, can only be continued
ATTACHED = 0.55  # what is this salient and touches a thing goes with it, such as its stand
RANGE = 0.7  # of the width. A wider landform is a range, which goes on
LARGE_PRINT = 0.03  # of the photo. Larger lettering in which the encoder sees nothing made is misread foliage
MOST_GROUPS = 40  # further ones count as one
WHOLE = FIGURES | {OBJECT, LANDFORM, LETTERING}  # even where the frame cuts them


def contents_of(
    scene: Scene,
    subject: np.ndarray | None,
    canvas: Shape,
    wrap: Wrap = NO_WRAP,
    shadow_reach: float = 1 / 16,
) -> Contents:
    """`subject` is a user's mask, which leads the groups. Shadows join their things, up to this share of the side."""
    found, shape = things_in(scene), shrunk_to(scene.shape, SIDE)
    own_edges = canvas == scene.shape and not any(wrap)  # only then can what runs off them stay whole
    candidates = [one for one in found if own_edges or one.label in WHOLE or not _is_open(one)]
    saliency, single = resized(scene.analyst.saliency, shape), _union(_single(candidates), shape)
    attached = (saliency > ATTACHED) & dilated(single, SIDE / 10)
    single = ndimage.binary_propagation(single, mask=single | attached)
    weight = single * (saliency**2 + 1e-3)
    single |= lines_within(scene.source.lines, dilated(single, SIDE / 16))  # such as a picture's frame
    source, things = Source(scene.source.at(shape), scene.photo.colours), _union(found, shape)
    groups = _groups(with_surroundings(source, single, shadow_reach), weight) if single.any() else []

    def fits(group: np.ndarray, axes: Wrap = (True, True)) -> bool:
        """On a canvas that repeats, a group also has to keep clear of its own next copy."""
        extent = (np.ptp(np.argwhere(group), axis=0) + 1) / group.shape * scene.shape
        return bool((extent <= np.where(wrap, 0.94, 1) * canvas)[list(axes)].all())

    if subject is not None:
        subject = resized_mask(subject, shape, "any")
        own, things = with_surroundings(source, subject, shadow_reach), things | subject
        merged = np.any([own, *(group for group in groups if group[own].any())], 0)
        own = merged if fits(merged) else own
        groups = [own, *(rest for group in groups if (rest := group & ~own).any())]
    # What no tile can hold is repeated like background, since a picture without it would be empty.
    return Contents(scene.analyst.surfaces, things, tuple(group for group in groups if fits(group, wrap)))


def things_in(scene: Scene) -> list[Thing]:
    """Objects, lettering and lone landforms."""
    objects = [one for one in scene.analyst.objects if one.label != LANDFORM or one.mask.any(0).mean() < RANGE]
    lettering = scene.analyst.lettering
    if any(one.mask.mean() > LARGE_PRINT for one in lettering) and (kinds := kinds_of(scene, GRID)):
        made = kinds["built"] + kinds["thing"]
        lettering = [one for one in lettering if one.mask.mean() <= LARGE_PRINT or made[one.mask].max() > 0.3]
    return objects + lettering


def _groups(surrounded: np.ndarray, weight: np.ndarray) -> list[np.ndarray]:
    """The connected parts with the gaps in them, the weightiest first. A part with no weight is left out."""
    parts, count = ndimage.label(ndimage.binary_fill_holes(surrounded))
    worth = ndimage.sum_labels(resized(weight, parts.shape), parts, np.arange(1, count + 1))
    order = [part + 1 for part in np.argsort(-worth, kind="stable") if worth[part]]
    groups, rest = [parts == part for part in order[:MOST_GROUPS]], order[MOST_GROUPS:]
    return [*groups, np.isin(parts, rest)] if rest else groups


def _single(things: list[Thing]) -> list[Thing]:
    """Those that must not repeat: lettering, and things in no crowd. If they leave no room, the smaller ones."""
    single, covered = [], np.zeros(1, bool)
    for one in sorted(things, key=lambda one: (one.label not in FIGURES, one.mask.mean())):
        room = one.label in FIGURES or (covered | one.mask).mean() < MOST_COVERED
        if one.label == LETTERING or (room and not _in_crowd(one, things)):
            single.append(one)
            covered = covered | one.mask
    return single


def _in_crowd(thing: Thing, things: list[Thing]) -> bool:
    """As distant people are, or oranges in a heap."""
    areas = np.array([one.mask.mean() for one in things if one.label == thing.label])
    pattern = thing.label not in FIGURES and len(areas) >= CROWD and areas.sum() > PATTERN
    return bool(pattern or (thing.mask.mean() < SMALL and (areas < SMALL).sum() >= CROWD))


def _is_open(thing: Thing) -> bool:
    on_frame = thing.mask[[0, -1]].sum() + thing.mask[:, [0, -1]].sum()
    return on_frame > OPEN * (thing.mask & ~ndimage.binary_erosion(thing.mask)).sum()


def _union(things: list[Thing], shape: Shape) -> np.ndarray:
    return resized_mask(np.any([np.zeros(GRID), *(one.mask for one in things)], 0), shape, "any")
