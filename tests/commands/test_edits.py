import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data

import keepform
from keepform.synthesis.pasting import retoned

Y, X = np.mgrid[:120, :160]


def red(pixels):
    return (pixels[..., 0] > 170) & (pixels[..., 1] < 100)


def blue(pixels):
    return pixels[..., 2] > pixels[..., 0]


def test_outpainting_keeps_the_photo_the_horizon_and_one_subject(toy):
    pixels = keepform.outpaint(toy.pixels, (330, 150), at=(110, 10), mask=toy.mask, fit_steps=toy.steps).pixels
    assert np.array_equal(pixels[10:130, 110:270], toy.pixels)
    assert red(pixels).sum() == red(toy.pixels).sum()
    assert np.abs(blue(pixels).sum(0) - 60).max() <= 2
    assert pixels[70:85, :100, 0].std() > 7
    sky = pixels[12:55].astype(int)
    assert max(np.abs(sky[:, x] - sky[:, x - 1]).mean() for x in (110, 270)) < 1


def test_a_hill_that_the_frame_cuts_has_no_cliff(toy):
    hill = (Y < 52) & (Y > 22 + 0.6 * X)
    photo = np.where(hill[..., None], toy.pixels[100:101, ::-1] // 2, toy.pixels)
    pixels = keepform.outpaint(photo, (330, 120), at=(170, 0), mask=toy.mask, fit_steps=toy.steps).pixels
    skyline = blue(pixels).sum(0)
    assert np.abs(skyline[2:] - skyline[:-2]).max() <= 8
    assert skyline[165] < skyline[175] - 3  # it goes on rising, where a mirror would fall


@pytest.mark.parametrize("seed", [0, 1])
def test_a_thin_band_of_sky_extended_upwards_holds_no_ground(seed):
    ground = np.array([0.4, 0.45, 0.3]) + np.random.default_rng(seed).normal(0, 0.08, (120, 160, 1))
    photo = np.where((Y < 12)[..., None], (0.6, 0.7, 0.9), ground).clip(0, 1)
    assert (keepform.outpaint(photo, (160, 180), at=(0, 60), seed=seed).pixels[:60, :, 2] < 190).mean() < 0.01


def test_a_masked_subject_at_the_edge_is_not_reflected(toy):
    photo, mask = toy.pixels[:, 33:], toy.mask[:, 33:]
    pixels = keepform.outpaint(photo, (167, 120), at=(40, 0), mask=mask, fit_steps=toy.steps).pixels
    assert red(pixels).sum() == red(photo).sum()


@pytest.fixture(scope="module")
def kite(toy):
    """The toy's photo, with a striped kite and a pale moon in its sky."""
    photo = toy.pixels.copy()
    photo[26:38:2, 30:50], photo[np.hypot(Y - 18, X - 140) < 12] = 60, (170, 195, 240)
    return photo


def test_sky_pasted_over_a_kite_takes_the_tone_around_it_short_of_full_strength(toy, kite):
    edit = kite.copy()
    edit[20:44, 20:60] = kite[:24, 70:110]  # darker by 20

    def gap(**options):
        pixels = keepform.paint(kite, edit, **options).pixels
        return np.abs(pixels.astype(int) - toy.pixels)[26:38, 30:50, 0].mean()

    assert gap() < 4 < 10 < gap(strength=1)


def test_a_moon_that_is_pasted_with_some_sky_keeps_its_tone(kite):
    changed = np.hypot(Y - 18, X - 90) < 17
    edit = np.where(changed[..., None], np.roll(kite, -50, 1), kite) / np.float32(255)
    assert np.abs(retoned(edit, changed, edit) - edit)[14:22, 86:94].max() < 0.01


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_an_edit_loses_its_seam_and_nothing_else_changes(toy, format):
    edit = toy.pixels.copy()
    edit[20:40, 100:130] = toy.pixels[:20, 100:130] - np.uint8([15, 15, 0])
    Image.fromarray(edit).save(buffer := io.BytesIO(), format, quality=92, subsampling=0)
    edit = np.asarray(Image.open(buffer))
    pixels = keepform.paint(toy.pixels, edit).pixels
    assert np.abs(np.diff(pixels[22:38, 92:108, 0].astype(int), axis=1)).max() < 12  # the seam was 35
    away = np.ones((120, 160), bool)
    away[10:50, 90:140] = False
    assert np.array_equal(pixels[away], toy.pixels[away])


@pytest.mark.parametrize("alpha", [False, True])
def test_paint_on_a_clear_layer_changes_a_deep_photo_only_there(toy, alpha):
    photo = np.dstack([toy.pixels * np.uint16(250) + 3, np.full((120, 160), 65535, np.uint16)])[..., : 3 + alpha]
    photo[0, 0] = 0
    layer = np.zeros((120, 160, 4), np.uint8)
    layer[30:50, 100:140] = 190, 170, 120, 255
    pixels = keepform.paint(photo, layer).pixels
    assert np.array_equal(pixels[:, :90], photo[:, :90])
    assert not blue(pixels[40:48, 110:130]).any()


def test_results_chain_and_carry_nothing_that_was_erased(toy):
    photo = np.dstack([toy.pixels, np.where(Y < 20, 0, 255).astype(np.uint8)])
    first = keepform.move(photo, toy.mask, by=(40, 0), copy=True)
    assert not keepform.move(first, toy.mask, by=(80, 0), copy=True).pixels[:20].any()


def test_harmonize_and_a_pasted_edit_import_no_torch(toy, toy_files):
    Image.fromarray(np.where(toy.mask[..., None], toy.pixels[::-1], toy.pixels)).save("edit.png")
    code = """
import sys, keepform
keepform.harmonize("toy.png", "edit.png", "mask.png")
keepform.paint("toy.png", "edit.png")
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_stylizing_keeps_the_contents_size_and_shapes_in_the_styles_tones():
    content, style = data.astronaut()[:300:4, 100:360:4], data.gravel()[:80, :80]
    pixels = keepform.stylize(style, content).pixels
    assert pixels.shape == content.shape[:2]
    shapes = (ndimage.gaussian_filter(x.astype(float), 2).ravel() for x in (pixels, content.mean(2)))
    assert np.corrcoef(*shapes)[0, 1] > 0.8
    assert abs(pixels.std() - style.std()) < abs(content.mean(2).std() - style.std()) / 2


def test_a_face_keeps_its_features_and_a_calm_surface(monkeypatch):
    monkeypatch.setattr("keepform.perception.neighbours.LEVELS", ((32, 4, 2), (56, 3, 2)))
    content, face = data.astronaut()[:256, 100:356], np.s_[90:160, 92:155]
    blind, seeing = (keepform.stylize(data.gravel()[:128, :128], content, analysis=x).pixels for x in (False, True))
    fits = [
        np.corrcoef([ndimage.laplace(np.atleast_3d(x)[face].mean(2)).ravel() for x in (content, y)])[0, 1]
        for y in (blind, seeing)
    ]
    assert fits[1] > fits[0] + 0.2
    assert np.abs(blind.astype(int) - seeing)[:120, :25].mean() < 8  # the backdrop keeps the style


def test_at_the_papers_presets_the_network_draws_the_style_and_the_pasted_object(toy, monkeypatch):
    monkeypatch.setattr("keepform.perception.neighbours.transferred", None)
    fitting, photo = {"preset": "compact", "fit_steps": 2}, toy.pixels[::3, ::3]
    styled, disc = keepform.stylize(photo, toy.pixels[::-1], **fitting), np.hypot(X - 120, Y - 85)[::3, ::3] < 18
    assert styled.image.width < 60  # the network's size, and not the content's
    composite = np.where(disc[..., None], np.uint8([40, 200, 60]), photo)
    result = keepform.harmonize(photo, composite, disc, **fitting)
    changed = (result.pixels != composite).any(2)
    assert changed[disc].all() and not changed[~ndimage.binary_dilation(disc, iterations=3)].any()
    assert styled.picture.metadata.source_type.is_generative and result.picture.metadata.source_type.is_generative


def test_a_larger_picture_gets_the_styles_strokes_at_their_own_width(monkeypatch):
    monkeypatch.setattr("keepform.perception.neighbours.LEVELS", ((32, 4, 6), (56, 3, 6)))
    monkeypatch.setattr("keepform.operations.stylize.LEAST_SIDE", 0)
    strokes = np.sin(2 * np.pi * (Y + X)[:64, :64] / 7)
    style = np.uint8(np.dstack([60 + X[:64, :64] * 2 + 35 * strokes] * 3) * (1, 0.8, 0.4))
    disc = np.hypot(Y - 60, X - 80) < 35
    grey = keepform.stylize(style, np.uint8(60 + 140 * disc)).pixels.mean(2)
    spectrum = np.abs(np.fft.fft2(grey - ndimage.gaussian_filter(grey, 2)))
    row, column = np.unravel_index(spectrum.argmax(), spectrum.shape)
    assert np.abs([np.fft.fftfreq(120)[row], np.fft.fftfreq(160)[column]]) == pytest.approx([1 / 7] * 2, rel=0.2)
    assert grey[disc].mean() > grey[~disc].mean() + 30


def test_a_placed_subject_stands_where_asked_with_a_shadow(toy, toy_files, cli):
    Image.new("RGB", (300, 200), (200, 200, 200)).save("room.png")
    Image.fromarray(np.dstack([toy.pixels, toy.mask * np.uint8(255)])).save("cut-out.png")
    for subject in ("toy.png --mask mask.png --scale 2", "cut-out.png --height 88"):
        assert cli("place", "room.png", *subject.split(), "--at", "200,150", "-o", "a.png", "--force").status == 0
        pixels = np.asarray(Image.open("a.png"))
        rows, columns = np.nonzero(red(pixels))
        assert np.allclose([rows.min(), rows.max(), columns.mean()], [61, 148, 199.5], atol=2.5)
        assert 100 < pixels[151:154, 195:205].max() < 180
        assert (pixels[:, :100] == 200).all()
    assert np.array_equal(keepform.replay("a.png"), pixels)


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("outpaint toy.png --size 100x300", "must be larger"),
        ("outpaint toy.png --size 200x120 --at -5,0", "0,0 to 40,0"),
        ("paint toy.png absent.png", "absent.png"),
        ("stylize toy.png toy.png --strength 1.5", "--strength"),
        ("stylize toy.png", "--text"),
        ("stylize toy.png toy.png --region mask.png", "--text"),
        ("place toy.png toy.png --mask mask.png --height 50 --scale 2", "Give one"),
        ("harmonize toy.png toy.png", "--mask"),
        ("place toy.png toy.png --mask mask.png --at 900,900", "wholly off"),
    ],
)
def test_bad_requests_say_why_before_any_fit(toy_files, cli, monkeypatch, command, problem):
    monkeypatch.setattr("keepform.scene.drafter.fitted", None)
    refused = cli(*command.split())
    assert refused.status == 2
    assert problem in refused.err
