import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import data

import keepform
from keepform.objects.lighting import object_light, relighting

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

Y, X = np.mgrid[:120, :160]
BOX = (np.abs(X - 80) < 24) & (np.abs(Y - 60) < 24)
CORE = ndimage.binary_erosion(BOX, iterations=5)
CHART = np.array([(240, 240, 240), (20, 20, 20), (150, 150, 150), (170, 90, 70), (70, 110, 160)])[
    np.random.default_rng(0).integers(5, size=(15, 20))
].repeat(8, 0).repeat(8, 1).astype(np.uint8)  # fmt: skip


def lit(pixels, gains):
    return np.rint(255 * ((pixels / 255) ** 2.2 * gains).clip(0, 1) ** (1 / 2.2)).astype(np.uint8)


def pasted(subject, scene):
    return np.where(BOX[..., None], subject, scene)


def error(pixels, truth):
    return np.abs(np.asarray(pixels, float) - truth)[CORE].mean()


@pytest.mark.parametrize(
    ("subject", "scene"),
    [
        (lit(CHART, 0.45), CHART),
        (lit(CHART, (1.1, 0.95, 0.7)), CHART),
        (CHART, lit(CHART, 0.35)),
        (lit(CHART, 0.5), np.uint8(40 + 0.82 * CHART)),
    ],
    ids=["too dark", "too warm", "a dim scene", "a hazy scene"],
)
def test_an_object_takes_the_scenes_light_and_keeps_its_detail(subject, scene):
    composite = pasted(subject, scene)
    pixels = keepform.harmonize(composite, mask=BOX).pixels
    assert error(pixels, scene) < 0.65 * error(composite, scene)
    assert np.corrcoef([ndimage.laplace(x.mean(2))[CORE] for x in (pixels, composite)])[0, 1] > 0.98
    away = ~ndimage.binary_dilation(BOX, iterations=4)
    assert np.array_equal(pixels[away], composite[away])


def test_an_object_that_fits_is_left_alone_even_on_a_green_lawn():
    lawn = np.where((X > 12)[..., None], np.uint8([60, 140, 50]), CHART)
    for scene in (CHART, lawn):
        assert error(keepform.harmonize(pasted(CHART, scene), mask=BOX), CHART) < 2


@pytest.mark.parametrize("backdrop", [255, 250, 0])
def test_white_stays_white_on_a_plain_backdrop(backdrop):
    composite = pasted(np.maximum(CHART, 235) + np.uint8(15), np.full_like(CHART, backdrop))
    for strength in (0.6, 1):
        result = keepform.harmonize(composite, mask=BOX, strength=strength)
        assert np.array_equal(result, composite)
        assert "plain backdrop" in result.report[-1]


def test_the_light_is_read_near_the_object_and_strength_runs_from_none_to_full():
    scene = np.where((X < 12)[..., None], CHART, lit(CHART, (0.3, 0.22, 0.14)))  # a bright window, far away
    composite, mask = (np.pad(x, [(0, 0), (0, 160), (0, 0)][: x.ndim]) for x in (pasted(CHART, scene), BOX))
    composite[:, 160:] = lit(CHART, (0.3, 0.22, 0.14))
    results = [keepform.harmonize(composite, mask=mask, strength=x) for x in (0, 0.3, 0.6, 1)]
    assert np.diff([error(result.pixels[:, :160], CHART) for result in results]).min() > 5
    assert error(results[2].pixels[:, :160], scene) < 0.7 * error(CHART, scene)
    assert "stops darker, warmer" in results[2].report[-1]


def test_a_large_bright_subject_keeps_its_light_on_dark_ground():
    subject, mask = lit(CHART, 0.9), np.hypot(X - 80, Y - 60) < 45
    ground = np.where(((X % 16 < 2) & (Y % 16 < 2))[..., None], np.uint8(215), lit(CHART, 0.12))  # with its glints
    assert error(keepform.harmonize(np.where(mask[..., None], subject, ground), mask=mask), subject) < 4


def test_a_clean_sharp_object_takes_the_grain_and_softness_of_the_scene():
    large, box = np.tile(CHART.repeat(4, 0).repeat(4, 1)[:240, :320, :1], 3), BOX.repeat(2, 0).repeat(2, 1)
    noisy = np.uint8((large + np.random.default_rng(0).normal(0, 5, (240, 320, 1))).clip(0, 255))
    grainy, soft = (
        keepform.harmonize(scene, large, box, medium="photo").pixels[..., 0].astype(float)
        for scene in (noisy, ndimage.gaussian_filter(large, (2.5, 2.5, 0)))
    )
    assert grainy[100:124, 132:156].std() == pytest.approx(5, abs=1.5)
    assert np.abs(np.diff(soft[80:160, 120:200])).max() < 0.9 * np.abs(np.diff(1.0 * large[80:160, 120:200, 0])).max()


@given(st.integers(0, 99), st.sampled_from([1, 3]), st.floats(0, 1), st.booleans())
def test_relighting_keeps_tones_in_order_and_in_range(seed, channels, strength, may_fit):
    rng = np.random.default_rng(seed)
    own, scene = (
        object_light(
            np.float32(rng.uniform(*np.sort(rng.random(2)) * 1.3, (9, 9, channels)).clip(0, 1)), X[:9, :9] >= 0
        )
        for _ in "ab"
    )
    ramp = relighting(own, scene, strength, may_fit)(
        np.linspace(0, 1, 50, dtype=np.float32)[:, None].repeat(channels, 1)
    )
    assert 0 <= ramp.min() <= ramp.max() <= 1.0001
    assert np.diff(ramp.mean(1)).min() > -0.002


