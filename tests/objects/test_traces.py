"""Hard shadows and reflections, on drawn scenes whose surfaces are given."""

import numpy as np
import pytest
from scipy import ndimage

from keepform.files.picture import Picture
from keepform.imaging.resampling import resized_mask
from keepform.objects.rearranging import Surroundings, rearranged
from keepform.objects.traces import basin_depths, find_traces
from keepform.objects.warps import EditedObject, Warp
from keepform.perception.analysis.findings import GRID, Thing
from keepform.scene.scene import Scene
from keepform.scene.surroundings import rearranged_in

Y, X = np.mgrid[:240, :400]
THING, NOTHING = (abs(X - 100) < 14) & (Y > 50) & (Y < 130), np.zeros((240, 400), bool)
SHADOW, MIRROR = (abs(Y - 127) < 4) & (X > 113) & (X < 190), (abs(X - 100) < 14) & (Y >= 130) & (Y < 200)
LAND, WATER = np.zeros((8, 8)), np.ones((8, 8))
BEYOND = ndimage.distance_transform_edt(~THING) > 3


def drawn(*parts):
    photo = 0.55 + np.random.default_rng(0).normal(0, 0.01, (240, 400, 3))
    for where, colour in ((THING, (0.8, 0.1, 0.1)), *parts):
        photo[where] = colour
    return photo.astype(np.float32)


@pytest.mark.parametrize(("trace", "colour", "surfaces"), [(SHADOW, 0.03, LAND), (MIRROR, (0.65, 0.4, 0.4), WATER)])
def test_a_trace_is_found_only_where_there_is_one(trace, colour, surfaces):
    found = find_traces(drawn((trace, colour)), 3, THING, NOTHING, surfaces)
    assert found[trace].mean() > 0.97 and found[BEYOND].sum() < 3 * trace.sum()
    assert not find_traces(drawn(), 3, THING, NOTHING, surfaces)[BEYOND].any()


@pytest.mark.parametrize(
    "dark",
    [
        abs(Y - 130) < 4,
        np.hypot(X - 136, Y - 128) < 4,
        (X > 110) & (X < 160) & (Y > 40) & (Y < 90),
        (abs(X - 100) < 16) & (Y > 138) & (Y < 200),
    ],
    ids=["kerb", "pebble", "window", "bench in front"],
)
def test_other_dark_things_stay(dark):
    assert not find_traces(drawn((dark & ~THING, 0.03)), 3, THING, NOTHING, LAND)[BEYOND].any()


def test_soft_shade_on_the_wall_behind_goes_too():
    shade = ndimage.gaussian_filter(np.roll(THING & (Y < 100), 5, 1) * 0.4, 4)
    found = find_traces(drawn() * (1 - np.float32(shade * ~THING))[..., None], 3, THING, NOTHING, LAND)
    assert found[(shade > 0.05) & ~THING].mean() > 0.95 and not found[:, 140:].any()


def test_a_shadow_that_reaches_a_neighbour_is_parted_half_way():
    neighbour = np.roll(THING, 100, 1)
    photo = drawn(((abs(Y - 127) < 4) & (X > 113) & (X < 260), 0.2), (neighbour, (0.1, 0.1, 0.8)))
    found = find_traces(photo, 3, THING, neighbour, LAND)
    assert found[127, 116:145].all() and not found[:, 160:].any()


def test_the_shadow_under_a_thing_that_the_frame_cuts_is_found():
    car, under = (X > 250) & (abs(Y - 100) < 30), (X > 260) & (Y >= 130) & (Y < 140)
    photo = drawn((THING, 0.55), (car, (0.8, 0.1, 0.1)), (under, 0.1))
    assert find_traces(photo, 3, car, NOTHING, LAND)[under].all()


@pytest.mark.parametrize("roughness", [0, 0.2])
def test_a_deep_shadow_that_runs_off_the_frame_is_found_even_on_rough_ground(roughness):
    grain = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=X.shape), 5)
    shadow = (abs(Y - 124) < 10) & (X < 90) & ~THING
    photo = drawn((shadow, 0.08)) * np.exp(roughness * grain / grain.std(), dtype=np.float32)[..., None]
    assert find_traces(photo, 3, THING, NOTHING, LAND)[shadow].mean() > 0.97


def test_a_glossy_table_is_known_by_the_pattern_that_it_mirrors():
    stripes = np.where((np.minimum(Y, 259 - Y) // 8 % 2)[..., None], (0.9, 0.8, 0.2), (0.2, 0.3, 0.9))
    photo = drawn((THING, stripes[THING]), (MIRROR, 0.33 + 0.4 * stripes[MIRROR]))
    assert find_traces(photo, 3, THING, NOTHING, LAND)[MIRROR].all()
    mat = drawn((THING, stripes[THING]), (MIRROR, (0.6, 0.7, 0.6)))
    assert not find_traces(mat, 3, THING, NOTHING, LAND)[BEYOND].any()


@pytest.mark.parametrize(("shift", "doubted"), [((-10, 20), True), ((10, 20), False), ((-10, 60), False)])
def test_a_figure_that_stood_behind_the_object_is_reported(shift, doubted):
    other = resized_mask(np.roll(THING, shift, (0, 1)) & ~THING, GRID)
    scene = Scene(Picture(np.uint8(255 * drawn())), analysis={})
    scene.analyst.detected = [Thing("person", other - 0.5)]
    assert bool(rearranged_in(scene, [EditedObject(THING)], 0, False, True)[1]) == doubted
    enlarged = Warp(np.array([[1.2, 0, -20], [0, 1.2, -18]]))
    assert not rearranged_in(scene, [EditedObject(THING, [enlarged])], 0, False, True)[1]


def test_a_basin_is_as_deep_as_its_lowest_way_out():
    light = np.full((7, 9), 5, np.float32)
    light[3, 2:5], light[3, 5:] = 1, 3
    expected = np.zeros_like(light)
    expected[3, 2:5] = 2
    assert np.array_equal(basin_depths(light), expected)


def test_a_black_shadow_moves_with_its_thing():
    photo = Picture(np.uint8(255 * drawn((SHADOW, 0.03))))
    thing = EditedObject(THING, [Warp(np.array([[1.0, 0, 150], [0, 1, 60]]))])
    moved = rearranged(photo, [thing], 0, True, Surroundings(NOTHING, LAND)).pixels
    assert moved[SHADOW].min() > 110 and np.median(moved[np.roll(SHADOW, (60, 150), (0, 1))]) < 60
