"""Generating the grid, on a tiny random backbone."""

import json

import numpy as np
import pytest
from PIL import Image

from keepform import evaluate
from keepform.errors import InputError
from keepform.progress import silent
from keepform.subject import SubjectPipeline, adapters
from keepform.subject.backbones import Runtime, open_backbone
from tests.subject.tiny_backbones import save_backbone


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    backbone = open_backbone(save_backbone(folder / "tiny"))
    backbone.load(Runtime.choose("cpu", None, None), silent)
    for stage in ("edges", "render"):
        adapters.add_lora(backbone.transformer, backbone.lora_targets, stage, rank=2)
        provenance = adapters.Provenance(stage, backbone.family, backbone.name, resolution=32, text_tokens=32, steps=0)
        adapters.save_adapter(backbone, provenance, folder / "adapters" / stage)
    models = {"backbone": folder / "tiny", "adapters": folder / "adapters", "device": "cpu"}
    return models | {"generate": True, "size": (32, 32), "steps": 1, "skip": ["dino", "clip", "fid", "ocr"]}


def test_a_stopped_run_resumes_to_the_pictures_of_single_calls(benchmark, options, tmp_path):
    grid = tmp_path / "made"

    def stop_at_three(step):
        if step.done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate.subject(benchmark, grid, per_prompt=2, seed=5, progress=stop_at_three, **options)
    begun = {path: path.stat().st_ino for path in grid.glob("*/*.png")}
    report = evaluate.subject(benchmark, grid, per_prompt=2, seed=5, **options)

    assert len(begun) == 3
    assert begun == {path: path.stat().st_ino for path in begun}
    assert (report["samples"], report["missing"], report.settings["Backbone"]) == (8, 0, "tiny")
    assert 0 < report["edge_psnr"] < 100
    assert json.loads(Image.open(grid / "tin" / "edges.png").text["keepform"])["settings"]["prompt"].startswith("this")
    assert not any(b"00.png" in path.read_bytes() for path in grid.glob("*/*.png"))
    pipeline = SubjectPipeline(options["backbone"], options["adapters"], device="cpu")
    alone = pipeline.generate(benchmark / "tin" / "00.png", "a red can", size=(32, 32), steps=1, seed=6)
    assert np.array_equal(Image.open(grid / "tin" / "01_1.png"), alone.picture.pixels)
    assert (grid / "tin" / "01_1.png").read_bytes() == alone.result().png()


def test_a_grid_is_never_mixed_from_two_sources(benchmark, grid, options, tmp_path):
    with pytest.raises(InputError, match="did not make"):
        evaluate.subject(benchmark, grid, **options)
    options = options | {"only": ["tin"], "per_prompt": 1}
    with pytest.raises(InputError, match="--size"):  # a refused first try must not bind the folder
        evaluate.subject(benchmark, tmp_path / "made", **options | {"size": (4, 4)})
    evaluate.subject(benchmark, tmp_path / "made", **options)
    with pytest.raises(InputError, match="other settings: --seed"):
        evaluate.subject(benchmark, tmp_path / "made", seed=1, **options)
    Image.new("RGB", (32, 32)).save(benchmark / "tin" / "00.png")
    with pytest.raises(InputError, match="photo of tin"):
        evaluate.subject(benchmark, tmp_path / "made", **options)
