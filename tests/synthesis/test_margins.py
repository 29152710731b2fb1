import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from keepform.synthesis.scenes.margins import with_margin


def clouds(shape, seed=0):
    return ndimage.gaussian_filter(np.random.default_rng(seed).random(shape, np.float32), (2, 2, 0))


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("slant", [-0.6, 0.3])
def test_a_slanted_line_leaves_the_photo_straight_on_every_side(slant, turns):
    y, x = np.mgrid[-40:296, -40:296]
    endless = (0.2 + 0.6 * np.clip(y - 128 - slant * (x - 128), 0, 1))[..., None].astype(np.float32)
    grown = np.rot90(with_margin([np.rot90(endless[40:-40, 40:-40], turns)], 40)[0], -turns)
    for column in (32, -33):  # eight pixels out, where a mirror would be off by 16 times the slant
        assert abs((grown - endless)[40:-40, column].sum() / 0.6) < 16 * abs(slant) / 3


@given(st.integers(16, 70), st.integers(16, 70), st.integers(1, 4), st.integers(0, 99))
def test_a_margin_keeps_the_photo_and_meets_it(height, width, channels, seed):
    photo = clouds((height, width, channels), seed)
    padded = with_margin([photo], [[0, 5], [7, 0]])[0]
    assert np.array_equal(padded[:-5, 7:], photo)
    assert np.abs(padded[:-5, 6] - photo[:, 0]).mean() < np.abs(np.diff(photo, axis=1)).mean()


def test_a_panorama_past_what_opencv_remaps_gets_its_margin():
    grown = with_margin([np.full((20, 33_000, 1), 0.5, np.float32)], [[4], [9]])[0]
    np.testing.assert_allclose(grown, np.full((28, 33_018, 1), 0.5), atol=1e-4)
