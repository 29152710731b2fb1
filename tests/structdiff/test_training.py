"""The fit's step: what it learns, and what a CUDA graph needs of it. Tests of real graphs run where CUDA is."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import keepform
from keepform.structdiff import checkpoints, costs, fitting, storage
from keepform.structdiff.accel.graphs import Replayer
from keepform.structdiff.layout import layout_of
from keepform.structdiff.model import Model, as_tensor
from keepform.structdiff.presets import COMPACT, FAST, PAPER, Architecture
from keepform.structdiff.training import Trainer

NEEDS_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
STORED = Path(__file__).parent / "stored"
TINY = replace(
    PAPER,
    architecture=Architecture(6, 2, 2, 1, 6, (3, 5)),
    **{"draft_side": 52, "detail": True, "steps": 24, "batch": 2, "crop": (0.88, 0.7), "square_crops": False},
    **{"optimiser": "muon", "rate": 1e-2, "sobel_weight": 0, "vgg_weight": 0, "schedule": "high", "levels": 8},
)
TINY_PAPER = replace(PAPER, architecture=Architecture(6, 2, 1, 3, 6, (3, 5)), steps=24, rate=2e-3)
CPU = torch.device("cpu")


def trainer_for(preset, device="cpu"):
    y, x = np.mgrid[:20, :28]
    image = as_tensor(np.dstack([y / 20, x // 4 % 2, (x + y) % 5 / 5, x / 28]), torch.device(device))
    return Trainer(image, torch.from_numpy(layout_of(1.0 * (x < 9))).to(device), 3, preset)


def losses(trainer, until=None):
    return torch.stack([trainer.step() for _ in range(trainer.done, until or trainer.steps)]).cpu()


def model_of(trainer):
    return Model(trainer.network, trainer.preset, 3, "photo", "")


def test_a_format_1_checkpoint_resumes_to_the_state_that_it_led_to():
    """Both files come from a trainer that kept each parameter's moments apart. Never regenerate them."""
    trainer, expected = trainer_for(TINY), trainer_for(TINY)
    assert checkpoints.resume(trainer, STORED / "fit-at-7.safetensors")
    assert checkpoints.resume(expected, STORED / "fit-at-24.safetensors")
    assert len(losses(trainer)) == 17
    torch.testing.assert_close(trainer.state(), expected.state(), rtol=1e-3, atol=2e-5)


def test_a_checkpoint_of_another_network_or_a_newer_format_is_passed_over(tmp_path):
    other = trainer_for(replace(TINY, architecture=Architecture(8, 2, 2, 1, 6, (3, 5))))
    assert not checkpoints.resume(other, STORED / "fit-at-7.safetensors")
    storage.write_tensors(tmp_path / "fit", other.state(), {"checkpoint": checkpoints.FORMAT + 1, "done": 3}, False)
    assert not checkpoints.resume(other, tmp_path / "fit")
    assert other.done == 0


