import json
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import keepform
from keepform.files.cache import ModelCache
from keepform.structdiff import fitting, storage
from keepform.structdiff.crops import spliced
from keepform.structdiff.model import Model
from keepform.structdiff.presets import COMPACT, PAPER, PRESETS, Architecture

FIT = [sys.executable, "-m", "keepform", "fit", "toy.png", "--fit-steps", "100", "--device", "cpu"]


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    def use():
        monkeypatch.setenv("KEEPFORM_CACHE", str(tmp_path / "cache"))
        return ModelCache()

    return use


def steps_taken(photo, **options):
    steps = []
    model = keepform.fit(photo, progress=steps.append, **options)
    return model, [step.done for step in steps if step.total > 1]


def test_a_fit_learns_the_photo_and_is_kept(toy):
    model = keepform.fit(toy.pixels, fit_steps=toy.steps)
    drafts = model.draft((44, 60), np.random.default_rng(0), 4)[..., :3].mean((0, 2))
    assert drafts[:8, 2].mean() > drafts[:8, 0].mean() + 0.2  # blue sky above
    assert drafts[-8:, 0].mean() > drafts[-8:, 2].mean() + 0.1  # sand below
    assert steps_taken(toy.pixels, fit_steps=toy.steps)[1] == []


def test_a_mask_costs_the_default_preset_no_fit(toy):
    keepform.fit(toy.pixels, fit_steps=toy.steps)
    assert steps_taken(toy.pixels, mask=toy.shadow, fit_steps=toy.steps)[1] == []


@pytest.mark.parametrize("format", [1, 2])
def test_a_stored_unfinished_fit_resumes_under_whatever_key_it_has(empty_cache, monkeypatch, format):
    """Format 1's header lacks the presets' later fields, and each format made its keys otherwise."""
    photo, cache = np.random.default_rng(0).integers(0, 255, (24, 32, 3), np.uint8), empty_cache()
    preset = replace(PAPER, architecture=Architecture(6, 2, 1, 1, 6, (3, 5)), detail=True, vgg_weight=0)
    monkeypatch.setitem(PRESETS, "paper", preset)
    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)

    def interrupt(step):
        if step.done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        keepform.fit(photo, preset="paper", fit_steps=4, device="cpu", progress=interrupt)
    [entry] = cache.entries()
    tensors, header = storage.read_tensors(entry.path)
    for name in ["noise", "aligned_crops", "heights", "log_loss"] * (format == 1):
        del header["preset"][name]
    entry.path.unlink()
    storage.write_tensors(cache.path("0" * 32, finished=False), tensors, header, force=True)
    assert steps_taken(photo[::-1], preset="paper", fit_steps=4, device="cpu")[1][0] == 0
    assert 0 < steps_taken(photo, preset="paper", fit_steps=4, device="cpu")[1][0] <= 2


def test_a_long_fit_resumes_with_the_preset_that_it_was_begun_with(toy, empty_cache, monkeypatch):
    def interrupt(step):
        if step.done == 2:
            raise KeyboardInterrupt

    empty_cache()
    earlier = replace(COMPACT, architecture=replace(COMPACT.architecture, width=16, stride=2), splices=0)
    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    with monkeypatch.context() as before, pytest.raises(KeyboardInterrupt):
        before.setitem(PRESETS, "compact", earlier)
        keepform.fit(toy.pixels, preset="compact", fit_steps=4, device="cpu", progress=interrupt)
    model, steps = steps_taken(toy.pixels, preset="compact", fit_steps=4, device="cpu")
    assert steps[0] > 0 and model.preset.architecture == earlier.architecture
    assert steps_taken(toy.pixels, preset="compact", fit_steps=4, device="cpu")[1] == []


def test_a_compact_model_starts_from_the_photos_rows_after_it_is_saved(toy, tmp_path):
    model = keepform.fit(toy.pixels, preset="compact", fit_steps=1, device="cpu").save(tmp_path / "m.safetensors")
    starts = Model.load(model.path, model.device)._prior((120, 160), np.random.default_rng(0), 2).numpy()
    rows = (toy.pixels / 127.5 - 1).mean(1).T
    assert np.abs(starts.mean(3) - rows).mean() < 0.03 and np.abs(starts[0] - starts[1]).max() > 0.3


