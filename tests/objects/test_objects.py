import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from keepform.objects.matting import cut_out
from keepform.objects.warps import Warp, onto_outline
from keepform.placement import Placement

Y, X = np.mgrid[:400, :400]
RADIUS = np.hypot(X - 200, Y - 200)
WHOLE = slice(0, 400), slice(0, 400)


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def test_a_soft_edge_leaves_its_old_background_behind():
    matte = np.clip((102 - RADIUS) / 4, 0, 1)[..., None]
    photo = (matte * [0.9, 0.1, 0.1] + (1 - matte) * [0.1, 0.9, 0.1]).astype(np.float32)
    blue = np.zeros_like(photo) + np.float32([0.1, 0.1, 0.9])
    expected = matte * [0.9, 0.1, 0.1] + (1 - matte) * blue
    cut_out(photo, RADIUS < 100).paste(blue, Warp(np.eye(2, 3)))
    edge = np.abs(RADIUS - 100) < 2
    assert blue[edge, 1].mean() < 0.15  # a hard cut would leave 0.2
    assert np.abs(blue - expected)[edge].mean() < 0.04


@given(st.floats(0.4, 1.8), st.floats(-180, 180), st.booleans())
def test_warps_agree_with_opencv_and_leave_no_holes(scale, degrees, flip):
    mask = (np.abs(X - 190) < 60) & (np.abs(Y - 200) < 30) & (X + Y > 330)
    warp = Warp(Placement((12, -7), scale, degrees, flip).matrix(mask))
    layer, window = warp.pull(mask.astype(np.float32), WHOLE, (400, 400))
    ours = np.zeros((400, 400), bool)
    ours[window] = layer > 0.5
    turn = cv2.getRotationMatrix2D((190, 200), -degrees, scale) + np.array([[0, 0, 12], [0, 0, -7]])
    source = np.roll(mask[:, ::-1], -19, 1) if flip else mask
    assert overlap(ours, cv2.warpAffine(source.astype(np.float32), turn, (400, 400)) > 0.5) > 0.97


def test_a_bulge_moves_the_outline_there_and_nothing_opposite():
    disc = RADIUS < 100
    bulged = 100 + 25 * np.exp(-8 * np.arctan2(Y - 200, X - 200) ** 2) > RADIUS
    x, y = onto_outline(disc, bulged).origins(np.arange(400), np.arange(400))
    assert overlap(np.hypot(x - 200, y - 200) < 100, bulged) > 0.985
    assert np.array_equal(x[190:210, 100:104], X[190:210, 100:104])
    assert (np.diff(x[200, 100:325]) > 0).all()  # stretched, never folded
