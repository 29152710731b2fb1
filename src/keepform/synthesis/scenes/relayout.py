"""A new layout without a cut: a mesh warp that keeps things in shape and straight lines straight.

The energy is that of content-preserving warps (Liu et al., 2009), with a term for lines (Chang and Chuang, 2012). Its
lowest eigenvectors are the ways in which a picture gives most easily. A linear programme mixes them to go as far in a
random direction as each place's leeway allows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.interpolate import RectBivariateSpline
from scipy.optimize import linprog
from scipy.sparse.linalg import eigsh

from keepform.imaging.lines import LEVEL, UPRIGHT, joined
from keepform.imaging.remapping import remapped
from keepform.imaging.resampling import Shape, resized, resized_mask
from keepform.synthesis.source import side_of

# Lengths are shares of the picture's side.
CELLS, MODES, MOST_LINES = 20, 24, 500
BENDING = 0.12  # the length over which a strain may change by its leeway
BOW, TURN = 0.0012, 0.007  # how far a straight line may bow; and a level or upright one turn, in radians
SLIDE = 4  # times as far as it may bow, its parts may slide along it
UNEVEN = 0.05  # how much more one part of a rigid thing may grow than another
SHRINK = 0.85  # of its leeway to grow, a place may shrink by this share
CROP, CLEAR, CUT_FURTHER = 0.2, 0.025, 0.06  # of an edge; what a whole thing keeps from it; what a cut one may lose
DRIFT, LEAVING = 0.004, 2  # how far a mean tone may change; and the cells from an edge that a crop is taken to lose
MOST = 16.0  # of any one mode
PULL, SOFTNESS = 0.35, 0.15  # beside change: the worth of moving towards the aim, and the cost of enlarging detail


class Leeway(NamedTuple):
    """How far a place may be strained before that shows."""

    aspect: float
    lean: float  # of what is upright
    tilt: float  # of what is level
    growth: float


class Mesh:
    """Over a picture of `shape`. A warp is a vector of the vertices' moves: all across, then all down."""

    def __init__(self, shape: Shape) -> None:
        self.shape, self.extent = shape, np.divide(shape, side_of(shape))
        rows, columns = np.maximum(np.rint(CELLS * self.extent), 4).astype(int).tolist()
        self.cells, self.grid = (rows, columns), (rows + 1, columns + 1)
        self.y, self.x = (np.indices(self.grid) * (self.extent / self.cells)[:, None, None]).reshape(2, -1)

    def slopes(self, grid: Shape) -> tuple[sparse.sparray, sparse.sparray]:
        """From values on a `grid` with the mesh's spacing to their slopes in each of its cells, across and down."""
        (down, mean_down), (across, mean_across) = (
            [sparse.diags_array(taps, offsets=(0, 1), shape=(n - 1, n)) for taps in ((-1 / step, 1 / step), (0.5, 0.5))]
            for n, step in zip(grid, self.extent / self.cells, strict=True)
        )
        return sparse.kron(mean_down, across), sparse.kron(down, mean_across)

    def at(self, points: np.ndarray) -> sparse.sparray:
        """From values at the vertices to those at N x 2 points, which are (x, y) in shares of the picture's size."""
        places = points[:, ::-1].clip(0, 1 - 1e-6) * self.cells
        corners = places.astype(int)[:, None] + [[0, 0], [0, 1], [1, 0], [1, 1]]
        weights, rows = (1 - np.abs(places[:, None] - corners)).prod(2), np.arange(len(points)).repeat(4)
        return sparse.csr_array(
            (weights.ravel(), (rows, (corners @ [self.grid[1], 1]).ravel())), (len(points), len(self.x))
        )

    def warped(self, pixels: np.ndarray, warp: np.ndarray) -> np.ndarray:
        """The picture after the warp. Splines through the vertices leave no kink at the cells' edges."""
        knots = [np.linspace(0, extent, count) for extent, count in zip(self.extent, self.grid, strict=True)]
        splines = [RectBivariateSpline(*knots, moves.reshape(self.grid)) for moves in np.split(warp, 2)[::-1]]
        lines = [np.linspace(0, extent, 2 * count) for extent, count in zip(self.extent, self.grid, strict=True)]
        origins = targets = np.array(np.meshgrid(*lines, indexing="ij"))
        for _ in range(25):  # the inverse, by damped fixed-point iteration
            origins = origins + 0.6 * (targets - origins - [spline.ev(*origins) for spline in splines])
        side = side_of(self.shape)
        inverse = [RectBivariateSpline(lines[0] * side - 0.5, lines[1] * side - 0.5, x * side - 0.5) for x in origins]
        return remapped(pixels, self.shape, lambda rows, columns: [spline(rows, columns) for spline in inverse])


class Limits(NamedTuple):
    """What a warp has to respect. Maps and masks cover the picture, at any size."""

    stiffness: np.ndarray  # H x W x 4: the inverse of each place's `Leeway`
    lines: np.ndarray  # as `line_segments` gives them
    rigid: Sequence[np.ndarray]  # masks that each grow evenly
    whole: Sequence[np.ndarray]  # masks that stay in the frame
    sky: np.ndarray  # a mask, of which some stays above the land
    tones: np.ndarray  # H x W x C: features whose means over the picture stay about the same


