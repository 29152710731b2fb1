"""--invert, --grow, --clear and --segmenter, through the commands."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import keepform
from keepform.cli.main import keepform as root
from keepform.files.masks import read_mask


def pixels(path):
    return np.asarray(Image.open(path))


@pytest.fixture
def negative(toy, toy_files):
    Image.fromarray(~toy.mask).save("negative.png")


def test_every_command_with_a_mask_inverts_and_grows():
    for command in [*root.commands.values(), *root.commands["evaluate"].commands.values()]:
        flags = {flag for param in command.params for flag in param.opts}
        assert "--mask" not in flags or {"--invert", "--grow"} <= flags


def test_inverting_comes_before_growing(cli, toy, negative):
    assert cli("mask", "toy.png", "--mask", "negative.png", "--invert", "--grow", 3, "-o", "m.png").status == 0
    assert np.array_equal(pixels("m.png") > 0, ndimage.distance_transform_edt(~toy.mask) <= 3)


def test_an_inverted_negative_edits_as_the_mask_does(cli, negative):
    assert "--invert" in cli("remove", "toy.png", "--mask", "negative.png").err
    expected = keepform.remove("toy.png", "mask.png", shadow=False, fit_steps=2).pixels
    assert np.array_equal(
        keepform.remove("toy.png", "negative.png", invert=True, shadow=False, fit_steps=2).pixels, expected
    )


@pytest.mark.parametrize("name", ["white.png", "surround.jpg", "m.webp", "m.tif"])
@pytest.mark.parametrize("photo", ["toy.png", "negative.png"])
def test_a_written_white_surround_is_not_doubted(cli, toy, negative, name, photo):
    assert cli("mask", photo, "--mask", "negative.png", "--no-invert", "-o", name).status == 0
    assert np.array_equal(read_mask(name, (160, 120)), ~toy.mask)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("remove toy.png --mask mask.png --shadow negative.png", "give --shadow the mask that it writes"),
        ("reshape toy.png --mask mask.png --to toy.png", "toy.png is the photo itself"),
        ("generate toy.png --text snow --region negative.png", "keepform mask PHOTO --mask negative.png"),
        ("evaluate control toy.png toy.png --mask negative.png", "--no-invert"),
        ("move toy.png --mask mask.png --by 5,0 --grow -40", "--grow -40 shrinks"),
        ("generate toy.png --invert", "--invert changes a selection"),
        ("fit toy.png --grow 2", "--grow changes a selection"),
        ("remove toy.png --clear", "toy.png has none"),
        ("remove toy.png --clear --point 5,5", "Leave out --point"),
        ("remove toy.png --clear --grow 2", "Leave out --grow"),
        ("remove toy.png --clear --shadow mask.png", "Leave out --shadow"),
    ],
)
def test_refusals(cli, negative, command, words):
    run = cli(*command.split())
    assert run.status == 2 and words in run.err


def test_clear_can_write_a_jpeg(cli, toy, toy_files):
    Image.fromarray(np.dstack([toy.pixels, ~toy.mask * np.uint8(255)])).save("holed.png")
    assert cli("remove", "holed.png", "--clear", "--fit-steps", 2, "-o", "filled.jpg").status == 0
    assert pixels("filled.jpg").shape == (120, 160, 3)


def test_python_takes_exclude_as_the_commands_do(toy_files):
    with pytest.raises(keepform.InputError, match="--exclude needs"):
        keepform.remove("toy.png", exclude=[(5, 5)])
    with pytest.raises(TypeError, match="exclude"):
        keepform.paint("toy.png", "toy.png", exclude=[(5, 5)])
