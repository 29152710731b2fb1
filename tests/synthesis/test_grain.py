import numpy as np
import pytest
from scipy import ndimage, stats

from keepform.imaging.grain import Grain

COLOUR = np.array([0.7, 0.4, 0.2])


def noise(seed, size, colour=0.5):
    return (colour + np.random.default_rng(seed).normal(0, size, (64, 64, 1)) + np.zeros(3)).astype(np.float32)


def steps(picture, axis):
    return np.diff(picture.mean(2), axis=axis).ravel()


def test_streaks_are_imposed_and_the_colour_is_kept():
    streaks = ndimage.gaussian_filter1d(noise(0, 0.15), 2, axis=1)
    before = noise(1, 0.02, COLOUR)
    after = Grain(streaks).imposed(before, 6, np.random.default_rng(0))
    for axis in (0, 1):
        goal = steps(streaks, axis)
        gaps = [stats.wasserstein_distance(steps(picture, axis), goal) for picture in (before, after)]
        assert gaps[1] < 0.3 * gaps[0]
    assert np.allclose(after.mean((0, 1)), before.mean((0, 1)), atol=0.003)


def test_a_flat_photo_takes_grain_away_and_leaves_the_colour():
    after = Grain(noise(0, 0)).imposed(noise(1, 0.05, COLOUR), 4, np.random.default_rng(0))
    assert np.allclose(after.mean((0, 1)), COLOUR, atol=0.003)
    assert steps(after, 0).std() < 0.5 * steps(noise(1, 0.05), 0).std()


def test_only_the_given_part_is_measured():
    picture, left = np.hstack([noise(1, 0.02), noise(2, 0.2)]), np.indices((64, 128))[1] < 56
    after = Grain(noise(0, 0.06)).imposed(picture, 4, np.random.default_rng(0), left)
    assert after[left].std() == pytest.approx(0.06, rel=0.15)
