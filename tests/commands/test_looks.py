import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import keepform
from keepform.operations.text.looks import LIGHT, SEASONS, WEATHER, looks_in
from keepform.operations.text.recolouring import Recolouring
from keepform.operations.text.scenery import Scenery
from keepform.perception.text_image import text_model

Y, X = np.mgrid[:60, :80]
SKY, TREES = np.float32(Y < 25), np.float32((Y >= 25) & (X < 40))
GRAIN = np.random.default_rng(0).normal(1, 0.2, (60, 80, 1))
LAND = np.where(TREES[..., None] > 0, (0.2, 0.4, 0.12), (0.5, 0.45, 0.4)) * GRAIN
PICTURE = np.float32(np.where(SKY[..., None] > 0, (0.5, 0.7, 0.95), LAND).clip(0, 1))


def under(looks, picture=PICTURE, sky=SKY):
    scenery = Scenery(sky, 0 * sky, TREES, (1 - sky) * (1 - TREES))
    return Recolouring(picture, scenery, lambda field: field, np.random.default_rng(0)).applied(looks)


@pytest.mark.parametrize(
    ("words", "count"),
    [
        ("At Sunset, golden hour", 1),
        ("a snowy, misty night", 3),
        ("autumn by the sea", 1),
        ("a sunny day with no fog", 1),
        ("a waterfall and a knight", 0),
        ("starry night by Van Gogh", 0),
        ("a sunset in watercolour", 0),
    ],
)
def test_only_words_about_light_weather_and_season_name_looks(words, count):
    assert len(looks_in(words)) == count


def test_each_surface_changes_as_the_words_say():
    sunset, autumn, snow, fog, night = (under(looks_in(x)) for x in ("sunset", "autumn", "snow", "fog", "night"))
    assert (sunset[20:23, :, 0] > sunset[20:23, :, 2] + 0.3).all()
    assert (autumn[30:, :35, 0] > autumn[30:, :35, 1]).mean() > 0.95
    assert np.abs(autumn - PICTURE)[:20].max() < 0.02
    assert snow[45:, 50:].mean() > 0.7
    assert fog[27:32, 45:].std() < 0.5 * fog[55:, 45:].std()
    assert night.mean() < 0.4 * PICTURE.mean()


@given(st.tuples(*map(st.sampled_from, (SEASONS, WEATHER, LIGHT))), st.booleans())
def test_any_looks_keep_the_grounds_own_detail(looks, has_sky):
    result = under(looks, sky=SKY * has_sky)
    assert 0 <= result.min() <= result.max() <= 1
    assert np.corrcoef([np.diff(x[45:, 45:].mean(2)).ravel() for x in (result, PICTURE)])[0, 1] > 0.9


def test_words_change_a_grey_variation_inside_their_region_with_one_loaded_model(toy):
    grey, region = toy.pixels[..., 1] * np.uint16(257), np.indices(toy.mask.shape)[1] >= 80
    plain, night = (
        keepform.generate(grey, 1, fit_steps=2, **words)[0].pixels
        for words in ({}, {"text": "night", "region": region})
    )
    assert np.array_equal(night[~region], plain[~region])
    assert night[:, 95:].mean() < 0.5 * plain[:, 95:].mean()
    loads = text_model.cache_info().misses
    assert keepform.generate(grey, 1, fit_steps=2, text="fog")[0].pixels[:70].std() < 0.6 * plain[:70].std()
    assert text_model.cache_info().misses == loads
