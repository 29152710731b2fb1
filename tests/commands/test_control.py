from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import keepform
from keepform.files.masks import mask_picture
from keepform.files.reading import read_picture
from keepform.operations.remove import Remove
from keepform.perception.segmentation import Segmenter
from keepform.scene.scene import Scene
from keepform.studio.previews import preview

Y, X = np.mgrid[:120, :160]


def red(pixels):
    pixels = np.asarray(pixels)
    return (pixels[..., 0] > 170) & (pixels[..., 1] < 100)


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def shifted(mask, dx, dy=0):
    return np.roll(mask, (dy, dx), (0, 1))


def test_a_shift_moves_the_object_and_its_shadow_and_nothing_else(toy):
    pixels = keepform.move(toy.pixels, toy.mask, by=(60, 4), fit_steps=toy.steps).pixels
    core = ndimage.binary_erosion(toy.mask, iterations=2)
    assert np.array_equal(pixels[shifted(core, 60, 4)], toy.pixels[core])
    assert overlap(red(pixels), shifted(toy.mask, 60, 4)) > 0.95
    assert pixels[toy.shadow, 0].mean() == pytest.approx(190, abs=10)
    assert pixels[shifted(toy.shadow, 60, 4), 0].mean() < 140
    both = toy.mask | toy.shadow
    away = ndimage.distance_transform_edt(~(both | shifted(both, 60, 4))) > 10
    assert np.array_equal(pixels[away], toy.pixels[away])


def test_a_removal_leaves_sand_as_grainy_as_the_rest(toy):
    pixels = keepform.remove(toy.pixels, toy.mask, fit_steps=toy.steps).pixels
    hole = (toy.mask | toy.shadow) & (Y > 54)
    assert np.allclose(pixels[hole].mean(0), (190, 170, 120), atol=6)
    assert 0.75 * 9 < pixels[hole, 0].std() < 1.3 * 9
    assert not red(pixels).any()


def test_shadows_can_be_left_or_given(toy):
    tip = toy.shadow & (X > 72)
    assert np.array_equal(
        keepform.remove(toy.pixels, toy.mask, shadow=False, fit_steps=toy.steps).pixels[tip], toy.pixels[tip]
    )
    stain = (np.abs(X - 130) < 6) & (np.abs(Y - 100) < 6)
    pixels = keepform.remove(toy.pixels, toy.mask, shadow=stain, fit_steps=toy.steps).pixels
    assert np.array_equal(pixels[tip], toy.pixels[tip])
    assert (pixels[stain] != toy.pixels[stain]).mean() > 0.8


def test_several_copies_from_the_command_line_replay(toy, toy_files, cli):
    flags = "--by -32,0 --by 70,0 --scale 0.6 --scale 1.3 --rotate 0 --rotate 90 --anchor centre --copy -o a.png"
    assert cli("move", "toy.png", "--mask", "mask.png", *flags.split(), "--fit-steps", toy.steps).status == 0
    small = ((X - 18) / 8.4) ** 2 + ((Y - 72) / 13.2) ** 2 <= 1
    turned = ((X - 120) / 28.6) ** 2 + ((Y - 72) / 18.2) ** 2 <= 1
    assert overlap(red(Image.open("a.png")), toy.mask | small | turned) > 0.93
    assert np.array_equal(keepform.replay("a.png"), Image.open("a.png"))


@pytest.mark.parametrize("scale", [0.6, 1.3])
def test_a_scaled_object_still_stands_on_the_ground(toy, scale):
    rows = np.flatnonzero(red(keepform.move(toy.pixels, toy.mask, scale=scale, fit_steps=toy.steps)).any(1))
    assert (rows[-1], len(rows)) == pytest.approx((94, 45 * scale), abs=1.5)


def test_two_objects_go_their_own_ways_and_one_flips(toy):
    top, bottom = toy.mask & (Y < 72), toy.mask & (Y >= 72)
    result = keepform.move(toy.pixels, [top, bottom], by=[(40, 0), (80, 0)], flip=[True, False], fit_steps=toy.steps)
    assert overlap(red(result), shifted(top, 40) | shifted(bottom, 80)) > 0.9
    assert np.array_equal(result.pixels[62:68, 83:98], toy.pixels[62:68, 43:58][:, ::-1])


@pytest.mark.parametrize("width", [10, 19])
def test_texture_follows_a_new_outline(toy, width):
    outline = ((X - 50) / width) ** 2 + ((Y - 72) / 22) ** 2 <= 1
    pixels = keepform.reshape(toy.pixels, toy.mask, to=outline, fit_steps=toy.steps).pixels
    assert overlap(red(pixels), outline) > 0.9
    columns = np.arange(50 - width // 2, 47 + width)
    assert np.allclose(pixels[72, columns, 1], 30 + (columns - 50) * 14 / width, atol=2.5)
    assert np.array_equal(pixels[:, 90:], toy.pixels[:, 90:])


def test_a_preview_is_small_and_shows_the_edit(toy):
    photo, mask = (x.repeat(4, 0).repeat(4, 1) for x in (toy.pixels, toy.mask))
    small = preview(Scene(read_picture(photo)), Remove(), {"mask": mask_picture(mask)})
    assert small.size[0] < 400
    assert not red(small.pixels).any()
    assert np.abs(np.asarray(small.pil().resize((160, 120)), int) - toy.pixels)[:, 100:].mean() < 3


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("move --mask mask.png --by -500,0", "wholly off"),
        ("move --mask mask.png", "Nothing would move"),
        ("move --mask mask.png --scale 0", "--scale"),
        ("move --mask mask.png --by 1,0 --by 2,0 --by 3,0 --scale 1 --scale 2", "--scale is given 2 times"),
        ("move --by 5,0", "Say which object"),
        ("remove --point 500,5", "outside toy.png"),
        ("remove --mask mask.png --point 5,5", "already selects"),
        ("remove --mask all.png", "no background"),
        ("reshape --mask mask.png --to square.png", "another shape"),
        ("mask --box 50,50,10,10", "--box"),
        ("mask --exclude 5,5", "--exclude needs"),
    ],
)
def test_bad_requests_say_why_before_any_fit(toy_files, cli, monkeypatch, command, problem):
    monkeypatch.setattr("keepform.scene.drafter.fitted", None)
    Image.new("L", (160, 120), 255).save("all.png")
    Image.new("L", (99, 99), 255).save("square.png")
    refused = cli(command.split()[0], "toy.png", *command.split()[1:])
    assert (refused.status, Path("out").exists()) == (2, False)
    assert problem in refused.err


def test_sam_selects_by_point_by_box_and_unprompted(toy, toy_files, cli):
    segmenter = Segmenter(read_picture(toy.pixels))
    assert overlap(segmenter.select([(50, 72)]), toy.mask) > 0.85
    assert overlap(segmenter.select(box=(34, 48, 66, 96)), toy.mask) > 0.85
    sand = segmenter.select([(130, 100)], exclude=[(50, 72)])
    assert sand[toy.mask].mean() < 0.2 < sand[60:].mean()
    assert cli("mask", "toy.png", "-o", "found.png").out.split() == ["found.png", "found-overlay.png"]
    assert overlap(np.asarray(Image.open("found.png")) > 0, toy.mask) > 0.85
    assert np.array_equal(np.asarray(Image.open("found-overlay.png"))[65:80, 45:55], toy.pixels[65:80, 45:55])