def new_layout(
    mesh: Mesh, limits: Limits, weight: np.ndarray, aim: float, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Returns a warp that covers the canvas, and how far it moves the picture's parts among each other.

    Change is sought where the map `weight` is high. `aim`, from 0 to 1, draws those places from the left to the right.
    """
    strains, stiffness = _strains(mesh), resized(limits.stiffness, mesh.cells).reshape(-1, 4).T[[0, 1, 2, 3, 3]]
    aspect, lean, tilt, wider, taller = (sparse.diags_array(k) @ x for k, x in zip(stiffness, strains, strict=True))
    uneven = (_unevenness(mesh, strains[3], mask) for mask in limits.rigid)
    straight = sparse.vstack([_straightness(mesh, limits.lines), *uneven])
    modes = _modes(mesh, [aspect, lean, tilt, wider / 2, taller / 2], straight)
    even, growing = sparse.vstack([aspect, lean, tilt, straight]) @ modes, sparse.vstack([wider, taller]) @ modes
    outward, most = _frame(mesh, limits)
    even = np.vstack([even, _drift(mesh, strains[3] + strains[4], limits.tones) @ modes / DRIFT])
    rows = np.vstack([even, -even, growing, -growing / SHRINK, outward @ modes])
    bounds = np.r_[np.ones(2 * len(even) + 2 * len(growing)), most]
    weight = resized(weight, mesh.grid).ravel()
    weight = weight / weight.sum()
    changes = _changes(mesh, modes, weight)
    wanted = changes @ (rng.standard_normal(MODES) / np.linalg.norm(changes, axis=0).clip(1e-9) ** 0.3)
    pull = np.kron([-np.cos(np.pi * aim), 0.3 * np.sin(6 * np.pi * aim)], weight) @ modes
    zoom = np.tile(resized(weight.reshape(mesh.grid), mesh.cells).ravel(), 2) @ (sparse.vstack(strains[3:]) @ modes)
    for _ in range(2):  # the second leans towards where the first found room
        wanted /= np.linalg.norm(wanted)
        mix = _furthest(wanted @ changes + PULL * pull - SOFTNESS * zoom, rows, bounds)
        wanted += changes @ mix / max(np.linalg.norm(changes @ mix), 1e-9)
    return modes @ mix, float(np.linalg.norm(changes @ mix))


def _strains(mesh: Mesh) -> list[sparse.sparray]:
    """Of each cell: its change of aspect, its lean, its tilt, and its growth across and down."""
    across, down = mesh.slopes(mesh.grid)
    none = 0 * across
    return [sparse.hstack(x) for x in ((across, -down), (down, none), (none, across), (across, none), (none, down))]


def _straightness(mesh: Mesh, lines: np.ndarray) -> sparse.sparray:
    """How far the lines bow, and how far the level and upright ones turn, in units of what is allowed."""
    lines = lines * mesh.extent[::-1]
    longest = np.argsort(-np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1), kind="stable")[:MOST_LINES]
    first, last = joined(lines[longest]).transpose(1, 0, 2)
    length = np.linalg.norm(last - first, axis=1)
    along = (last - first) / length[:, None]

    def moves(share: float, direction: np.ndarray) -> sparse.sparray:
        at = mesh.at((first + share * (last - first)) / mesh.extent[::-1])
        return sparse.hstack([sparse.diags_array(part) @ at for part in direction.T])

    def bows(direction: np.ndarray, shares: Sequence[float]) -> list[sparse.sparray]:
        ends = moves(0, direction), moves(1, direction)
        return [moves(share, direction) - (1 - share) * ends[0] - share * ends[1] for share in shares]

    normal, allowed = along[:, ::-1] * (1, -1), BOW * (1 + 2 * length[:, None])
    square = ((np.abs(along[:, 1]) < LEVEL) | (np.abs(along[:, 0]) < UPRIGHT))[:, None]
    turn = normal * square / (TURN * length[:, None] + 2 * BOW)
    # A line that turns also bows, if its parts slide along it unevenly.
    sliding = bows(along * ~square / (SLIDE * allowed), (0.35, 0.65))
    return sparse.vstack(
        [*bows(normal / allowed, (0.12, 0.3, 0.5, 0.7, 0.88)), *sliding, moves(1, turn) - moves(0, turn)]
    )


def _unevenness(mesh: Mesh, growth: sparse.sparray, mask: np.ndarray) -> sparse.sparray:
    """How much more than the middle one of the mask's cells each of them grows, in units of what is allowed."""
    cells = np.flatnonzero(resized_mask(mask, mesh.cells, "any"))
    return (growth.tocsr()[cells] - growth.tocsr()[np.full_like(cells, cells[len(cells) // 2])]) / UNEVEN


def _drift(mesh: Mesh, growth: sparse.sparray, tones: np.ndarray) -> np.ndarray:
    """How a warp changes the picture's mean of each of the `tones`: cells grow, and those along the frame leave it."""
    tones = resized(tones - tones.mean((0, 1)), mesh.cells)
    lost = np.zeros((2, *mesh.grid, tones.shape[2]))
    for axis, extent in enumerate(mesh.extent):
        edges, lines = np.moveaxis(lost[1 - axis], axis, 0), np.moveaxis(tones, axis, 0)
        for end, way in ((0, 1), (-1, -1)):
            edges[end] = way * resized(lines[::way][:LEAVING], (1, edges.shape[1]))[0] / edges.shape[1] / extent
    tones = tones.reshape(-1, tones.shape[2])
    return (growth.T @ tones / len(tones) + lost.reshape(-1, tones.shape[1])).T


def _modes(mesh: Mesh, strains: list[sparse.sparray], straight: sparse.sparray) -> np.ndarray:
    """The warps that cost least, as columns. Each is as large as its cost allows."""
    bends = [BENDING * slope @ strain for strain in strains for slope in mesh.slopes(mesh.cells)]
    # The cells' slopes are blind to a chequerboard.
    steps = [sparse.diags_array((1.0, -2.0, 1.0), offsets=(0, 1, 2), shape=(n - 2, n)) for n in mesh.grid]
    ripples = sparse.kron(sparse.eye_array(2), CELLS * sparse.kron(*steps))
    terms = sparse.vstack([*strains, *bends, ripples, straight])
    # A weak spring holds each vertex, by another strength on each axis so that no two modes tie.
    springs = sparse.diags_array(np.repeat([20.0, 30.0], len(mesh.x)))
    costs, modes = eigsh((terms.T @ terms + springs).tocsc(), MODES, sigma=0, v0=np.cos(np.arange(2 * len(mesh.x))))
    return modes / np.sqrt(costs)


def _frame(mesh: Mesh, limits: Limits) -> tuple[sparse.sparray, np.ndarray]:
    """Constraints, as rows and their upper bounds: no edge comes into view, and nothing whole leaves it."""
    rows, most, each = [], [], sparse.eye_array(2 * len(mesh.x), format="csr")
    for axis, place, extent in ((0, mesh.x, mesh.extent[1]), (1, mesh.y, mesh.extent[0])):
        for way, room in ((-1, place), (1, extent - place)):
            outward, edge = way * each[axis * len(place) : (axis + 1) * len(place)], np.flatnonzero(room < 1e-9)
            top = (axis, way) == (1, -1)
            rows += [-outward[edge], outward[edge]]
            most += [np.zeros(len(edge)), np.full(len(edge), CROP * extent / (1 + top))]
            for mask in [*limits.whole, *[np.maximum.accumulate(~limits.sky) & limits.sky[0]] * top]:
                at = mesh.at(_outermost(mask, axis, way))
                gaps = at @ room
                rows.append(at @ outward)
                most.append(np.where((gaps > 1e-4) | top, np.maximum(0.75 * gaps - CLEAR, gaps / 4), CUT_FURTHER))
    return sparse.vstack(rows), np.concatenate(most)


def _outermost(mask: np.ndarray, axis: int, way: int) -> np.ndarray:
    """N x 2, as (x, y) in shares: the mask's outline as it is seen from one side."""
    lines = mask.T if axis else mask
    met = np.flatnonzero(lines.any(1))
    depths = lines[met, ::-way].argmax(1) / lines.shape[1]
    return np.c_[depths if way < 0 else 1 - depths, (met + 0.5) / len(lines)][:, :: 1 - 2 * axis]


def _changes(mesh: Mesh, modes: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The modes, weighted, and less their shift and zoom, which are no new layout."""
    root, one, none = np.tile(np.sqrt(weight), 2)[:, None], np.ones_like(mesh.x), np.zeros_like(mesh.x)
    framing = np.linalg.qr(root * np.c_[np.r_[one, none], np.r_[none, one], np.r_[mesh.x, mesh.y]])[0]
    changes = root * modes - framing @ (framing.T @ (root * modes))
    # Whole rows move up and down most easily, but that is little more than a crop.
    down = changes[len(root) // 2 :].reshape(*mesh.grid, -1)
    down -= 0.5 * down.mean(1, keepdims=True)
    return changes


def _furthest(gain: np.ndarray, rows: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Maximises `gain` @ x where `rows` @ x <= `bounds`. Few rows bind, so they are added as they are broken."""
    taken = np.zeros(len(rows), bool)
    taken[::40] = True
    while True:
        x = linprog(-gain / np.abs(gain).max(), rows[taken], bounds[taken], bounds=(-MOST, MOST)).x
        excess = np.where(taken, 0, rows @ x - bounds) / np.maximum(bounds, CLEAR)
        if excess.max() < 0.02:
            return x
        taken[np.argsort(-excess, kind="stable")[: min(100, np.count_nonzero(excess > 0))]] = True
