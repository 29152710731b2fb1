import numpy as np
import pytest

from keepform.perception.prominence import box_prompts, main_subject, point_prompts
from keepform.synthesis.source import Source

Y, X = np.mgrid[:96, :128]
BALL, PEBBLE, SKY = np.hypot(X - 70, Y - 55) < 20, np.hypot(X - 16, Y - 80) < 6, Y < 25
SPOT = np.hypot(X - 70, Y - 55) < 9
GHOST = np.hypot(X - 60, Y - 50) < 34  # outlines nothing in the photo
NOTHING = np.zeros_like(BALL)


@pytest.fixture(scope="module")
def source():
    photo = np.zeros((96, 128, 3)) + np.array([0.4, 0.5, 0.3])
    for where, colour in ((SKY, (0.6, 0.8, 1)), (BALL, (0.9, 0.1, 0.1)), (SPOT, (1, 1, 1)), (PEBBLE, (0, 0, 0.3))):
        photo[where] = colour
    return Source((photo + np.random.default_rng(0).normal(0, 0.005, photo.shape)).astype(np.float32), 3)


def logits(*masks):
    return np.where(masks, np.float32(5), np.float32(-5))


@pytest.mark.parametrize("rival", [SKY, ~SKY & ~BALL, PEBBLE, SPOT, GHOST, NOTHING, ~NOTHING])
def test_the_ball_beats_a_surer_rival(source, rival):
    assert np.array_equal(main_subject(source, logits(rival, BALL), np.array([0.97, 0.93])) > 0, BALL)


def test_a_wall_that_runs_off_the_photo_loses_to_a_smaller_object():
    wall, ball = X < 70, np.hypot(X - 95, Y - 48) < 10
    source = Source(np.select([wall, ball], [0.9, 0.1], 0.5)[..., None].astype(np.float32), 1)
    assert np.array_equal(main_subject(source, logits(wall, ball), np.array([0.99, 0.9])) > 0, ball)


def test_an_unsure_proposal_loses(source):
    assert np.array_equal(main_subject(source, logits(BALL, SPOT), np.array([0.5, 0.95])) > 0, SPOT)


def test_a_subject_comes_with_what_it_holds_and_not_with_its_neighbour(source):
    assert np.array_equal(
        main_subject(source, logits(BALL & ~SPOT, SPOT, PEBBLE), np.array([0.95, 0.7, 0.9])) > 0, BALL
    )


def test_boxes_come_best_first_and_once_each(source):
    boxes = box_prompts(source, logits(PEBBLE, BALL, np.roll(BALL, 1, 1), NOTHING), np.array([0.9, 0.9, 0.8, 0.9]))
    assert np.allclose(boxes * (128, 96), [[(51, 36), (90, 75)], [(11, 75), (22, 86)]])
    assert np.array_equal(box_prompts(source, logits(NOTHING), np.ones(1)), [[(0, 0), (1, 1)]])


def test_something_striking_is_tried_though_it_is_off_the_grid():
    source = Source(np.where(PEBBLE[..., None], np.float32([0, 0, 0.3]), np.float32([0.4, 0.5, 0.3])), 3)
    x, y = (point_prompts(source) * (128, 96)).astype(int).T
    assert PEBBLE[y, x].any()
