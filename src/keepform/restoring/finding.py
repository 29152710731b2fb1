"""Which of a photo's lines and islands are the marks to restore."""

from dataclasses import replace

import cv2
import numpy as np

from keepform.imaging.resampling import dilated, hull_of, shape_of
from keepform.imaging.windows import bounds, parts_of, thickness_of, widened, within
from keepform.perception.ocr import Line
from keepform.restoring.emblems import SPECK, emblem_in, islands_of, looks_printed
from keepform.restoring.layers import ground_of, length_of, slope_of
from keepform.restoring.lettering import SURE, blocks_of, core_of, lettering_in, plausible, read_lines
from keepform.restoring.marks import Mark, filled

BADGE = 0.05  # of the subject's area: lettering on a smaller island moves with it
LARGEST = 0.4  # and a larger island is a part of the subject


def find_marks(photo: np.ndarray, subject: np.ndarray, chosen: np.ndarray | None) -> list[Mark]:
    """Lines of text, and the islands in the subject's plain surfaces that look printed. `chosen` narrows them."""
    shape, area = shape_of(photo), subject.sum()
    for margin in (0.05, 0.3):  # whether OCR finds script lettering depends on how it is framed
        lines = read_lines(photo, bounds(subject, round(margin * np.sqrt(area))))
        if lines := [line for line in lines if plausible(line, area) and _mostly(core_of(line, shape), subject)]:
            break
    marks, lines = _badges(photo, subject, lines)
    boxes = [np.array(line.corners) for line in lines]
    lettering = [
        mark for line, box in zip(lines, boxes, strict=True) if (mark := lettering_in(photo, line, box, boxes))
    ]
    marks, blank = marks + blocks_of(lettering), photo.copy()
    for mark in lettering:  # or a line would join the logo that it stands next to
        if len(mark.text or "") > 1:
            np.copyto(blank[mark.window], mark.ground, where=dilated(mark.ink, 2)[..., None])
    for outline in islands_of(blank, subject, LARGEST):
        if cv2.contourArea(outline) < SPECK * area and not any(len(mark.text or "") <= 2 for mark in lettering):
            continue
        island = filled([outline], shape)
        met = any(island[mark.window][mark.ink].mean() > 0.05 for mark in marks)
        if met or (mark := emblem_in(photo, outline)) is None:
            continue
        if twin := next((other for other in lettering if _same_type(photo, mark, other)), None):
            box = cv2.boxPoints(cv2.minAreaRect(outline))
            marks += filter(None, [lettering_in(photo, Line("", 0), box, boxes, twin.size)])
        elif looks_printed(photo, mark, area, any_shape=chosen is not None):
            marks.append(mark)
    if chosen is not None:
        marks = _chosen(photo, marks, chosen)
    return sorted(marks, key=lambda mark: mark.centre[1])


def _mostly(part: np.ndarray, whole: np.ndarray, share: float = 0.5) -> bool:
    return bool(whole[part].sum() > share * part.sum())


def _badges(photo: np.ndarray, subject: np.ndarray, lines: list[Line]) -> tuple[list[Mark], list[Line]]:
    """Small labels with their own ground and outline, which move as one with their text. Then the other lines."""
    badges, cores = [], {id(line): core_of(line, shape_of(photo)) for line in lines}
    for outline in islands_of(photo, subject, BADGE) if lines else ():
        if max(sides := cv2.minAreaRect(outline)[1]) > 4 * min(sides):
            continue
        island = filled([outline], shape_of(photo))
        held = [line for line in lines if _mostly(cores[id(line)], island, 0.7)]
        if sum(len(line.text) for line in held) > 2 and (mark := emblem_in(photo, outline)):
            contrast = length_of(photo[mark.window] - mark.ground)[hull_of(mark.ink)]
            framed = (contrast > 0.12 * contrast.max()).mean() > 0.75  # between bare letters, the ground shows
            if framed and looks_printed(photo, mark, subject.sum()):
                sure = all(line.confidence >= SURE for line in held)
                badges.append(replace(mark, text=" ".join(line.text for line in held), sure=sure))
                lines = [line for line in lines if not any(line is other for other in held)]
    return badges, lines


def _same_type(photo: np.ndarray, island: Mark, lettering: Mark) -> bool:
    """Whether an island is a character that OCR passed over, such as a dial's 1: near, and of that size and ink."""
    colours = [
        np.quantile(np.abs(photo[mark.window] - mark.ground)[mark.ink], 0.8, axis=0) for mark in (island, lettering)
    ]
    grounds = [mark.ground[mark.ink].mean(0) for mark in (island, lettering)]
    return bool(
        not lettering.solid
        and len(lettering.text or "") <= 2
        and thickness_of(island.ink) < 1.6 * thickness_of(lettering.ink)
        and 0.7 < 2 * island.radius / lettering.size < 1.6
        and np.linalg.norm(island.centre - lettering.centre) < lettering.radius + 4 * lettering.size
        and max(np.linalg.norm(np.subtract(*pair)) for pair in (colours, grounds)) < 0.25 * np.linalg.norm(colours[1])
    )


def _chosen(photo: np.ndarray, marks: list[Mark], chosen: np.ndarray) -> list[Mark]:
    """The marks in each part of a selection. A part whose detail they do not account for is one mark as it is."""
    kept, slope = [], slope_of(photo)
    for box, part in parts_of(chosen):
        area, found = within(bounds(np.ones_like(chosen)), box, part), np.zeros_like(chosen)
        inside = [mark for mark in marks if area[mark.window][mark.ink].mean() > 0.5]
        for mark in inside:
            found[mark.window] |= dilated(mark.ink, 2)
        detail = area & (slope > max(0.02, 0.3 * slope[area].max()))
        if any(mark.text for mark in inside) or found[detail].sum() >= 0.5 * detail.sum():
            kept += inside
        elif min(part.shape) >= 8:
            side = np.sqrt(part.sum())
            window = widened(box, side / 2, shape_of(photo))
            ink = area[window]
            ground, _ = ground_of(photo[window], dilated(ink, 3) & dilated(~ink, 3), ink, side / 3)
            kept.append(Mark(None, window, ground, ink, np.zeros_like(ink), side / 3, True))
    return kept
