import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data

from keepform.synthesis.inpainting.holes import inpaint
from keepform.synthesis.patchmatch import Priors
from keepform.synthesis.voting.fields import grid_of, voted, window_of
from keepform.synthesis.voting.optimiser import Level, Optimiser, Weights, scales_between
from keepform.synthesis.voting.rendering import joined_to

seeds, wraps = st.integers(0, 10**6), st.tuples(st.booleans(), st.booleans())


@given(seeds, wraps)
def test_a_vote_is_the_weighted_mean_of_the_patches_pasted_in_turn(seed, wrap):
    rng, window = np.random.default_rng(seed), window_of(1.2)
    source, weights = rng.random((20, 20, 2), np.float32), rng.uniform(0.1, 1, (8, 9)).astype(np.float32)
    origins = grid_of((8, 9)) + 3
    origins[rng.random((8, 9)) < 0.1] += rng.integers(1, 6, 2, np.int32)
    sums = np.zeros((8, 9, 3))
    for y, x, down, across in np.ndindex(8, 9, 5, 5):
        place = np.add((y, x), (down - 2, across - 2))
        if ((place := np.where(wrap, place % (8, 9), place)) >= 0).all() and (place < (8, 9)).all():
            pixel = source[*(origins[y, x] + (down - 2, across - 2))]
            sums[*place] += weights[y, x] * window[down] * window[across] * np.append(pixel, 1)
    assert np.allclose(voted(origins, source, 1.2, weights, wrap), sums[..., :2] / sums[..., 2:], atol=1e-5)


@given(st.floats(0.01, 2), st.floats(0.01, 1))
def test_a_pyramid_ends_at_its_last_scale_and_takes_no_long_step(first, last):
    scales = np.array(scales_between(first, last))
    assert scales[-1] == pytest.approx(last)
    assert ((scales[1:] > scales[:-1]) & (scales[1:] < 1.501 * scales[:-1])).all()


def test_pinned_patches_stay_and_barred_ones_never_show():
    rng = np.random.default_rng(0)
    source, penalty = rng.random((40, 40, 1), np.float32), np.ones((34, 34), np.float32)
    source[:, 30:], penalty[:, 24:] = 9, np.inf
    fixed = np.pad(np.ones((12, 12), bool), 9)
    level = Level(source, penalty, 1.0, np.ones((30, 30)), Weights(1.2), rounds=3, pins=(fixed, grid_of((30, 30))))
    picture = Optimiser(level, rng).run([level]).picture()
    assert np.allclose(picture[11:19, 11:19], source[11:19, 11:19])
    assert picture.max() <= 1


def test_a_cost_on_stuttering_stops_strips_from_repeating_beside_themselves():
    source = np.float32(ndimage.gaussian_filter(np.random.default_rng(0).random((40, 40, 1)), 2))

    def steps_back(priors):
        level = Level(source, np.ones((34, 34), np.float32), 1.0, np.ones((40, 120)), Weights(2, priors=priors), 4)
        steps = np.diff(Optimiser(level, np.random.default_rng(1)).run([level]).origins, axis=1)
        return ((steps[..., 1] < 1) & (np.abs(steps).max(2) <= 7)).sum()

    assert steps_back(Priors(stutter=2.0, period=8.0)) < steps_back(Priors()) / 2


def test_a_kept_pictures_shading_runs_on_past_the_joint():
    x = np.broadcast_to(np.arange(200)[:, None], (100, 200, 1))
    kept, mirrored = (np.float32(0.8 - 0.002 * at) for at in (x, np.minimum(x, 199 - x)))
    row = joined_to(kept, mirrored, x[..., 0] >= 100, 100)[50, :, 0]
    assert np.array_equal(row[:100], kept[50, :100, 0])
    assert -0.002 < (row[104] - row[100]) / 4 < -0.0005  # a mirror's is 0.002


@pytest.mark.parametrize("band", [False, True])
def test_a_fill_across_a_tiles_edges_meets_itself(band):
    tile = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(96, 128)), 5, mode="wrap")
    tile = np.float32(0.5 + 0.15 * tile / tile.std())[..., None]
    y, x = np.ogrid[-48:48, -64:64]
    hole = np.fft.ifftshift(np.hypot(y, x * (not band)) < 16)
    filled = np.where(hole[..., None], np.float32(0), tile)
    inpaint(filled, 1, hole, hole, 0, (True, True))
    assert np.array_equal(filled[~hole], tile[~hole])
    for axis in (0, 1):
        ours, theirs = (np.abs(np.roll(each, 1, axis) - each).take(0, axis).max() for each in (filled, tile))
        assert ours < 2.5 * theirs


def test_a_large_fill_is_as_rough_as_what_it_replaces():
    truth = np.float32(data.gravel()[:256, :256, None] / 255)
    filled, hole = truth.copy(), np.hypot(*np.ogrid[-128:128, -128:128]) < 70
    inpaint(filled, 1, hole, hole, 0)
    ours, theirs = (np.hypot(*np.gradient(each[..., 0]))[hole].mean() for each in (filled, truth))
    assert ours == pytest.approx(theirs, rel=0.12)
