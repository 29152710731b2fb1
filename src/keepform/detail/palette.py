"""Giving one set of pixels the distribution of another, by sliced optimal transport."""

import numpy as np

QUANTILES = 128


def transported(image: np.ndarray, reference: np.ndarray, rounds: int = 3) -> np.ndarray:
    """`image` with the histograms of `reference` along its principal axes, then along turned ones."""
    points, goals = (x.reshape(-1, x.shape[-1]).astype(np.float32) for x in (image, reference))
    goals, rng = goals[:: max(1, len(goals) // 20_000)], np.random.default_rng(0)
    levels = (np.arange(QUANTILES) + 0.5) / QUANTILES
    axes = np.linalg.eigh(np.atleast_2d(np.cov(goals.T, bias=True)))[1]
    for _ in range(rounds):
        ours = points @ axes
        have, want = (_quantiles(x, levels) for x in (ours[:: max(1, len(ours) // 20_000)], goals @ axes))
        moves = [_moves(ours[:, axis], have[:, axis], want[:, axis]) for axis in range(len(axes))]
        points = points + (np.stack(moves, 1) @ axes.T).astype(np.float32)
        axes = np.linalg.qr(rng.normal(size=axes.shape))[0]
    return points.reshape(image.shape)


def _moves(values: np.ndarray, have: np.ndarray, want: np.ndarray) -> np.ndarray:
    """Equal values, as in a flat area, go together to the mean of their quantiles."""
    have, tied = np.unique(have, return_inverse=True)
    return np.interp(values, have, np.bincount(tied, want) / np.bincount(tied) - have)


def _quantiles(points: np.ndarray, levels: np.ndarray) -> np.ndarray:
    return np.sort(points, 0)[(levels * len(points)).astype(int)]
