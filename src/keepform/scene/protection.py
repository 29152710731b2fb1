"""From a photo's analysis and a user's mask to what a new frame must respect, and how much."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from keepform.imaging.resampling import dilated, resized
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.analysis.findings import GRID, Thing
from keepform.perception.analysis.labels import ANIMALS, CARRIED, LANDFORM, LETTERING, OBJECT
from keepform.synthesis.retargeting.things import NEVER, Protected, shows_top_of_head

PROMINENT = 0.04  # of the photo: a larger thing counts no more
LEAST_SUBJECT, LEAST_FRONT, LEAST_FIGURE, HEADLINE = 0.02, 0.008, 0.004, 0.005  # of the photo
PORTRAIT = 0.1  # of the photo: beside a larger figure, nothing else in front matters
LANDMARK = 0.4  # of the photo's width: anything wider is a street or a range
PROFILE = 0.4  # how far a face in profile lies from the middle of its head, in the head's deviations
# The mean saliency of a product, by whether the detector names it. Buildings, which it cannot name, have less.
STRIKING = {True: 0.58, False: 0.66}
SURE = 0.8  # the foreground model's chance
ASIDE = 0.3  # the most that cutting anything else costs, beside a user's selection
FURNITURE = {"bed", "bench", "chair", "couch", "dining table", "potted plant"}
ALIVE = ANIMALS | {"person"}


def protected_things(analysis: Analyst, selected: np.ndarray | None) -> list[Protected]:
    """What the user `selected` is the only subject, and is always whole."""
    saliency, named = resized(analysis.saliency, GRID), [one for one in analysis.detected if not one.is_backdrop]
    kinds = {kind: resized(share, GRID) for kind, share in analysis.kinds.items()}
    found = _weighed(named, saliency, selected is None)
    lead = next((one for one in found if one.leads), None)
    if selected is None and not (lead and lead.behead and lead.mask.mean() > PORTRAIT):  # only then ask slower models
        if analysis.front is not None:
            found = _with_foreground(found, lead, resized(analysis.front, GRID), saliency)
        elif lead is None:
            found = _weighed(analysis.objects, saliency, True)
    if kinds:
        found = [*(_with_gaze(one, kinds["skin"]) for one in found), *_landmarks(kinds)]
    found += _lettering(analysis.lettering, found)
    if selected is None:
        return found
    aside = (
        replace(one, cut=min(one.cut, ASIDE), drop=one.drop / 4, behead=min(one.behead, 3 * ASIDE)) for one in found
    )
    return [Protected("selection", selected, 3 * NEVER, 6 * NEVER, leads=True), *aside]


def _weighed(things: list[Thing], saliency: np.ndarray, has_main: bool) -> list[Protected]:
    alive = [one for one in things if one.label in ALIVE]
    figures = [one for one in alive if shows_top_of_head(one.mask)] or alive
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in GRID), indexing="ij")
    pull = np.square(saliency) * np.exp(-(x**2 + y**2))
    large = [
        one for one in things if has_main and one.mask.mean() > (LEAST_FIGURE if one in figures else LEAST_SUBJECT)
    ]
    main = max(large, key=lambda one: pull[one.mask].sum() * (4 if one in figures else 1), default=None)
    largest = max((one.mask.mean() for one in figures), default=0)
    reach = dilated(main.mask, 2) if main and main in figures else np.zeros(GRID, bool)

    def weighed(one: Thing) -> Protected:
        if one in figures:
            return _figure(one, one is main, largest)
        if one.label in CARRIED and reach[one.mask].any():
            return Protected(one.label, one.mask, 0.3, 0.3)
        return _object(one, one is main, saliency[one.mask].mean())

    return [weighed(one) for one in things]


def _figure(thing: Thing, is_main: bool, largest: float) -> Protected:
    """The head of the subject, and of any person about as near as the `largest` figure, is never cut."""
    near, is_person = min(1.0, thing.mask.mean() / max(largest / 3, LEAST_FIGURE)), thing.label == "person"
    most = 2 * NEVER if shows_top_of_head(thing.mask) else 1  # else it may be a face, or only legs
    if is_main:
        return Protected(thing.label, thing.mask, 0.5 if is_person else 0.9, min(3, most), most, leads=True)
    behead = max(most * near**2, 0.5 * np.sqrt(near)) if is_person else near
    weight = _prominence(thing.mask) * near
    return Protected(thing.label, thing.mask, 0.15 * (near + weight), 0.2 * weight, behead)


def _object(thing: Thing, is_main: bool, salience: float) -> Protected:
    """A product is a main subject that stands out, and that the photo shows whole."""
    named = thing.label not in (OBJECT, LANDFORM)
    weight = _prominence(thing.mask) * np.clip((salience - STRIKING[named]) / 0.2 + 0.9, 0.2, 1)
    one = Protected(thing.label, thing.mask, (0.15 + 0.3 * is_main) * weight, (0.1 + 0.6 * is_main) * weight**2)
    whole = thing.outlined and not one.runs_off.any() and thing.label not in FURNITURE | {LANDFORM}
    if is_main and whole and salience > STRIKING[named]:
        return replace(one, cut=NEVER, drop=2 * NEVER, leads=True)
    return one


def _with_foreground(
    found: list[Protected], lead: Protected | None, chances: np.ndarray, saliency: np.ndarray
) -> list[Protected]:
    """Adds what is in front and has no name. It completes a product, as roses do their vase, or else it may lead."""
    others = [one for one in found if one is not lead]
    apart = [one.mask for one in found if one.behead or (lead and one is not lead and one.name == lead.name)]
    front = (chances > 0.5) & ~dilated(np.any([np.zeros(GRID), *apart], 0), 3)
    parts, count = ndimage.label(dilated(front, 2))
    masks = [(parts == part) & front for part in range(1, count + 1)]
    masks = sorted((one for one in masks if (chances[one] > SURE).sum() > LEAST_FRONT * one.size), key=np.sum)
    if lead is None and masks and masks[-1].mean() > LEAST_SUBJECT:
        lead, weight = _object(Thing(OBJECT, masks[-1] - 0.5), True, saliency[masks[-1]].mean()), _prominence(masks[-1])
        lead = lead if lead.leads else Protected(OBJECT, masks[-1], 0.7 * weight, 2 * weight**2, leads=True)
    others = [_in_front(one) if lead is None or chances[one.mask].mean() > 0.5 else one for one in others]
    others += [_in_front(Protected(OBJECT, one, 0, 0)) for one in masks if not (lead and one[lead.mask].any())]
    if lead and not lead.behead:  # the foreground model can take a table, and leave what stands on it
        around = ndimage.binary_opening(front, iterations=2) | (saliency > STRIKING[False])
        others.append(Protected("", ndimage.binary_propagation(lead.mask, mask=lead.mask | around), 0.7, 0))
    return [lead, *others] if lead else others


def _in_front(thing: Protected) -> Protected:
    weight = _prominence(thing.mask)
    return replace(thing, cut=max(thing.cut, 0.35 * weight), drop=max(thing.drop, 0.25 * weight**2))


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
