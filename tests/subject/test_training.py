import csv
import os
import shutil
import signal
import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from accelerate import PartialState
from huggingface_hub import RepoCard
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from safetensors.torch import load_file

from keepform.declarations.training import TrainingSettings
from keepform.errors import InputError
from keepform.files.pairs import Pair, read_pairs
from keepform.perception.edges import canny
from keepform.subject import generate, train
from keepform.subject.adapters import WEIGHTS, find_adapters
from keepform.subject.backbones import Runtime, open_backbone
from keepform.subject.training.encodings import Encodings
from keepform.subject.training.mix import Mix
from keepform.subject.training.trainer import Trainer
from tests.subject.conftest import QUICK, STRONG, drawing, write_pairs

KILLED_AT_STEP_3 = """
import os, signal, sys
from keepform.subject import train

def die(step):
    if (step.task, step.done) == ("Training the render adapter", 3):
        os.kill(os.getpid(), signal.SIGKILL)

train(sys.argv[1], sys.argv[2], backbone=sys.argv[3], device="cpu", progress=die, **{options})
"""


@pytest.fixture
def run(tiny, pair_file, tmp_path):
    def training(name, **options):
        return train(pair_file, tmp_path / name, **{"backbone": tiny("klein"), "device": "cpu"} | options)

    return training


def flags(options):
    return [str(part) for name, value in options.items() for part in ("--" + name.replace("_", "-"), value)]


def assert_same_weights(first, second, stage, tolerance=0.0):
    one, other = (load_file(folder / stage / WEIGHTS) for folder in (first, second))
    assert max(weight.abs().max() for key, weight in one.items() if "lora_B" in key) > 100 * tolerance
    torch.testing.assert_close(one, other, rtol=0, atol=tolerance)


def test_the_command_trains_both_stages_and_leaves_everything_promised(cli, tiny, pair_file, tmp_path):
    lettered, output = write_pairs(tmp_path, 1, "lettered"), tmp_path / "out"
    command = ["subject", "train", pair_file, "--lettered", lettered, "--backbone", tiny("dev"), "-o", output]
    command += [*flags(QUICK | {"validate_every": 2}), "--validation", lettered, "--device", "cpu"]
    result = cli(*command)
    assert (result.status, result.out) == (0, f"{output}\n")
    for stage in ("edges", "render"):
        card = RepoCard.load(output / stage / "README.md")
        assert card.data.to_dict()["license_name"] == "tiny-test-licence"
        assert "tiny-dev" in card.text
        assert str(tiny("dev").parent) not in card.content
        rows = list(csv.DictReader((output / stage / "loss.csv").read_text().splitlines()))
        assert [(row["step"], bool(row["validation_loss"])) for row in rows] == [("1", False), ("2", True)]
        for picture in ("loss.png", "validation/step-000002.png"):
            assert np.std(Image.open(output / stage / picture)) > 10
    assert "Two stages" in generate(drawing(0), "a rock", backbone=tiny("dev"), adapters=output, steps=1).way
    assert "--resume to go on, --force to start again" in cli(*command).err
    assert "--mix 80,20" in cli(*command, "--resume", "--mix", "50,50").err
    assert "--rank 2" in cli(*command, "--resume", "--rank", 4).err
    assert "already at step 2" in cli(*command, "--resume", "--steps", 1).err


def test_the_direct_baseline_learns_and_the_backbone_is_unchanged(run, tiny):
    backbone = open_backbone(tiny("klein"))
    output = run("out", backbone=backbone, stage="direct", **STRONG | {"steps": 12, "validate_every": 6})
    rows = csv.DictReader((output / "direct" / "loss.csv").read_text().splitlines())
    halfway, last = (float(row["validation_loss"]) for row in rows if row["validation_loss"])
    assert last < halfway
    for part in ("transformer", "vae"):
        stored = load_file(next((tiny("klein") / part).glob("*.safetensors")))
        torch.testing.assert_close(dict(getattr(backbone.pipeline, part).state_dict()), stored, rtol=0, atol=0)
    assert "direct adapter" in generate(drawing(0), "a rock", backbone=tiny("klein"), adapters=output).way


def test_passes_cache_and_checkpointing_do_not_change_the_result(run):
    options = STRONG | {"stage": "render", "batch": 4, "dropout": 0.4}
    plain = run("plain", micro_batch=4, cache=False, checkpointing=False, **options)
    assert not (plain / "cache").exists()
    assert_same_weights(plain, run("thrifty", **options), "render", 1e-4)


