import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from skimage import data

import keepform
from keepform.files.picture import Picture
from keepform.operations.text.applying import apply_prompt
from keepform.operations.text.edit import TextEdit
from keepform.operations.text.looks import LIGHT, PALETTES, SEASONS, WEATHER
from keepform.operations.text.recolouring import Recolouring
from keepform.operations.text.scenery import scenery_of
from keepform.operations.text.words import parse_prompt
from keepform.perception.hub import TEXT_MODEL
from keepform.perception.probe import KINDS
from keepform.perception.text_image import TextScore
from keepform.scene.scene import Scene
from keepform.structdiff.model import as_tensor
from keepform.synthesis import media

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

Y, X = np.mgrid[:60, :80]
SKY, TREES = np.float32(Y < 25), np.float32((Y >= 25) & (X < 40))
GRAIN = np.random.default_rng(0).normal(1, 0.2, (60, 80, 1))
LAND = np.where(TREES[..., None] > 0, (0.2, 0.4, 0.12), (0.5, 0.45, 0.4)) * GRAIN
PICTURE = np.float32(np.where(SKY[..., None] > 0, (0.5, 0.7, 0.95), LAND).clip(0, 1))


def scenery_in(picture, **kinds):
    """As the probe would give them: on a coarse grid, and so beside the true outlines."""
    return scenery_of(picture, {kind: np.float32(kinds.get(kind, 0 * SKY))[3::6, 3::6] for kind in KINDS})


def under(looks, sky=SKY):
    scenery = scenery_in(PICTURE, sky=sky, plants=TREES, ground=(1 - sky) * (1 - TREES))
    return Recolouring(PICTURE, scenery, np.random.default_rng(0)).applied(looks)


@pytest.mark.parametrize(
    ("words", "names", "ignored"),
    [
        ("At Sunset, golden hour", ["sunset"], ["golden", "hour"]),
        ("a snowy, misty night", ["snow", "fog", "night"], []),
        ("autumn by the sea", ["autumn"], ["sea"]),
        ("a sunny dawn with no fog", ["dawn"], ["sunny", "no fog"]),
        ("a waterfall and a knight", [], ["waterfall", "knight"]),
        ("a watercolor painting of a sunset", ["sunset", "a watercolour painting"], []),
        ("a black and white sketch", ["black and white", "a pencil drawing"], []),
    ],
)
def test_words_name_effects_and_the_rest_are_listed(words, names, ignored):
    prompt = parse_prompt(words)
    assert ([effect.name for effect in prompt.effects], list(prompt.ignored)) == (names, ignored)


def test_the_sky_keeps_its_outline_and_shows_between_branches():
    crown = np.hypot(Y - 18, X - 30) < 12
    leaves = crown & (X % 6 < 3)
    picture = np.where(leaves[..., None], np.float32((0.1, 0.25, 0.05)), PICTURE)
    sky = scenery_in(picture, sky=SKY * ~crown, plants=np.maximum(TREES, crown), ground=(1 - SKY) * (1 - TREES)).sky
    assert np.abs(sky[..., 0] - SKY * ~leaves).mean() < 0.02
    assert sky[crown & ~leaves & (SKY > 0)].mean() > 0.9


def test_a_night_sky_is_not_replaced():
    assert not scenery_in(0.15 * PICTURE, sky=SKY, ground=1 - SKY).sky.any()


def test_each_surface_changes_as_the_words_say():
    sunset, autumn, snow, fog, night = (
        under(parse_prompt(x).effects) for x in ("sunset", "autumn", "snow", "fog", "night")
    )
    assert (sunset[20:23, :, 0] > sunset[20:23, :, 2] + 0.3).all()
    assert (autumn[30:, :35, 0] > autumn[30:, :35, 1]).mean() > 0.95
    assert np.abs(autumn - PICTURE)[:20].max() < 0.02
    assert snow[45:, 50:].mean() > 0.7
    assert fog[27:32, 45:].std() < 0.5 * fog[55:, 45:].std()
    assert night.mean() < 0.4 * PICTURE.mean()


def test_autumn_spares_what_is_not_foliage():
    olive = np.where((Y >= 25)[..., None], np.float32((0.42, 0.42, 0.25)), PICTURE)
    scenery = scenery_in(olive, sky=SKY, plants=TREES, rock=(1 - SKY) * (1 - TREES))
    change = Recolouring(olive, scenery, np.random.default_rng(0)).applied([replace(SEASONS[1], highlights=(1, 1, 1))])
    change = np.abs(change - olive).max(2)
    assert change[28:36, :30].mean() > 0.1
    assert change[:, 60:].max() < 0.01


@given(st.tuples(*map(st.sampled_from, (SEASONS, WEATHER, LIGHT))), st.booleans())
def test_any_looks_keep_the_grounds_own_detail(looks, has_sky):
    result = under([replace(look, falling="") for look in looks], sky=SKY * has_sky)
    assert 0 <= result.min() <= result.max() <= 1
    assert np.corrcoef([np.diff(x[45:, 45:].mean(2)).ravel() for x in (result, PICTURE)])[0, 1] > 0.85


