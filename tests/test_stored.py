"""Files written by earlier releases, which must go on opening. Never regenerate them; add one for each new format."""

from pathlib import Path

import numpy as np
from PIL import Image

import keepform

STORED = Path(__file__).parent / "stored"


def test_a_format_1_model_drafts_what_it_drafted():
    model = keepform.fit(STORED / "photo.png", model=STORED / "model-1.safetensors", device="cpu")
    draft = model.draft((24, 32), np.random.default_rng(0))[0, ..., :3]
    assert np.abs(255 * draft - np.asarray(Image.open(STORED / "model-1-draft.png"))).max() < 2


def test_a_format_1_recipe_replays():
    again, stored = keepform.replay(STORED / "recipe-1.png"), np.asarray(Image.open(STORED / "recipe-1.png"))
    assert np.abs(again.pixels.astype(int) - stored).mean() < 2
    assert again.pixels[24, 44].tolist() == [220, 40, 40]
