"""Drawn products, whose true lettering is known, read back by OCR or compared with the true view."""

import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

import keepform
from benchmarks.products import Product, View, backdrop, dial, photographed, rendered
from keepform.files.metadata import Metadata
from keepform.files.picture import Picture
from keepform.perception.edges import canny
from keepform.perception.ocr import line_counts, read_text
from keepform.restoring import lettering, locating
from keepform.restoring.finding import find_marks
from keepform.restoring.restorer import Restorer
from keepform.restoring.verifying import Outcome

SIDE, ANSWERS = 512, {}
TRUE = replace(Product.random(np.random.default_rng(6)), lines=("SUMMIT", "Hand Cream", "", ""), cylinder=True)
WRONG = replace(TRUE, lines=("SUNMAT", "Hond Cneam", "", ""))
TURNED = View(yaw=20, roll=-6, height=0.7, light=(0.9, 0.75, 0.6), light_from=30)


def shot(product, view=TURNED, behind="rocket", label=None):
    return photographed(rendered(product, view, backdrop(behind, SIDE), label))


PHOTO, TRUTH, PICTURE = shot(TRUE, View(height=0.85), "grass"), shot(TRUE), shot(WRONG)
LETTERS = np.abs(TRUTH.astype(int) - PICTURE).max(2) > 20  # where the two spellings differ


def read(pixels):
    return line_counts(read_text(Image.fromarray(pixels)))


def near(mask, radius):
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)) > 0


@pytest.fixture(scope="module", autouse=True)
def remembered():
    """The networks take most of the time, and see the same few pictures again and again."""

    def remembering(function):
        def call(image, *rest):
            if (key := (np.asarray(image).tobytes(), rest)) not in ANSWERS:
                ANSWERS[key] = function(image, *rest)
            return ANSWERS[key]

        return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(locating, "patches_of", remembering(locating.patches_of))
        patch.setattr(lettering, "find_text", remembering(lettering.find_text))
        yield


@pytest.fixture(scope="module")
def restorer():
    return Restorer(Picture(PHOTO))


def test_the_command_mends_the_letters_in_the_pictures_light_and_replays(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PHOTO).save("photo.png")
    Image.fromarray(PICTURE).save("picture.png")
    run = cli("restore", "photo.png", "picture.png", "-o", "mended.png")
    assert run.status == 0 and 'Restored "SUMMIT"' in run.err and "already right" in run.err
    mended = np.asarray(Image.open("mended.png"))
    assert line_counts(TRUE.lines) <= read(mended)
    assert not (mended != PICTURE)[~near(LETTERS, 50)].any()
    inks = [np.quantile(each[near(LETTERS, 5)], (0.03, 0.9), axis=0) for each in (mended, TRUTH)]
    assert np.abs(inks[0] - inks[1]).max() < 10
    assert np.array_equal(keepform.replay("mended.png").pixels, mended)


def test_a_box_chooses_and_depth_alpha_profile_and_credits_survive():
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    deep = np.dstack([PICTURE.astype(np.uint16) * 256 + 77, np.full((SIDE, SIDE), 50000, np.uint16)])
    photo = Picture(PHOTO, metadata=Metadata(author="Ada"))
    result = keepform.restore(photo, Picture(deep, icc), box=(150, 70, 370, 124))
    assert [line.split(" at ")[0] for line in result.report] == ['Restored "SUMMIT"']
    assert (result.pixels.dtype, result.picture.icc, result.picture.metadata.author) == (np.uint16, icc, "Ada")
    assert (result.pixels[..., 3] == 50000).all() and (result.pixels == deep).all(2).mean() > 0.97
    assert line_counts(["SUMMIT", "Hond Cneam"]) <= read(result.picture.eight_bit()[..., :3])


def test_what_covers_the_label_stays_in_front(restorer):
    y, x = np.argwhere(LETTERS).mean(0).astype(int).tolist()
    finger = cv2.line(np.zeros((SIDE, SIDE), np.uint8), (x + 40, y - 10), (SIDE, y - 60), 1, 30)
    wire = cv2.line(np.zeros((SIDE, SIDE), np.uint8), (x - 50, 0), (x - 10, SIDE), 1, 4)
    covered = np.where(finger[..., None], (225, 160, 130), np.where(wire[..., None], (190, 20, 30), PICTURE))
    mended = restorer.restore(Picture(covered.astype(np.uint8))).picture.pixels
    assert np.array_equal(mended[finger + wire > 0], covered[finger + wire > 0])
    assert (mended != covered).any(2)[LETTERS & ~near(finger + wire, 3)].mean() > 0.9


def test_each_copy_is_mended_and_another_product_is_left(restorer):
    other = replace(TRUE, lines=("Old Oak Mill", "750 g", "", ""), faces=("STIXGeneralBol",) * 4, corners=4)
    scene = backdrop("brick", 800)
    for product, x in ((WRONG, 0.17), (other, 0.5), (WRONG, 0.83)):
        scene = rendered(product, View(height=0.4, centre=(x, 0.5)), scene)
    before = photographed(scene)[200:600]
    after = restorer.restore(Picture(before)).picture.pixels
    assert read(after)["SUMMIT"] == 2
    assert np.array_equal(after[:, 280:520], before[:, 280:520])


