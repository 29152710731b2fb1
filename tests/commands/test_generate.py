import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin
from skimage import data

import keepform


@pytest.fixture(scope="module")
def three(toy):
    return keepform.generate(toy.pixels, 3, fit_steps=toy.steps, seed=5)


def red(pixels):
    return (pixels[..., 0] > 170) & (pixels[..., 1] < 80)


def test_variations_differ_and_keep_the_subject_whole(toy, three):
    for result in three:
        assert result.pixels.shape == toy.pixels.shape
        assert toy.is_whole(red(result.pixels))
        assert result.pixels[110:].std((0, 1)).min() > 7  # the sand's grain is 9
    pictures = [toy.pixels, *(result.pixels for result in three)]
    assert all((a != b).mean() > 0.4 for index, a in enumerate(pictures) for b in pictures[:index])


def test_picture_k_depends_on_the_seed_and_not_on_n(toy, three):
    assert np.array_equal(keepform.generate(toy.pixels, 2, fit_steps=toy.steps, seed=5)[1], three[1])
    for other in ({"seed": 6}, {"seed": 5, "sampler": "deterministic"}):
        assert not np.array_equal(keepform.generate(toy.pixels, 1, fit_steps=toy.steps, **other)[0], three[0])


@pytest.mark.parametrize("size", [(331, 97), (90, 150)])
def test_another_canvas_does_not_stretch_the_subject(toy, size):
    (result,) = keepform.generate(toy.pixels, 1, size=size, mask=toy.mask, fit_steps=toy.steps)
    assert result.image.size == size
    for width, height in cv2.connectedComponentsWithStats(red(result.pixels).astype(np.uint8))[2][1:, 2:4]:
        assert (width, height) == (29, 45)
    assert red(result.pixels).any()


@pytest.mark.parametrize(("tile", "axes"), [(True, (0, 1)), ("x", (1,))])
def test_tiles_meet_themselves(tile, axes):
    # In one picture, a stone's own edge can lie along the join.
    pictures = np.float32([x.pixels for x in keepform.generate(data.gravel()[:150, :150], 3, tile=tile, fit_steps=30)])
    for axis in (0, 1):
        steps = np.abs(pictures - np.roll(pictures, 1, 1 + axis)).mean((0, 2 - axis))
        assert (steps[0] < 1.5 * steps[1:].mean()) == (axis in axes)


KINDS = {
    "grey": lambda p: p[..., 0],
    "16-bit grey": lambda p: p[..., 0] * np.uint16(200) + 77,
    "16-bit colour": lambda p: p * np.uint16(200) + 77,
    "grey saved as colour": lambda p: np.dstack([p[..., 0]] * 3),
    "smallest": lambda p: p[42:58, 30:46],
    "panorama": lambda p: np.tile(p[40:63], (1, 4, 1)),
    "tall": lambda p: p[:, 40:57],
    "flat": lambda p: np.full((33, 47, 3), 99, np.uint8),
}


@pytest.mark.parametrize("kind", KINDS)
def test_photos_come_back_as_the_kind_they_were(toy, kind):
    photo = KINDS[kind](toy.pixels)
    pixels = keepform.generate(photo, 1, fit_steps=3)[0].pixels
    assert (pixels.shape, pixels.dtype) == (photo.shape, photo.dtype)
    assert abs(pixels.mean() / photo.mean() - 1) < (0.15 if kind != "flat" else 1e-9)
    if photo.dtype == np.uint16:
        assert len(np.unique(pixels % 257)) > 100
    if kind == "grey saved as colour":
        assert not np.ptp(pixels, axis=2).any()


def test_what_transparency_hides_never_shows(toy):
    photo = np.dstack([toy.pixels, np.full((120, 160), 255, np.uint8)])
    photo[:30] = 0, 255, 0, 0
    pixels = keepform.generate(photo, 1, fit_steps=20)[0].pixels.astype(int)
    assert 0.1 < (pixels[..., 3] == 0).mean() < 0.45
    assert not ((pixels[..., 1] > 230) & (pixels[..., 0] < 80) & (pixels[..., 2] < 80)).any()