@pytest.mark.parametrize("draw", dict.fromkeys(medium.draw for medium in media.MEDIA))
def test_a_medium_moves_nothing_and_is_calmer_on_skin(draw):
    photo = np.float32(data.astronaut()[:256, 100:356] / 255)
    loose, calm = (draw(photo, np.full((256, 256, 1), x, np.float32), np.random.default_rng(0)) for x in (0, 1))
    fits = [
        np.corrcoef([ndimage.gaussian_filter(x.mean(2), 3).ravel() for x in (photo, y)])[0, 1] for y in (loose, calm)
    ]
    assert min(fits) > 0.8
    assert np.abs(loose - photo).mean() > 0.02
    assert fits[1] > fits[0] - 0.03


def test_a_sunset_finds_the_real_sky_without_torch_and_says_what_it_ignored(tmp_path):
    Image.fromarray(data.rocket()[::2, ::2]).save(tmp_path / "rocket.png")
    code = """
import sys, keepform
print(*keepform.stylize("rocket.png", text="sunset with dragons", output="a.png").report)
assert "torch" not in sys.modules
"""
    keepform.stylize(PICTURE, text="fog")  # exports the model, if this is its first use
    out = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert out == "Applied: sunset. Ignored words: dragons.\n"
    pixels = np.asarray(Image.open(tmp_path / "a.png")).astype(int)
    assert (pixels[130:160, 105:140, 0] > pixels[130:160, 105:140, 2] + 40).mean() > 0.95
    assert np.array_equal(keepform.replay(tmp_path / "a.png"), pixels)


def test_words_stay_inside_their_region_and_keep_depth_and_alpha(toy):
    deep = np.dstack([toy.pixels[..., 1] * np.uint16(257), np.full(toy.mask.shape, 50_000, np.uint16)])
    region = np.indices(toy.mask.shape)[1] >= 80
    night = keepform.stylize(deep, text="night", region=region).pixels
    assert np.array_equal(night[~region], deep[~region])
    assert (night[..., 1] == 50_000).all()
    assert night[:, 95:, 0].mean() < 0.6 * deep[:, 95:, 0].mean()
    assert np.array_equal(keepform.stylize(deep, text="night", strength=0), deep)


def test_every_palette_keeps_tones_in_order_and_sepia_colours_a_grey_photo():
    ramp = np.tile(np.arange(256, dtype=np.uint8), (32, 1))
    for palette in (one for one in PALETTES if not one.film):
        result = keepform.stylize(ramp, text=palette.name)
        assert result.report[0] == f"Applied: {palette.name}."
        assert np.diff(np.asarray(result.image.convert("L"), int)).min() >= -1
    red, green, blue = keepform.stylize(ramp, text="sepia").pixels[0, 128]
    assert red > green > blue


def test_the_text_model_reads_other_words_for_an_effect_and_refuses_objects(toy):
    assert keepform.stylize(toy.pixels, text="coucher de soleil").report[0] == "Applied: sunset."
    with pytest.raises(keepform.InputError, match="words add no objects"):
        keepform.stylize(toy.pixels, text="a dragon")


@pytest.mark.parametrize("words", ["an ink drawing", "a cartoon", "pixel art", "blue hour", "a sunny day"])
def test_what_no_filter_does_well_is_refused_and_not_taken_for_a_neighbour(toy, words):
    with pytest.raises(keepform.InputError, match="cannot do"):
        keepform.stylize(toy.pixels, text=words)


def test_a_look_that_needs_what_the_photo_lacks_is_refused_alone_and_ignored_among_others():
    cat = data.chelsea()[::3, ::3]
    with pytest.raises(keepform.InputError, match="lacks the plants that autumn needs"):
        keepform.stylize(cat, text="autumn")
    with pytest.raises(keepform.InputError, match="lacks the daylit sky that sunset needs"):
        keepform.stylize(cat, text="sunset")
    assert list(keepform.stylize(cat, text="sepia autumn").report) == ["Applied: sepia.", "Ignored words: autumn."]


def test_a_tile_stays_seamless_under_words():
    tile = np.roll(np.hstack([PICTURE, PICTURE[:, ::-1]]), 20, 1)
    picture, prompt = (
        Picture(np.uint8(255 * ndimage.gaussian_filter(tile, (2, 2, 0), mode="wrap"))),
        parse_prompt("a vintage dawn"),
    )
    pixels = apply_prompt(picture, prompt, 0.6, np.random.default_rng(0), "cpu", wrap=(False, True))[0].floats()
    assert np.abs(pixels[:, 0] - pixels[:, -1]).mean() < 2 * np.abs(np.diff(pixels, axis=1)).mean()


def test_words_that_name_no_effect_guide_a_network_up_their_score_inside_their_region(toy, monkeypatch):
    monkeypatch.setattr("keepform.operations.text.guidance.VIEWS", 1)
    scene = Scene(Picture(toy.pixels))
    (guide,) = TextEdit(scene, "green grass", TEXT_MODEL, 0.3, "auto", draws=True).guides(toy.mask.shape)
    before = as_tensor(scene.source.pixels, scene.drafter.device)[None]
    after = guide.edit_clean(before, 1.0, np.random.default_rng(0))
    assert 0.3 < (after != before).any(1).float().mean() < 0.45
    score = TextScore("green grass", TEXT_MODEL, scene.drafter.device)
    assert (score.gradient(before, np.random.default_rng(0), 1) * (after - before)).sum() > 0
