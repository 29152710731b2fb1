from concurrent.futures import ThreadPoolExecutor

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from keepform.imaging.histograms import transported
from keepform.imaging.poisson import solve_poisson
from keepform.imaging.resampling import push_pull
from keepform.synthesis import patchmatch

seeds, wraps = st.integers(0, 10**6), st.tuples(st.booleans(), st.booleans())


def test_patchmatch_finds_a_shift_on_any_number_of_threads(monkeypatch):
    source = ndimage.gaussian_filter(np.random.default_rng(0).random((200, 220, 3), np.float32), (1, 1, 0))
    target, penalty = source[9:190, 20:215], np.ones((194, 214), np.float32)

    def match():
        rng = np.random.default_rng(1)
        field = patchmatch.random_field(patchmatch.field_shape(target, 7), penalty, rng)
        patchmatch.improve(field, target, source, penalty, rng, 6, 220)
        return field

    field = match()
    assert (field - np.dstack(np.indices(field.shape[:2])) == (9, 20)).all(2).mean() > 0.99
    monkeypatch.setattr(ThreadPoolExecutor, "map", lambda _, work, tops: map(work, reversed(tops)))
    assert np.array_equal(match(), field)
    penalty[50:100] = np.inf
    assert np.isfinite(penalty[*np.moveaxis(match(), 2, 0)]).all()


@given(seeds, wraps)
def test_poisson_inverts_scipys_laplacian(seed, wrap):
    answer = np.random.default_rng(seed).random((9, 14), np.float32)
    right = 0.05 * answer - ndimage.laplace(answer, mode=["wrap" if wraps else "reflect" for wraps in wrap])
    assert np.allclose(solve_poisson(right[..., None], 0.05, wrap)[..., 0], answer, atol=1e-4)


def test_a_push_pull_fill_is_near_the_harmonic_one():
    ramp = np.broadcast_to(np.linspace(0, 1, 64, dtype=np.float32)[:, None], (64, 64, 1))
    rim = np.pad(np.zeros((62, 62), bool), 1, constant_values=True)
    assert np.abs(push_pull(ramp * rim[..., None], rim) - ramp).mean() < 0.04


def test_transport_reaches_the_mean_and_covariance():
    rng = np.random.default_rng(0)
    goal = rng.normal(size=(4000, 3)) @ [[1, 0.5, 0], [0, 0.4, 0.2], [0, 0, 0.1]] + 2
    moved = transported(rng.random((3000, 3)), goal, rounds=8)
    assert np.allclose(moved.mean(0), 2, atol=0.05)
    assert np.allclose(np.cov(moved.T), np.cov(goal.T), atol=0.08)
