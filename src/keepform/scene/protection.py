"""From a photo's analysis and a user's mask to what a new frame must respect, and how much."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import dilated, resized
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.analysis.findings import GRID, Thing
from keepform.perception.analysis.labels import ANIMALS, LANDFORM, LETTERING, OBJECT
from keepform.perception.selection.subject import find_subject
from keepform.synthesis.retargeting.things import NEVER, Protected, shows_top_of_head

# Shares of the photo:
LEAST_FIGURE, LEAST_THING, HEADLINE = 0.004, 0.008, 0.005
PROMINENT = 0.04  # a larger thing counts no more
DETAIL, CLOSE_UP = 0.03, 0.45  # a smaller thing without a name is no product, nor is any larger one
LANDMARK = 0.4  # of the photo's width: anything wider is a street or a range
STRIKING = {True: 0.4, False: 0.58}  # the least mean saliency of a product, by whether it is in front
CUT_OFF = 0.04  # of the photo's edge: a thing that covers less only touches it
# The costs of any thing, of one in front, of the main one, and of one that is both.
CUTS, DROPS = (0.15, 0.35, 0.45, 0.7), (0.1, 0.25, 1, 2)
PROFILE = 0.4  # how far a face in profile lies from the middle of its head, in the head's deviations
ASIDE = 0.3  # the most that cutting anything else costs, beside a user's selection
ALIVE = ANIMALS | {"person"}


def protected_things(analysis: Analyst, selected: np.ndarray | None) -> list[Protected]:
    """What the user `selected` is the only subject, and is always whole."""
    things = [one for one in analysis.detected if not one.is_backdrop]
    front = _in_front(analysis) if selected is None else np.zeros(GRID, bool)
    found = _weighed(*_made_whole(things, front), front, resized(analysis.saliency, GRID), selected is None)
    if kinds := {kind: resized(share, GRID) for kind, share in analysis.kinds.items()}:
        found = [*(_with_gaze(one, kinds["skin"]) for one in found), *_landmarks(kinds)]
    found += _lettering(analysis.lettering, found)
    if selected is None:
        return found
    aside = (
        replace(one, cut=min(one.cut, ASIDE), drop=one.drop / 4, behead=min(one.behead, 3 * ASIDE)) for one in found
    )
    return [Protected("selection", selected, 3 * NEVER, 6 * NEVER, leads=True), *aside]


def _in_front(analysis: Analyst) -> np.ndarray:
    """What `cutout` would select, on `GRID`. Unlike a cut-out, it is empty for a landscape."""
    if (chances := analysis.front) is None:
        return np.any([np.zeros(GRID), *(one.mask for one in analysis.unnamed if one.label != LANDFORM)], 0)
    if (chances > 0.5).mean() > LEAST_THING and analysis.sam:
        chances = find_subject(analysis, analysis.sam).chances
    return ndimage.binary_opening(resized(chances, GRID) > 0.5)  # without wires and stalks


def _made_whole(things: list[Thing], front: np.ndarray) -> tuple[list[Thing], list[np.ndarray]]:
    """Each piece of the `front` becomes one thing with those that it overlaps, as roses do with their vase.

    One that holds a figure or several of a kind is a group, such as a rider with a bicycle. Also returns those.
    """
    (pieces, count), groups = ndimage.label(dilated(front, 2)), []
    for piece in (front & (pieces == number) for number in range(1, count + 1)):
        if piece.mean() < LEAST_THING:
            continue
        held = [one for one in things if (one.mask & piece).sum() > 0.3 * min(one.mask.sum(), piece.sum())]
        held.sort(key=lambda one: -one.mask.sum())
        labels = [one.label for one in held if one.mask.sum() > piece.sum() / 8]
        if ALIVE & {*labels} or len({*labels}) < len(labels):
            groups.append(piece)
        else:
            whole = Thing([*labels, OBJECT][0], np.any([piece, *(one.mask for one in held)], 0) - 0.5)
            things = [whole, *(one for one in things if one.label in ALIVE or one not in held)]
    return things, groups


def _weighed(
    things: list[Thing], groups: list[np.ndarray], front: np.ndarray, saliency: np.ndarray, has_main: bool
) -> list[Protected]:
    alive = [one for one in things if one.label in ALIVE]
    figures = [one for one in alive if shows_top_of_head(one.mask)] or alive
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in GRID), indexing="ij")
    pull = np.square(saliency) * np.exp(-(x**2 + y**2)) * (1 + front)
    large = [one for one in things if has_main and one.mask.mean() > (LEAST_FIGURE if one in figures else LEAST_THING)]
    main = max(large, key=lambda one: pull[one.mask].sum() * (4 if one in figures else 1), default=None)
    largest = max((one.mask.mean() for one in figures), default=0)
    found = [
        _figure(one, one is main, largest)
        if one in figures
        else _object(one, one is main, front[one.mask].mean() > 0.3, saliency[one.mask].mean())
        for one in things
    ]
    return [*found, *(Protected("", one, 0.3 * _prominence(one), 0.2 * _prominence(one)) for one in groups)]


def _figure(thing: Thing, is_main: bool, largest: float) -> Protected:
    """The head of the subject, and of any person about as near as the `largest` figure, is never cut."""
    near, is_person = min(1.0, thing.mask.mean() / max(largest / 3, LEAST_FIGURE)), thing.label == "person"
    most = 2 * NEVER if shows_top_of_head(thing.mask) else 1  # else it may be a face, or only legs
    if is_main:  # a portrait may lose its legs, but an animal that the photo shows whole is best left so
        one = Protected(thing.label, thing.mask, 0.5, min(3, most), most, leads=True)
        return one if is_person or one.runs_off.any() else replace(one, cut=2.5)
    behead = max(most * near**2, 0.5 * np.sqrt(near)) if is_person else near
    weight = _prominence(thing.mask) * near
    return Protected(thing.label, thing.mask, 0.15 * (near + weight), 0.2 * weight, behead)


def _object(thing: Thing, is_main: bool, is_in_front: bool, salience: float) -> Protected:
    """A product is a main subject that stands out, and that the photo shows whole."""
    mask, rank = thing.mask, is_in_front + 2 * is_main
    weight = _prominence(mask) * np.clip((salience - STRIKING[rank > 0]) / 0.2 + 0.9, 0.2, 1)
    is_cut = max(mask[[1, -2]].mean(1).max(), mask[:, [1, -2]].mean(0).max()) > CUT_OFF
    fits = DETAIL * (thing.label == OBJECT) < mask.mean() < CLOSE_UP
    if is_main and thing.outlined and fits and not is_cut and salience > STRIKING[is_in_front]:
        return Protected(thing.label, mask, NEVER, 2 * NEVER, leads=True)
    return Protected(thing.label, mask, CUTS[rank] * weight, DROPS[rank] * weight**2, leads=rank == 3)


def _with_gaze(thing: Protected, skin: np.ndarray) -> Protected:
    """A person looks to the side of the head that has the face."""
    if thing.head is None or thing.name != "person" or skin[thing.head].max() < 0.5:
        return thing
    columns = np.nonzero(thing.head)[1]
    offset = (np.average(columns, weights=skin[thing.head] ** 2) - columns.mean()) / (columns.std() + 1)
    return replace(thing, gaze=float(np.clip(offset / PROFILE, -1, 1)))


def _landmarks(kinds: dict[str, np.ndarray]) -> list[Protected]:
    """Towers, roofs and peaks: the narrow parts of buildings and rocks that have open air above them."""
    solid = kinds["built"] + kinds["rock"] > 0.5
    above = np.maximum.accumulate(solid, 0)  # filled downwards from the skyline
    wide = ndimage.grey_opening(above, (1, int(LANDMARK * GRID[1])), mode="nearest")
    parts, count = ndimage.label(above & ~wide)
    masks = ((parts == part) & solid for part in range(1, count + 1))
    tops = [
        dilated(one, 3) for one in masks if one.mean() > LEAST_FIGURE and kinds["sky"][dilated(one, 12)].max() > 0.5
    ]
    return [Protected("", one, 0.4 * _prominence(one), 0.25 * _prominence(one)) for one in tops]


def _lettering(lines: list[Thing], others: list[Protected]) -> list[Protected]:
    """A headline and the subject's own lettering are never cut, while a small sign in the background may be."""
    subject = np.any([np.zeros(GRID), *(one.mask for one in others if one.leads)], 0)
    strict = [one for one in lines if one.mask.mean() > HEADLINE or subject[one.mask].mean() > 0.5]
    found = [Protected(LETTERING, one.mask, NEVER if one in strict else _prominence(one.mask), 0) for one in lines]
    if strict:  # a message is worth more than its lines
        message = np.any([one.mask for one in strict], 0)
        found.append(Protected("", message, 0, _prominence(message) ** 4))
    return found


def _prominence(mask: np.ndarray) -> float:
    return min(1.0, np.sqrt(mask.mean() / PROMINENT))