class Tape(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        lacks_kernel = operation.overloadpacket is torch.ops.aten._fused_adam_ and args[0][0].is_meta
        result = None if lacks_kernel else operation(*args, **kwargs or {})
        self.calls.append((operation, args, kwargs or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        for operation, args, kwargs, recorded in self.calls:
            if operation.is_view:
                continue
            for old, new in zip(tree_leaves(recorded), tree_leaves(operation(*args, **kwargs)), strict=True):
                if torch.is_tensor(old) and old.data_ptr() != new.data_ptr():
                    old.data.copy_(new)


class TapeRecorder:
    """Like a CUDA graph: capturing changes nothing, and a replay repeats operations on the same memory, not Python."""

    def __init__(self, state, captures):
        self.state, self.captures_left = state, captures

    def warm_up(self, work):
        work()

    def capture(self, work):
        before = {name: tensor.clone() for name, tensor in self.state.items()}
        with Tape() as tape:
            work()
        for name, tensor in self.state.items():
            tensor.copy_(before[name])
        if not self.captures_left:
            raise torch.OutOfMemoryError("CUDA out of memory.\nAdvice follows.")
        self.captures_left -= 1
        return tape.replay


def taped(trainer, captures=2):
    trainer.replayer = Replayer(TapeRecorder(trainer.state(), captures), CPU, trainer.warm_up)
    return trainer


@pytest.mark.parametrize("preset", [TINY, TINY_PAPER], ids=["muon", "adam with sobel and vgg"])
def test_replayed_steps_are_the_eager_ones(preset):
    eager, replayed = trainer_for(preset), taped(trainer_for(preset))
    assert torch.equal(losses(replayed), losses(eager))
    assert set(replayed.replayer.graphs) == {True, False}
    torch.testing.assert_close(replayed.state(), eager.state(), rtol=0, atol=0)


@pytest.mark.parametrize("captures", [0, 1])
def test_a_failed_capture_costs_only_time_and_is_reported(captures, toy, tmp_path, monkeypatch):
    eager, failing, steps = trainer_for(TINY), taped(trainer_for(TINY), captures), []
    losses(eager)
    monkeypatch.setenv("KEEPFORM_CACHE", str(tmp_path))
    monkeypatch.setattr(fitting, "Trainer", lambda *_: failing)
    keepform.fit(toy.pixels, device="cpu", progress=steps.append)
    torch.testing.assert_close(failing.state(), eager.state(), rtol=0, atol=0)
    assert not failing.replayer.graphs
    assert steps[-1].task.endswith("without CUDA graphs, which only cost time: CUDA out of memory.")


@pytest.mark.parametrize("with_layout", [True, False])
@pytest.mark.parametrize("preset", [FAST, COMPACT, replace(TINY_PAPER, name="paper")], ids=lambda preset: preset.name)
def test_a_step_neither_waits_for_the_device_nor_reads_the_host(preset, with_layout):
    """A meta tensor has no values, so whatever would wait for one raises."""
    trainer = trainer_for(preset, "meta")
    trainer._host_image = trainer_for(preset)._host_image  # copied once, for the splices
    choices = [choice.to("meta") for choice in trainer.choices()]
    with Tape() as tape:
        trainer.learn(with_layout, *choices)
    assert any("fused_adam" in str(operation) for operation, *_ in tape.calls)
    assert [call[0] for call in tape.calls if any(torch.is_tensor(x) and x.is_cpu for x in tree_leaves(call))] == []


def test_a_draft_waits_for_the_device_only_after_its_last_level():
    levels = []
    with pytest.raises(NotImplementedError, match="Cannot copy out of meta tensor"):
        model_of(trainer_for(TINY, "meta")).draft(
            (20, 28), np.random.default_rng(0), 3, wrap=(False, True), on_step=lambda done, _: levels.append(done)
        )
    assert levels[-1] == TINY.levels


@pytest.mark.parametrize("preset", [TINY, TINY_PAPER], ids=["muon", "adam"])
def test_mixed_precision_follows_float32(preset):
    plain, mixed = (trainer_for(replace(preset, vgg_weight=0)) for _ in range(2))
    mixed.mixed = True
    ours, theirs = losses(mixed), losses(plain)
    assert not torch.equal(ours, theirs)
    torch.testing.assert_close(ours, theirs, rtol=0.01, atol=0)


@NEEDS_CUDA
@pytest.mark.parametrize(("mixed", "tolerance"), [(False, 0.02), (True, 0.1)])
@pytest.mark.parametrize("preset", [FAST, COMPACT, PAPER], ids=lambda preset: preset.name)
def test_cuda_graphs_follow_eager_float32(preset, mixed, tolerance):
    plain, graphed = (trainer_for(replace(preset, steps=40), "cuda") for _ in range(2))
    if mixed and not graphed.mixed:
        pytest.skip("this card has no bfloat16")
    plain.replayer, plain.mixed, graphed.mixed = None, False, mixed
    torch.testing.assert_close(losses(graphed), losses(plain), rtol=tolerance, atol=0)
    assert (graphed.replayer.failure, set(graphed.replayer.graphs)) == (None, {True, False})


@NEEDS_CUDA
def test_a_cuda_fit_resumes_and_previews_between_steps(tmp_path):
    whole, first, second = (trainer_for(replace(FAST, steps=44), "cuda") for _ in range(3))
    expected = losses(whole)[17:]
    losses(first, 17)
    storage.write_tensors(tmp_path / "fit", first.state(), checkpoints.progress_header(first), force=False)
    assert checkpoints.resume(second, tmp_path / "fit")
    resumed = [losses(second, 35)]
    model_of(second).draft((20, 28), np.random.default_rng(0))
    torch.testing.assert_close(torch.cat([*resumed, losses(second)]), expected, rtol=0.05, atol=0)
    assert (second.replayer.failure, len(second.replayer.graphs)) == (None, 2)


@NEEDS_CUDA
def test_a_cuda_fit_outlives_a_capture_that_the_driver_rejects():
    whole, failing = (trainer_for(replace(FAST, steps=24), "cuda") for _ in range(2))

    def wait(module, inputs, loss):
        loss.item()

    failing.objective.register_forward_hook(wait)
    torch.testing.assert_close(losses(failing), losses(whole), rtol=0.05, atol=0)
    assert failing.replayer.failure
    assert torch.cuda.current_stream() == torch.cuda.default_stream()


@NEEDS_CUDA
def test_mixed_cuda_drafts_are_close_to_float32_ones():
    trainer = trainer_for(replace(FAST, steps=40), "cuda")
    losses(trainer)
    mixed, plain = (model_of(trainer).draft((20, 28), np.random.default_rng(0), 4, mixed=m) for m in (True, False))
    assert np.abs(mixed - plain).mean() < 0.02


@NEEDS_CUDA
def test_the_cuda_forecast_leaves_the_fit_alone():
    trainer = trainer_for(TINY_PAPER, "cuda")
    assert "on this CUDA" in costs.forecast(trainer, 3)
    assert trainer.done == 0
    assert not trainer.network.head.weight.any()
