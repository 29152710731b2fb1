import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from skimage import data

import keepform
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.analysis.findings import Thing

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

Y, X = np.mgrid[:300, :450]


def dust(shape):
    mask, rng = np.zeros(shape, np.uint8), np.random.default_rng(0)
    for x, y in rng.integers(0, shape[::-1], (60, 2)).tolist():
        cv2.circle(mask, (x, y), 2, 1, -1)
    return mask > 0


def wires(shape):
    mask = cv2.line(np.zeros(shape, np.uint8), (0, 60), (shape[1], 150), 1, 2)
    return cv2.line(mask, (0, 280), (shape[1], 190), 1, 1) > 0


def blemishes(shape):
    return np.hypot(*(np.indices(shape) % 130 - 90)) < 7


def grid(shape):
    return (np.indices(shape) % 8 == 0).any(0)


def grain(pixels, where):
    return np.abs(ndimage.laplace(pixels.mean(2)))[where].mean()


@pytest.mark.parametrize("marks", [dust, wires, blemishes])
@pytest.mark.parametrize("photo", [data.chelsea, data.coffee])
def test_small_marks_go_without_a_trace_and_nothing_else_changes(photo, marks):
    truth = photo()
    mask = marks(truth.shape[:2])
    marked = np.where(mask[..., None], np.uint8(15), truth)
    result, telea = keepform.remove(marked, mask).pixels, cv2.inpaint(marked, mask.view(np.uint8), 3, cv2.INPAINT_TELEA)
    away = ndimage.distance_transform_edt(~mask) > 3
    assert np.array_equal(result[away], truth[away])
    ours, theirs = (np.abs(each.astype(int) - truth)[mask].mean() for each in (result, telea))
    assert ours < 1.2 * theirs
    assert 0.7 < grain(result, mask) / grain(truth, mask) < 1.3


@pytest.mark.parametrize("radius", [5, 40])
def test_a_blemish_on_the_subject_is_filled_with_the_subject_and_its_grain(radius):
    y, x = np.ogrid[:1500, :2000]
    subject, spot = np.hypot(x - 1000, y - 750) < 160, np.hypot(x - 1020, y - 760) < radius
    photo = np.where(subject[..., None], (210, 190, 150), (230, 100, 30))
    photo = (photo + np.random.default_rng(0).normal(0, 4, (1500, 2000, 1))).astype(np.uint8)
    photo[spot] = 0
    result = keepform.remove(photo, spot).pixels
    assert np.array_equal(result[~spot], photo[~spot])
    assert result[spot].mean(0) == pytest.approx((209.5, 189.5, 149.5), abs=2)
    assert result[spot, 0].std() == pytest.approx(4, rel=0.25)


@pytest.mark.parametrize("degrees", [0, 17, -28])
def test_a_slanted_edge_is_carried_across_a_hole(degrees):
    below, hole = Y - 150 - np.tan(np.radians(degrees)) * (X - 225), np.hypot(X - 225, Y - 150) < 55
    truth = np.where(below[..., None] > 0, (80, 50, 40), (200, 200, 180))
    photo = (truth + np.random.default_rng(0).normal(0, 2.5, (300, 450, 1))).astype(np.uint8)
    photo[hole] = 0, 255, 0
    assert np.abs(keepform.remove(photo, hole).pixels - truth)[hole & (np.abs(below) > 4)].max() < 25


def test_a_dense_grid_goes_and_what_lies_between_its_lines_stays():
    truth = data.chelsea()[:160, 100:300]
    mask = grid(truth.shape[:2])
    result = keepform.remove(np.where(mask[..., None], np.uint8(255), truth), mask).pixels
    assert np.array_equal(result[~mask], truth[~mask])
    telea = cv2.inpaint(np.ascontiguousarray(truth), mask.view(np.uint8), 3, cv2.INPAINT_TELEA)
    ours, theirs = (np.abs(each.astype(int) - truth)[mask].mean() for each in (result, telea))
    assert ours < 1.4 * theirs


def test_the_blurred_rim_that_a_tight_mask_leaves_goes_too():
    radius = np.hypot(X - 225, Y - 150)
    share = np.clip((62 - radius) / 4, 0, 1)[..., None]
    photo = (share * (250, 0, 0) + (1 - share) * (90, 140, 200)).astype(np.uint8)
    assert np.abs(keepform.remove(photo, radius < 60).pixels.astype(int) - (90, 140, 200)).max() <= 2


