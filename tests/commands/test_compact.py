"""The `compact` preset, whose pictures are the network's own. These fits are far too short to look good."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import keepform
from keepform.structdiff.presets import COMPACT, PRESETS

QUICK = {"preset": "compact", "fit_steps": 45}
LAYOUT = {"preset": "compact", "fit_steps": 450}


@pytest.fixture(scope="module")
def small(toy):
    return toy.pixels[36:108:2, 16:128:2], toy.mask[36:108:2, 16:128:2]


def red(result):
    return (result.pixels[..., 0] > 170) & (result.pixels[..., 1] < 90)


def test_one_fit_renders_every_edit_of_a_mask(small):
    (photo, mask), steps = small, []
    moved = keepform.move(photo, mask, by=(21, 0), **LAYOUT)
    assert (red(moved) != np.roll(mask, 21, 1)).sum() < 0.05 * mask.sum()
    assert np.abs(np.roll(moved.pixels, -21, 1).astype(int) - photo)[mask].mean() < 8
    assert not red(keepform.remove(photo, mask, progress=steps.append, **LAYOUT)).any()
    wider = mask | np.roll(mask, 4, 1)
    reshaped = keepform.reshape(photo, mask, to=wider, progress=steps.append, **LAYOUT)
    assert (red(reshaped) != wider).sum() < (mask != wider).sum() / 3
    assert not steps


def test_a_saved_layout_model_says_what_it_is_for(small, tmp_path):
    photo, mask = small
    model = keepform.fit(photo, mask=mask, output=tmp_path / "a.safetensors", **LAYOUT).path
    assert np.array_equal(keepform.remove(photo, mask, model=model), keepform.remove(photo, mask, **LAYOUT))
    for other in (
        lambda: keepform.generate(photo, model=model),
        lambda: keepform.remove(photo, mask[::-1], model=model),
    ):
        with pytest.raises(keepform.InputError, match="the mask that it was fitted with"):
            other()


def test_outpainting_keeps_the_photo_where_it_was_put(small):
    pixels = keepform.outpaint(small[0], (80, 40), at=(20, 4), **QUICK).pixels
    assert pixels.shape == (40, 80, 3)
    assert np.abs(pixels[4:, 20:76].astype(int) - small[0]).max() <= 1


def test_a_painting_follows_its_sketch(small):
    sketch = np.full((36, 56, 3), (190, 170, 120), np.uint8)
    sketch[:, 30:] = 130, 175, 235
    pixels = keepform.paint(small[0], sketch, **QUICK).pixels.astype(int)
    assert pixels[:, 38:, 2].mean() > pixels[:, :22, 2].mean() + 50


def test_a_saved_model_draws_at_its_own_size_and_drives_the_photos(toy, toy_files, cli, monkeypatch):
    monkeypatch.setitem(PRESETS, "compact", replace(COMPACT, draft_side=32))
    Image.open("toy.png").resize((320, 240)).save("large.png")
    assert cli("fit", "large.png", "--preset", "compact", "--fit-steps", 2, "-o", "m.safetensors").status == 0
    for flags, size in (([], (36, 28)), (["--size", "37x21"], (37, 21)), (["--full-size"], (320, 240))):
        assert (
            cli("generate", "large.png", "-n", 1, "--model", "m.safetensors", "-o", "a.png", "--force", *flags).status
            == 0
        )
        assert Image.open("a.png").size == size
    with pytest.raises(keepform.InputError, match="--full-size"):
        keepform.generate("toy.png", mask="mask.png", **QUICK)