def test_results_keep_the_profile_and_give_nothing_away(toy, tmp_path, cli):
    exif, profile = Image.Exif(), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif[0x0112], exif[0x8825] = 6, {1: "N", 2: (48.0, 51.0, 24.0)}
    (folder := tmp_path / "secret-client").mkdir()
    Image.fromarray(np.rot90(toy.pixels)).save(folder / "toy é.png", exif=exif, icc_profile=profile)
    assert cli("generate", folder / "toy é.png", "-n", 1, "--fit-steps", toy.steps, "-o", folder / "a.png").status == 0
    image = Image.open(folder / "a.png")
    assert (image.size, image.info["icc_profile"], dict(image.getexif())) == ((160, 120), profile, {})
    assert b"secret-client" not in (folder / "a.png").read_bytes()
    assert "toy " not in image.text["keepform"]


def test_replay_finds_the_photo_or_asks_for_it(toy, toy_files, cli):
    made = cli("generate", "toy.png", "-n", 2, "--mask", "mask.png", "--fit-steps", toy.steps, "--sheet", "s.jpg")
    assert made.out.split() == [str(Path("out/toy-seed0-0.png")), str(Path("out/toy-seed0-1.png")), "s.jpg"]
    Path("mask.png").unlink()
    assert cli("replay", "out/toy-seed0-1.png", "-o", "again.png").status == 0
    assert Path("again.png").read_bytes() == Path("out/toy-seed0-1.png").read_bytes()
    Path("toy.png").rename("renamed.png")
    assert cli("replay", "again.png", "-o", "third.png").status == 0
    assert Path("third.png").read_bytes() == Path("again.png").read_bytes()


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"format": 99}, "newer keepform"),
        ({"operation": "os"}, "lacks"),
        ({"settings": {"seed": -1}}, "damaged"),
        ({"format": 1}, "damaged"),
        ({"format": "2"}, "damaged"),
        ({"sealed": None}, "damaged"),
        ({"sealed": {"role": "photo", "size": [160, 120], "data": "?"}}, "damaged"),
        ({"sealed": {"role": "photo", "size": [160, 120], "data": "AAAA"}}, "damaged"),
        ({"settings": 3}, "damaged"),
    ],
)
def test_bad_recipes_are_refused(toy, three, tmp_path, change, problem):
    info = PngImagePlugin.PngInfo()
    info.add_text("keepform", json.dumps(three[0].record.model_dump() | change))
    three[0].image.save(tmp_path / "a.png", pnginfo=info)
    with pytest.raises(keepform.InputError, match=problem):
        keepform.replay(tmp_path / "a.png", photo=toy.pixels)


def test_nothing_is_overwritten_without_force(toy, toy_files, cli):
    Path("mine-1.png").write_text("mine")
    arguments = "generate", "toy.png", "-n", 2, "-o", "mine.png", "--fit-steps", toy.steps
    assert "--force" in cli(*arguments).err
    assert (Path("mine-1.png").read_text(), Path("mine-0.png").exists()) == ("mine", False)
    assert cli(*arguments, "--force").status == 0
    assert Image.open("mine-1.png").size == (160, 120)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("-n 0", "-n 0"),
        ("--size 4x400", "--size"),
        ("--size wide", "--size"),
        ("--size 20000x20000", "128 megapixels"),
        ("--size 9000x9000", "times the area"),
        ("--fit-steps 0", "--fit-steps"),
        ("--device tpu", "--device"),
        ("--strength 2", "--strength"),
        ("--region mask.png", "--text"),
        ("--mask absent.png", "absent.png"),
        ("--model absent.safetensors", "absent.safetensors"),
        ("-n 1 -o a.png --sheet a.png --force", "also the name of a result"),
        ("-o a.psd", "a.psd"),
        ("-o toy.png/inside/", "not a writable folder"),
    ],
)
def test_bad_flags_are_named_before_any_fit(toy_files, cli, monkeypatch, flags, named):
    monkeypatch.setattr("keepform.scene.drafter.fitted", None)
    refused = cli("generate", "toy.png", *flags.split())
    assert refused.status == 2
    assert named in refused.err


def test_too_little_memory_is_refused_up_front(toy, monkeypatch):
    monkeypatch.setattr("keepform.memory.free_memory", lambda: 300 * 2**20)
    with pytest.raises(keepform.InputError, match=r"--size 2000x2000 needs about .* GiB of memory"):
        keepform.generate(toy.pixels, size=(2000, 2000))


def test_help_imports_nothing_heavy():
    code = "import sys, keepform.cli.main; print({'torch', 'numpy', 'cv2', 'numba', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
