"""Unfinished fits on disk: a model's header and weights, with the optimiser's state and the number of steps done."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from keepform.errors import InputError
from keepform.structdiff import storage
from keepform.structdiff.training import Trainer

FORMAT = 2  # of the optimiser's state, under the header's key "checkpoint". Format 1 has no such key


def progress_header(trainer: Trainer) -> dict[str, Any]:
    """What a checkpoint adds to its model's header."""
    return {"checkpoint": FORMAT, "done": trainer.done}


def resume(trainer: Trainer, path: Path) -> bool:
    """Loads a checkpoint into the trainer. False, with the trainer unchanged, if it is absent, damaged or newer."""
    try:
        tensors, header = storage.read_tensors(path)
        if "checkpoint" not in header:
            tensors, header = _from_format_1(tensors, trainer), header | {"checkpoint": FORMAT}
    except (InputError, KeyError, RuntimeError):
        return False
    state = trainer.state()
    if header["checkpoint"] != FORMAT or _shapes(state) != _shapes(tensors) or not isinstance(header.get("done"), int):
        return False
    for name, tensor in state.items():
        tensor.copy_(tensors[name])
    trainer.done = header["done"]
    return True


def _shapes(tensors: dict[str, Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in tensors.items()}


def _from_format_1(tensors: dict[str, Tensor], trainer: Trainer) -> dict[str, Tensor]:
    """Format 1 numbers its tensors: each parameter's Adam mean, each square, each count, then Muon's momentum."""
    groups = trainer.optimiser.adam
    stepped = {parameter for group in groups.values() for parameter in group.parameters}
    numbers: dict[Tensor, int] = {
        p: number for number, p in enumerate(p for p in trainer.network.parameters() if p in stepped)
    }

    def stored(kind: int, number: int) -> Tensor:
        return tensors[f"optimiser.{kind * len(numbers) + number}"]

    migrated = {name: tensor for name, tensor in tensors.items() if name.startswith("network.")}
    for name, group in groups.items():
        for kind, moment in enumerate(("mean", "square")):
            flat = migrated[f"optimiser.{name}.{moment}"] = torch.zeros(group.values.shape)
            for parameter, view in zip(group.parameters, group.views(flat), strict=True):
                view.copy_(stored(kind, numbers[parameter]))
        migrated[f"optimiser.{name}.count"] = stored(2, numbers[group.parameters[0]])
    if trainer.preset.optimiser == "muon":
        migrated["optimiser.muon.momentum"] = stored(3, 0)
    return migrated
