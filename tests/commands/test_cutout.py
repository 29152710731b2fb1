import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms
from scipy import ndimage
from skimage import data

import keepform

Y, X = np.mgrid[:400, :400]
RADIUS, ANGLE = np.hypot(X - 199.5, Y - 199.5), np.arctan2(Y - 199.5, X - 199.5)
DISC = np.clip(120.5 - RADIUS, 0, 1)
WOBBLY = 120 + 1.5 * np.sin(23 * ANGLE) + np.sin(9 * ANGLE) > RADIUS  # a mask as a segmenter gives it
RED = np.array([200, 50, 40])
GRAVEL = ndimage.gaussian_filter(data.gravel()[:400, :400], 1)[..., None] * np.array([0.5, 0.9, 0.6])


def over(alpha, colour, behind):
    return np.uint8(np.rint(behind + alpha[..., None] * (colour - behind)))


def box_of(mask):
    left, top, width, height = cv2.boundingRect(np.uint8(mask))
    return np.array([left, top, left + width, top + height])


def test_a_hard_edge_is_found_without_specks_or_the_old_colour():
    photo = over(DISC, RED, GRAVEL)
    cut = keepform.cutout(photo, WOBBLY).pixels
    assert np.abs(cut[..., 3] / 255 - DISC).sum() < 0.4 * np.abs(WOBBLY - DISC).sum()
    assert np.array_equal(cut[RADIUS < 115], np.dstack([photo, 255 + 0 * Y])[RADIUS < 115])
    assert not cut[RADIUS > 124].any()  # nothing of the old background hides under the transparency
    edge = (cut[..., 3] > 30) & (cut[..., 3] < 225)
    assert np.abs(cut[edge, :3] - RED).mean() < 0.4 * np.abs(photo[edge] - RED).mean()


def test_an_inked_outline_gets_no_fringe_of_the_colour_within():
    photo = over(DISC, over(np.clip(116.5 - RADIUS, 0, 1), RED, np.zeros(3)), np.full(3, 255))
    shot = keepform.cutout(photo, DISC > 0.5, background="white", size=(400, 400), margin=0.2).pixels
    assert np.ptp(shot[RADIUS > 119], axis=1).max() < 25


def test_an_enlarged_edge_has_no_teeth():
    photo = over(DISC, RED * (0.5 + 0.5 * np.clip((120 - RADIUS) / 8, 0, 1))[..., None], np.array([40, 90, 70]))
    alpha = keepform.cutout(photo, DISC > 0.5, size=(1100, 1100)).pixels[..., 3] / np.float32(255)
    radii = cv2.warpPolar(alpha, (550, 2000), (549.5, 549.5), 550, cv2.INTER_LINEAR).sum(1)
    assert (radii - ndimage.gaussian_filter1d(radii, 8, mode="wrap")).std() < 1 / 8  # of a pixel


def test_an_outline_that_the_photo_does_not_show_is_smoothed():
    ragged = 120 + 1.5 * np.sin(41 * ANGLE) > RADIUS
    alpha = keepform.cutout(np.full((400, 400, 3), 30, np.uint8), ragged).pixels[..., 3] / 255
    assert np.abs(alpha - DISC).sum() < 0.4 * np.abs(ragged - DISC).sum()


def test_a_straight_edge_stays_straight_against_clutter():
    rng, box = np.random.default_rng(0), (np.abs(X - 200) < 100) & (np.abs(Y - 200) < 150)
    clutter = ndimage.gaussian_filter(rng.standard_normal((400, 400, 3)), (2, 2, 0))
    photo = over(box, RED, (0.75 * RED + 250 * clutter).clip(0, 255))
    widths = keepform.cutout(photo, ndimage.binary_dilation(box)).pixels[80:320, 200:, 3].sum(1) / 255
    assert np.abs(widths - 100).max() < 1 and widths.std() < 0.2


# The mask ends at the hairs' roots, or holds most of them. Beyond it, hair this dense tints the background's model.
@pytest.mark.parametrize(("reach", "error"), [(121, 0.7), (130, 0.5)])
def test_fur_is_soft(reach, error):
    rng, y, x = np.random.default_rng(0), *np.mgrid[-500:500, -500:500]
    radius, hairs = np.hypot(x, y), rng.choice([0, 12], 400)[((np.arctan2(y, x) / np.pi + 1) * 199.9).astype(int)]
    alpha = np.maximum(np.clip(120.5 - radius, 0, 1), 0.9 * np.clip(120 + hairs - radius, 0, 1))
    coat = RED * (1 + 0.3 * ndimage.gaussian_filter(rng.standard_normal(x.shape), 1))[..., None]
    cut = keepform.cutout(over(alpha, coat.clip(0, 255), np.array([90, 160, 230])), radius < reach).pixels
    assert np.abs(cut[..., 3] / 255 - alpha).sum() < error * np.abs((radius < reach) - alpha).sum()


def test_a_thin_part_of_the_backgrounds_colour_stays():
    aerial = (np.abs(X - 199.5) < 2) & (Y > 20) & (Y < 200)
    cut = keepform.cutout(over(DISC, RED, np.full((400, 400, 3), 200)), (RADIUS < 120) | aerial).pixels
    assert cut[25:75, 199:201, 3].min() > 200


