"""Selecting whole things, with the real detector, encoder and segmenter, and a foreground model made here."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from PIL import Image, ImageDraw, ImageFont
from skimage import data

import keepform
from keepform.errors import InputError, UsageError
from keepform.files.reading import read_picture
from keepform.perception import detection, graphs
from keepform.perception.analysis.analyst import Analyst
from keepform.perception.analysis.findings import GRID, Thing
from keepform.perception.analysis.models import DEFAULTS
from keepform.perception.candidates import iou
from keepform.perception.foreground import foreground_chances
from keepform.perception.segmentation import Segmenter
from keepform.perception.selection.completion import complete
from keepform.perception.selection.fusion import fuse
from keepform.perception.selection.wires import find_wires

WITHOUT_FOREGROUND = {role: name for role, name in DEFAULTS.items() if role != "foreground"}
CUP, SAUCER, TABLE = (230, 290), (330, 200), (380, 560)  # rows and columns


@pytest.fixture(scope="module")
def redness(tmp_path_factory):
    """A foreground model in IS-Net's form, with halves, a fixed enlargement and a second output: red is in front."""
    graph = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 15]>
        redness (float[1, 3, 1024, 1024] input) => (float16[1, 1, 512, 512] side, float[1, 1, 1024, 1024] output)
        <int64[4] size = {1, 1, 1024, 1024}> {
            halves = Cast <to = 10> (input)
            side = Conv <strides = [2, 2]> (halves, weights, bias)
            full = Cast <to = 1> (side)
            large = Resize <mode = "linear"> (full, , , size)
            output = Sigmoid (large)
        }""")
    for name, values in (("weights", np.reshape([40, -40, 0], (1, 3, 1, 1))), ("bias", [-12])):
        graph.graph.initializer.append(onnx.numpy_helper.from_array(np.array(values, np.float16), name))
    (folder := tmp_path_factory.mktemp("redness") / "onnx").mkdir()
    onnx.save(graph, folder / "model_fp16.onnx")
    yield str(folder.parent)
    shutil.rmtree(graphs.graph_folder("foreground", str(folder.parent)))


@pytest.fixture(scope="module")
def coffee():
    return Analyst(read_picture(data.coffee()), WITHOUT_FOREGROUND)


@pytest.mark.parametrize("side", [256, 768])
def test_the_foreground_model_loads_from_a_folder_and_runs_at_any_size(redness, side):
    colours = np.array([[[200, 40, 0]] * 32 + [[150, 80, 0]] * 32] * 64)
    expected = 1 / (1 + np.exp(12 - 40 * (colours[0, [8, 56], 0] - colours[0, [8, 56], 1]) / 256))
    found = foreground_chances(Image.fromarray(np.uint8(colours)), redness, "cpu", side)
    np.testing.assert_allclose(found[32, [8, 56]], expected, atol=1e-4)


def test_the_variable_names_the_foreground_model_and_a_bad_one_is_refused(toy, redness, monkeypatch, tmp_path):
    monkeypatch.setenv("KEEPFORM_FOREGROUND", redness)
    assert iou(keepform.mask(toy.pixels, analysis=True), toy.mask) > 0.9
    with pytest.raises(InputError, match=r"--foreground .* does not load"):
        keepform.mask(toy.pixels, analysis=True, foreground=tmp_path)


def test_sam_makes_a_thing_solid_and_a_stray_blob_goes(coffee):
    cup = Segmenter(coffee.photo, analyst=coffee).find("cup", alone=True)
    y, x = np.mgrid[:400, :600]
    gap, stray = np.hypot(x - CUP[1], y - CUP[0]) < 35, np.hypot(x - 540, y - 330) < 30
    streak = (abs(y - CUP[0]) < 2) & (x < CUP[1]) & (x > 20) & ~cup
    front = np.float32(0.05 + 0.9 * (cup & ~gap) + 0.6 * (stray | streak))
    found = fuse(front, np.float32(data.coffee() / 255), coffee.sam, lambda: coffee.features)
    assert (found.chances[gap] > 0.5).all() and not (found.chances[stray] > 0.5).any()
    assert found.disputed[gap].all() and not (found.chances[streak & (x < 70)] > 0.5).any()


def test_a_map_that_shows_only_a_face_stands_for_the_whole_person():
    analyst = Analyst(read_picture(data.astronaut()), WITHOUT_FOREGROUND)
    y, x = np.mgrid[:512, :512]
    analyst.front = np.float32(np.hypot(x - 225, y - 120) < 45)
    found = Segmenter(analyst.photo, analyst=analyst).subject()
    assert found.mask[120, 225] and found.mask[350, 160] and found.doubt
    assert not found.mask[100, 420] and not found.mask[60, 30]  # the model shuttle, and the flag


def test_a_thing_of_no_sure_class_is_detected_without_a_name(monkeypatch):
    def graph(_):
        chances = np.array([[0.5, 0.45, 0.05], [0.4, 0.3, 0.3], [0.05, 0.9, 0.05]])
        return chances, np.array([[0.2, 0.2, 0.2, 0.2], [0.5, 0.5, 0.2, 0.2], [0.8, 0.8, 0.2, 0.2]])

    graph.facts = {"labels": ["vase", "cup"]}
    monkeypatch.setattr(detection, "load_graph", lambda *_: graph)
    labels, boxes = zip(*detection.detect(Image.new("RGB", (64, 64)), "", None), strict=True)
    assert labels == ("cup", "")
    np.testing.assert_allclose(boxes, [[0.7, 0.7, 0.9, 0.9], [0.1, 0.1, 0.3, 0.3]])


def test_a_click_on_a_print_takes_what_it_is_printed_on(redness):
    image = Image.new("RGB", (400, 400), (90, 120, 90))
    ImageDraw.Draw(image).rounded_rectangle((120, 60, 280, 340), 20, (220, 30, 30))
    ImageDraw.Draw(image).ellipse((170, 170, 230, 230), (255, 110, 20))
    photo, tin = read_picture(image), np.asarray(image)[..., 0] > 200
    segmenter = Segmenter(photo, analyst=Analyst(photo, {"segmenter": DEFAULTS["segmenter"], "foreground": redness}))
    assert iou(segmenter.select([(200, 200)]), tin) > 0.95


def test_a_thing_is_found_by_the_detectors_second_label_for_it(coffee):
    analyst, box = Analyst(coffee.photo, WITHOUT_FOREGROUND), dict(coffee.boxes)["cup"]
    analyst.boxes, analyst.sam, analyst.detected = [("cup", box), ("vase", box)], coffee.sam, coffee.detected
    assert Segmenter(coffee.photo, analyst=analyst).find("vase", alone=True)[CUP]


def test_a_click_on_a_spoon_leaves_its_cup(coffee):
    found = Segmenter(coffee.photo, analyst=coffee).select([(360, 287)])
    assert found[287, 360] and not found[CUP] and not found[SAUCER]


def test_a_logo_keeps_its_holes_and_its_separate_parts_without_a_foreground_model():
    image = Image.new("RGB", (600, 300), "white")
    draw = ImageDraw.Draw(image)
    draw.text((190, 70), "DOB", "navy", ImageFont.load_default(160), stroke_width=4)
    draw.ellipse((50, 100, 160, 210), "orangered")
    photo = read_picture(image)
    found = Segmenter(photo, analyst=Analyst(photo, WITHOUT_FOREGROUND)).select()
    assert iou(found, np.asarray(image).min(2) < 128) > 0.93


def test_a_cut_out_of_a_real_photo_holds_the_cup_and_not_the_table():
    alpha = keepform.cutout(data.coffee(), find="cup", analysis=True).pixels[..., 3]
    assert alpha[CUP] == 255 and alpha[TABLE] == 0
    assert 0.12 < (alpha > 127).mean() < 0.5


def test_a_thing_that_the_cache_holds_is_found_without_sam(coffee, monkeypatch):
    expected = Segmenter(coffee.photo, analyst=coffee).find("spoon", alone=True)
    monkeypatch.delattr(Analyst, "sam")
    again = Segmenter(coffee.photo, analyst=Analyst(coffee.photo, WITHOUT_FOREGROUND))
    assert np.array_equal(again.find("spoon", alone=True), expected)


def test_a_person_comes_with_a_bag_and_a_pole_but_not_with_the_neighbour(redness, monkeypatch):
    def box(left, top, right, bottom):
        return cv2.rectangle(np.zeros(GRID, np.uint8), (left, top), (right, bottom), 1, -1).view(bool)

    person, bag, neighbour, pole = (
        box(90, 60, 130, 200),
        box(131, 110, 150, 140),
        box(55, 60, 89, 200),
        box(131, 80, 220, 83),
    )
    pixels = np.where((person | neighbour | pole)[..., None], (220, 30, 30), (90, 120, 90)).astype(np.uint8)
    named = {"person": person, "handbag": bag, "dog": neighbour}
    things = [Thing(label, np.float32(8 * mask - 4)) for label, mask in named.items()]
    monkeypatch.setattr(Analyst, "detected", things)
    found = complete(Analyst(read_picture(pixels), {"foreground": redness}), things[:1]) > 0.5
    assert found[person | bag].all() and found[81:83, 131:218].all()
    assert not found[neighbour].any()


def test_a_noun_that_the_detector_lacks_is_found_and_a_slip_is_refused():
    photo = read_picture(data.astronaut())
    segmenter = Segmenter(photo, analyst=Analyst(photo, WITHOUT_FOREGROUND))
    found = segmenter.find("helmet", alone=True)
    assert found[430, 380] and not found[110, 220]
    with pytest.raises(InputError, match="none in"):
        segmenter.find("teapot")
    with pytest.raises(UsageError, match="did you mean person"):
        segmenter.find("helmet, persn")
    with pytest.raises(UsageError, match="no noun"):
        segmenter.find("qwzx")


def test_a_damaged_graph_is_exported_again_and_an_unwritable_hub_cache_is_passed_over(redness, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "file" / "assets"))
    monkeypatch.setenv("KEEPFORM_CACHE", str(tmp_path))
    monkeypatch.setattr(graphs, "_whole", {})
    graph = graphs.graph_folder("foreground", redness) / "model.onnx"
    assert graph.is_relative_to(tmp_path / "graphs")
    exported = graph.read_bytes()
    graph.write_bytes(bytes(len(exported)))
    graphs._whole.clear()
    assert (graphs.graph_folder("foreground", redness) / "model.onnx").read_bytes() == exported


@pytest.mark.parametrize("width", [1, 2, 6])
def test_a_sagging_wire_is_found_and_a_horizon_is_not(width):
    y, x = np.mgrid[:400, :600]
    sky = np.where(y[..., None] < 300, np.dstack([110 + y // 4, 160 + y // 6, 235 + 0 * y]), (90, 110, 60))
    wire = np.clip(width / 2 + 0.5 - np.abs(y - 170 + (x - 250) ** 2 / 1500), 0, 1)
    photo = np.uint8(sky * (1 - 0.8 * wire[..., None]) + np.random.default_rng(0).integers(0, 4, sky.shape))
    found = find_wires(photo)
    assert found[wire > 0.2].mean() > 0.97
    assert not found[250:].any()
    assert keepform.mask(photo, find="cables")[wire > 0.5].mean() > 0.97
    assert keepform.mask(photo, [(250, 170)])[wire > 0.5].mean() > 0.97


@pytest.mark.parametrize("gap", [5, 9, 14])
def test_every_wire_of_a_bundle_is_found(gap):
    y, x = np.mgrid[:400, :600]
    wires = np.max([np.clip(1.5 - np.abs(y - 150 - k * gap + (x - 250) ** 2 / 1500), 0, 1) for k in range(4)], 0)
    assert find_wires(np.uint8(np.array([130, 170, 235]) * (1 - 0.8 * wires[..., None])))[wires > 0.2].mean() > 0.97


def test_several_labels_are_removed_and_named_and_a_photo_without_them_is_passed_on(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    Image.fromarray(data.coffee()).save("in/a.png")
    Image.fromarray(data.chelsea()).save("in/b.png")
    run = cli("remove", "in", "--find", "cup", "--find", "dog,spoon", "--analysis", "-o", "out")
    assert (run.status, "cup (1), spoon (1)" in run.err, "b.png" in run.err) == (0, True, True), run.err
    removed, passed = (np.asarray(Image.open(path)) for path in sorted(Path("out").glob("*.png")))
    assert np.abs(removed[100:160, 240:340].astype(int) - data.coffee()[100:160, 240:340]).mean() > 20
    assert np.array_equal(removed[:, 540:], data.coffee()[:, 540:]) and np.array_equal(passed, data.chelsea())


def test_a_damaged_analysis_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("KEEPFORM_CACHE", str(tmp_path))
    photo = read_picture(data.coffee())
    before = Analyst(photo, WITHOUT_FOREGROUND).saliency
    (entry,) = tmp_path.rglob("*.safetensors")
    entry.write_bytes(entry.read_bytes()[:-2000] + bytes(2000))
    assert np.array_equal(Analyst(photo, WITHOUT_FOREGROUND).saliency, before)


def test_looking_imports_no_torch_asks_no_hub_and_leaves_the_home_folder_clean(coffee, redness, tmp_path):
    from huggingface_hub.constants import HF_HOME

    for role in ("detector", "encoder", "segmenter"):
        coffee.model(role)
    Image.fromarray(data.coffee()).save(tmp_path / "a.png")
    (home := tmp_path / "home").mkdir()
    script = """if True:
        import sys, keepform
        sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit(event))
        cut = keepform.cutout("a.png")
        keepform.remove("a.png", find="spoon")
        keepform.reframe("a.png", (4, 3))
        keepform.place("a.png", cut.pixels, at=(100, 300), scale=0.2)
        keepform.restore("a.png", "a.png")
        assert "torch" not in sys.modules
    """
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    settings = {"HOME": str(home), "HF_HOME": HF_HOME, "KEEPFORM_ANALYSIS": "1", "KEEPFORM_FOREGROUND": redness}
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path, env=kept | settings)
    assert not list(home.iterdir())