def test_other_words_are_refused_until_the_print_is_selected():
    other = shot(replace(TRUE, lines=("Oak Mill", "750 g", "", "")))
    with pytest.raises(keepform.InputError, match="select the print"):
        keepform.restore(PHOTO, other)
    mended = keepform.restore(PHOTO, other, box=(150, 70, 370, 124)).pixels
    assert read(mended) == line_counts(["SUMMIT", "750 g"])


def test_a_blank_lamp_is_no_mark_and_a_doubtful_reading_is_not_quoted():
    photo = np.full((300, 400, 3), (0.7, 0.1, 0.1), np.float32)
    for x in (120, 280):
        cv2.circle(photo, (x, 150), 30, (1, 0.8, 0.3), -1, cv2.LINE_AA)
    cv2.rectangle(photo, (268, 138), (292, 162), (0, 0, 0.6), 6)
    (mark,) = find_marks(photo, np.ones((300, 400), bool), None)
    assert abs(mark.centre[0] - 280) < 3
    assert [replace(mark, text="Bon mpddl", sure=sure).name for sure in (False, True)] == ["lettering", '"Bon mpddl"']


def test_restoring_imports_no_torch(restorer, tmp_path):
    np.save(tmp_path / "pair.npy", [PHOTO, PICTURE])
    code = "import sys, numpy, keepform; keepform.restore(*numpy.load('pair.npy')); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_a_right_picture_is_left_identical_and_an_unrelated_one_is_refused(restorer):
    right = restorer.restore(Picture(TRUTH))
    assert {region.outcome for region in right.regions} == {Outcome.RIGHT}
    assert np.array_equal(right.picture.pixels, TRUTH)
    with pytest.raises(keepform.InputError, match=r"subject of tin\.png was not found in cat\.png"):
        keepform.restore(
            Picture(PHOTO, name="tin.png"), Picture(photographed(backdrop("chelsea", 256)), name="cat.png")
        )


def test_a_clocks_numerals_are_mended_and_its_hands_stay():
    box, hours = replace(TRUE, cylinder=False), "1 2 3 4 5 6 7 8 9 10 11 12"
    photo = shot(box, View(height=0.9), "grass", dial(hours, (10, 2.5)))
    truth, wrong, handless = (
        shot(box, label=dial(numerals, (4, 7.5), colour))
        for numerals, colour in ((hours, "black"), ("1 2 8 4 3 9 7 8 6 16 11 17", "black"), (hours, "white"))
    )
    mended = Restorer(Picture(photo)).restore(Picture(wrong)).picture.pixels
    hands = (truth.astype(int) - handless).min(2) < -40
    assert np.array_equal(mended[hands], wrong[hands])
    errors = [(np.abs(each.astype(int) - truth).max(2) > 90).sum() for each in (wrong, mended)]
    assert errors[1] < 0.5 * errors[0]


def test_an_edge_map_gets_the_true_letters_lines(restorer):
    wrong = canny(Image.fromarray(PICTURE))
    mended = restorer.restore_edges(wrong)
    assert [read(np.uint8(255) * ~each)["SUMMIT"] for each in (wrong, mended)] == [0, 1]
    assert np.array_equal(mended[SIDE * 3 // 4 :], wrong[SIDE * 3 // 4 :])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "No lettering or printed mark was found whole in toy.png"),
        (["--box", "500,0,600,50"], "--box 500,0,600,50 holds nothing of toy.png"),
        (["--box", "0,0,50,50", "--mask", "mask.png"], "Give one of them"),
        (["--grow", "4"], "--grow changes a selection"),
    ],
)
def test_bad_input_is_named(cli, toy_files, flags, message):
    Image.new("RGB", (100, 80), "teal").save("toy.png")
    run = cli("restore", "toy.png", "toy.png", *flags)
    assert run.status == 2 and message in run.err
    assert not (toy_files / "out").exists()


def test_a_grey_picture_is_restored_from_a_colour_photo():
    grey = np.array(Image.fromarray(PICTURE).convert("L"))
    assert read(keepform.restore(PHOTO, grey).pixels.squeeze()) == line_counts(TRUE.lines)


def test_print_that_the_photos_frame_cuts_is_no_mark():
    (line,) = (one for one in read_text(Image.fromarray(PHOTO)) if one.text == "SUMMIT")
    right = np.max(line.corners, 0)[0]
    cropped = PHOTO[:, : round(right - 0.15 * (right - np.min(line.corners, 0)[0]))]
    assert not [mark for mark in Restorer(Picture(cropped)).marks if "SUM" in (mark.text or "")]


def test_a_sewn_label_is_one_mark_with_its_text():
    photo = np.full((SIDE, SIDE, 3), (130, 20, 60), np.uint8)
    cv2.rectangle(photo, (190, 220), (320, 290), (240, 240, 235), -1)
    cv2.putText(photo, "NORTH", (204, 265), cv2.FONT_HERSHEY_DUPLEX, 1, (20, 20, 20), 2, cv2.LINE_AA)
    (mark,) = find_marks(photo / np.float32(255), np.ones((SIDE, SIDE), bool), None)
    assert mark.text == "NORTH"
    assert mark.ink.sum() == pytest.approx(131 * 71, rel=0.15)
