"""`reframe` and `outpaint --aspect`, on drawn scenes whose things are known."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms
from skimage import data

import keepform
from keepform.imaging.resampling import resized
from keepform.imaging.separable import resampled
from keepform.operations import reframe
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.analysis.findings import GRID, Thing
from keepform.perception.critic import Flaws
from keepform.perception.probe import KINDS
from keepform.scene.judging import Verdict
from keepform.synthesis.retargeting.maps import Maps
from keepform.synthesis.retargeting.planning import plan_for
from keepform.synthesis.retargeting.things import NEVER, Protected
from keepform.synthesis.source import Source

SHAPE, SAND = (120, 200), (190, 170, 120)


def scene(*boxes):
    """Sky over sand, with a red figure of random pixels in each (left, top, right, bottom). Also their masks."""
    rng, rows = np.random.default_rng(0), np.arange(SHAPE[0])[:, None, None]
    photo = np.where(rows < 50, [110, 160, 225] + rows // 4, SAND) + rng.normal(0, 3, (*SHAPE, 1))
    masks = [np.zeros(SHAPE, bool) for _ in boxes]
    for mask, (left, top, right, bottom) in zip(masks, boxes, strict=True):
        mask[top:bottom, left:right] = True
        photo[mask] = rng.integers((200, 0, 0), (256, 60, 256), (mask.sum(), 3))
    return photo.astype(np.uint8), masks


def figure(x, top, head=9):
    """The boxes of a head, a body with outstretched arms, and legs, which together are 7 heads tall."""
    return [
        (x - head // 2, top, x + head // 2 + 1, top + head),
        (x - head, top + head, x + head, top + 4 * head),
        (x - 4 * head, top + head + 1, x + 4 * head, top + head + 4),
        (x - head // 2, top + 4 * head, x + head // 2 + 1, top + 7 * head),
    ]


def analysed_as(monkeypatch, *things):
    found = [Thing(label, resized(mask, GRID) - 0.5) for label, mask in things]
    parts = {"detected": [one for one in found if one.label != "lettering"], "unnamed": []}
    parts["lettering"] = [one for one in found if one.label == "lettering"]
    parts["saliency"] = np.float32(0.2 + 0.7 * np.any([mask for _, mask in things], 0))
    for name, part in parts.items():
        monkeypatch.setattr(Analyst, name, part, raising=False)


def red(pixels):
    return (pixels[..., 0] > 190) & (pixels[..., 1] < 70)


def window_of(result, photo):
    """Left, top, right and bottom of a result that is a plain crop."""
    ((top, left),) = places_of(result.pixels, photo)
    return left, top, left + result.pixels.shape[1], top + result.pixels.shape[0]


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


@pytest.mark.parametrize("aspect", ["2:5", "5:1"])
def test_arms_and_legs_may_be_cut_but_the_head_keeps_its_room(monkeypatch, aspect):
    boxes = figure(130, 25, 12)
    photo, masks = scene(*boxes)
    analysed_as(monkeypatch, ("person", np.any(masks, 0)))
    (result,) = keepform.reframe(photo, aspect, crop=aspect == "5:1")
    left, top, right, bottom = window_of(result, photo)
    assert left < 124 - 4 and right > 137 + 4 and top < 25 - 3 and bottom > 37 + 6
    assert red(result.pixels).sum() < red(photo).sum() and not result.doubts


def test_of_two_people_whom_no_crop_holds_one_is_left_out_and_named(monkeypatch):
    photo, masks = scene(*figure(40, 30), *figure(160, 30))
    analysed_as(monkeypatch, ("person", np.any(masks[:4], 0)), ("person", np.any(masks[4:], 0)))
    (result,) = keepform.reframe(photo, "4:5")
    assert window_of(result, photo) and red(result.pixels).sum() == red(photo).sum() // 2
    assert "Left out: person (1)" in result.report[0]


def test_a_selection_alone_says_what_stays(monkeypatch):
    photo, masks = scene(*figure(160, 30), (20, 70, 40, 90))
    analysed_as(monkeypatch, ("person", np.any(masks[:4], 0)))
    left, _, right, _ = window_of(keepform.reframe(photo, "9:16", mask=masks[4])[0], photo)
    assert left < 20 and right > 40


def test_what_stands_in_front_is_the_subject_where_nothing_is_named(monkeypatch):
    photo, (mask,) = scene((8, 30, 50, 90))
    analysed_as(monkeypatch, ("lettering", np.pad([[True]], ((60, 59), (150, 49)))))
    monkeypatch.setattr(Analyst, "front", np.float32(mask), raising=False)
    assert red(keepform.reframe(photo, "9:16", crop=True)[0].pixels).sum() == mask.sum()


def test_a_crop_shows_no_sliver_of_a_panel(monkeypatch):
    photo, (mask,) = scene((100, 45, 140, 85))
    photo[:, :72] = 250, 245, 225
    analysed_as(monkeypatch, ("cup", mask))
    assert window_of(keepform.reframe(photo, "1:1")[0], photo)[0] >= 72


def test_a_product_that_no_crop_holds_grows_on_both_sides_unless_only_a_crop_is_allowed(monkeypatch):
    photo, (mask,) = scene((35, 45, 165, 80))
    analysed_as(monkeypatch, ("car", mask))
    (result,) = keepform.reframe(photo, "1:1")
    ((top, _),) = places_of(photo[45:80, 35:165], result.pixels)
    assert top > 45 and len(result.pixels) - top - 35 >= 40
    (cropped,) = keepform.reframe(photo, "1:1", crop=True)
    assert window_of(cropped, photo) and "cuts the car" in cropped.doubts[0].text
    with pytest.raises(keepform.InputError, match="No crop at 1:1 holds the selection"):
        keepform.reframe(photo, "1:1", crop=True, mask=mask)


def test_bars_replace_an_outpainting_that_the_critic_fails_and_the_report_names_the_product(monkeypatch):
    photo, (mask,) = scene((15, 45, 185, 80))
    analysed_as(monkeypatch, ("car", mask))
    monkeypatch.setattr(reframe, "_verdict", lambda *_: Verdict(Flaws(np.ones((4, 4)))))
    (result,) = keepform.reframe(photo, "9:21", fit_steps=20)
    ((top, _),) = places_of(photo[:, 15:185], result.pixels)
    assert np.abs(np.diff(result.pixels[:top].astype(int), axis=1)).max() < 8
    assert top == pytest.approx((len(result.pixels) - 120) / 2, abs=1)
    assert result.picture.metadata.source_type == "humanEdits"
    assert "blurred border" in result.report[0] and "No crop holds the car" in result.report[0]


def test_an_edge_that_cuts_the_subject_is_not_extended(monkeypatch):
    photo, (mask,) = scene((30, 55, 170, 120))
    analysed_as(monkeypatch, ("dog", mask))
    pixels = keepform.reframe(photo, "1:1", mask=mask, fit_steps=20)[0].pixels
    assert places_of(photo[55:, 30:170], pixels)[0][0] == len(pixels) - 65
    pixels = keepform.outpaint(photo, aspect="9:16", fit_steps=20).pixels
    assert (pixels.shape, places_of(photo[55:, 30:170], pixels)) == ((356, 200, 3), [(356 - 65, 30)])


def test_a_page_keeps_every_line_once(monkeypatch):
    page, lines = np.full((300, 120, 3), 255, np.uint8), []
    for top in range(12, 290, 14):
        lines.append(mask := np.zeros(page.shape[:2], bool))
        mask[top : top + 7, 12:105] = True
        page[mask] = np.random.default_rng(top).integers(0, 120, (mask.sum(), 1))
    analysed_as(monkeypatch, *(("lettering", mask) for mask in lines))
    pixels = keepform.reframe(page, "1:1")[0].pixels
    assert len(places_of(page[12:285, 12:105], pixels)) == 1 and (pixels < 255).sum() == (page < 255).sum()


def test_further_framings_differ_keep_the_subject_and_leave_the_first_alone(monkeypatch, tmp_path):
    photo, (mask,) = scene((90, 50, 115, 80))
    analysed_as(monkeypatch, ("cup", mask))
    results = keepform.reframe(photo, "1:1", n=3, output=tmp_path / "a.png")
    assert [one.path.name for one in results] == ["a-1by1.png", "a-1by1-2.png", "a-1by1-3.png"]
    assert np.array_equal(results[0].pixels, keepform.reframe(photo, "1:1")[0].pixels)
    windows = np.array([window_of(one, photo) for one in results])
    assert all(np.abs(windows[one] - windows[one - 1]).max() > 10 for one in range(3))
    assert all(red(one.pixels).sum() == mask.sum() for one in results)


@pytest.mark.parametrize(("left", "side"), [(30, "right"), (145, "left")])
def test_space_auto_takes_the_side_that_the_subject_leaves_free(monkeypatch, left, side):
    photo, (mask,) = scene((left, 45, left + 25, 80))
    analysed_as(monkeypatch, ("cup", mask))
    (result,) = keepform.reframe(photo, "3:1", space="auto")
    assert window_of(result, photo) and f"room for a headline at the {side}" in result.report[0]
    assert red(result.pixels[:, :: 1 if side == "left" else -1])[:, :60].sum() == 0


@pytest.mark.parametrize(("side", "turns"), [("top", 0), ("right", 1), ("left", 3)])
def test_a_busy_side_fades_into_one_colour_short_of_the_selection_unless_only_a_crop_is_allowed(side, turns):
    photo, (mask,) = scene((80, 45, 120, 80))
    clutter = resized(np.random.default_rng(1).integers(0, 2, (15, 25)), SHAPE)[..., None] * (0, 250, 250)
    photo = np.where(mask[..., None], photo, np.uint8(clutter))
    (result,) = keepform.reframe(photo, "2:1", space=side, mask=mask)
    turned = np.rot90(result.pixels, turns)
    assert not np.ptp(turned[: len(turned) // 4], (0, 1)).any() and places_of(photo[45:80, 80:120], result.pixels)
    assert f"faded the {side}" in result.report[0] and "blurred" not in result.report[0] and not result.doubts
    (cropped,) = keepform.reframe(photo, "2:1", space=side, mask=mask, crop=True)
    assert window_of(cropped, photo) and "needs a backing" in cropped.doubts[0].text


def test_a_tower_that_no_model_names_keeps_its_top(monkeypatch):
    photo, (tower, street) = scene((160, 8, 180, 70), (0, 70, 200, 120))
    analysed_as(monkeypatch, ("lettering", np.pad([[True]], ((100, 19), (60, 139)))))
    built = np.float32(tower | street)
    monkeypatch.setattr(Analyst, "kinds", dict.fromkeys(KINDS, 0 * built) | {"built": built, "sky": 1 - built})
    for aspect in ("1:1", "5:2"):
        left, top, right, _ = window_of(keepform.reframe(photo, aspect, crop=True)[0], photo)
        assert left < 160 and right > 180 and top < 8


def test_a_product_is_whole_with_what_it_holds_though_the_detector_names_only_a_part(monkeypatch):
    photo, (vase, roses) = scene((130, 60, 160, 100), (85, 25, 165, 60))
    analysed_as(monkeypatch, ("vase", vase))
    monkeypatch.setattr(Analyst, "saliency", np.float32(0.2 + 0.7 * (vase | roses)))
    monkeypatch.setattr(Analyst, "front", np.float32(vase | roses), raising=False)
    assert red(keepform.reframe(photo, "4:5")[0].pixels).sum() == (vase | roses).sum()
    assert "cuts the vase" in keepform.reframe(photo, "1:2", crop=True)[0].doubts[0].text


@pytest.mark.parametrize("way", [-1, 1])
def test_a_person_gets_room_on_the_side_that_has_the_face(monkeypatch, way):
    photo, masks = scene(*figure(100, 12, 14))
    analysed_as(monkeypatch, ("person", np.any(masks, 0)))
    face = np.float32(masks[0] & (way * (np.arange(200) - 100) > 1))
    monkeypatch.setattr(Analyst, "kinds", dict.fromkeys(KINDS, 0 * face) | {"skin": face})
    left, _, right, _ = window_of(keepform.reframe(photo, "5:4")[0], photo)
    assert way * ((left + right) / 2 - 100) > 4


def test_the_real_models_keep_the_astronauts_face_in_a_crop_without_torch(tmp_path, monkeypatch):
    photo = data.astronaut()
    Image.fromarray(photo).save(tmp_path / "astronaut.png")
    results = keepform.reframe(tmp_path / "astronaut.png", ["9:21", "2:1"], analysis=True)
    for result in results:
        left, top, right, bottom = window_of(result, photo)
        assert left < 155 and right > 295 and top < 18 and bottom > 190  # her hair and her chin
    wide, (mask,) = scene((15, 45, 185, 80))  # which takes outpainting, and so the critic
    verdicts, judge = [], reframe._verdict
    monkeypatch.setattr(reframe, "_verdict", lambda *given: verdicts.append(judge(*given)) or verdicts[0])
    (result,) = keepform.reframe(wide, "4:5", mask=mask, analysis=True)
    assert verdicts[0].flaws and ("outpainted" in result.report[0]) != verdicts[0].doubtful
    code = "import keepform, sys; keepform.reframe(sys.argv[1], '9:16', analysis=True); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "astronaut.png"]).strip() == b"False"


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
    thing = Protected("selection", mask, 3 * NEVER, 6 * NEVER, leads=True)
    maps = Maps(Source(photo / np.float32(255), 3), np.zeros((4, 4)), [thing])
    plan = plan_for(maps, aspect := np.exp(log_aspect), [space])
    assert abs(len(plan.lines[1]) - 1 - aspect * (len(plan.lines[0]) - 1)) <= (1 + aspect) / 2
    for axis, lines in enumerate(plan.lines):
        own = np.flatnonzero(mask.any(1 - axis))
        assert lines[(lines > own[0] - 0.01) & (lines < own[-1] + 1.01)] == pytest.approx([*own, own[-1] + 1])
        assert 0 < np.diff(lines).min() <= np.diff(lines).max() < 1.001
        assert plan.padded or not (plan.added[axis] * [own[0] == 0, own[-1] == SHAPE[axis] - 1]).any()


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
        ("reframe --aspect 1:1 -n 0", "-n 0 is out of range"),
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
