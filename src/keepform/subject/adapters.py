"""The LoRA files: ordinary diffusers adapters, with a note in the header of how keepform trained them.

A folder of adapters holds one subfolder a stage: edges (stage 1), render (stage 2), direct (the one-stage baseline).
"""

import json
import warnings
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model_state_dict
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from keepform.errors import InputError
from keepform.files.atomic import write_file
from keepform.files.paths import PathLike, file_digest
from keepform.subject.backbones import Backbone

STAGES = ("edges", "render", "direct")
WEIGHTS = "pytorch_lora_weights.safetensors"
FORMAT = 1
PREFIX = "transformer."


@dataclass(frozen=True)
class Provenance:
    stage: str
    family: str
    backbone: str
    resolution: int
    text_tokens: int
    steps: int


@dataclass(frozen=True)
class Adapter:
    path: Path
    provenance: Provenance
    shapes: dict[str, list[int]]
    lora_config: dict[str, Any]

    @cached_property
    def digest(self) -> str:
        return file_digest(self.path)

    def check_fits(self, backbone: Backbone) -> None:
        """Refuses a backbone of another family or with other layer shapes. It reads none of the backbone's weights."""
        rank = self.lora_config[PREFIX + "r"]
        if self.provenance.family != backbone.family or self.shapes != lora_shapes(backbone, rank):
            raise InputError(
                f"{self.path} was trained on {self.provenance.backbone} ({self.provenance.family}), and does not fit "
                f"{backbone.name} ({backbone.family}). Give that model with --backbone, or train adapters for this one."
            )

    def attach(self, backbone: Backbone) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Already found a `peft_config`")  # several adapters are the intent
            backbone.transformer.load_lora_adapter(
                load_file(self.path), adapter_name=self.provenance.stage, metadata=self.lora_config
            )


def find_adapters(folder: PathLike) -> dict[str, Adapter]:
    """Returns the adapters by stage. `folder` is what training wrote, or one stage's subfolder of it."""
    paths = [path for part in (".", *STAGES) if (path := Path(folder, part, WEIGHTS)).is_file()]
    if not paths:
        raise InputError(
            f"--adapters {folder} holds no {WEIGHTS}. Give the folder that `keepform subject train` wrote."
        )
    return {adapter.provenance.stage: adapter for adapter in map(read_adapter, paths)}


def read_adapter(path: Path) -> Adapter:
    try:
        with safe_open(path, "pt") as file:
            header = file.metadata() or {}
            shapes = {key: file.get_slice(key).get_shape() for key in file.keys()}  # noqa: SIM118 (not a dict)
        note = json.loads(header["keepform"])
        if note["format"] <= FORMAT:
            provenance = Provenance(**{field.name: note[field.name] for field in fields(Provenance)})
            return Adapter(path, provenance, shapes, json.loads(header["lora_adapter_metadata"]))
    except (OSError, SafetensorError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is damaged, or was not written by `keepform subject train`. Copy or train it again."
        ) from error
    raise InputError(f"{path} was written by a later keepform. Upgrade to use it.")


def add_lora(transformer: Any, targets: str, name: str, rank: int, seed: int = 0) -> None:
    """Adds an adapter that changes nothing yet. It is kept in float32: bfloat16 would round small updates away."""
    config = LoraConfig(r=rank, lora_alpha=rank, target_modules=targets, init_lora_weights="gaussian")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        transformer.add_adapter(config, name)
    for parameter in transformer.parameters():
        if parameter.requires_grad:
            parameter.data = parameter.data.float()


def lora_shapes(backbone: Backbone, rank: int) -> dict[str, list[int]]:
    """The names and shapes of the tensors in an adapter file for this backbone."""
    skeleton = backbone.skeleton()
    with torch.device("meta"):
        add_lora(skeleton, backbone.lora_targets, "probe", rank)
    return {key: list(weight.shape) for key, weight in _lora_weights(skeleton, "probe").items()}


def save_adapter(backbone: Backbone, provenance: Provenance, folder: Path) -> None:
    config = backbone.transformer.peft_config[provenance.stage]
    lora_config = {PREFIX + key: getattr(config, key) for key in ("r", "lora_alpha", "target_modules")}
    header = {
        "format": "pt",
        "lora_adapter_metadata": json.dumps(lora_config),
        "keepform": json.dumps({"format": FORMAT, **asdict(provenance)}),
    }
    write_file(folder / WEIGHTS, save(_lora_weights(backbone.transformer, provenance.stage), header), force=True)


def _lora_weights(transformer: Any, name: str) -> dict[str, torch.Tensor]:
    weights = get_peft_model_state_dict(transformer, adapter_name=name, save_embedding_layers=False)
    return {PREFIX + key: weight for key, weight in weights.items()}
