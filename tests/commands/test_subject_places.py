"""Where variations place the subject, and what counts as part of it."""

import cv2
import numpy as np
from skimage import data

import keepform
from keepform.files.reading import read_picture
from keepform.imaging.resampling import resized_mask
from keepform.operations.core.scene import Scene
from keepform.operations.generate import kept_whole
from keepform.synthesis.source import Source


def red(pixels):
    return (pixels[..., 0] > 170) & (pixels[..., 1] < 80)


def test_pictures_spread_the_subject_over_the_width(toy):
    middles = [np.nonzero(red(r.pixels))[1].mean() for r in keepform.generate(toy.pixels, 5, fit_steps=toy.steps)]
    assert np.histogram(middles, 3, (20, 140))[0].all()


def test_a_subject_that_the_frame_cuts_stays_at_that_edge(toy):
    photo, mask = toy.pixels[:, 48:], toy.mask[:, 48:]
    for result in keepform.generate(photo, 3, mask=mask, fit_steps=20):
        assert abs(np.nonzero(red(result.pixels))[1].max() - np.nonzero(mask)[1].max()) <= 2


def test_a_pale_bowl_belongs_to_its_dark_contents():
    photo = np.full((240, 240, 3), 0.97, np.float32)
    cv2.rectangle(photo, (60, 90), (180, 175), (0.8, 0.8, 0.8), -1)
    photo[70:110, 65:175] = np.random.default_rng(0).uniform(0, 0.3, (40, 110, 1)) * (1, 1, 2.5)
    subject = resized_mask(Source(photo, 3).survey.subject, (240, 240))
    assert subject[72:175, 65:175].all()
    assert not subject[195:].any()


def test_quality_tells_the_subject_from_what_is_beside_it():
    photo = read_picture(data.astronaut())
    subject = resized_mask(kept_whole(Scene(photo), None, keepform.mask(photo)), (256, 256))
    assert subject[[20, 60, 180], [110, 112, 80]].all()  # hair, face and suit
    assert not subject[:60, 200:].any()  # the model shuttle
