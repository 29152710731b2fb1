"""Minimum cuts of four-connected graphs, by two search trees (Boykov and Kolmogorov, 2004).

SciPy's solver takes whole-number capacities through a sparse matrix, too slowly for hundreds of cuts a picture.
"""

import numpy as np

from keepform.imaging.compiled import helper, kernel

FREE, SOURCE, SINK = 0, 1, 2
ROOT, ORPHAN = 4, 5  # parents other than the four directions
EMPTY = 1e-7


def min_cut(neighbours: np.ndarray, capacity: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """True for the nodes on the sink's side. Uses up `capacity` and `excess`.

    `neighbours[n, d]` is the node in direction d or -1, and d ^ 1 is the way back. `capacity[n, d]` belongs to that
    edge. `excess[n]` is capacity from the source if positive, to the sink if negative.
    """
    scratch = np.zeros((7, len(excess) + 1), np.int32)
    _flow(neighbours, capacity, excess, *scratch)
    return scratch[0, :-1] == SINK


@kernel
def _flow(
    neighbours: np.ndarray,
    capacity: np.ndarray,
    excess: np.ndarray,
    tree: np.ndarray,
    parent: np.ndarray,
    seen: np.ndarray,
    depth: np.ndarray,
    queue: np.ndarray,
    queued: np.ndarray,
    orphans: np.ndarray,
) -> None:
    count, head, tail, clock = len(excess), 0, 0, 0
    for node in range(count):
        if abs(excess[node]) > EMPTY:
            tree[node], parent[node] = SOURCE if excess[node] > 0 else SINK, ROOT
            queue[tail], queued[node] = node, True
            tail += 1
    while head != tail:
        # Grow the node's tree until it touches the other.
        node, bridge = queue[head], -1
        for way in range(4 if tree[node] else 0):
            other = neighbours[node, way]
            if other < 0 or (capacity[node, way] if tree[node] == SOURCE else capacity[other, way ^ 1]) <= EMPTY:
                continue
            if tree[other] == FREE:
                tree[other], parent[other], seen[other], depth[other] = tree[node], way ^ 1, seen[node], depth[node] + 1
                if not queued[other]:
                    queue[tail], queued[other] = other, True
                    tail = (tail + 1) % (count + 1)
            elif tree[other] != tree[node]:
                bridge = way
                break
        if bridge < 0:
            queued[node], head = False, (head + 1) % (count + 1)
            continue
        if tree[node] == SINK:
            node, bridge = neighbours[node, bridge], bridge ^ 1
        waiting = _augment(neighbours, capacity, excess, parent, orphans, node, bridge)
        clock += 1
        # Give each orphan a new parent in its tree, or free it.
        while waiting:
            waiting -= 1
            node, nearest = orphans[waiting], count + 1
            for way in range(4):
                other = neighbours[node, way]
                if other < 0 or tree[other] != tree[node]:
                    continue
                if (capacity[other, way ^ 1] if tree[node] == SOURCE else capacity[node, way]) > EMPTY:
                    steps = _steps_to_root(neighbours, parent, seen, depth, other, clock)
                    if 0 < steps < nearest:
                        nearest, parent[node] = steps, ORPHAN + 1 + way  # still no way through for other searches
            if nearest <= count:
                parent[node], seen[node], depth[node] = parent[node] - ORPHAN - 1, clock, nearest + 1
                continue
            for way in range(4):
                other = neighbours[node, way]
                if other < 0 or tree[other] != tree[node]:
                    continue
                if parent[other] == way ^ 1:
                    parent[other], orphans[waiting] = ORPHAN, other
                    waiting += 1
                if not queued[other]:
                    queue[tail], queued[other] = other, True
                    tail = (tail + 1) % (count + 1)
            tree[node] = FREE


@helper
def _augment(
    neighbours: np.ndarray,
    capacity: np.ndarray,
    excess: np.ndarray,
    parent: np.ndarray,
    orphans: np.ndarray,
    start: int,
    bridge: int,
) -> int:
    """Fills the path through the bridge. Lists the nodes that this cuts off in `orphans`, and counts them."""
    end, flow, waiting = neighbours[start, bridge], capacity[start, bridge], 0
    for side in range(2):
        node = end if side else start
        while parent[node] != ROOT:
            way = parent[node]
            flow = min(flow, capacity[node, way] if side else capacity[neighbours[node, way], way ^ 1])
            node = neighbours[node, way]
        flow = min(flow, abs(excess[node]))
    capacity[start, bridge] -= flow
    capacity[end, bridge ^ 1] += flow
    for side in range(2):
        node, outward = (end, flow) if side else (start, -flow)
        while parent[node] != ROOT:
            way = parent[node]
            above = neighbours[node, way]
            capacity[node, way] -= outward
            capacity[above, way ^ 1] += outward
            if (capacity[node, way] if side else capacity[above, way ^ 1]) <= EMPTY:
                parent[node], orphans[waiting] = ORPHAN, node
                waiting += 1
            node = above
        excess[node] += outward
        if abs(excess[node]) <= EMPTY:
            parent[node], orphans[waiting] = ORPHAN, node
            waiting += 1
    return waiting


@helper
def _steps_to_root(
    neighbours: np.ndarray, parent: np.ndarray, seen: np.ndarray, depth: np.ndarray, start: int, clock: int
) -> int:
    """0 if the way up ends at an orphan. Remembers the answer along the way, until the next augmentation."""
    node, steps = start, 0
    while seen[node] != clock:
        if parent[node] >= ORPHAN:
            return 0
        if parent[node] == ROOT:
            seen[node], depth[node] = clock, 1
        else:
            node, steps = neighbours[node, parent[node]], steps + 1
    total = steps + depth[node]
    node, steps = start, total
    while seen[node] != clock:
        seen[node], depth[node] = clock, steps
        node, steps = neighbours[node, parent[node]], steps - 1
    return total
