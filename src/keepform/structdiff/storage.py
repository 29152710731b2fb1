"""Models and unfinished fits on disk: safetensors, with a JSON header under the metadata key "keepform"."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from keepform.errors import InputError
from keepform.files.atomic import atomic_write

KEY, FORMAT = "keepform", 1


def checksum(tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        digest.update(name.encode() + tensor.detach().cpu().numpy().tobytes())
    return digest.hexdigest()


def write_tensors(path: Path, tensors: dict[str, Tensor], header: dict[str, Any], force: bool) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    header = {"format": FORMAT, **header, "checksum": checksum(tensors)}
    with atomic_write(path, force) as partial:
        partial.write_bytes(save(tensors, {KEY: json.dumps(header)}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    if not os.path.isfile(path):
        raise InputError(f"The model {path} does not exist. Make one with `keepform fit PHOTO -o {path.name}`.")
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[KEY])
            if header["format"] > FORMAT:
                raise InputError(f"{path} was made by a newer keepform. Upgrade to use it.")
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        if header["checksum"] == checksum(tensors):
            return tensors, header
    except (OSError, SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
        raise damaged(path) from error
    raise damaged(path)


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged, or is not a keepform model. Fit the photo again.")
