"""The cheapest path down a volume of rows x columns x shifts down x shifts across, by dynamic programming.

A path moves along its row, or to the next row. There its shift may drift by one: down on even rows, and across on odd.
"""

import numpy as np

from keepform.imaging.compiled import kernel
from keepform.imaging.resampling import Shape

NEVER = 1e30
# The steps back from a node on an even row and on an odd one, and how far they drift.
ALONG = (0, -1, 0, 0), (0, 1, 0, 0), (-1, 0, 0, 0)
STEPS = np.array([[*ALONG, (-1, 0, -1, 0), (-1, 0, 1, 0)], [*ALONG, (-1, 0, 0, -1), (-1, 0, 0, 1)]])
DRIFTS = np.array([0, 0, 0, 1, 1])


def mismatches(ends: np.ndarray, starts: np.ndarray, stride: int, shifts: Shape) -> np.ndarray:
    """The volume of squared distances from H x W x F `ends` to the `starts` at `stride` times their place, shifted."""
    costs = np.zeros((*ends.shape[:2], *shifts), np.float32)
    _add_mismatches(np.ascontiguousarray(ends), np.ascontiguousarray(starts.transpose(0, 2, 1)), stride, costs)
    return costs


def cheapest_path(costs: np.ndarray, cyclic: bool, strain: float, drift: float) -> np.ndarray:
    """N x 4 indices, from the first row to the last. A drift costs `strain`.

    A first path finds the usual shift. For the second, `costs` are raised in place, twofold at `drift` from that.
    """
    path = _path_along(rows := np.arange(len(costs)), costs, strain, None)
    away = np.moveaxis(np.indices(costs.shape[2:]), 0, 2) - np.median(path[:, 2:], 0)
    costs *= np.float32(1 + np.square(away / drift).sum(2))
    if not cyclic:
        return _path_along(rows, costs, strain, None)
    middle = path[len(path) // 2]  # a closed path is taken to pass where the open one has settled
    return _path_along(np.roll(rows, -1 - middle[0]), costs, strain, middle[1:])


def _path_along(rows: np.ndarray, costs: np.ndarray, strain: float, closing: np.ndarray | None) -> np.ndarray:
    """Through the `rows` in turn. It sets out from the node `closing` of the last one and returns to it, if given."""
    before, totals = np.full_like(costs[0], 0 if closing is None else NEVER), np.empty_like(costs)
    if closing is not None:
        before[*closing] = 0
    _accumulate(costs, rows, np.float32(strain), before, totals)
    last = np.unravel_index(totals[-1].argmin(), before.shape) if closing is None else closing
    path = [np.array([len(rows) - 1, *last])]
    while path[-1][0]:
        nodes = path[-1] + STEPS[rows[path[-1][0]] % 2]
        inside = ((nodes >= 0) & (nodes < costs.shape)).all(1)
        path.append(nodes[inside][np.argmin(totals[*nodes[inside].T] + strain * DRIFTS[inside])])
    nodes = np.array(path[::-1])
    nodes[:, 0] = rows[nodes[:, 0]]
    return nodes[np.argsort(nodes[:, 0], kind="stable")]


@kernel
def _add_mismatches(ends: np.ndarray, starts: np.ndarray, stride: int, costs: np.ndarray) -> None:
    for row, column, down in np.ndindex(costs.shape[:3]):
        cost = costs[row, column, down]
        for feature in range(ends.shape[2]):
            own, others = ends[row, column, feature], starts[stride * row + down, feature, stride * column :]
            for across in range(len(cost)):
                cost[across] += (own - others[across]) ** 2


@kernel
def _accumulate(
    costs: np.ndarray, rows: np.ndarray, strain: np.float32, before: np.ndarray, totals: np.ndarray
) -> None:
    """Fills in the cost of the cheapest path to each node. `before` is that to the row above the first."""
    _, columns, high, wide = costs.shape
    for step in range(len(rows)):
        cost, total, odd = costs[rows[step]], totals[step], rows[step] % 2
        for column, down in np.ndindex(columns, high):
            up, below = before[column, max(down - 1 + odd, 0)], before[column, min(down + 1 - odd, high - 1)]
            for across in range(wide):
                drifted = min(up[max(across - odd, 0)], below[min(across + odd, wide - 1)]) + strain
                beside = total[column - 1, down, across] if column else drifted
                best = min(before[column, down, across], drifted, beside)
                total[column, down, across] = best + cost[column, down, across]
        for column in range(columns - 2, -1, -1):
            for down in range(high):
                for across in range(wide):
                    back = total[column + 1, down, across] + cost[column, down, across]
                    total[column, down, across] = min(total[column, down, across], back)
        before = total
