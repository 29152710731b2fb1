"""The warp that gives a picture a new layout."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

from keepform.imaging import remapping
from keepform.imaging.lines import joined
from keepform.synthesis.scenes.relayout import Leeway, Limits, Mesh, new_layout

SHAPE = 150, 200
Y, X = np.indices(SHAPE)


@pytest.mark.parametrize("seed", range(3))
def test_a_disc_stays_round_and_a_line_straight_while_the_layout_changes(seed):
    disc, ends = np.hypot(Y - 50, X - 45) < 22, np.array([[20, 135], [185, 70]])
    line = cv2.line(np.zeros(SHAPE, np.uint8), *ends.tolist(), 255, 2, cv2.LINE_AA) / 255
    leeway = np.where(ndimage.binary_dilation(disc, iterations=6)[..., None], Leeway(0.05, 0.05, 0.05, 0.3), 0.5)
    limits = Limits(1 / leeway, ends[None] / SHAPE[::-1], [disc], [disc], np.zeros(SHAPE, bool), np.zeros((*SHAPE, 1)))
    warp, change = new_layout(mesh := Mesh(SHAPE), limits, np.ones(SHAPE), 0.5, np.random.default_rng(seed))
    shown = mesh.warped(np.dstack([disc, line, X / 200, Y / 150]).astype(np.float32), warp)

    small, large = np.sqrt(np.linalg.eigvalsh(np.cov(np.nonzero(shown[..., 0] > 0.5))))
    assert large / small < 1.12
    columns = np.flatnonzero(shown[..., 1].sum(0) > 1)[5:-5]
    middle = np.average(Y[:, columns], 0, shown[:, columns, 1])
    assert np.abs(middle - np.polyval(np.polyfit(columns, middle, 1), columns)).max() < 2
    # It neither folds nor reads past the photo's edge, and it is more than a shift and a zoom.
    assert (np.diff(shown[3:-3, 3:-3, 2], axis=1) > -1e-3).all() and (
        np.diff(shown[3:-3, 3:-3, 3], axis=0) > -1e-3
    ).all()
    assert change > 0.03


def test_parts_of_one_line_are_joined_and_a_neighbour_is_not():
    segments = np.array([[[0.1, 0.2], [0.3, 0.3]], [[0.5, 0.4], [0.7, 0.5]], [[0.5, 0.5], [0.7, 0.6]]])
    np.testing.assert_allclose(joined(segments), [[[0.1, 0.2], [0.7, 0.5]]] * 2 + [segments[2]], atol=1e-9)


def test_a_shift_is_read_exactly_across_tiles(monkeypatch):
    monkeypatch.setattr(remapping, "TILE", 32)
    image = np.random.default_rng(0).random((90, 70, 1), np.float32)
    moved = remapping.remapped(image, (80, 60), lambda y, x: np.meshgrid(y + 7.0, x + 3.0, indexing="ij"))
    np.testing.assert_allclose(moved, image[7:87, 3:63], atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_new_layout_keeps_the_share_of_land(seed):
    land, none = np.float32(Y > 40 + X / 4)[..., None], np.zeros(SHAPE, bool)
    limits = Limits(np.full((*SHAPE, 4), 2.0), np.array([[[0, 0.1], [0.1, 0.1]]]), [], [], none, land)
    warp, change = new_layout(mesh := Mesh(SHAPE), limits, np.ones(SHAPE), 0.5, np.random.default_rng(seed))
    assert change > 0.025
    assert mesh.warped(land, warp).mean() == pytest.approx(land.mean(), abs=0.025)
