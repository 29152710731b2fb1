"""How often two raters agree, and how much of that is more than chance."""

from collections import Counter
from collections.abc import Hashable, Sequence


def agreement_rate(first: Sequence[Hashable], second: Sequence[Hashable]) -> float:
    return sum(a == b for a, b in zip(first, second, strict=True)) / len(first)


def cohens_kappa(first: Sequence[Hashable], second: Sequence[Hashable]) -> float | None:
    """(observed - chance) / (1 - chance). None when both always give the same one answer, as chance is then 1."""
    counts = Counter(second)
    chance = sum(count * counts[label] for label, count in Counter(first).items()) / len(first) ** 2
    return None if chance == 1 else (agreement_rate(first, second) - chance) / (1 - chance)
