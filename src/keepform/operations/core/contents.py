"""From a photo's analysis and a user's mask to what synthesis has to respect."""

from collections import Counter

import numpy as np
from scipy import ndimage

from keepform.imaging.lines import structures_among
from keepform.imaging.resampling import dilated, resized, resized_mask
from keepform.objects.remnants import completed
from keepform.objects.shadows import with_surroundings
from keepform.operations.core.scene import Scene
from keepform.perception.analysis.findings import GRID, Thing
from keepform.perception.analysis.labels import FIGURES, LETTERING
from keepform.synthesis.contents import Contents
from keepform.synthesis.source import Source, shrunk_to

SIDE = 400  # at which shadows are looked for
CROWD, SMALL = 6, 0.004  # this many things of a kind, each under this share of the photo, may repeat
MOST_COVERED = 0.8  # of the photo. Past it, too little is left to build from, and only figures are held to one showing
OPEN = 0.2  # a thing with more of its outline on the photo's frame, such as a bed, can only be continued
STRUCTURE = 0.08, 0.25  # its least share of the photo, and its least saliency, which a woven texture lacks
ATTACHED = 0.55  # what is this salient and touches a thing goes with it, such as its stand
MOST_GROUPS = 40


def contents_of(scene: Scene, subject: np.ndarray | None, framed: bool, shadow_reach: float = 1 / 16) -> Contents:
    """`subject` is a user's mask, which leads the groups. Shadows join their things, up to this share of the side.

    A canvas is `framed` if it has the photo's own four edges. Only then can what runs off the photo stay whole.
    """
    analysis, shape = scene.analyst.analysis(), shrunk_to(scene.shape, SIDE)
    things = analysis.objects + [one for one in analysis.things if one.label == LETTERING]
    candidates = (
        [*things, *_structures(scene)] if framed else [x for x in things if x.label in FIGURES or not _is_open(x)]
    )
    every, single = (_union([one.mask for one in some], shape) for some in (things + candidates, _single(candidates)))
    saliency = resized(analysis.saliency, shape)
    attached, weight = (saliency > ATTACHED) & dilated(single, SIDE / 10), np.square(saliency)
    single = ndimage.binary_propagation(single, mask=single | attached)
    if subject is not None:
        subject = resized_mask(completed(scene.source.pixels, scene.photo.colours, subject), shape, "any")
        every, single, weight = every | subject, single | subject, weight + 1e3 * subject
    groups: list[np.ndarray] = []
    if single.any():
        surrounded = with_surroundings(Source(scene.source.at(shape), scene.photo.colours), single, shadow_reach)
        # The gaps in a group travel with it, and so do all the parts of a user's mask.
        parts, _ = ndimage.label(ndimage.binary_fill_holes(surrounded))
        if subject is not None:
            own = parts[resized_mask(subject, parts.shape, "any")]
            parts[np.isin(parts, own) & (parts > 0)] = own.max()
        worth = np.bincount(parts.ravel(), resized(weight * single + 1e-3, parts.shape).ravel())
        groups = [parts == part for part in np.argsort(-worth, kind="stable") if part and worth[part]]
    return Contents(analysis.saliency, analysis.surfaces, every, tuple(groups[:MOST_GROUPS]))


def _single(things: list[Thing]) -> list[Thing]:
    """Those that must not repeat: no crowd, and the smaller things first where there is no room for all."""
    small = Counter(one.label for one in things if one.mask.mean() < SMALL)
    single, covered = [], np.zeros(1, bool)
    for one in sorted(things, key=lambda one: (one.label not in FIGURES, one.mask.mean())):
        in_crowd = one.mask.mean() < SMALL and small[one.label] >= CROWD
        if not in_crowd and (one.label in FIGURES or (covered | one.mask).mean() < MOST_COVERED):
            single.append(one)
            covered = covered | one.mask
    return single


def _structures(scene: Scene) -> list[Thing]:
    saliency, found = (
        scene.analyst.analysis().saliency,
        structures_among(scene.source.lines, shrunk_to(scene.shape, 128)),
    )
    large = (resized(mask, GRID) - 0.5 for mask in found if mask.mean() > STRUCTURE[0])
    return [Thing("structure", one, False) for one in large if resized(saliency, GRID)[one > 0].mean() > STRUCTURE[1]]


def _is_open(thing: Thing) -> bool:
    on_frame = thing.mask[[0, -1]].sum() + thing.mask[:, [0, -1]].sum()
    return on_frame > OPEN * (thing.mask & ~ndimage.binary_erosion(thing.mask)).sum()


def _union(masks: list[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    return resized_mask(np.any(masks, 0), shape, "any") if masks else np.zeros(shape, bool)
