import numpy as np
import pytest
from scipy import ndimage

from keepform.detail.source import Source
from keepform.objects.bridging import Bridge
from keepform.objects.focusing import refocus
from keepform.objects.mending import drawn_across, mend
from keepform.objects.shadows import find_shadow

Y, X = np.mgrid[:150, :200]
HOLE = np.hypot(X - 100, Y - 75) < 28
WALL, FLOOR, GRAIN = np.array([0.8, 0.8, 0.7]), np.array([0.3, 0.2, 0.15]), 0.01


def below(degrees):
    return Y - 75 - np.tan(np.radians(degrees)) * (X - 100)


def room(degrees, seed=0):
    clean = np.where(below(degrees)[..., None] > 0, FLOOR, WALL)
    return (clean + np.random.default_rng(seed).normal(0, GRAIN, (150, 200, 1))).astype(np.float32)


def behind_a_ball(background):
    source = Source(np.where(HOLE[..., None], np.float32([0, 1, 0]), background), 3)
    return source, Bridge(source, ndimage.binary_dilation(HOLE))


@pytest.mark.parametrize("degrees", [0, 17, -28])
def test_a_slanted_edge_is_carried_across_a_hole(degrees):
    source, bridge = behind_a_ball(room(degrees))
    lines, doubt = bridge.across(source.pixels)
    clear = HOLE & (np.abs(below(degrees)) > 3)
    assert np.abs(lines - room(degrees))[clear].max() < 0.1
    assert np.median(doubt[HOLE]) < 0.05
    origins = bridge.origins((150, 200))
    assert not HOLE[*origins].any()
    assert np.array_equal(below(degrees)[*origins][clear] > 0, below(degrees)[clear] > 0)


def test_a_bridge_doubts_a_hole_whose_sides_never_agree():
    source, bridge = behind_a_ball(np.dstack([(X > 100), (Y > 75), (X + Y > 175)]).astype(np.float32))
    assert bridge.across(source.pixels)[1][72:79, 97:104].mean() > 0.3


def mended(fill):
    source, bridge = behind_a_ball(room(17))
    filled = np.where(HOLE[..., None], fill, source.pixels)
    mend(filled, source, drawn_across(source, bridge), HOLE, np.random.default_rng(0))
    return filled


def test_a_fill_with_a_broken_edge_gets_the_true_one_and_grain():
    filled = mended(np.roll(room(17, seed=1), 12, 0))
    assert np.abs(filled - room(17))[HOLE & (np.abs(below(17)) > 3)].max() < 0.2  # it was 0.6
    assert filled[HOLE & (below(17) > 5) & (below(17) < 12), 0].std() == pytest.approx(GRAIN, rel=0.4)


def test_a_right_fill_is_not_mended():
    assert np.array_equal(mended(room(17, seed=1))[HOLE], room(17, seed=1)[HOLE])


@pytest.mark.parametrize(("given", "wanted"), [(0.65, 1), (1.5, 1.5)])
def test_a_soft_fill_is_sharpened_to_match_and_a_sharp_one_left(given, wanted):
    grain = np.random.default_rng(0).normal(0, 0.04, (150, 200, 1)).astype(np.float32).repeat(3, 2)
    source, bridge = behind_a_ball(0.5 + grain)
    bridge = Bridge(source, hidden := ndimage.binary_dilation(HOLE, iterations=6))
    filled = 0.5 + grain * np.where(hidden, np.float32(given), 1)[..., None]
    refocus(filled, source, bridge)
    assert filled[HOLE].std() == pytest.approx(0.04 * wanted, rel=0.12)
    assert filled[HOLE].mean() == pytest.approx(0.5, abs=0.005)
    assert np.array_equal(filled[~hidden], (0.5 + grain)[~hidden])


def test_a_shadows_faint_rim_is_found_and_a_sharp_shadow_gets_none():
    box = (np.abs(X - 70) < 35) & (Y > 30) & (Y < 110)
    core = (X >= 105) & (X < 125) & (Y > 92) & (Y < 116)
    rim = (X >= 125) & (X < 135) & (Y > 92) & (Y < 116)

    def found(light):
        ground = 0.6 * np.select([core, rim], [0.5, light], 1) + np.random.default_rng(0).normal(0, 0.02, X.shape)
        return find_shadow(Source(np.where(box, 0.9, ground)[..., None].astype(np.float32), 1), box)

    outer = rim & (X >= 131) & (np.abs(Y - 104) < 8)
    assert found(0.88)[core | outer].all()
    assert found(1)[outer].mean() < 0.5
