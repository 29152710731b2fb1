"""Which of a hub repository's files keepform loads, so that `cache fetch` brings those and no others."""

import json
from pathlib import Path

from keepform.perception.graphs import FOREGROUND_FILE, graph_folder
from keepform.perception.hub import FOREGROUND, TEXT_MODEL, download
from keepform.progress import Progress, silent

# Only the component folders: diffusers repositories also hold a second, single-file copy of the weights.
PIPELINE_DESCRIPTIONS = ["model_index.json", "README.md", "*/config.json"]
PIPELINE_FILES = [*PIPELINE_DESCRIPTIONS, "*/*.json", "*/*.safetensors", "*/*.model", "*/*.txt", "*/*.jinja"]
ROLES = {"detr": "detector", "dinov2": "encoder", "sam2": "segmenter", "sam2_video": "segmenter"}  # by `model_type`


def fetch(name: str, progress: Progress = silent) -> Path:
    """The folder of a model or of a diffusers pipeline, with all that loading it offline asks for, graphs included."""
    folder = download(name, [FOREGROUND_FILE] if name == FOREGROUND else ["model_index.json", "config.json"])
    if (folder / "model_index.json").exists():
        return download(name, PIPELINE_FILES)
    if name != FOREGROUND and not any(download(name).glob("*.safetensors")):
        # The original CLIP predates safetensors. transformers reads its tensors without running code.
        return download(name, ["pytorch_model*.bin"])
    if role := {FOREGROUND: "foreground", TEXT_MODEL: "namer"}.get(name) or ROLES.get(_model_type(folder)):
        graph_folder(role, name, progress)
    return folder


def _model_type(folder: Path) -> str:
    try:
        return str(json.loads((folder / "config.json").read_bytes())["model_type"])
    except (OSError, ValueError, KeyError):
        return ""
