"""Results here are made with numpy's and Pillow's own moves, not with the scorer's matrix."""

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from keepform import evaluate
from keepform.errors import InputError

PHOTO = data.astronaut()[::4, ::4][:96] // 2
MASK = np.zeros((96, 128), bool)
MASK[32:56, 40:64] = True
OBJECT = PHOTO[32:56, 40:64]


def pasted(piece, left, top, hole=True):
    result = Image.fromarray(np.where(MASK[..., None] & hole, 0, PHOTO))
    result.paste(Image.fromarray(piece), (left, top))
    return np.array(result)


@given(st.integers(-50, 70), st.integers(-40, 50), st.integers(0, 3), st.booleans(), st.booleans())
def test_a_perfect_move_is_identical(right, down, turns, flip, copy):
    piece = np.rot90(OBJECT[:, ::-1] if flip else OBJECT, -turns)
    result = pasted(piece, 40 + right, 32 + down, hole=not copy)
    report = evaluate.control(PHOTO, result, mask=MASK, by=(right, down), rotate=90 * turns, flip=flip, copy=copy)
    perfect = {"samples": 1, "psnr_fg": 100, "ssim_fg": 1, "psnr_bg": 100, "ssim_bg": 1, "identical_bg": 1}
    assert report.scores == pytest.approx(perfect)


def test_the_command_scores_each_region_apart(cli, tmp_path):
    result = pasted(OBJECT + 8, 10, 32) + 2
    for name, pixels in {"photo": PHOTO, "mask": MASK, "result": result}.items():
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    files = [tmp_path / "photo.png", tmp_path / "result.png", "--mask", tmp_path / "mask.png"]
    report = json.loads(cli("evaluate", "control", *files, "--by", "-30,0", "--json").out)
    assert report["psnr_fg"] == pytest.approx(20 * math.log10(255 / 10))
    assert report["psnr_bg"] == pytest.approx(20 * math.log10(255 / 2))
    assert report["identical_bg"] == 0


def test_a_wrong_place_or_a_lost_original_scores_badly():
    result = pasted(OBJECT, 80, 32)
    assert evaluate.control(PHOTO, result, mask=MASK, by=(36, 0))["ssim_fg"] < 0.6
    assert evaluate.control(PHOTO, result, mask=MASK, by=(40, 0), copy=True)["psnr_bg"] < 30


@pytest.mark.parametrize(("side", "top", "anchor"), [(12, 38, "centre"), (48, 20, "centre"), (12, 44, "base")])
def test_scaling_agrees_with_pillow(side, top, anchor):
    piece = np.asarray(Image.fromarray(OBJECT).resize((side, side), Image.Resampling.BICUBIC))
    report = evaluate.control(
        PHOTO, pasted(piece, 52 - side // 2, top), mask=MASK, scale=side / 24, anchor=anchor, margin=2
    )
    assert report["psnr_fg"] > 36
    assert report["identical_bg"] == 1


def test_a_smaller_result_is_scored_at_its_own_size():
    result = Image.fromarray(pasted(OBJECT[:, ::-1], 80, 52)).resize((64, 48), Image.Resampling.LANCZOS)
    report = evaluate.control(
        PHOTO, result, mask=MASK, by=(40, 20), flip=True, margin=9
    )  # Lanczos reaches 6 px each way
    assert (report["psnr_fg"], report["psnr_bg"]) == (100, 100)


def test_the_margin_forgives_blending_and_no_more():
    result = pasted(OBJECT, 80, 32)
    result[29:32, 80:104] = 255
    identical = [evaluate.control(PHOTO, result, mask=MASK, by=(40, 0), margin=m)["identical_bg"] for m in (2, 3)]
    assert identical[0] < identical[1] == 1


def test_a_mask_of_everything_leaves_no_background():
    report = evaluate.control(PHOTO, PHOTO, mask=np.ones_like(MASK))
    assert (report["psnr_fg"], report["psnr_bg"]) == (100, None)


@pytest.mark.parametrize(
    ("result", "flags", "message"),
    [
        (PHOTO, {"by": (500, 0)}, "--by"),
        (PHOTO, {"margin": float("nan")}, "--margin"),
        (PHOTO, {"scale": 0}, "--scale"),
        (PHOTO[:, :60], {}, "shape"),
    ],
)
def test_what_cannot_be_scored_is_refused(result, flags, message):
    with pytest.raises(InputError, match=message):
        evaluate.control(PHOTO, result, mask=MASK, **flags)
