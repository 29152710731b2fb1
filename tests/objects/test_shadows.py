"""Scenes drawn with and without their shadows, so that the right removal is known."""

import numpy as np
import pytest
from scipy import ndimage

import keepform

Y, X = np.mgrid[:300, :420]
POST = (np.abs(X - 150) < 18) & (Y > 90) & (Y < 220)
CAST = (((X - 215) / 75) ** 2 + ((Y - 214) / 16) ** 2 < 1) & ~POST
CORE = ndimage.binary_erosion(CAST, iterations=4) & (X > 176)
GRASS, RED = np.array([120, 150, 90]), (200, 40, 40)


def ground(seed=0, contrast=0.12):
    texture = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=Y.shape), 0.8)
    return GRASS * np.exp(contrast * texture / texture.std())[..., None]


def drawn(background, *things, shade=0.0):
    pixels = background * (1 - np.atleast_3d(shade))
    for where, colour in things:
        pixels = np.where(where[..., None], colour, pixels)
    return pixels.round().clip(0, 255).astype(np.uint8)


def changed_beyond(photo, mask, pixels=5, **options):
    away = ndimage.distance_transform_edt(~mask) > pixels
    return (keepform.remove(photo, mask, **options).pixels != photo).any(2)[away].sum()


@pytest.mark.parametrize("shadow", [True, CAST], ids=["found", "given"])
@pytest.mark.parametrize("shade", [0.3, 0.55, (0.55, 0.5, 0.35)])
def test_a_shadow_gives_way_to_ground_of_the_same_colour_and_grain(shade, shadow):
    photo = drawn(ground(), (POST, RED), shade=CAST[..., None] * np.array(shade))
    result, truth = keepform.remove(photo, POST, shadow=shadow).pixels, ground()
    assert result[CORE].mean(0) == pytest.approx(truth[CORE].mean(0), rel=0.04)
    assert result[CORE, 1].std() == pytest.approx(truth[CORE, 1].std(), rel=0.2)
    away = ndimage.distance_transform_edt(~(POST | CAST)) > 21  # a penumbra reaches an eighth of the post's height
    assert np.array_equal(result[away], photo[away])


def test_a_soft_shadow_on_plain_paper_goes_with_its_faint_rim():
    paper, shade = np.full((300, 420, 3), 230.0), 0.45 * ndimage.gaussian_filter(CAST * 1.0, 5)
    assert keepform.remove(drawn(paper, (POST, RED), shade=shade), POST).pixels.min() > 218


def test_each_object_of_one_mask_loses_its_own_shadow():
    posts, casts = (x[:, 60:300] for x in (POST, CAST))
    posts, casts = (np.hstack([x, np.roll(x, 50, 0)[:, :180]]) for x in (posts, casts))
    result = keepform.remove(drawn(ground(), (posts, RED), shade=0.5 * casts), posts).pixels
    for half in (X < 240, X >= 240):
        assert result[casts & half].mean(0) == pytest.approx(GRASS, rel=0.06)


OTHER_POST = np.roll(POST, 135, 1)
VIGNETTE = np.clip((X + Y - 380) / 200, 0, 0.7)
NOT_ITS_SHADOW = {
    "a smooth mat": lambda: drawn(ground(), (CAST, GRASS / 2), (POST, RED)),
    "a coarser patch": lambda: drawn(ground(), (CAST, ground(1, 0.4) / 2), (POST, RED)),
    "another colour": lambda: drawn(ground(), (CAST, ground() * (0.8, 0.3, 0.5)), (POST, RED)),
    "apart from it": lambda: drawn(ground(), (POST, RED), shade=0.5 * (CAST & (X > 180))),
    "a neighbour's": lambda: drawn(ground(), (POST, RED), (OTHER_POST, (40, 40, 200)), shade=0.5 * CAST),
    "a dark neighbour": lambda: drawn(ground(), (POST, RED), shade=0.5 * np.roll(POST, 34, 1)),
    "a kerb": lambda: drawn(ground(), (POST, RED), shade=0.5 * (np.abs(Y - 212) < 12)),
    "a vignette": lambda: drawn(ground(), (POST, RED), shade=VIGNETTE),
    "print on paper": lambda: drawn(np.full((300, 420, 3), 230.0), (CAST, 110), (POST, RED)),
}


@pytest.mark.parametrize("name", NOT_ITS_SHADOW)
def test_other_dark_things_are_left_alone(name):
    assert changed_beyond(NOT_ITS_SHADOW[name](), POST) == 0


@pytest.mark.parametrize(
    "mask",
    [np.hypot(X - 150, Y - 205) < 3, (np.abs(X - 150) < 2) & (Y < 215), (X < 150) & (Y < 205)],
    ids=["a speck", "a wire", "a corner"],
)
def test_what_stands_on_nothing_has_no_shadow(mask):
    patch = ((X - 165) / 30) ** 2 + ((Y - 214) / 12) ** 2 < 1
    assert changed_beyond(drawn(ground(), (mask, RED), shade=0.5 * patch), mask) == 0


def test_a_move_takes_the_shadow_along_and_leaves_a_neighbours():
    result = keepform.move(drawn(ground(), (POST, RED), shade=0.5 * CAST), POST, by=(0, 60)).pixels
    assert result[CORE].mean(0) == pytest.approx(GRASS, rel=0.05)
    assert result[np.roll(CORE, 60, 0)].mean(0) == pytest.approx(GRASS / 2, rel=0.08)
    photo = NOT_ITS_SHADOW["a neighbour's"]()
    assert np.array_equal(keepform.move(photo, POST, by=(-90, 0)).pixels[:, 176:], photo[:, 176:])


def test_a_shadow_that_the_frame_cuts_fades_out_when_that_end_comes_into_view():
    photo = drawn(ground(contrast=0.02), (POST, RED), shade=0.5 * CAST)[:, :250]
    green = keepform.move(photo, POST[:, :250], by=(-110, 0)).pixels[210:218, 100:, 1].mean(0)
    assert green[30] < 90 and green[-1] > 140 and np.abs(np.diff(green)).max() < 10


def test_a_copy_gets_a_shadow_and_the_first_keeps_its_own():
    photo = drawn(ground(), (POST, RED), shade=0.5 * CAST)
    result = keepform.move(photo, POST, by=(-90, 60), copy=True).pixels
    assert np.array_equal(result[CORE], photo[CORE])
    assert result[np.roll(CORE, (60, -90), (0, 1))].mean(0) == pytest.approx(GRASS / 2, rel=0.08)


def test_a_given_shadow_across_two_surfaces_is_filled_and_never_glows():
    truth = np.where((X < 230)[..., None], ground(), ground(1) * (1.8, 1.3, 1.6))
    result = keepform.remove(drawn(truth, (POST, RED), shade=0.5 * CAST), POST, shadow=CAST).pixels
    for side in (X < 222, X > 238):
        assert result[CAST & side].mean(0) == pytest.approx(truth[CAST & side].mean(0), rel=0.1)


def test_plain_lettering_has_no_shadow():
    letter = ((np.abs(X - 150) < 6) | (np.abs(X - 160) < 16) & (Y > 208)) & (Y > 170) & (Y < 220)
    patch = ((X - 185) / 25) ** 2 + ((Y - 218) / 7) ** 2 < 1
    assert changed_beyond(drawn(ground(), (letter, 255), shade=0.5 * patch), letter) == 0
    assert changed_beyond(drawn(ground(), (letter, ground(1) * (2, 0.5, 1)), shade=0.5 * patch), letter) > 100
