import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import keepform
from keepform.imaging.guided import guided
from keepform.synthesis.sketching.reading import Labelled
from keepform.synthesis.sketching.skyline import with_skyline
from keepform.synthesis.source import Source

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

STEPS = 100
Y, X = np.mgrid[:120, :160]
SKY, SEA, LAND = (150, 185, 235), (30, 120, 130), (110, 80, 50)
ISLAND = cv2.fillPoly(np.zeros((120, 160), np.uint8), [np.array([[90, 105], [135, 105], [112, 72]])], 1) > 0


@pytest.fixture(scope="module")
def coast():
    """A sky that pales downwards, a rippled sea, and a rough headland with a ragged outline."""
    rng = np.random.default_rng(0)
    sky = np.dstack([110 + 1.6 * Y, 160 + Y, 235 + 0 * Y])
    ripples, bumps = (ndimage.gaussian_filter(rng.normal(size=Y.shape), sigma) for sigma in ((0.5, 3), 2))
    land = np.hypot(X - 35, Y - 75) + 14 * bumps < 36
    photo = np.where((Y < 55)[..., None], sky, SEA + 40 * ripples[..., None])
    return np.uint8(np.where(land[..., None], LAND + rng.normal(0, 14, (120, 160, 1)), photo).clip(0, 255))


def land_in(pixels):
    return pixels[..., 0] > pixels[..., 2]


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def test_a_sketchs_shapes_get_their_surfaces_and_the_sky_its_gradient(coast):
    slope = Y > 30 + 1.5 * X
    sketch = np.uint8(np.where((slope | ISLAND)[..., None], LAND, np.where((Y < 45)[..., None], SKY, SEA)))
    pixels = keepform.paint(coast, sketch[::2, ::2], fit_steps=STEPS).pixels
    assert pixels.shape == coast.shape
    assert iou(land_in(pixels) & (X > 75), ISLAND) > 0.75
    assert iou(land_in(pixels) & (X <= 75), slope) > 0.9
    assert pixels[ndimage.binary_erosion(slope, iterations=5), 0].std() > 8
    assert pixels[36:40, 60:, 0].mean() - pixels[:4, 60:, 0].mean() > 45
    assert np.ptp((pixels[:, 60:, 2] > 190).sum(0)) <= 2  # a level horizon


def test_paint_on_the_photo_becomes_land_there_alone_and_replays(coast, tmp_path):
    edit = np.where(ISLAND[..., None], np.uint8(LAND), coast)
    result = keepform.paint(coast, edit, fit_steps=STEPS, output=tmp_path / "a.png")
    assert iou(land_in(result.pixels) & (X > 80), ISLAND) > 0.75
    assert result.pixels[ndimage.binary_erosion(ISLAND, iterations=4), 0].std() > 8
    away = ~ndimage.binary_dilation(ISLAND, iterations=8)
    assert np.array_equal(result.pixels[away], coast[away])
    assert np.array_equal(keepform.replay(tmp_path / "a.png", photo=coast, inputs=[edit]), result)


def test_a_picture_larger_than_the_search_gets_the_photos_finest_grain(coast, monkeypatch):
    monkeypatch.setattr("keepform.synthesis.scenes.pyramid.LAST_SIDE", 70)
    pixels = keepform.paint(coast, np.full((30, 40, 3), LAND, np.uint8), fit_steps=STEPS).pixels
    assert np.diff(pixels[..., 0].astype(int)).std() > 0.5 * np.diff(coast[60:90, 20:50, 0].astype(int)).std()


def test_a_level_horizon_is_raised_into_a_hill_and_the_sky_keeps_its_gradient():
    hill = np.minimum(70, 35 + 0.8 * np.abs(X - 80)) < Y
    sky = np.dstack([0.4 + Y / 200, 0.6 + Y / 300, 0.95 + 0 * Y])
    photo = np.where((Y > 70)[..., None], np.divide(LAND, 255), sky).astype(np.float32)
    labels = Labelled((Y > 70).astype(int), hill.astype(int), hill & (Y <= 72))
    raised = with_skyline(Source(photo, 3), labels, {"sky": Y <= 70, "water": Y < 0}, np.random.default_rng(0))[
        0
    ].pixels
    assert iou(land_in(raised) & (Y <= 70), hill & (Y <= 70)) > 0.75
    assert np.abs(raised - sky)[~ndimage.binary_dilation(land_in(raised), iterations=5)].max() < 0.04


@settings(max_examples=8)
@given(st.integers(0, 99), st.sampled_from([1, 2, 3, 4]), st.integers(32, 70), st.integers(32, 70))
def test_any_sketch_gives_a_picture_of_the_photos_kind(seed, channels, height, width):
    rng = np.random.default_rng(seed)
    photo = rng.integers(100, 100 + 1 + seed % 3 * 50, (40, 48, channels), np.uint8)
    sketch = cv2.resize(rng.integers(0, 256, (3, 3, 3), np.uint8), (width, height), interpolation=seed % 2)
    pixels = keepform.paint(photo, sketch, fit_steps=2).picture.pixels
    assert pixels.shape[2] == channels
    assert 90 < pixels.mean() < 210


def test_the_guided_filter_puts_a_blurred_mask_back_on_the_edge():
    edge = np.float32(X > Y)[..., None]
    rough = ndimage.gaussian_filter(edge, (1.5, 1.5, 0))
    assert np.abs(guided(rough[::2, ::2], edge[::2, ::2], 4, edge) - edge).max() < 0.6 * np.abs(rough - edge).max()
