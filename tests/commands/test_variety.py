"""Variations whose stuff takes new outlines."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

import keepform
from keepform.evaluate.metrics.novelty import novelty
from keepform.perception.analysis.analyst import Analyst
from keepform.structdiff.model import Model
from keepform.synthesis.scenes.drawing import Drawing
from keepform.synthesis.scenes.pyramid import Pyramid
from keepform.synthesis.source import Source
from keepform.synthesis.voting.fields import grid_of

NOTHING = np.zeros((1, 1), bool)


def hills(heights, rows):
    """Grainy green below an outline that is given in shares of the height, and a plain sky above."""
    grain = np.random.default_rng(0).normal(0, 0.04, (rows, len(heights), 1))
    land = np.arange(rows)[:, None] > heights * rows
    return np.where(land[..., None], grain + np.array([0.2, 0.4, 0.15]), [0.6, 0.75, 0.95]).astype(np.float32)


def land_in(pixels):
    return pixels[..., 2] < pixels[..., 2].max() / 2


def followed(photo, wanted):
    source = Source(photo, 3)
    pyramid = Pyramid(source, source.shape, np.zeros((1, 1, 1), np.float32), NOTHING, 44)
    draft = Source(wanted, 3).features((48, 72))
    return Drawing(pyramid, draft, None, np.random.default_rng(0)).pixels(NOTHING)


@pytest.mark.parametrize("rows", [120, 701])
def test_the_outline_is_the_drafts_and_the_grain_is_the_photos(rows):
    x = np.linspace(0, 2 * np.pi, rows * 3 // 2)
    photo, wanted = hills(0.5 + 0.15 * np.cos(x), rows), hills(0.5 - 0.15 * np.sin(x), rows)
    result = followed(photo, wanted)
    assert (land_in(photo) != land_in(wanted)).mean() > 0.12
    assert (land_in(result) != land_in(wanted)).mean() < 0.04
    ours, theirs = (np.diff(each[-rows // 5 :, :, 1], axis=1).std() for each in (result, photo))
    assert ours == pytest.approx(theirs, rel=0.1)


def test_a_field_that_moves_nothing_renders_the_photo():
    photo = np.random.default_rng(0).random((801, 1003, 3), np.float32)
    pyramid = Pyramid(Source(photo, 3), (801, 1003), np.zeros((1, 1, 1), np.float32), NOTHING, 44)
    drawing = Drawing(pyramid, photo, lambda stage: (stage.free, grid_of(stage.shape)), np.random.default_rng(0))
    assert pyramid.factor == 2
    np.testing.assert_allclose(drawing.pixels(NOTHING), photo, atol=1e-4)


def test_novelty_ignores_shifts_and_mirrors_and_sees_new_shapes():
    def blobs(seed):
        noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(96, 144)), (0, 0), 3)
        return np.uint8(255 * (noise > 0))

    photo = Image.fromarray(blobs(0))
    assert novelty(photo, Image.fromarray(np.roll(blobs(0)[:, ::-1], 9, 1))) < 0.2
    assert novelty(photo, Image.fromarray(blobs(1))) > 0.8


def test_variety_0_draws_nothing_new_and_says_so(monkeypatch):
    photo = hills(0.5 + 0.04 * np.sin(np.linspace(0, 23, 150)), 100).clip(0, 1)
    monkeypatch.setattr(Model, "draft", None)
    (result,) = keepform.generate(photo, 1, fit_steps=2, variety=0)
    assert (land_in(result.pixels) != land_in(photo)).mean() > 0.03
    assert "new proportions" in result.report[0]


def test_a_mast_that_nothing_outlines_stays_straight_and_single():
    photo = hills(0.7 + 0.1 * np.cos(np.linspace(0, 7, 150)), 100).clip(0, 1)
    photo[:, 100:104] = 0.9, 0.1, 0.1
    for result in keepform.generate(photo, 2, fit_steps=30):
        pixels = np.asarray(result.image)
        mast = (pixels[..., 0] > 180) & (pixels[..., 1] < 70)
        assert ndimage.label(mast)[1] == 1
        assert mast.any(1).all() and np.ptp(np.nonzero(mast)[1]) < 9


def test_a_level_horizon_stays_level():
    rng, y = np.random.default_rng(0), np.arange(120)[:, None, None]
    waves = cv2.GaussianBlur(rng.normal(0, 0.5, (120, 180)), (0, 0), 3)[..., None]
    photo = np.where(y < 50, [0.7, 0.8, 0.95], [0.1, 0.3, 0.45]) + waves
    for result in keepform.generate(photo.clip(0, 1), 2, fit_steps=30, variety=1):
        assert np.ptp((np.asarray(result.image)[..., 0] > 100).sum(0)) <= 3


def test_a_hill_that_the_frame_cuts_is_continued_without_a_cliff():
    photo = hills(np.interp(np.arange(150), (0, 70), (0.25, 0.6)), 100).clip(0, 1)
    for pixels in (
        keepform.outpaint(photo, (300, 100), fit_steps=100).pixels,
        keepform.generate(photo, 1, size=(300, 100), tile="x", fit_steps=100)[0].pixels,
    ):
        land = land_in(pixels)
        assert np.abs(np.diff(land.sum(0))).max() <= 4
        assert (np.maximum.accumulate(land) & ~land).mean() < 0.002  # nothing floats


def test_what_stands_out_without_a_name_is_not_repeated(monkeypatch):
    photo = hills(np.full(150, 0.4), 100).clip(0, 1)
    photo[66:72, 20:26] = 0.95, 0.5, 0.1
    monkeypatch.setattr(Analyst, "unnamed", [])
    pixels = keepform.outpaint(photo, (300, 100), fit_steps=30).pixels / 1.0
    assert ndimage.label(pixels[..., 0] > 1.5 * pixels[..., 1] + 0.1 * pixels.max())[1] == 1


def test_a_tall_canvas_has_one_sky_over_one_land(monkeypatch):
    photo = hills(0.5 + 0.1 * np.cos(np.linspace(0, 2 * np.pi, 90)), 60).clip(0, 1)

    def draft(model, shape, rng, count, **_):
        """As a network that sees only what is near: it goes on drawing scenes at the photo's scale."""
        own = Source(photo, 3).features(model.preset.draft_shape(photo.shape[:2]))
        return np.pad(own, [(0, shape[0] - len(own)), (0, 0), (0, 0)], "wrap")[None]

    monkeypatch.setattr(Model, "draft", draft)
    land = land_in(keepform.generate(photo, 1, size=(90, 150), fit_steps=2)[0].pixels)
    assert 0.4 < land.mean() < 0.6
    assert (np.maximum.accumulate(land) & ~land).mean() < 0.03


