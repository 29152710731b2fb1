"""Giving one set of pixels the distribution of another, by sliced optimal transport (Pitié et al., 2005)."""

import numpy as np

QUANTILES = 128


def transported(image: np.ndarray, reference: np.ndarray, rounds: int = 3) -> np.ndarray:
    """`image` with the histograms of `reference` along its principal axes, then along randomly rotated ones."""
    points, goals = (x.reshape(-1, x.shape[-1]).astype(np.float32) for x in (image, reference))
    goals, rng = goals[:: max(1, len(goals) // 20_000)], np.random.default_rng(0)
    axes = np.linalg.eigh(np.atleast_2d(np.cov(goals.T, bias=True)))[1]
    for _ in range(rounds):
        points = points + (_matching_moves(points @ axes, goals @ axes) @ axes.T).astype(np.float32)
        axes = np.linalg.qr(rng.normal(size=axes.shape))[0]
    return points.reshape(image.shape)


def _matching_moves(points: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """How each point moves along each axis, to take on the histograms of `goals`."""
    have, want, moves = _quantiles(points), _quantiles(goals), np.empty(points.shape[::-1], points.dtype)
    for axis, values in enumerate(points.T):
        moves[axis] = _moves(values, have[:, axis], want[:, axis])
    return moves.T


def _moves(values: np.ndarray, have: np.ndarray, want: np.ndarray) -> np.ndarray:
    """Equal values, as in a flat area, go together to the mean of their quantiles."""
    have, tied = np.unique(have, return_inverse=True)
    return np.interp(values, have, np.bincount(tied, want) / np.bincount(tied) - have)


def _quantiles(points: np.ndarray) -> np.ndarray:
    points, levels = points[:: max(1, len(points) // 20_000)], (np.arange(QUANTILES) + 0.5) / QUANTILES
    return np.sort(points, 0)[(levels * len(points)).astype(int)]
