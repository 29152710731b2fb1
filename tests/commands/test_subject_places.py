"""Where variations and outpainting put the things in a photo."""

import numpy as np
import pytest
from scipy import ndimage

import keepform
from keepform.files.reading import read_picture
from keepform.imaging.resampling import resized
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.analysis.findings import GRID, Thing
from keepform.scene.contents import contents_of
from keepform.scene.scene import Scene


def red(pixels):
    return (pixels[..., 0] > 170) & (pixels[..., 1] < 80)


def test_pictures_spread_the_subject_over_the_width(toy):
    middles = [np.nonzero(red(r.pixels))[1].mean() for r in keepform.generate(toy.pixels, 5, fit_steps=toy.steps)]
    assert np.ptp(middles) > 70 and len(set(np.floor_divide(middles, 16))) > 2


def test_a_subject_that_the_frame_cuts_stays_at_that_edge(toy):
    photo, mask = toy.pixels[:, 48:], toy.mask[:, 48:]
    for result in keepform.generate(photo, 3, mask=mask, fit_steps=20):
        assert red(result.pixels)[:, 0].sum() > 0.9 * red(result.pixels).sum(0).max()


@pytest.fixture(scope="module")
def pair(toy):
    """The toy, and a green one further right that the frame cuts."""
    photo, other = toy.pixels.copy(), np.roll(toy.mask, 104, 1) & (np.arange(160) > 130)
    photo[other] = 20, 200, 30
    return photo, other


def green(pixels):
    return (pixels[..., 1] > 170) & (pixels[..., 0] < 60)


def analysed_as(monkeypatch, *things):
    found = [Thing(label, resized(mask, GRID) - 0.5) for label, mask in things]
    parts = {"saliency": np.full((4, 4), 0.3, np.float32), "surfaces": np.zeros((4, 4, 1), np.float32)}
    for name, part in (parts | {"detected": found, "unnamed": []}).items():
        monkeypatch.setattr(Analyst, name, part)


@pytest.mark.parametrize("size", [None, (400, 120)])
def test_each_thing_shows_whole_and_once_and_a_cut_one_stays_at_its_edge(toy, pair, monkeypatch, size):
    photo, other = pair
    analysed_as(monkeypatch, ("dog", toy.mask), ("person", other))
    results = keepform.generate(photo, 4, size=size, fit_steps=toy.steps)
    for result in results:
        assert toy.is_whole(red(result.pixels))
        if (shown := green(result.pixels)).any():
            assert ndimage.label(shown)[1] == 1
            assert shown[:, -1].any()
    assert any(green(result.pixels).any() for result in results)


def test_outpainting_repeats_no_thing_and_says_which_edge_cuts_one(toy, pair, monkeypatch):
    photo, other = pair
    analysed_as(monkeypatch, ("dog", toy.mask), ("person", other))
    steps = []
    pixels = keepform.outpaint(photo, (400, 160), fit_steps=toy.steps, progress=steps.append).pixels
    assert red(pixels).sum() == toy.mask.sum()
    assert green(pixels)[:, :283].sum() == green(pixels).sum() < 1.1 * other.sum()  # it ends in the seam's feather
    assert [step.task for step in steps if "runs off the right" in step.task]


def test_a_crowd_of_small_things_may_repeat_and_a_few_may_not(toy, monkeypatch):
    y, x = np.mgrid[:120, :160]
    birds = [("bird", np.hypot(y - 20, x - column) < 3) for column in range(10, 160, 20)]
    for count, groups in ((3, 3), (8, 0)):
        analysed_as(monkeypatch, *birds[:count])
        contents = contents_of(Scene(read_picture(toy.pixels)), None, (120, 160))
        assert len(contents.groups) == groups
        assert contents.things[20, 10:50:20].all()


def test_a_heap_of_one_kind_tiles_and_a_thing_too_tall_for_a_tile_is_not_lost(toy, monkeypatch):
    y, x = np.mgrid[:120, :160]
    oranges = [np.hypot(y - row, x - column) < 12 for row in range(15, 120, 30) for column in range(15, 160, 26)]
    for things in ([("orange", one) for one in oranges], [("person", (abs(x - 80) < 20) & (abs(y - 60) < 57))]):
        analysed_as(monkeypatch, *things)
        painted = np.any([mask for _, mask in things], 0)
        photo = np.where(painted[..., None], np.uint8([20, 200, 30]), toy.pixels)
        assert green(keepform.generate(photo, 1, tile=True, fit_steps=20)[0].pixels).sum() > 0.3 * painted.sum()


def test_a_masked_subject_outlasts_its_neighbour_on_a_narrow_canvas(toy, monkeypatch):
    y, x = np.mgrid[:120, :160]
    analysed_as(monkeypatch, ("car", (abs(x - 108) < 42) & (abs(y - 75) < 15)))
    pixels = keepform.generate(toy.pixels, 1, size=(70, 120), mask=toy.mask, fit_steps=20)[0].pixels
    assert red(pixels).sum() == pytest.approx(toy.mask.sum(), rel=0.03)


def test_lettering_is_never_a_crowd(toy, monkeypatch):
    y, x = np.mgrid[:120, :160]
    words = [(abs(y - row) < 2) & (abs(x - column) < 8) for row in (10, 25, 40) for column in range(20, 160, 30)]
    analysed_as(monkeypatch)
    monkeypatch.setattr(Analyst, "lettering", [Thing("lettering", resized(word, GRID) - 0.5) for word in words])
    photo = np.where(np.any(words, 0)[..., None], np.uint8([20, 200, 30]), toy.pixels)
    assert green(keepform.outpaint(photo, (200, 200)).pixels).sum() == green(photo).sum()


def test_the_sun_shows_once(toy):
    glow = np.exp(-np.square(np.hypot(*np.ogrid[-25:95, -110:50]) / 7))[..., None]
    photo = np.uint8((toy.pixels * 0.8 + 400 * glow).clip(0, 255))
    for result in keepform.generate(photo, 3, size=(320, 120), fit_steps=toy.steps):
        assert ndimage.label(result.pixels.min(2) > 240)[1] == 1


def test_a_photo_that_its_subject_fills_says_that_little_varies(toy):
    mask = np.pad(np.ones((108, 148), bool), 6)
    (result,) = keepform.generate(toy.pixels, 1, mask=mask, fit_steps=5)
    assert "nearly a copy" in result.doubts[0].text


def test_a_new_layout_alone_needs_no_fit(toy, monkeypatch):
    monkeypatch.setattr("keepform.scene.drafter.Drafter.model", lambda *_: pytest.fail("fitted"))
    (result,) = keepform.generate(toy.pixels, 1, variety=0)
    assert result.pixels.shape == toy.pixels.shape and "can be drawn anew" not in "".join(result.report)
