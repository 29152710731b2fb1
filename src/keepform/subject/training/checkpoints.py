"""All that a stage needs to go on exactly, in one safetensors file, so that it is replaced whole or not at all."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from keepform.errors import InputError
from keepform.files.atomic import atomic_write
from keepform.subject.training.trainer import Trainer

CHECKPOINT = "checkpoint.safetensors"
FORMAT = 1


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: dict[str, Any]  # what defines the run, by the name of its flag
    losses: list[float]
    validation_losses: dict[int, float]
    optimizer: dict[str, Any]  # the part of its state that is not tensors

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        try:
            with safe_open(path, "pt") as file:
                note = json.loads((file.metadata() or {})["keepform"])
                if note["format"] <= FORMAT:
                    validation = dict(note["validation_losses"])
                    return cls(path, note["run"], file.get_tensor("losses").tolist(), validation, note["optimizer"])
        except (OSError, SafetensorError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged. Restore it, or start again with --force.") from error
        raise InputError(f"{path} was written by a later keepform. Upgrade to resume it.")

    def check_matches(self, run: dict[str, Any]) -> None:
        """Refuses a run with other settings. Those that an older checkpoint lacks are not compared."""
        for name, before in self.run.items():
            if run.get(name, before) != before:
                setting = f"--{name.replace('_', '-')} {before}"
                change = f"other {name}" if name in ("pairs", "backbone weights") else setting
                raise InputError(f"{self.path} was made with {change}. Resume with the same, or give another -o.")

    def restore(self, trainer: Trainer) -> None:
        tensors = load_file(self.path)
        state = {}
        for index, (name, parameter) in enumerate(trainer.parameters.items()):
            parameter.data.copy_(tensors[f"weights/{name}"])
            prefix = f"optimizer/{name}/"
            # Copied, or the optimiser would keep the file mapped, and Windows would refuse to replace it.
            buffers = {
                key.removeprefix(prefix): value.clone() for key, value in tensors.items() if key.startswith(prefix)
            }
            state[index] = self.optimizer["numbers"].get(name, {}) | buffers
        trainer.optimizer.load_state_dict({"state": state, "param_groups": self.optimizer["groups"]})
        trainer.losses = list(self.losses)


def save_checkpoint(path: Path, trainer: Trainer, run: dict[str, Any], validation_losses: dict[int, float]) -> None:
    tensors = {"losses": torch.tensor(trainer.losses)}
    numbers: dict[str, dict[str, Any]] = {}
    for name, parameter in trainer.parameters.items():
        tensors[f"weights/{name}"] = parameter.data
        for key, value in trainer.optimizer.state[parameter].items():
            if isinstance(value, torch.Tensor):
                tensors[f"optimizer/{name}/{key}"] = value
            else:
                numbers.setdefault(name, {})[key] = value
    note = {
        "format": FORMAT,
        "run": run,
        "validation_losses": list(validation_losses.items()),
        "optimizer": {"groups": trainer.optimizer.state_dict()["param_groups"], "numbers": numbers},
    }
    with atomic_write(path, force=True) as partial:
        try:
            save_file(tensors, partial, {"keepform": json.dumps(note)})
        except SafetensorError as error:  # how it reports a full disk
            raise OSError(str(error)) from error