def test_a_splice_joins_two_places_of_the_same_rows_where_they_match():
    image = np.random.default_rng(0).random((12, 96, 3), np.float32)
    image[:, ::8] = 0  # these columns match at any shift by the step
    joins = []
    for seed in range(20):
        numbers = spliced(image, np.s_[2:10, 8:56], 8, np.random.default_rng(seed))
        assert (numbers // 96 == np.arange(2, 10)[:, None]).all() and (numbers % 8 == np.arange(48) % 8).all()
        joins += numbers[:, :-1][np.diff(numbers) != 1].tolist()
    assert len(joins) == 160 and not any(number % 8 for number in joins)


def test_an_interrupted_fit_resumes_to_the_same_weights(toy, empty_cache, monkeypatch):
    whole = keepform.fit(toy.pixels, fit_steps=12, device="cpu")
    empty_cache()
    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)

    def interrupt(step):
        if step.done == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        keepform.fit(toy.pixels, fit_steps=12, device="cpu", progress=interrupt)
    resumed, steps = steps_taken(toy.pixels, fit_steps=12, device="cpu")
    assert 0 < steps[0] <= 7
    assert resumed.digest == whole.digest


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="POSIX signals")
def test_after_a_kill_two_commands_at_once_finish_one_fit(toy, toy_files, empty_cache):
    whole = keepform.fit(toy.pixels, fit_steps=100, device="cpu")
    cache = empty_cache()
    eager = "import keepform.structdiff.fitting as f, keepform.cli.main as c; f.CHECKPOINT_SECONDS = 0; c.main()"
    with subprocess.Popen([sys.executable, "-c", eager, *FIT[3:]], stderr=subprocess.DEVNULL) as victim:
        while not cache.entries() and victim.poll() is None:
            time.sleep(0.01)
        victim.kill()
    assert "unfinished" in cache.entries()[0].description
    both = [subprocess.Popen(FIT, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    assert sum("Resuming" in process.communicate()[1] for process in both) == 1
    assert [process.returncode for process in both] == [0, 0]
    model, steps = steps_taken(toy.pixels, fit_steps=100, device="cpu")
    assert (model.digest, steps, len(cache.entries())) == (whole.digest, [], 1)


@pytest.mark.parametrize("damage", [lambda b: b[:-50], lambda b: b"", lambda b: b[:-9] + bytes([b[-9] ^ 1]) + b[-8:]])
def test_a_damaged_entry_is_fitted_again(toy, empty_cache, damage):
    empty_cache()
    model = keepform.fit(toy.pixels, fit_steps=2, device="cpu")
    model.path.write_bytes(damage(model.path.read_bytes()))
    again, steps = steps_taken(toy.pixels, fit_steps=2, device="cpu")
    assert (again.digest, steps) == (model.digest, [0, 1, 2])


def test_the_cap_drops_the_least_recently_used(toy, empty_cache, monkeypatch, cli):
    cache = empty_cache()
    first, second = (keepform.fit(toy.pixels, fit_steps=steps) for steps in (1, 2))
    monkeypatch.setenv("KEEPFORM_CACHE_MB", str(round(2.5 * first.path.stat().st_size / 2**20, 2)))
    keepform.fit(toy.pixels, fit_steps=1)
    third = keepform.fit(toy.pixels, fit_steps=3)
    assert [model.path.exists() for model in (first, second, third)] == [True, False, True]
    assert cli("cache", "list").out.count("array  fast, fitted") == 2
    (cache.folder / "mine.safetensors").write_text("not the cache's")
    assert cli("cache", "clear").out == "Deleted 2.\n"
    assert [path.name for path in cache.folder.glob("*.safetensors")] == ["mine.safetensors"]


def test_model_files_belong_to_their_photo(toy, toy_files, cli):
    assert cli("fit", "toy.png", "--fit-steps", toy.steps, "-o", "toy.safetensors").status == 0
    (from_file,) = keepform.generate("toy.png", 1, model="toy.safetensors", output="a.png")
    assert np.array_equal(from_file, keepform.generate("toy.png", 1, fit_steps=toy.steps)[0])
    assert np.array_equal(keepform.replay("a.png"), from_file)
    with pytest.raises(keepform.InputError, match=r"another photo \(toy\.png\)"):
        keepform.generate(toy.pixels[::-1], model="toy.safetensors")

    header = json.loads(safe_open("toy.safetensors", "pt").metadata()["keepform"])
    save_file(load_file("toy.safetensors"), "new.safetensors", {"keepform": json.dumps(header | {"format": 2})})
    torch.save({}, "pickle.pt")
    for name, problem in (("new.safetensors", "newer keepform"), ("pickle.pt", "not a keepform model")):
        with pytest.raises(keepform.InputError, match=problem):
            keepform.generate("toy.png", model=name)


def test_the_paper_preset_forecasts_and_samples_straight_from_the_network(toy):
    steps, grey = [], toy.pixels[40:64, 30:62, 0]
    (result,) = keepform.generate(grey, 1, preset="paper", fit_steps=1, size=(17, 16), progress=steps.append)
    assert "will take about" in steps[0].task
    assert result.pixels.shape == (16, 17)
    assert sum(step.task.startswith("Sampling") for step in steps) == 50


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_accelerators_fit_and_tile(toy, empty_cache, device):
    if not getattr(torch, device).is_available():
        pytest.skip(f"no {device} device")
    empty_cache()
    (result,) = keepform.generate(toy.pixels, 1, fit_steps=toy.steps, device=device, tile="x")
    assert np.abs(result.pixels.mean((0, 1)) - toy.pixels.mean((0, 1))).max() < 20
