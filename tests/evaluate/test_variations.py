import json
import sys
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageFilter

from keepform import evaluate


@pytest.fixture
def photo(tmp_path, cat):
    cat.save(tmp_path / "cat.png")
    return tmp_path / "cat.png"


@pytest.fixture
def folder(tmp_path, cat):
    (tmp_path / "out").mkdir()
    cat.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / "out" / "mirrored.png")
    cat.rotate(180).filter(ImageFilter.GaussianBlur(2)).save(tmp_path / "out" / "blurred.png")
    return tmp_path / "out"


def test_the_command_reports_each_measure(cli, photo, folder, cat):
    cat.resize((300, 90)).save(folder / "sheet.png")
    result = cli("evaluate", "variations", photo, folder, "--json")
    report = json.loads(result.out)
    pictures = [folder / "blurred.png", folder / "mirrored.png"]
    grey = np.stack([np.asarray(Image.open(path)).mean(2) for path in pictures])

    assert (result.status, report["samples"], report["copies"], report["whole"]) == (0, 2, 0.5, 0.5)
    assert report["sifid"] == pytest.approx(np.mean([evaluate.sifid(photo, path) for path in pictures]))
    assert report["diversity"] == pytest.approx(grey.std(0, ddof=1).mean() / np.asarray(cat).mean(2).std(), rel=1e-3)
    assert 0.3 < report["lpips"] < 1
    assert "sheet.png" in report["notes"][0]
    assert report["settings"]["Structure encoder"] == "facebook/dinov2-small"
    assert str(photo.parent) not in result.out


def test_the_same_pixels_score_alike_in_any_file(tmp_path, photo, cat):
    cat.rotate(180).save(tmp_path / "a.JPEG", quality=90)
    decoded = Image.open(tmp_path / "a.JPEG")
    decoded.convert("RGBA").save(tmp_path / "b.png")
    turned = Image.Exif()
    turned[0x0112] = 6
    decoded.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "c.png", exif=turned)
    report = evaluate.variations(photo, tmp_path, lpips=False)  # the photo's own file is not a sample
    assert [row.name for row in report.rows] == ["a.JPEG", "b.png", "c.png"]
    assert report.rows[0].scores == report.rows[1].scores == report.rows[2].scores
    assert report["sifid"] > 0


def test_another_methods_smaller_pictures_meet_the_photo_at_their_size(cat):
    report = evaluate.variations(cat, [cat.resize((90, 60), Image.Resampling.LANCZOS)], lpips=False)
    assert (report["copies"], report["sifid"]) == pytest.approx((1, 0), abs=1e-6)


@pytest.mark.parametrize(
    ("photo_size", "sizes", "undefined"),
    [((32, 32), [(32, 32)], {"diversity", "lpips"}), ((32, 32), [(64, 32)] * 2, {"diversity", "copies"})],
)
def test_what_is_undefined_is_null_with_a_reason(photo_size, sizes, undefined):
    report = evaluate.variations(Image.new("RGB", photo_size, "grey"), [Image.new("L", size) for size in sizes])
    assert {key for key, value in json.loads(report.json()).items() if value is None} == undefined
    assert report.notes


def test_wrong_arguments_are_named(cli, tmp_path, photo, folder):
    (tmp_path / "empty").mkdir()
    Image.new("RGB", (2000, 20)).save(tmp_path / "strip.png")
    for arguments, message in [
        ((folder, photo), "Is a directory"),
        ((photo, tmp_path / "empty"), "holds no pictures"),
        ((photo, tmp_path / "nowhere"), "does not exist"),
        ((tmp_path / "strip.png", folder), "too narrow"),
        ((photo, folder, "-o", tmp_path / "report.pdf"), ".html"),
        ((photo, folder, "--sifid-model", tmp_path / "empty"), "Inception-v3"),
        ((photo, folder, "--structure-model", tmp_path / "empty"), "image encoder"),
    ]:
        result = cli("evaluate", "variations", *arguments)
        assert (result.status, result.out) == (2, "")
        assert message in result.err


def test_quality_scores_need_their_extra(cli, monkeypatch, photo, folder):
    monkeypatch.setitem(sys.modules, "pyiqa", None)
    result = cli("evaluate", "variations", photo, folder, "--iqa")
    assert result.status == 2
    assert '".[iqa]"' in result.err


def test_quality_scores_reach_the_report_and_leave_the_json_clean(cli, monkeypatch, photo, folder):
    """pyiqa is non-commercial, so a stand-in with its interface and its chatter takes its place."""

    def create_metric(name, device):
        print("Loading pretrained model")
        return lambda pixels: pixels.mean() * {"musiq": 100, "dbcnn": 1}[name]

    monkeypatch.setitem(
        sys.modules, "pyiqa", SimpleNamespace(create_metric=create_metric, __spec__=ModuleSpec("", None))
    )
    report = json.loads(cli("evaluate", "variations", photo, folder, "--iqa", "--no-lpips", "--json").out)
    brightness = np.mean([np.asarray(Image.open(path)) for path in folder.iterdir()]) / 255
    assert (report["musiq"], report["dbcnn"]) == pytest.approx((100 * brightness, brightness), rel=1e-4)
