"""Whether an aligned mark may be drawn. A misplaced label is worse than a garbled one, so doubt leaves it alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from keepform.imaging.resampling import blurred
from keepform.restoring.aligning import correlation
from keepform.restoring.compositing import Placed
from keepform.restoring.marks import Mark
from keepform.restoring.warps import Warp

SMALLEST, SMALLEST_BADGE = 4, 2.5  # pixels of a mark's size
# The least correlations of old and new ink: of where it lies, of its letters, and of a logo's outline.
PLACE_FITS, LETTERS_FIT, OUTLINE_FITS = 0.75, 0.5, 0.75
SMEARED = 0.75  # the share of the first two that a line must reach if its letters are under `FINEST`
PRODUCT_FITS = 0.57  # the median over its lines. Other words in the same layout reach about 0.5
FINEST = 16  # smaller letters are compared under the blurs of this size, since generators smear them as far
MOST_HIDDEN = 0.6
RIGHT = 0.22  # the most that any letter of a mark that is right differs from the photo's


class Outcome(StrEnum):
    RESTORED = "restored"
    RIGHT = "already right"
    UNSEEN = "out of view"
    SMALL = "too small"
    HIDDEN = "mostly covered"
    POOR = "a poor fit"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    fit: float | None = None  # of the letters, where the old and new ink could be compared


def judge_warp(mark: Mark, warp: Warp, scale: float, shape: tuple[int, int]) -> Verdict | None:
    """What rules a mark out before it is drawn. `scale` is the whole subject's."""
    points = mark.points[:: len(mark.points) // 200 + 1]
    landed, jacobians = warp(points), warp.jacobian(points)
    stretches = np.linalg.svd(jacobians, compute_uv=False) / scale
    if ((landed >= 0) & (landed < shape[::-1])).all(1).mean() < 1 - MOST_HIDDEN:
        return Verdict(Outcome.UNSEEN)
    if np.linalg.det(jacobians).min() <= 0 or stretches.max() > 3 or np.median(stretches[:, 1]) < 0.25:
        return Verdict(Outcome.POOR)
    return Verdict(Outcome.SMALL) if mark.size * warp.scale < (SMALLEST_BADGE if mark.solid else SMALLEST) else None


def judge_ink(mark: Mark, old: np.ndarray, new: np.ndarray, size: float, hidden: float = 0) -> Verdict:
    """Wrong letters differ from the true ones in detail, but under a blur the two must agree."""
    if hidden > MOST_HIDDEN:
        return Verdict(Outcome.HIDDEN)
    place, fit = (correlation(*(_band(ink, blur * max(size, FINEST)) for ink in (old, new))) for blur in (0.25, 0.12))
    share = SMEARED if size < FINEST and not mark.solid and len(mark.text or "") > 2 else 1
    if place < share * PLACE_FITS or fit < (OUTLINE_FITS if mark.solid and mark.compact else share * LETTERS_FIT):
        return Verdict(Outcome.POOR, fit)
    right = RIGHT * min(1, size / FINEST if mark.solid else 1)  # a small badge's outline hides the difference within it
    return Verdict(Outcome.RIGHT if _worst_letter(old, new, size) < right else Outcome.RESTORED, fit)


def unchanged(pixels: np.ndarray, placed: Placed) -> bool:
    """Whether the picture's window shows what the photo does, with no need to tell ink from ground in either."""
    return _worst_letter(pixels, placed.photo, placed.size, placed.zone) < RIGHT / 4  # outlines dilute a difference


def same_product(verdicts: Mapping[Mark, Verdict], plain: bool) -> bool:
    """A thing of the same kind on which most of the print does not fit is another product.

    Any blob fits any other, so with no lettering to go by, the subject must have been `plain` to see.
    """
    seen = {mark: np.sqrt(len(mark.points)) for mark in verdicts if verdicts[mark].outcome is not Outcome.UNSEEN}
    if 2 * sum(weight for mark, weight in seen.items() if verdicts[mark].outcome is Outcome.POOR) >= sum(seen.values()):
        return False
    fits = [each.fit for mark, each in verdicts.items() if len(mark.text or "") > 2 and each.fit is not None]
    return bool(np.median(fits) >= PRODUCT_FITS) if fits else plain


def _band(ink: np.ndarray, blur: float) -> np.ndarray:
    return blurred(ink, blur) - blurred(ink, 3 * blur)


def _worst_letter(old: np.ndarray, new: np.ndarray, size: float, where: np.ndarray | bool = True) -> float:
    """The largest local difference in fine structure: 0 for none, and about 1 between unrelated shapes."""
    old, new = (_band(ink, max(0.7, 0.025 * size)) * np.atleast_3d(where) for ink in (old, new))
    products = old * old, new * new, old * new
    first, second, both = (blurred(each.sum(2), max(1.5, 0.15 * size)) for each in products)
    gain = np.clip(np.sqrt(first / (second + 1e-9)), 0.4, 2.5)  # glare changes the contrast, but no letter
    energy = first + gain**2 * second
    return float(((energy - 2 * gain * both) / (energy + 0.2 * energy.max() + 1e-9)).max())