@pytest.mark.parametrize("width", [1200, 1201])
def test_a_large_tile_meets_itself_whatever_its_width(width):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(610, 850, 1)), (4, 4, 0))
    source = Source(np.float32(0.5 + 2 * noise), 1)
    pyramid = Pyramid(source, (120, width), np.zeros((1, 1, 1), np.float32), NOTHING, 80, wrap=(False, True))
    pixels = Drawing(pyramid, source.features((12, 120)), None, np.random.default_rng(0)).pixels(NOTHING)
    steps = np.abs(pixels - np.roll(pixels, 1, 1)).mean((0, 2))
    assert (pyramid.factor, pixels.shape) == (2, (120, width, 1))
    assert steps[0] < 1.5 * steps.mean()


@pytest.mark.parametrize("corner", [(0, 30), (7, 31)])
def test_a_large_photo_is_continued_from_its_own_edge(corner):
    photo = ndimage.gaussian_filter(np.random.default_rng(0).normal(0.5, 1, (610, 850)), 3).clip(0, 1)
    pixels = keepform.outpaint(np.uint8(255 * photo), (900, 620), at=corner[::-1]).pixels.astype(int)
    steps = np.abs(np.diff(pixels, axis=1)).mean(0)
    assert max(steps[corner[1] - 1], steps[corner[1] + 849]) < 1.5 * steps.mean()


@settings(max_examples=20)
@given(
    st.integers(16, 90), st.integers(16, 90), st.integers(1, 4), st.lists(st.integers(0, 60), min_size=3, max_size=3)
)
def test_any_photo_is_kept_exactly_on_any_canvas(height, width, channels, widths):
    photo, (top, bottom, left) = (
        np.random.default_rng(height).integers(90, 160, (height, width, channels), "u1"),
        widths,
    )
    size, at = (width + left % 4 + 1, height + top + bottom), (left % 4, top)
    pixels = keepform.outpaint(photo, size, at=at, fit_steps=2).picture.pixels
    assert np.array_equal(pixels[top : top + height, at[0] : at[0] + width], photo)
    assert 90 < pixels.mean() < 160