def test_two_processes_match_one(run, tiny, pair_file, tmp_path):
    options = STRONG | {"batch": 3}  # which two processes cannot share evenly
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", 2, "--main_process_port", port]
    command = ["-m", "keepform", "subject", "train", pair_file, "-o", tmp_path / "two", "--backbone", tiny("klein")]
    arguments = [sys.executable, *map(str, launch + command), *flags(options), "--device", "cpu"]
    result = subprocess.run(arguments, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    assert result.returncode == 0, result.stderr
    one = run("one", **options)
    for stage in ("edges", "render"):
        assert_same_weights(one, tmp_path / "two", stage, 1e-4)


def test_a_killed_run_resumes_to_the_same_weights(run, tiny, pair_file, tmp_path):
    options, killed = QUICK | {"steps": 5, "save_every": 2}, tmp_path / "killed"
    script = KILLED_AT_STEP_3.format(options=options)
    result = subprocess.run([sys.executable, "-c", script, pair_file, killed, tiny("klein")], capture_output=True)
    assert result.returncode == -signal.SIGKILL, result.stderr
    assert find_adapters(killed)["render"].provenance.steps == 2
    for entry in list(killed.glob("cache/*/*"))[::2]:
        entry.write_bytes(b"damaged")
    run("killed", resume=True, **options)
    whole = run("whole", **options)
    for stage in ("edges", "render"):
        assert_same_weights(whole, killed, stage)
        assert (whole / stage / "loss.csv").read_text() == (killed / stage / "loss.csv").read_text()


def test_a_finished_run_extends_exactly_and_only_on_its_own_backbone(run, tiny, trained, tmp_path):
    shutil.copytree(trained("klein"), tmp_path / "longer")
    options = STRONG | {"steps": 3, "stage": "render"}
    with pytest.raises(InputError, match="other backbone weights"):
        run("longer", resume=True, backbone=tiny("kontext"), **options)
    assert_same_weights(run("longer", resume=True, **options), run("whole", **options), "render")


def test_training_runs_in_bfloat16_on_quantised_weights(run):
    output = run("out", stage="edges", precision="bfloat16", quantize="int8", **STRONG)
    weights = load_file(output / "edges" / WEIGHTS)
    assert {weight.dtype for weight in weights.values()} == {torch.float32}
    assert all(weight.any() and weight.isfinite().all() for weight in weights.values())


def test_divergence_stops_before_it_is_saved(run, tmp_path):
    with pytest.raises(InputError, match="lower --learning-rate"):
        run("out", stage="edges", **STRONG | {"learning_rate": 1e30, "save_every": 1})
    assert find_adapters(tmp_path / "out")["edges"].provenance.steps == 1


def test_each_stage_is_given_and_asked_the_right_things(tiny, pair_file, tmp_path):
    backbone, pair = open_backbone(tiny("klein")), read_pairs(pair_file)[0]
    backbone.load(Runtime.choose("cpu"))
    backbone.encode_image = lambda pixels: pixels  # so that the pictures can be recognised
    encodings = Encodings(backbone, TrainingSettings(**QUICK | {"dropout": 0.25, "shift": 3}), tmp_path)
    source, target = (np.array(Image.open(path)).transpose(2, 0, 1)[None] / 255 for path in (pair.source, pair.target))
    edges = np.broadcast_to(canny(Image.open(pair.target)), target.shape)
    for stage, wanted in {"edges": 0.2 + 0.6 * edges, "render": target, "direct": target}.items():
        clean, conditions = encodings.example(pair, stage)
        np.testing.assert_allclose(clean, wanted, atol=1e-6)
        np.testing.assert_allclose(conditions.photo, source, atol=1e-6)
        assert np.array_equal(conditions.edges, edges) if stage == "render" else conditions.edges is None

    backbone.transformer.proj_out.requires_grad_(True)
    trainer = Trainer(encodings, [pair] * 200, "render", PartialState(cpu=True))
    examples, empty = [trainer.example(place) for place in range(200)], encodings.text("")["encoder_hidden_states"]
    given_to = [example.conditions for example in examples]
    dropped = np.array(
        [[c.text["encoder_hidden_states"].equal(empty), not c.photo.any(), not c.edges.any()] for c in given_to]
    )
    assert dropped.mean(0) == pytest.approx([0.25] * 3, abs=0.08)
    assert dropped.all(1).mean() < 0.06
    logits = torch.cat([example.sigma for example in examples]).logit()
    assert (logits.mean().item(), logits.std().item()) == pytest.approx((np.log(3), 1), abs=0.2)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 2**63 - 1))
def test_a_mix_keeps_its_shares_and_goes_through_each_file_evenly(general, lettered, seed):
    sizes = {"general": general, "lettered": lettered}
    sources = [[Pair(Path(str(at)), Path(), name) for at in range(size)] for name, size in sizes.items()]
    mix = Mix.of(sources, None, lettered=True)
    order = mix.draw(2000, seed)
    assert np.mean([pair.prompt == "lettered" for pair in order]) == pytest.approx(0.2, abs=0.04)
    assert order[:300] == mix.draw(300, seed)
    counts = Counter(order)
    assert all(np.ptp([counts[pair] for pair in source]) <= 1 for source in sources)
    assert {pair.prompt for pair in Mix.of(sources, [100, 0]).draw(200, seed)} == {"general"}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_resumed_run_lets_go_of_its_checkpoint(run, trained, tmp_path):
    shutil.copytree(trained("klein"), tmp_path / "held")
    mapped = []

    def look(step):
        if step.task == "Training the render adapter":
            mapped.append(str(tmp_path / "held/render/checkpoint") in Path("/proc/self/maps").read_text())

    run("held", resume=True, progress=look, **STRONG | {"steps": 3, "stage": "render"})
    assert mapped and not any(mapped)