def test_the_command_needs_only_a_composite_and_replays(cli, toy_files):
    Image.fromarray(pasted(lit(CHART, 0.45), CHART)[..., 0] * np.uint16(257)).save("deep.png")
    Image.fromarray(BOX).save("box.png")
    assert cli("harmonize", "deep.png", "--mask", "box.png", "-o", "a.png").status == 0
    pixels = np.asarray(Image.open("a.png"))
    assert error(pixels / 257, CHART[..., 0]) < 12
    assert np.array_equal(keepform.replay("a.png"), pixels)
    Image.fromarray((X + Y) > 3).save("all.png")
    refused = cli("harmonize", "deep.png", "--mask", "all.png", "--no-invert")
    assert (refused.status, "Too little of deep.png" in refused.err) == (2, True)


def test_the_model_tells_brushwork_from_gravel():
    rng, strokes = np.random.default_rng(0), Image.fromarray(data.coffee()).resize((224, 224))
    photo, brush = np.array(strokes), ImageDraw.Draw(strokes)
    for y, x in rng.integers(224, size=(3000, 2)):
        way = 7 * np.exp(1j * (np.sin(x / 40) + np.cos(y / 30)))
        colour = np.uint8((photo[y, x] + rng.normal(20, 14, 3)).clip(0, 255))
        brush.line((x - way.real, y - way.imag, x + way.real, y + way.imag), tuple(colour), 3)
    mask = np.pad(np.ones((40, 40), bool), 92)
    for picture, medium in ((strokes, "painting"), (data.gravel()[:224, :224], "photo")):
        found = keepform.harmonize(picture, mask=mask, analysis=True)
        assert np.array_equal(found, keepform.harmonize(picture, mask=mask, medium=medium, analysis=True))


def test_place_dims_a_subject_for_a_dim_scene_and_not_for_a_bright_one():
    def white(scene):
        return keepform.place(scene, CHART, BOX, at=(80, 84), scale=1, shadow=False).pixels[CORE].max()

    assert white(lit(CHART, 0.3)) < 200 < 230 < white(CHART)


def test_place_takes_one_coloured_surface_for_a_backdrop_and_not_for_a_light():
    cloth = np.uint8(np.random.default_rng(0).normal(1, 0.1, (240, 320, 1)) * (150, 40, 25))
    pixels = keepform.place(cloth, CHART, BOX, at=(80.5, 84), scale=1, shadow=False).pixels
    assert error(pixels[:120, :160], CHART) < 8


def test_place_keeps_a_products_colour_on_a_backdrop_saved_as_grey():
    pixels = keepform.place(np.full((120, 160), 255, np.uint8), CHART, BOX, at=(80.5, 84), scale=1).pixels
    assert error(pixels, CHART) < 1


def test_a_receding_base_is_shaded_all_along_and_as_darkly_as_the_scenes_shade():
    wedge = (np.abs(X - 80) < 50) & (Y > 20) & (Y < 80 + (X - 80) // 4)
    below = (np.abs(X - 80) < 44) & (Y == 81 + (X - 80) // 4)

    def shade(darkest):
        scene = np.where(((X // 3 + Y // 3) % 2 > 0) & (Y < 40), darkest, 180).astype(np.uint8)
        return keepform.place(scene, np.uint8(200 * wedge), wedge, at=(80.5, 92), scale=1).pixels[below] / 180

    assert shade(10).max() < 0.4
    assert shade(90).mean() > shade(10).mean() + 0.15


def test_a_grey_photo_does_not_drain_a_colour_composite(toy):
    pixels = keepform.harmonize(toy.pixels[..., 0], toy.pixels, toy.mask, strength=0.02, medium="painting").pixels
    assert np.abs(pixels.astype(int) - toy.pixels).max() < 8


def test_a_painting_moves_the_palette_of_the_object_alone(toy):
    disc, composite = np.hypot(X - 120, Y - 85) < 18, toy.pixels.copy()
    composite[disc] = 40, 200, 60
    pixels = keepform.harmonize(toy.pixels, composite, disc, medium="painting").pixels
    core, away = ndimage.binary_erosion(disc, iterations=4), ~ndimage.binary_dilation(disc, iterations=4)
    assert np.array_equal(pixels[away], composite[away])
    assert 55 < pixels[core, 0].mean() < 130
    assert pixels[core, 1].mean() > pixels[core, 0].mean() + 50  # still green
    assert np.array_equal(keepform.harmonize(toy.pixels, composite, disc, strength=0), composite)


@pytest.mark.parametrize(("ground", "own"), [(12, 0), (0, 25)], ids=["smooth on grainy", "grainy on smooth"])
def test_a_painting_gives_the_object_its_grain(ground, own):
    noise = np.random.default_rng(0).standard_normal((120, 160, 1))
    photo = np.uint8(np.array([150, 130, 100]) + ground * noise)
    distance = np.hypot(X - 80, Y - 60)
    composite = np.where((distance < 30)[..., None], np.uint8(np.array([120, 140, 130]) + own * noise[::-1]), photo)
    grey = keepform.harmonize(photo, composite, distance < 30, medium="painting").pixels.mean(2)
    grain = (grey - ndimage.gaussian_filter(grey, 2))[distance < 22].std()
    assert abs(grain - ground) < 0.25 * abs(own - ground), grain
