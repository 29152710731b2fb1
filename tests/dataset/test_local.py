"""Local makers, on small random models of the real classes."""

import json
import shutil

import diffusers
import numpy as np
import pytest
import torch
from PIL import Image

from keepform.dataset import LocalModel, renderers
from keepform.dataset.local import KLEIN
from keepform.errors import InputError
from keepform.files.pairs import read_pairs
from keepform.subject.backbones import DEFAULT
from tests.subject.tiny_backbones import save_backbone

PHOTO = Image.radial_gradient("L").resize((64, 64)).convert("RGB")


@pytest.fixture(scope="module")
def klein(tmp_path_factory):
    return save_backbone(tmp_path_factory.mktemp("models") / "tiny-klein")


def test_one_loaded_model_makes_both_images_and_views(klein, cli, tmp_path):
    models = ["--image-model", klein, "--view-model", klein, "--view-option", "steps=2", "--device", "cpu"]
    command = ["dataset", "build", "-n", 2, "--views", 1, "--size", "64x48", "--no-ocr", "-o", tmp_path, *models]
    result = cli(*command, "--workers", 2)
    assert (result.status, result.err.count("Loading tiny-klein")) == (0, 1)
    pictures = [
        Image.open(path) for pair in read_pairs(tmp_path / "pairs.jsonl") for path in (pair.source, pair.target)
    ]
    assert [picture.size for picture in pictures] == [(64, 48)] * 4
    assert len({picture.tobytes() for picture in pictures}) == 4
    assert "Loading" not in cli(*command, "--force").err


@pytest.fixture
def unloaded(klein, tmp_path):
    """The model under a path that no other test has loaded."""
    return shutil.copytree(klein, tmp_path / klein.name)


@pytest.mark.parametrize("unused", ["StockRenderer", "FluxRenderer"])
def test_pictures_are_those_of_the_stock_pipeline(klein, unloaded, monkeypatch, unused):
    if unused == "FluxRenderer":
        monkeypatch.setattr(renderers, "BY_PIPELINE", {})
    monkeypatch.delattr(renderers, unused)
    stock = diffusers.Flux2KleinPipeline.from_pretrained(klein)
    maker = LocalModel(unloaded, {"steps": 2, "precision": "float32"}, device="cpu")
    for photo, made in [(None, maker.draw("a mug", (64, 48), 3)), (PHOTO, maker.redraw(PHOTO, "a mug", (64, 48), 3))]:
        settings = {"width": 64, "height": 48, "num_inference_steps": 2, "generator": torch.Generator().manual_seed(3)}
        expected = stock(image=photo, prompt="a mug", **settings).images[0]
        assert np.abs(np.int16(made) - np.int16(expected)).max() <= 1


def test_faults_name_this_commands_flags(klein, cli, tmp_path):
    shutil.copytree(klein, other := tmp_path / "other")
    index = json.loads((other / "model_index.json").read_text())
    (other / "model_index.json").write_text(json.dumps({**index, "_class_name": "NoSuchPipeline"}))
    for flags, cause in [
        ([tmp_path], "model_index.json"),
        ([klein, "--image-option", "step=2"], "step=2"),
        ([other], "NoSuchPipeline"),
    ]:
        result = cli("dataset", "build", "--no-ocr", "-o", tmp_path / "set", "--device", "cpu", "--image-model", *flags)
        assert (result.status, cause in result.err, "--image-model" in result.err) == (2, True, True)


def test_an_option_that_a_stock_pipeline_lacks_is_named(unloaded, monkeypatch):
    monkeypatch.setattr(renderers, "BY_PIPELINE", {})
    with pytest.raises(InputError, match="takes no `strength`"):
        LocalModel(unloaded, {"strength": 0.5}, device="cpu").draw("a mug", (64, 48), 0)


def test_the_default_is_the_subject_commands():
    assert LocalModel().model == KLEIN == DEFAULT
