"""What all the variations of one call share: which parts of the photo are carried whole, and which are drawn anew."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import Shape, Wrap, dilated, resized_mask, shape_of
from keepform.operations.variations.layouts import Layouts, detail_of
from keepform.scene.contents import contents_of
from keepform.scene.judging import Judge
from keepform.scene.rarity import rarity_of, unique_in
from keepform.scene.scene import Scene
from keepform.scene.structures import BUILT_UP, forgiving_in, structures_of, sun_of
from keepform.synthesis.contents import Contents, touching
from keepform.synthesis.scenes.carrying import SMALL, Piece, rows_for
from keepform.synthesis.scenes.pyramid import Pyramid
from keepform.synthesis.source import shrunk_to
from keepform.synthesis.voting.fields import PATCH

SIDE = 128  # of the masks here
FIRST_SIDES = 20, 72  # of the first level, from the least variety to the most: a patch then spans a third, or a ninth
RARITIES = 1.25, 2.35  # likewise, from which a part is unique
MARGIN = 0.02  # of the side: the room kept around a structure
BESIDE = 0.06  # of the side: what is built or rare this near a thing is that thing's outline
LEAST_DETAIL = 0.12  # of the photo's has to be stuff, for that to be worth redrawing
LEAST_STUFF = 0.3  # of the photo, to build another canvas from


class Division(NamedTuple):
    """The parts of the photo that are carried whole, the most important first, and the pyramid for drawing the rest."""

    pieces: tuple[Piece, ...]
    pyramid: Pyramid
    attempts: int


@dataclass(frozen=True, eq=False)
class Plan:
    contents: Contents
    judge: Judge
    divisions: list[Division]  # each holds more than the last, for when that comes out flawed
    layouts: Layouts | None = None  # on the photo's own canvas
    redraws: bool = True  # false if only the layout may change


def plan_for(scene: Scene, subject: np.ndarray | None, shape: Shape, wrap: Wrap, variety: float) -> Plan:
    if scene.models and not scene.analyst.model("detector"):  # patches would dismember the people that it missed
        variety = 0
    contents, judge, attempts = contents_of(scene, subject, shape, wrap), Judge(scene, shape), scene.preset.attempts
    things = resized_mask(contents.things, small := shrunk_to(scene.shape, SIDE), "any")
    built, sun, apart = structures_of(scene, things), sun_of(scene, small), ~dilated(things, BESIDE * SIDE)
    held, rarity = dilated(things | built, MARGIN * SIDE) | sun, rarity_of(scene.source, small) * apart
    unique = unique_in(scene, rarity, float(np.interp(variety, (0, 1), RARITIES)))

    def division(mask: np.ndarray, variety: float, attempts: int) -> Division:
        pieces = _pieces(contents, mask, mask & (things | built | sun | ~held))
        barred = np.any([sun, *(piece.mask for piece in pieces)], 0)
        # A speck may be part of something larger, such as a post's cap, and would float if it were carried.
        pieces = tuple(x for x in pieces if x.core.any() or sun[x.mask].any() or x.mask.mean() > SMALL)
        rows = rows_for(() if wrap[0] else pieces, shape[0] / scene.shape[0])
        first = float(np.interp(variety, (0, 1), FIRST_SIDES))
        pyramid = Pyramid(scene.source, shape, contents.surfaces[..., :3], barred, first, wrap, rows)
        return Division(pieces, pyramid, attempts)

    if shape != scene.shape or any(wrap):
        if (~held).mean() < LEAST_STUFF:  # structures have to serve as stuff, in the largest patches
            return Plan(contents, judge, [division(sun, 0, attempts)])
        uncut = unique & ~touching(unique, [[wrap[0]], [True]])  # what the frame cuts could not be carried
        return Plan(contents, judge, [division(held | uncut, variety, attempts)])

    bold = _without_gaps(held | unique)
    wary = _without_gaps(bold | unique_in(scene, rarity, RARITIES[0]) | ~forgiving_in(scene, small))
    masks = [(wary, attempts // 2)] if (built & apart).mean() > BUILT_UP else [(bold, attempts - 1), (wary, 1)]
    detail = (0.1 + detail_of(scene.source.at(small))) * (variety > 0 and min(shape) > 3 * PATCH)
    divisions = [division(x, variety, count) for x, count in masks if detail[~x].sum() > LEAST_DETAIL * detail.sum()]
    return Plan(contents, judge, divisions, Layouts(scene, subject, built, sun | unique), variety > 0)


def _pieces(contents: Contents, held: np.ndarray, solid: np.ndarray) -> tuple[Piece, ...]:
    """What is `held` and touches is one piece. That of the first group of things leads, then the largest."""
    shape = shape_of(held)
    things, groups = resized_mask(contents.things, shape, "any"), [resized_mask(x, shape) for x in contents.groups]
    parts, count = ndimage.label(np.any([held, *groups], 0), np.ones((3, 3)))
    masks = [parts == part + 1 for part in range(count)]
    masks.sort(key=lambda mask: (bool(groups) and not groups[0][mask].any(), -mask.sum()))
    solids = [own if (own := mask & solid).any() else mask for mask in masks]
    cores = [own & (groups[0] if groups and not rank else things) for rank, own in enumerate(solids)]
    return tuple(map(Piece, masks, solids, cores))


def _without_gaps(held: np.ndarray) -> np.ndarray:
    """Closes the pockets that are too small for anything new to be drawn in them."""
    roomy = ~dilated(held, 0.05 * SIDE)
    return ~ndimage.binary_propagation(roomy, mask=~held)
