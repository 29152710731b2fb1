import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from keepform.synthesis.contents import Contents
from keepform.synthesis.shiftmap.outpainting import margins
from keepform.synthesis.shiftmap.outpainting.margins import with_margin
from keepform.synthesis.shiftmap.outpainting.padded import PaddedSource
from keepform.synthesis.source import Source

NOTHING = np.zeros((1, 1), bool)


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
    padded = PaddedSource(Source(photo, 3 if channels > 2 else 1), Contents(), NOTHING)
    rows, columns = padded.window(padded.shape)
    assert np.array_equal(padded.pixels[rows, columns], photo)
    assert np.abs(padded.pixels[rows, columns.start - 1] - photo[:, 0]).mean() < np.abs(np.diff(photo, axis=1)).mean()


def test_a_tall_photo_is_read_in_bands_without_a_join(monkeypatch):
    photo = clouds((300, 90, 3))
    whole = with_margin([photo], [[12], [30]])[0]
    monkeypatch.setattr(margins, "ROWS", 50)
    assert np.allclose(with_margin([photo], [[12], [30]])[0], whole, atol=2e-3)


def test_a_panorama_past_what_opencv_remaps_gets_its_margin():
    grown = with_margin([np.full((20, 33_000, 1), 0.5, np.float32)], [[4], [9]])[0]
    np.testing.assert_allclose(grown, np.full((28, 33_018, 1), 0.5), atol=1e-4)


def test_a_scanners_line_round_the_photo_is_not_carried_on():
    photo = np.pad(clouds((146, 196, 3)), [(2, 2), (2, 2), (0, 0)])
    assert PaddedSource(Source(photo, 3), Contents(), NOTHING).pixels.min() > 0.3


@pytest.mark.parametrize("turns", range(4))
def test_a_line_on_one_side_leaves_the_others_whole_and_runs_on_where_that_side_stays_shut(turns):
    photo = np.rot90(np.pad(clouds((197, 200, 3)), [(3, 0), (0, 0), (0, 0)]), turns)
    for opened in (True, False):
        padded = PaddedSource(Source(photo, 3), Contents(), NOTHING, opened)
        inside = np.rot90(padded.pixels[padded.window(padded.shape)], -turns)
        assert np.array_equal(inside[3:], np.rot90(photo, -turns)[3:])
        assert (inside[:3].min() > 0.3) == opened


def test_every_reflection_of_the_subject_is_excluded():
    photo, mask = clouds((150, 200, 3)), np.zeros((150, 200), bool)
    mask[4:60, 10:50] = True
    photo[mask] = 1, 0, 0
    padded = PaddedSource(Source(photo, 3), Contents(), mask)
    excluded = ndimage.zoom(padded.excluded, np.divide(padded.shape, padded.excluded.shape), order=0)
    reflected = (padded.pixels[..., 0] > 0.9) & ~padded.original(padded.shape)
    assert reflected.sum() > 1000
    assert excluded[reflected].all()
    assert excluded.sum() < 1.5 * reflected.sum()
