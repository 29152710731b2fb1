"""The ONNX graphs of a pretrained model: exported on first use, and kept beside the hub's cache."""

import atexit
import contextlib
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import zlib
from pathlib import Path
from typing import Any

from filelock import FileLock

from keepform.errors import UsageError
from keepform.files.cache import cache_root
from keepform.perception.hub import REVISIONS, WEIGHTS, Unavailable, model_folder
from keepform.progress import Progress, Step, silent

EXPORTER = 2  # raise it when `export` would write other graphs
FOREGROUND_FILE = "onnx/model_fp16.onnx"
ARCHITECTURES = {
    "detector": "DETR",
    "encoder": "DINOv2",
    "segmenter": "SAM 2",
    "foreground": "IS-Net",
    "namer": "SigLIP",
}

_exporting = threading.Lock()
_whole: dict[str, Path] = {}  # the folders that this process has checked, by their names


def graph_folder(role: str, name: str, progress: Progress = silent) -> Path:
    """The folder of the model's graphs, which are exported if absent or damaged. `name` is a hub name or a folder."""
    entry = f"{role}-{revision_of(role, name)}-{EXPORTER}"
    if entry in _whole:
        return _whole[entry]
    with _exporting:
        if not (found := next((home / entry for home in _homes() if _is_whole(home / entry)), _whole.get(entry))):
            weights = weights_folder(role, name)
            progress(Step(f"Preparing {name} (once)", 0, 1))
            _export(role, name, weights, found := _writable_home() / entry)
            progress(Step(f"Preparing {name} (once)", 1, 1))
        return _whole.setdefault(entry, found)


def facts_of(folder: Path) -> dict[str, Any]:
    """What the exporter noted of the model whose graphs are in this folder."""
    return json.loads((folder / "facts.json").read_bytes())


def weights_folder(role: str, name: str) -> Path:
    if role == "foreground":
        folder, found = model_folder(name, [FOREGROUND_FILE], [FOREGROUND_FILE]), FOREGROUND_FILE
    else:
        folder, found = model_folder(name, [*WEIGHTS, *["spiece.model"] * (role == "namer")]), "*.safetensors"
    if not Path(name).is_dir() and not any(folder.glob(found)):  # as after an interrupted download
        raise Unavailable(f"The model {name} has no weights on disk. Run `keepform cache fetch {name}` while online.")
    return folder


def revision_of(role: str, name: str) -> str:
    """What tells one state of a model from another: its commit, or the sizes and dates of a folder's files."""
    if not Path(name).is_dir():
        return REVISIONS.get(name) or weights_folder(role, name).name
    files = sorted(
        path for pattern in ("*.json", "*.safetensors", "*.onnx", "onnx/*") for path in Path(name).glob(pattern)
    )
    state = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(json.dumps(state).encode()).hexdigest()[:40]


def _homes() -> tuple[Path, Path]:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(HF_ASSETS_CACHE, "keepform"), cache_root() / "graphs"


def _writable_home() -> Path:
    for home in _homes():
        with contextlib.suppress(OSError):
            home.mkdir(parents=True, exist_ok=True)
            if os.access(home, os.W_OK):
                return home
    atexit.register(shutil.rmtree, scratch := tempfile.mkdtemp(), ignore_errors=True)
    return Path(scratch)


def _is_whole(folder: Path) -> bool:
    """Whether its files are as exported. Only one whose date has changed, as by copying, is read to see."""
    try:
        written = json.loads((folder / "files.json").read_bytes())
        return all(
            _stamp(folder / file) == stamp or zlib.crc32((folder / file).read_bytes()) == checksum
            for file, (stamp, checksum) in written.items()
        )
    except (OSError, ValueError):
        return False


def _stamp(path: Path) -> list[int]:
    return [path.stat().st_size, path.stat().st_mtime_ns]


def _export(role: str, name: str, weights: Path, folder: Path) -> None:
    """In a process of its own: transformers changes torch's globals while it loads, and neither can be unloaded."""
    with tempfile.TemporaryDirectory(".partial", dir=folder.parent) as partial:
        (graphs := Path(partial, "graphs")).mkdir()  # with the usual permissions, which a temporary folder lacks
        command = [sys.executable, "-P", "-m", "keepform.perception.export", role, str(weights), str(graphs)]
        environment = os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONIOENCODING": "utf-8"}
        ended = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", env=environment)
        if ended.returncode:
            reason = (ended.stderr.strip().splitlines() or [f"exit status {ended.returncode}"])[-1]
            raise UsageError(f"--{role} {name} does not load as {ARCHITECTURES[role]} ({reason}).")
        written = {path.name: (_stamp(path), zlib.crc32(path.read_bytes())) for path in graphs.iterdir()}
        (graphs / "files.json").write_text(json.dumps(written))
        with FileLock(folder.with_suffix(".lock")):
            if not _is_whole(folder):  # or else another process was first
                shutil.rmtree(folder, ignore_errors=True)
                graphs.rename(folder)
