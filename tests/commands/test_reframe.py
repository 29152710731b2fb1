"""`reframe` and `outpaint --aspect`, on drawn scenes whose things are known."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms

import keepform
from keepform.imaging.separable import resampled
from keepform.synthesis.retargeting.maps import Maps, Protected
from keepform.synthesis.retargeting.planning import plan_for
from keepform.synthesis.source import Source
from tests.commands.test_subject_places import analysed_as, red

SHAPE, SAND = (120, 200), (190, 170, 120)


def scene(*boxes):
    """Sky over sand, with a red figure of random pixels in each (left, top, right, bottom). Also their masks."""
    rng, rows = np.random.default_rng(0), np.arange(SHAPE[0])[:, None, None]
    photo = np.where(rows < 50, [110, 160, 235] + rows // 4, rng.normal(0, 4, (*SHAPE, 1)) + SAND)
    masks = [np.zeros(SHAPE, bool) for _ in boxes]
    for mask, (left, top, right, bottom) in zip(masks, boxes, strict=True):
        mask[top:bottom, left:right] = True
        photo[mask] = rng.integers((200, 0, 0), (256, 60, 256), (mask.sum(), 3))
    return photo.astype(np.uint8), masks


def places_of(part, pixels):
    """Each (row, column) at which the picture holds exactly these pixels."""
    if np.greater(part.shape, pixels.shape).any():
        return []
    likely = np.argwhere(cv2.matchTemplate(pixels, part, cv2.TM_SQDIFF) < 20 * part.size).tolist()
    return [(y, x) for y, x in likely if np.array_equal(pixels[y : y + part.shape[0], x : x + part.shape[1]], part)]


def test_where_a_crop_will_do_nothing_is_invented_and_the_report_is_true(monkeypatch):
    photo, (mask,) = scene((160, 40, 180, 95))  # which a centre crop would cut
    analysed_as(monkeypatch, ("person", mask))
    (result,) = keepform.reframe(photo, "1:1")
    ((top, left),) = places_of(result.pixels, photo)
    assert (result.pixels.shape, top, red(result.pixels).sum()) == ((120, 120, 3), 0, mask.sum())
    assert f"is 120x120: cropped {left} px at the left" in result.report[0]


@pytest.mark.parametrize("aspect", [(1, 1), (9, 16), (4, 1)])
def test_people_whom_no_crop_holds_stay_whole_once_and_in_order(monkeypatch, aspect):
    boxes = (25, 35, 55, 100), (150, 30, 178, 98)
    photo, masks = scene(*boxes)
    analysed_as(monkeypatch, *(("person", mask) for mask in masks))
    pixels = keepform.reframe(photo, aspect)[0].pixels
    (first,), (second,) = (places_of(photo[top:bottom, left:right], pixels) for left, top, right, bottom in boxes)
    assert first[1] < second[1] and first[0] - second[0] == 5
    assert red(pixels).sum() == np.sum(masks)
    assert abs(pixels.shape[1] / aspect[0] - pixels.shape[0] / aspect[1]) * min(aspect) <= 1


def test_an_edge_that_cuts_the_subject_is_not_extended(monkeypatch):
    photo, (mask,) = scene((30, 55, 170, 120))
    analysed_as(monkeypatch, ("person", mask))
    for result in (keepform.reframe(photo, "9:16")[0], keepform.outpaint(photo, aspect="9:16")):
        assert places_of(photo[55:, 30:170], result.pixels)[0][0] == len(result.pixels) - 65
    assert result.pixels.shape == (356, 200, 3)


def test_a_subject_cut_at_both_ends_gets_a_blurred_border_and_is_told(monkeypatch):
    photo, (mask,) = scene((20, 0, 180, 120))
    analysed_as(monkeypatch, ("person", mask))
    (result,) = keepform.reframe(photo, "9:16")
    ((top, _),) = places_of(photo[:, 20:180], result.pixels)
    assert np.abs(np.diff(result.pixels[:top].astype(int), axis=1)).max() < 8
    assert "blurred border" in result.report[0]


@pytest.mark.parametrize(("side", "turns"), [("top", 0), ("right", 1), ("bottom", 2), ("left", 3)])
def test_space_leaves_that_side_free_of_the_subject(side, turns):
    photo, (mask,) = scene((45, 20, 160, 100))
    pixels = keepform.reframe(photo, "3:2", space=side, mask=mask)[0].pixels
    turned = np.rot90(red(pixels), turns)
    assert np.flatnonzero(turned.any(1))[0] >= 0.28 * len(turned)
    assert len(places_of(photo[20:100, 45:160], pixels)) == 1


@settings(max_examples=8)
@given(
    st.integers(0, 150),
    st.integers(0, 80),
    st.integers(8, 190),
    st.integers(8, 110),
    st.floats(-1.5, 1.5),
    st.sampled_from([None, (0, 0), (1, 1)]),
)
def test_any_plan_has_the_aspect_and_copies_what_must_be_whole(left, top, width, height, log_aspect, space):
    photo, (mask,) = scene((left, top, left + width, top + height))
    thing = Protected(mask, 9, 1e4, 9, closes=True, strict=True)
    maps = Maps(Source(photo / np.float32(255), 3), np.zeros((4, 4)), [thing])
    plan = plan_for(maps, aspect := np.exp(log_aspect), space)
    assert abs(len(plan.lines[1]) - 1 - aspect * (len(plan.lines[0]) - 1)) <= (1 + aspect) / 2
    for axis, lines in enumerate(plan.lines):
        own = np.flatnonzero(mask.any(1 - axis))
        assert lines[(lines > own[0] - 0.01) & (lines < own[-1] + 1.01)] == pytest.approx([*own, own[-1] + 1])
        assert 0.4 < np.diff(lines).min() <= np.diff(lines).max() < 2
        assert plan.padded or not (plan.extended[axis] * [own[0] == 0, own[-1] == SHAPE[axis] - 1]).any()


@pytest.mark.parametrize("size", [(31, 17), (90, 75)])
def test_even_resampling_is_pillows_lanczos(size):
    image = np.random.default_rng(0).random((40, 60), np.float32)
    ours = resampled(image[..., None], np.linspace(0, 40, size[1] + 1), np.linspace(0, 60, size[0] + 1))[..., 0]
    theirs = np.asarray(Image.fromarray(image).resize(size, Image.Resampling.LANCZOS))
    assert np.abs(ours - theirs)[6:-6, 6:-6].max() < 1e-4


def test_the_command_writes_each_shape_says_what_it_did_and_replays(toy_files, cli):
    run = cli("reframe", "toy.png", "--aspect", "1.91:1", "--aspect", "4:3", "--size", "50x70", "--mask", "mask.png")
    paths = [Path("out", f"toy-reframe-{shape}.png") for shape in ("1.91by1", "4by3", "50x70")]
    assert (run.status, run.out.split()) == (0, list(map(str, paths)))
    assert "4:3 is 160x120: unchanged" in run.err and "resampled to" in run.err
    assert Image.open(paths[2]).size == (50, 70)
    assert all(keepform.replay(path).png() == path.read_bytes() for path in paths)


def test_a_folder_gets_only_the_shapes_that_it_lacks(toy_files, cli):
    Path("in").mkdir()
    Path("toy.png").rename("in/toy.png")
    assert cli("reframe", "in", "--aspect", "1:1").status == 0
    run = cli("reframe", "in", "--aspect", "1:1", "--aspect", "3:2")
    assert (run.status, "at 1:1" in run.err, "at 3:2" in run.err, len(run.out.split())) == (0, False, True, 2)


def test_depth_alpha_and_profile_survive(toy, tmp_path):
    deep = keepform.reframe(toy.pixels[..., 0] * np.uint16(257), size=(64, 64))[0].pixels
    assert (deep.shape, deep.dtype, (deep % 257).any()) == ((64, 64), np.uint16, True)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(np.dstack([toy.pixels, toy.mask * np.uint8(255)])).save(tmp_path / "a.png", icc_profile=profile)
    (result,) = keepform.reframe(tmp_path / "a.png", "1:4", mask=toy.mask)
    assert (result.picture.icc, (result.pixels[..., 3] > 0).sum()) == (profile, toy.mask.sum())


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("reframe", "give --aspect or --size"),
        ("reframe --aspect wide", "--aspect wide is not W:H"),
        ("reframe --aspect 16:0", "two positive numbers"),
        ("reframe --aspect 1:2:3", "is not W:H"),
        ("reframe --aspect 1:1 --aspect 100:1", "--aspect 100:1 is past the limit"),
        ("reframe --aspect 1:1 --size 9000x9000", "times the area"),
        ("reframe --size 2000x20", "--size 2000x20 is past the limit"),
        ("reframe --aspect 1:1 --aspect 2:1 -o -", "not 2"),
        ("reframe --aspect 1:1 -o toy.png", "--force"),
        ("outpaint", "one of --size and --aspect"),
        ("outpaint --aspect 1:1 --size 300x300", "one of --size and --aspect"),
        ("outpaint --aspect 4:3", "already 4:3"),
    ],
)
def test_bad_requests_are_named_and_write_nothing(toy_files, cli, command, named):
    name, *flags = command.split()
    run = cli(name, "toy.png", *flags)
    assert (run.status, named in run.err, len(list(toy_files.iterdir()))) == (2, True, 2), run.err
