"""The form of an energy. `weights` holds the ones that the operations use.

E(M) = sum over pixels p of [draft * |descriptor(p + M(p)) - guide(p)| + unary terms] + sum over neighbours of seam
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

from keepform.synthesis.shiftmap.features import SeamWeights
from keepform.synthesis.shiftmap.labelling import ShiftMap

if TYPE_CHECKING:
    from keepform.synthesis.shiftmap.solver import Solver

Function = TypeVar("Function")

Cost = Callable[[ShiftMap, np.ndarray, np.ndarray | int], np.ndarray]
"""What N listed (row, column) of a shift map would each cost with the given label, or N labels."""

Unary = Callable[["Solver"], Cost]
"""Prepares a cost for one solver."""


@dataclass(frozen=True)
class Term(Generic[Function]):
    function: Function
    weight: float


@dataclass(frozen=True)
class Energy:
    """What alpha-expansion minimises, and how its local minima are then compared."""

    seam: SeamWeights  # the pairwise term
    draft: float  # the weight of the data term
    defects: Sequence[Term[Callable[["Solver"], np.ndarray]]]  # maps of visible faults, which say where to search on
    ranking: Sequence[Term[Callable[["Solver"], float]]]  # costs of a whole picture, which no graph cut can express
    unary: Sequence[Term[Unary]] = ()
    coarse_unary: Sequence[Term[Unary]] = ()  # left out when seams are refined


def unary_change(costs: Sequence[Term[Cost]], shift_map: ShiftMap, pixels: np.ndarray, alpha: int) -> np.ndarray:
    """How much more each listed pixel would cost with the label `alpha` than it does now."""
    total, current = np.zeros(len(pixels), np.float32), shift_map.labels[*pixels.T]
    for term in costs:
        total += term.weight * (term.function(shift_map, pixels, alpha) - term.function(shift_map, pixels, current))
    return total
