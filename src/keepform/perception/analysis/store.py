"""Keeping the parts of an analysis in the cache."""

import contextlib
import hashlib
import json
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from keepform.errors import InputError
from keepform.files.atomic import write_file
from keepform.files.cache import ModelCache
from keepform.perception.analysis.findings import GRID, Thing

LOGIT_STEP = 1 / 8  # they are stored as bytes

Part = tuple[dict[str, np.ndarray], list[str]]
"""Arrays by name, and the labels of the things among them."""


def path_of(*identity: object) -> Path:
    return ModelCache().path(hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:32])


def read_part(path: Path) -> Part | None:
    """None if it is absent or damaged."""
    try:
        with safe_open(path, "np") as file:
            header = json.loads(file.metadata()["keepform"])
            part = {name: file.get_tensor(name) for name in file.keys()}, header["labels"]  # noqa: SIM118
        with contextlib.suppress(OSError):  # read-only
            path.touch()
        return part if header["sha256"] == _digest(part) else None
    except (OSError, SafetensorError, KeyError, TypeError, ValueError):
        return None


def write_part(path: Path, part: Part, photo_name: str) -> None:
    header = json.dumps({"photo": {"name": photo_name}, "labels": part[1], "sha256": _digest(part)})
    content = save({name: np.ascontiguousarray(one) for name, one in part[0].items()}, {"keepform": header})
    with contextlib.suppress(InputError):  # read-only or full
        write_file(path, content, force=True)
    ModelCache().trim()


def pack_things(things: list[Thing]) -> Part:
    logits = np.reshape([np.ceil(one.logits / LOGIT_STEP) for one in things], (-1, *GRID)).clip(-127, 127)
    arrays = {"logits": logits.astype(np.int8), "outlined": np.array([one.outlined for one in things], bool)}
    return arrays, [one.label for one in things]


def unpack_things(part: Part) -> list[Thing]:
    arrays, labels = part
    return list(map(Thing, labels, LOGIT_STEP * arrays["logits"].astype(np.float32), arrays["outlined"].tolist()))


def _digest(part: Part) -> str:
    digest = hashlib.sha256(json.dumps(part[1]).encode())
    for name, array in sorted(part[0].items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