@settings(max_examples=10)
@given(st.integers(20, 150), st.integers(20, 150), st.integers(120, 300), st.integers(120, 300), st.floats(0.02, 0.3))
def test_any_object_is_centred_at_the_margin(width, height, across, down, margin):
    mask = (abs(X - 110) < width / 2) & (abs(Y - 250) < height / 2)
    photo = over(mask, RED, np.array([90, 160, 230]))
    shot = keepform.cutout(photo, mask, background="white", size=(across, down), margin=margin).pixels
    box = box_of(shot[..., 1] < 150)
    gaps = np.array([box[:2], (across, down) - box[2:]])
    zoom = (box[2] - box[0]) / width
    assert shot.shape == (down, across, 3)
    assert np.abs(gaps[0] - gaps[1]).max() <= 1 + zoom
    assert gaps.min() == pytest.approx(margin * min(across, down), abs=1 + zoom)
    assert shot[down // 2, across // 2].tolist() == RED.tolist()


def test_a_catalogue_shot_has_a_light_shadow_and_clean_edges_and_replays(toy, toy_files, cli):
    flags = "--mask mask.png --background white --shadow -o a.png"
    assert cli("cutout", "toy.png", *flags.split()).status == 0
    shot = np.asarray(Image.open("a.png"))
    assert shot.shape == (1600, 1600, 3)
    assert 110 < shot[1510:1540, 700:900].min() < 210
    assert shot[[0, -1]].min() == shot[:, [0, -1]].min() == shot[:100].min() == 255
    assert np.array_equal(keepform.replay("a.png"), shot)


def test_depth_grey_profile_and_a_cut_outs_own_alpha_survive(toy):
    deep = toy.pixels[..., 0] * np.uint16(250)
    cut = keepform.cutout(deep, toy.mask).pixels
    assert (cut.shape, cut[72, 50].tolist()) == ((120, 160, 2), [deep[72, 50], 65535])
    assert np.array_equal(keepform.cutout(cut).pixels, cut)
    assert keepform.cutout(cut, background="#ff8000", size=(40, 40)).pixels[0, 0].tolist() == [65535, 128 * 257, 0]
    image = Image.fromarray(toy.pixels)
    image.info["icc_profile"] = profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert keepform.cutout(image, toy.mask, background="navy", size=(40, 40)).picture.icc == profile


@pytest.mark.parametrize("backdrop", [(255, 255, 255), (20, 20, 20), (40, 200, 60), (0, 0, 0, 0)])
def test_place_keeps_a_products_colour_on_a_plain_backdrop_and_casts_a_light_shadow(backdrop):
    canvas = np.full((400, 400, len(backdrop)), backdrop, np.uint8)
    placed = keepform.place(canvas, over(DISC, RED, GRAVEL), RADIUS < 120, at=(200, 300), scale=1).pixels
    assert (placed[110:250, 130:270, :3] == RED).all()
    below = placed[302:, 200].astype(float)
    shade = below[:, 3] / 255 if len(backdrop) == 4 else 1 - below[:, 1] / backdrop[1]
    assert 0.2 < shade.max() < 0.6
    assert shade[-1] == 0


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        ("--background whiteish", "--background 'whiteish' is not an opaque colour"),
        ("--background #ffffff80", "not an opaque colour"),
        ("--margin 10", "--margin 10 is out of range. Use 0 to 0.45."),
        ("--size 4x4", "--size 4x4 is too small"),
        ("-o a.jpg", "JPEG cannot hold the picture's transparency"),
        ("-o mask.png", "--force"),
    ],
)
def test_bad_requests_are_refused_before_the_subject_is_looked_for(flags, problem, toy_files, cli):
    run = cli("cutout", "toy.png", "--segmenter", "no/such-model", *flags.split())
    assert (run.status, problem in run.err) == (2, True), run.err


def test_a_given_masks_small_parts_and_holes_are_kept():
    mask = (RADIUS < 120) & (RADIUS > 5) | (np.hypot(X - 30, Y - 30) < 6)
    alpha = keepform.cutout(over(mask, RED, GRAVEL), mask).pixels[..., 3]
    assert (alpha[30, 30], alpha[200, 200], alpha[200, 150]) == (255, 0, 255)


def test_a_straightened_photo_is_no_cut_out_but_a_disc_is(toy):
    turned = Image.fromarray(toy.pixels).convert("RGBA").rotate(8, Image.Resampling.BICUBIC)
    assert 0.7 < (keepform.cutout(turned).pixels[..., 3] > 127).sum() / toy.mask.sum() < 1.4
    disc = np.dstack([over(DISC, RED, GRAVEL), np.uint8(255 * DISC)])[80:320, 80:320]
    assert np.array_equal(keepform.cutout(disc).pixels[..., 3], disc[..., 3])


@pytest.mark.parametrize("turns", range(4))
def test_a_cut_end_lies_flush_with_the_canvas(turns):
    bust = np.rot90((np.abs(X - 200) < 100) & (Y > 250), turns)
    result = keepform.cutout(over(bust, RED, np.array([90, 160, 230])), bust, background="white", size=(300, 300))
    shot = np.rot90(result.pixels, -turns)
    assert (shot[-1, 40:260] == RED).all() and (shot[:20] == 255).all() and (shot[:, :20] == 255).all()
    assert not result.doubts


def test_a_tiny_or_much_enlarged_subject_is_doubted():
    tiny = RADIUS < 12
    result = keepform.cutout(over(tiny, RED, GRAVEL), tiny, background="white", size=(200, 200))
    assert ["tiny" in result.doubts[0].text, "enlarged" in result.doubts[1].text] == [True, True]