@given(st.integers(0, 10**6), st.integers(16, 70), st.integers(16, 70), st.integers(1, 4), st.floats(0.02, 0.85))
def test_nothing_of_what_is_removed_reaches_the_result(seed, height, width, channels, share):
    rng = np.random.default_rng(seed)
    blobs = ndimage.gaussian_filter(rng.normal(size=(height, width)), rng.uniform(0.5, 12))
    mask = blobs < np.quantile(blobs, share * 0.7)
    photo = rng.integers(100, 140, (height, width, channels), np.uint8)
    photos = (np.where(mask[..., None], np.uint8(value), photo) for value in (1, 254))
    dark, bright = (keepform.remove(each, mask, shadow=False, exact_mask=True).pixels for each in photos)
    assert np.array_equal(dark, bright)
    assert 100 < dark[mask].mean() < 140


def test_clear_fills_the_corners_of_a_straightened_photo(cli, tmp_path):
    turned = Image.fromarray(data.grass()[:300, :400] // 2 + 100).convert("RGBA").rotate(6, Image.Resampling.BILINEAR)
    turned.save(tmp_path / "turned.png")
    assert cli("remove", tmp_path / "turned.png", "--clear", "-o", tmp_path / "whole.png").status == 0
    result, before = np.asarray(Image.open(tmp_path / "whole.png")), np.asarray(turned)
    opaque, clear = before[..., 3] == 255, before[..., 3] == 0
    assert np.array_equal(result[opaque], before[opaque, :3])
    assert result[clear].mean() == pytest.approx(result[opaque].mean(), abs=6)
    assert grain(result, clear) == pytest.approx(grain(result, opaque), rel=0.3)


def test_clear_leaves_no_line_where_the_edge_was_mixed_with_black():
    turn = cv2.getRotationMatrix2D((100, 75), 8, 1)
    turned = cv2.warpAffine(np.full((150, 200, 4), (200, 180, 160, 255), np.uint8), turn, (200, 150))
    assert np.abs(keepform.remove(turned, clear=True).pixels.astype(int) - (200, 180, 160)).max() <= 5


def test_a_street_continues_into_a_hole_along_the_bottom():
    y, x = np.mgrid[:400, :540]
    road = y > 280 + 0.25 * (540 - x)
    windows = (y % 60 < 30) & (x % 45 < 20)
    grey = np.where(road, 110, np.where(windows, 30, 220)) + np.random.default_rng(0).normal(0, 3, y.shape)
    pixels = keepform.remove(grey.clip(0, 255).astype(np.uint8), y >= 320).pixels.squeeze()
    below = (y > 300 + 0.25 * (540 - x)) & (y >= 320)
    assert (np.abs(pixels[below] - 110.0) < 25).mean() > 0.9


def test_a_fill_draws_on_no_bystander(monkeypatch):
    y, x = np.mgrid[:256, :256]
    gone, bystander = (abs(x - 128) < 20) & (abs(y - 128) < 50), (x >= 148) & (x < 200) & (abs(y - 128) < 60)
    photo = np.where(bystander[..., None], (200, 30, 30), np.where(gone[..., None], 0, (90, 140, 90))).astype(np.uint8)
    monkeypatch.setattr(Analyst, "detected", [Thing("person", np.float32(8 * bystander - 4))])
    plain, avoiding = (keepform.remove(photo, gone, avoid_things=each).pixels[gone] for each in (False, True))
    assert plain[:, 0].max() > 150 > 100 > avoiding[:, 0].max()


def test_a_tiles_fill_meets_itself_across_the_edge():
    y, x = np.mgrid[:128, :128]
    noise = cv2.GaussianBlur(np.tile(np.random.default_rng(0).standard_normal((128, 128)), (3, 3)), (0, 0), 4)
    stain = np.hypot(np.minimum(x, 128 - x), y - 60) < 18
    tile = np.where(stain, 0, 128 + 500 * noise[128:256, 128:256]).clip(0, 255).astype(np.uint8)
    flat, wrapped = (keepform.remove(tile, stain, tile=each).pixels[45:75].astype(int) for each in (False, True))
    assert np.abs(wrapped[:, 0] - wrapped[:, -1]).mean() < 8 < np.abs(flat[:, 0] - flat[:, -1]).mean()


def test_a_fill_that_is_unlike_the_rest_of_its_photo_is_reported():
    y, x = np.mgrid[:400, :600]
    table, cup = (np.hypot(x - across, y - down) < radius for across, down, radius in ((540, 250, 25), (290, 150, 130)))
    assert not keepform.remove(data.coffee(), table, shadow=False, avoid_things=True, analysis=True).doubts
    (doubt,) = keepform.remove(data.coffee(), cup, shadow=False, avoid_things=True, analysis=True).doubts
    left, top, right, bottom = doubt.box
    assert "Check the fill" in doubt.text and cup[top:bottom, left:right].any()
