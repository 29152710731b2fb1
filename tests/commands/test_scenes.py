"""`generate` and `outpaint` as users have them: with the real analysis and critic, on real photos."""

import itertools

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data

import keepform
from keepform.evaluate.metrics.novelty import novelty
from keepform.files.reading import read_picture
from keepform.perception.critic import Flaws
from keepform.scene.judging import Judge, Verdict
from keepform.scene.scene import Scene

STEPS = 150


@pytest.fixture(autouse=True)
def analysis(monkeypatch):
    monkeypatch.delenv("KEEPFORM_ANALYSIS")


@pytest.fixture(scope="module")
def rocket():
    return cv2.resize(data.rocket(), (256, 171), interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module")
def grass():
    return cv2.resize(data.grass()[:300, :400], (200, 150), interpolation=cv2.INTER_AREA)


def copies_of(part, pixels):
    """In how many places the picture shows that part of the photo, or its mirror image, at any size."""
    scores = np.zeros(pixels.shape[:2], np.float32)
    for scale, way in itertools.product(np.geomspace(0.7, 1.4, 15), (1, -1)):
        sized = cv2.resize(part[:, ::way], None, fx=scale, fy=scale)
        found, (top, left) = cv2.matchTemplate(pixels, sized, cv2.TM_CCOEFF_NORMED), np.array(sized.shape[:2]) // 2
        there = scores[top : top + len(found), left : left + found.shape[1]]
        np.maximum(there, found, out=there)
    return cv2.connectedComponents(cv2.dilate(np.uint8(scores > 0.85), np.ones((9, 9))))[0] - 1


def roughness(pixels):
    return np.abs(cv2.Laplacian(pixels.astype(np.float32), cv2.CV_32F)).mean()


def test_variations_of_stuff_are_new_and_as_rough_as_the_photo(grass):
    for result in keepform.generate(grass, 2, fit_steps=STEPS):
        assert novelty(Image.fromarray(grass), result.image) > 0.3
        assert roughness(result.pixels) == pytest.approx(roughness(grass), rel=0.15)
        assert not result.doubts


def test_a_variation_keeps_the_rocket_whole_and_single(rocket):
    (result,) = keepform.generate(rocket, 1, fit_steps=STEPS)
    assert copies_of(rocket[50:150, 122:136], result.pixels) == 1


def test_outpainting_repeats_no_rocket_and_leaves_no_step_in_the_sky(rocket):
    pixels = keepform.outpaint(rocket, (400, 200), at=(72, 29), fit_steps=STEPS).pixels
    assert np.array_equal(pixels[29:, 72:328], rocket)
    assert copies_of(rocket[50:150, 122:136], pixels) == 1
    assert np.abs(np.diff(pixels[:34, 120:280].mean(1), axis=0)).max() < 2


def test_the_critic_says_where_a_flaw_is_and_passes_the_photo(rocket):
    photo, judge = np.float32(rocket / 255), Judge(Scene(read_picture(rocket)), rocket.shape[:2])
    flawed = photo.copy()
    flawed[15:45, 150:185] = photo[135:165, 60:95]  # ground in the sky
    ((left, top, right, bottom),) = (doubt.box for doubt in judge.verdict(flawed).doubts(rocket.shape[:2]))
    assert left < 185 and right > 150 and top < 45 and bottom > 15
    assert not judge.verdict(photo).doubtful


def verdict_of(worst):
    return Verdict(Flaws(np.full((4, 4), worst)))


def test_a_faulted_picture_is_drawn_again_and_a_flaw_that_stays_is_reported(grass, monkeypatch):
    def made(*worsts):
        verdicts = map(verdict_of, worsts)
        monkeypatch.setattr(Judge, "verdict", lambda *_: next(verdicts))
        return keepform.generate(grass, 1, size=(180, 150), fit_steps=STEPS)[0]

    first, second, least_bad = made(0.1), made(0.5, 0.1), made(0.5, 0.6, 0.7)
    assert not np.array_equal(first, second)
    assert np.array_equal(first, least_bad)
    assert (len(second.doubts), len(least_bad.doubts)) == (0, 1)


def test_faulted_drawings_give_way_to_a_warp_and_a_faulted_warp_to_a_milder_one(grass, monkeypatch):
    def made(*worsts):
        warps = iter(worsts)
        monkeypatch.setattr(Judge, "verdict", lambda _, __, drawn=None: verdict_of(next(warps) if drawn is None else 1))
        return keepform.generate(grass, 1, fit_steps=STEPS)[0]

    warped, milder, doubted = made(0.1), made(0.5, 0.1), made(0.5, 0.6)
    assert not warped.doubts and "came out clean" in warped.report[0]
    assert not milder.doubts and not np.array_equal(milder, warped)
    assert doubted.doubts and np.array_equal(doubted, warped)


def test_a_line_round_the_photo_is_not_continued_and_is_reported(grass, monkeypatch):
    monkeypatch.setenv("KEEPFORM_ANALYSIS", "0")
    result = keepform.outpaint(np.pad(grass // 2 + 100, 2), (240, 190), at=(18, 18))
    assert "Crop it off" in result.doubts[0].text
    assert min(result.pixels[:17].min(), result.pixels[:, :17].min()) > 80
