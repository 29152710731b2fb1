import numpy as np
import pytest

from keepform.objects.remnants import completed

Y, X = np.mgrid[:240, :320]
BODY = (np.abs(X - 160) < 40) & (np.abs(Y - 130) < 50)
AERIAL = (np.abs(X - 160) < 3) & (Y > 64) & (Y <= 80)
RED, NAVY = (0.8, 0.15, 0.1), (0.1, 0.1, 0.2)


def added(*parts, body=RED, mask=BODY):
    photo = np.zeros((240, 320, 3)) + np.array([0.6, 0.7, 0.6])
    for where, colour in ((BODY, body), *parts):
        photo[where] = colour
    photo += np.random.default_rng(0).normal(0, 0.01, photo.shape)
    whole = completed(photo.astype(np.float32), 3, mask)
    assert whole[mask].all()
    return whole & ~mask


def test_a_thin_part_in_the_objects_colour_is_added_and_little_else():
    new = added((AERIAL, RED))
    assert new[AERIAL].mean() > 0.9
    assert new.sum() < 1.3 * AERIAL.sum()


def test_a_right_mask_stays_as_it_is():
    assert not added().any()


@pytest.mark.parametrize(
    "other",
    [
        pytest.param((AERIAL, (0.1, 0.2, 0.9)), id="touches it, in another colour"),
        pytest.param((np.roll(AERIAL, -6, 0), RED), id="in its colour, but apart"),
        pytest.param(((np.abs(X - 160) < 3) & (Y > 45) & (Y <= 80), RED), id="leads far away"),
    ],
)
def test_another_object_is_left(other):
    assert not added(other).any()


def test_a_dark_objects_shadow_is_left_though_its_aerial_is_taken():
    shadow = (X >= 200) & (X < 214) & (Y > 170) & (Y < 180)
    new = added((AERIAL, NAVY), (shadow, NAVY), body=NAVY)
    assert new[AERIAL].mean() > 0.9
    assert not new[shadow].any()


def test_a_part_selected_on_purpose_is_not_completed():
    assert not added(mask=(np.abs(X - 160) < 28) & (np.abs(Y - 130) < 38)).any()


def test_a_neighbour_in_the_objects_colour_is_left_if_an_edge_parts_them():
    assert not added((AERIAL, RED), (AERIAL & (Y == 80), NAVY)).any()


def test_a_loose_mask_is_not_completed():
    loose = (np.abs(X - 160) < 50) & (np.abs(Y - 130) < 55)
    assert not added((AERIAL, RED), mask=loose).any()
