"""Which of a hub repository's files keepform loads, so that `cache fetch` brings those and no others."""

from pathlib import Path

from keepform.perception.hub import model_folder

# Only the component folders: diffusers repositories also hold a second, single-file copy of the weights.
PIPELINE_DESCRIPTIONS = ["model_index.json", "README.md", "*/config.json"]
PIPELINE_FILES = [*PIPELINE_DESCRIPTIONS, "*/*.json", "*/*.safetensors", "*/*.model", "*/*.txt", "*/*.jinja"]


def fetch(name: str) -> Path:
    """The folder of a model or of a diffusers pipeline, with all that loading it offline asks for."""
    if (model_folder(name, ["model_index.json", "config.json"]) / "model_index.json").exists():
        return model_folder(name, PIPELINE_FILES)
    folder = model_folder(name)
    # The original CLIP predates safetensors. transformers reads its tensors without running code.
    return folder if any(folder.glob("*.safetensors")) else model_folder(name, ["pytorch_model*.bin"])
