"""What cannot work is refused with its remedy, before any weights are read."""

import json
import shutil
from types import SimpleNamespace

import pytest
import torch
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError
from PIL import Image
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from keepform.errors import InputError
from keepform.subject import SubjectPipeline, generate
from keepform.subject.adapters import WEIGHTS
from keepform.subject.backbones import Backbone, Runtime, files, memory
from tests.subject.conftest import drawing
from tests.subject.tiny_backbones import save_backbone

GIB = 2**30


@pytest.fixture
def refused(cli, monkeypatch, tmp_path):
    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(Backbone, "load", lambda *_: pytest.fail("the weights were read"))
            result = cli("subject", *arguments[:1], "--device", "cpu", "-o", tmp_path / "out", *arguments[1:])
        assert result.status == 2
        assert not (tmp_path / "out").exists()
        return result.err

    return run


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--size 8x64", "at least 16 px"),
        ("--size 4000x4000", "4 megapixels"),
        ("--guidance nan", "--guidance nan"),
        ("--edges map.png --size 32x32", "map.png is 64x64, but --size is 32x32"),
        ("--edges grey.png", "grey.png is not an edge map"),
        ("--edges gone.png", "gone.png does not exist"),
        ("--edges map.png --edges-only", "Leave one out"),
        ("--best-of 2 --edges-only", "--best-of 2"),
        ("--adapters .", "holds no pytorch_lora_weights.safetensors"),
        ("--backbone .", "no readable model_index.json"),
        ("--offload layers --quantize int8", "cannot move quantised weights"),
        ("--quantize nf4", "needs a CUDA GPU"),
        ("-o result.gif", "use one of .png"),
    ],
)
def test_bad_requests(refused, tiny, photo_file, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    Image.new("L", (64, 64)).save("map.png")
    Image.new("L", (64, 64), 120).save("grey.png")
    assert message in refused("generate", photo_file, "a rock", "--backbone", tiny("klein"), *flags.split())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--mix 80,20", "for each pair file (1 here)"),
        ("--mix 0", "--mix needs"),
        ("--mix lots", "like 80,20"),
        ("--dropout 1", "--dropout 1"),
        ("--learning-rate -1", "--learning-rate -1"),
        ("--lettered gone.jsonl", "gone.jsonl"),
        ("--resolution 1000000", "--no-cache"),
        ("--resolution 1000000 --no-cache", "smaller --micro-batch or --resolution"),
    ],
)
def test_bad_training(refused, tiny, pair_file, flags, message):
    assert message in refused("train", pair_file, "--backbone", tiny("klein"), "--steps", 2, *flags.split())


def test_an_empty_prompt_and_a_backbone_that_takes_no_photo(refused, tiny, photo_file):
    assert "prompt is empty" in refused("generate", photo_file, " ", "--backbone", tiny("klein"))
    assert "without an adapter" in refused("generate", photo_file, "a rock", "--backbone", tiny("dev"))


def test_adapters_that_do_not_fit(refused, tiny, trained, photo_file, tmp_path):
    def attempt(backbone, adapters):
        return refused("generate", photo_file, "a rock", "--backbone", backbone, "--adapters", adapters)

    assert "trained on tiny-kontext" in attempt(tiny("dev"), trained("kontext"))  # same shapes, other positions
    assert "does not fit deeper" in attempt(save_backbone(tmp_path / "deeper", num_layers=2), trained("klein"))
    assert "stage 2 but not stage 1" in attempt(tiny("klein"), trained("klein") / "render")
    assert set(SubjectPipeline(tiny("klein-base"), trained("klein")).adapters) == {"edges", "render"}

    original = trained("klein") / "edges" / WEIGHTS
    with safe_open(original, "pt") as file:
        header = file.metadata()
    save_file(load_file(original), tmp_path / WEIGHTS, header | {"keepform": json.dumps({"format": 2})})
    assert "later keepform" in attempt(tiny("klein"), tmp_path)
    (tmp_path / WEIGHTS).write_bytes(original.read_bytes()[:-100])
    assert "is damaged" in attempt(tiny("klein"), tmp_path)


def hub_error(kind):
    return kind("refused", response=SimpleNamespace(headers={}, request=None))


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        (hub_error(GatedRepoError), "Accept its licence at https://huggingface.co/owner/model"),
        (hub_error(RepositoryNotFoundError), "neither a folder nor a model"),
        (ConnectionError("no route"), "Check the connection"),
    ],
)
def test_hub_failures(refused, photo_file, monkeypatch, error, remedy):
    def download(*_, **__):
        raise error

    monkeypatch.setattr(files, "snapshot_download", download)
    assert remedy in refused("generate", photo_file, "a rock", "--backbone", "owner/model")


def test_a_hub_model_is_measured_before_its_weights_are_fetched(tiny, tmp_path, monkeypatch):
    from huggingface_hub.utils import filter_repo_objects

    repository, snapshot = shutil.copytree(tiny("klein"), tmp_path / "hub"), tmp_path / "commit"
    (repository / "single-file-copy.safetensors").touch()

    def download(name, allow_patterns, revision, **_):
        names = [path.relative_to(repository).as_posix() for path in repository.rglob("*.*")]
        for wanted in filter_repo_objects(names, allow_patterns=allow_patterns):
            (snapshot / wanted).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(repository / wanted, snapshot / wanted)
        return snapshot

    monkeypatch.setattr(files, "snapshot_download", download)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="--quantize"):
        patch.setattr("keepform.memory.free_memory", lambda: 1000)
        generate(drawing(0), "a rock", backbone="owner/model", device="cpu")
    assert not list(snapshot.rglob("*.safetensors"))
    assert generate(drawing(0), "a rock", backbone="owner/model", device="cpu").settings["backbone"] == "owner/model"
    assert not list(snapshot.glob("*.safetensors"))


def test_a_damaged_backbone_is_named(tiny, tmp_path):
    folder = shutil.copytree(tiny("klein"), tmp_path / "cut-short")
    next((folder / "transformer").glob("*.safetensors")).write_bytes(b"")
    with pytest.raises(InputError, match="Cannot load --backbone cut-short"):
        generate(drawing(0), "a rock", backbone=folder, device="cpu")


@pytest.mark.parametrize(("free", "mode"), [(24, "none"), (12, "model"), (8, "layers"), (2, None)])
def test_offloading_follows_free_memory(monkeypatch, free, mode):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free * GIB, 0))
    monkeypatch.setattr("keepform.memory.free_memory", lambda: 32 * GIB)
    footprint = memory.Footprint(7 * GIB, 8 * GIB, 0, layer=0.1 * GIB, feature_map=0, blocks=25)
    arguments = footprint, Runtime(torch.device("cuda"), "bfloat16"), "auto", "klein"
    if mode:
        assert memory.choose_offload(*arguments) == mode
    else:
        with pytest.raises(InputError, match=r"2\.0 GiB is free"):
            memory.choose_offload(*arguments)
