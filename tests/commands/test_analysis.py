"""The analysis with its real models, and without them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from skimage import data

import keepform
from keepform.files.picture import Picture
from keepform.files.reading import read_picture
from keepform.perception import graphs
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.analysis.detect import label_landforms
from keepform.perception.analysis.findings import Thing
from keepform.perception.analysis.labels import LANDFORM, OBJECT, labels_meant_by
from keepform.perception.analysis.models import DEFAULTS
from keepform.perception.hub import DETECTOR, Unavailable

FACE, SUIT, SHUTTLE = (110, 220), (400, 150), (120, 420)  # rows and columns


@pytest.fixture(scope="module")
def astronaut(tmp_path_factory):
    image, path = Image.fromarray(data.astronaut()), tmp_path_factory.mktemp("photo") / "astronaut.png"
    draw = ImageDraw.Draw(image)
    draw.rectangle((300, 450, 511, 505), "white")
    draw.text((320, 455), "LAUNCH", "black", ImageFont.load_default(40))
    image.save(path)
    return path


@pytest.fixture
def offline(monkeypatch):
    def refuse(role, name):
        raise Unavailable(f"Cannot fetch the model {name}")

    monkeypatch.setattr(graphs, "revision_of", refuse)


def test_a_label_a_click_and_no_prompt_all_select_the_whole_person(astronaut):
    found = keepform.mask(astronaut, find="People", analysis=True)
    assert found[FACE] and found[SUIT] and not found[SHUTTLE]
    assert keepform.mask(astronaut, analysis=True)[found].mean() > 0.8
    assert np.array_equal(keepform.mask(astronaut, [FACE[::-1]], analysis=True), found)


def test_a_mountain_is_a_landform_and_a_cup_is_not():
    middle = Thing(OBJECT, np.pad(np.ones((96, 128), np.float32), ((80, 80), (64, 64)), constant_values=-1))
    mountain = Image.open(Path(__file__).parents[2] / "examples/mountains.jpg").crop((380, 100, 1024, 500))
    for photo, label in ((np.asarray(mountain), LANDFORM), (data.coffee(), OBJECT)):
        assert label_landforms([middle], Analyst(Picture(photo), DEFAULTS).kinds["rock"])[0].label == label


def test_lettering_is_found_and_removed(astronaut, cli, tmp_path):
    assert cli("remove", astronaut, "--find", "text", "--analysis", "-o", tmp_path / "clean.png").status == 0
    before, after = (np.array(Image.open(path)) for path in (astronaut, tmp_path / "clean.png"))
    letters = before[455:500, 315:490].max(2) < 50
    assert letters.sum() > 1000
    assert (after[455:500, 315:490][letters] != before[455:500, 315:490][letters]).any(1).mean() > 0.95
    assert np.array_equal(after[:200], before[:200])


@pytest.mark.parametrize("label", ["giraffe", "giraffe, zebras"])
def test_an_absent_label_lists_what_was_found(astronaut, cli, tmp_path, label):
    result = cli("move", astronaut, "--find", label, "--by", "5,0", "--analysis", "-o", tmp_path)
    assert (result.status, "person (1)" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("flags", "words"), [(["--point", "5,5"], "--find already selects"), (["--no-analysis"], "needs the analysis")]
)
def test_find_refuses(astronaut, cli, tmp_path, flags, words):
    result = cli("mask", astronaut, "--find", "person", *flags, "-o", tmp_path)
    assert (result.status, words in result.err) == (2, True)


@pytest.mark.parametrize(("word", "label"), [("Buses", "bus"), ("bus", "bus"), ("animals", "cat"), ("skis", "skis")])
def test_words_for_labels(word, label):
    assert label in labels_meant_by(word)


def test_the_analysis_needs_no_torch_and_is_recorded(astronaut, tmp_path):
    script = "import sys, keepform; keepform.outpaint(sys.argv[1], (560, 512), analysis=True, output=sys.argv[2])\n"
    script += "assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, astronaut, tmp_path / "wide.png"], check=True)
    assert json.loads(Image.open(tmp_path / "wide.png").text["keepform"])["analysis"].keys() >= {
        "detector",
        "encoder",
        "segmenter",
    }
    again = keepform.replay(tmp_path / "wide.png", photo=astronaut)
    assert np.array_equal(again.pixels, Image.open(tmp_path / "wide.png"))


def test_offline_a_variation_says_what_it_lacks_and_replays_the_same(toy, toy_files, cli, offline):
    result = cli("generate", "toy.png", "-n", 2, "--fit-steps", toy.steps, "--analysis", "-o", "a.png")
    assert (result.status, result.err.count(DETECTOR)) == (0, 1)
    pixels = np.array(Image.open("a-0.png"))
    assert toy.is_whole((pixels[..., 0] > 170) & (pixels[..., 1] < 80))
    assert "detector" not in json.loads(Image.open("a-0.png").text["keepform"])["analysis"]
    assert np.array_equal(keepform.replay("a-0.png").pixels, pixels)


def test_a_model_asked_for_by_name_is_not_done_without(toy_files, cli, offline):
    result = cli("outpaint", "toy.png", "--size", "200x120", "--analysis", "--detector", "some/other")
    assert (result.status, "some/other" in result.err) == (2, True)


def test_without_models_colours_set_off_a_subject_and_nothing_in_a_texture(toy):
    (thing,) = Analyst(read_picture(toy.pixels), {}).things
    assert np.array(Image.fromarray(thing.mask).resize((160, 120)))[toy.mask].mean() > 0.95
    assert not Analyst(read_picture(toy.pixels[55:, 90:]), {}).things
