"""What the network will cost here, known before it starts."""

import time
from dataclasses import replace

import torch

from keepform.errors import InputError
from keepform.imaging.resampling import Shape
from keepform.memory import require_memory
from keepform.structdiff.presets import Preset
from keepform.structdiff.training import Trainer

PROBE_SIDE = 48


def check_network(preset: Preset, shape: Shape, device: torch.device, training: bool) -> None:
    """Training keeps about 12 feature maps a block for the backward pass; sampling holds about 16 in all."""
    network = preset.architecture
    maps = preset.batch * (12 * network.depth + 16) if training else 16 + network.depth // 2
    needed = 4 * shape[0] * shape[1] * (maps * network.width / network.stride**2 + 3 * network.features * training)
    request, remedy = f"The {preset.name} preset at {shape[1]}x{shape[0]}", "Use --preset fast, or a smaller size."
    if device.type != "cuda":
        require_memory(needed, request, remedy)
    elif needed > torch.cuda.mem_get_info(device)[0]:
        raise InputError(f"{request} needs about {needed / 2**30:.1f} GiB, more than is free on the GPU. {remedy}")


def forecast(trainer: Trainer, colours: int) -> str:
    """Times throwaway steps. A CPU takes them on a small crop, since a whole one can take half a minute."""
    # With CUDA graphs, the pace is known only after the warm-up and a capture of each kind of step.
    cycle = max(1, trainer.preset.layout_every)
    untimed, timed = (trainer.warm_up + cycle, cycle) if trainer.replayer else (1, 1)
    probe = Trainer(trainer.image, trainer.layout, colours, replace(trainer.preset, steps=untimed + timed))
    if trainer.image.is_cpu:
        probe.crop = [min(side, PROBE_SIDE) for side in probe.crop]
    _seconds_a_step(probe, untimed)
    step = _seconds_a_step(probe, timed) * trainer.crop[0] * trainer.crop[1] / (probe.crop[0] * probe.crop[1])
    sample = step / 3 / trainer.preset.batch * trainer.preset.levels
    return (
        f"The {trainer.preset.name} preset will take about {spoken(step * (trainer.steps - trainer.done))} to fit on "
        f"this {trainer.image.device.type.upper()}, then about {spoken(sample)} a picture. "
        "It resumes if interrupted; --fit-steps shortens it."
    )


def _seconds_a_step(trainer: Trainer, steps: int) -> float:
    started = time.perf_counter()
    for _ in range(steps):
        float(trainer.step())  # reading the loss waits for the device
    return (time.perf_counter() - started) / steps


def spoken(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"
