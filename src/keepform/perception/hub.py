"""Pretrained models by name: fetched from the Hugging Face hub when first needed, or read from a folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from keepform.errors import UsageError

SEGMENTER = "facebook/sam2.1-hiera-tiny"
DETECTOR = "facebook/detr-resnet-50"
ENCODER = "facebook/dinov2-small"
CLASSIFIER = "timm/resnet18.a1_in1k"
TEXT_MODEL = "google/siglip-base-patch16-224"
VGG = "timm/vgg16.tv_in1k"
ANALYSIS = DETECTOR, ENCODER, SEGMENTER, CLASSIFIER
DEFAULTS = {"analysis": ANALYSIS, "mask": ANALYSIS, "text": (TEXT_MODEL,), "vgg": (VGG,)}

FILES = ["*.json", "*.safetensors", "*.model", "*.txt", "*.jinja"]  # never pickles


class Unavailable(UsageError):
    """A model that is not on disk, and cannot be fetched."""


def public_name(model: str) -> str:
    """A model's name for reports, which do not give away local folders."""
    return Path(model).resolve().name if Path(model).is_dir() else model


def cached_folder(name: str, files: Sequence[str]) -> Path | None:
    """The model's folder in the hub's cache, if that holds all these files. Does not ask for a newer revision."""
    if Path(name).is_dir():
        return None
    from huggingface_hub import try_to_load_from_cache

    try:
        paths = [try_to_load_from_cache(name, file) for file in files]
    except (OSError, ValueError):  # an unreadable cache or a malformed name, which `model_folder` explains
        return None
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def model_folder(name: str, files: list[str] = FILES) -> Path:
    """The folder of a model's files. Where the hub cannot be reached or its cache written, the copy on disk is used."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    from keepform.perception.downloads import UNWRITABLE, snapshot

    try:
        return snapshot(name, partial(snapshot_download, name, allow_patterns=files))
    except Exception as error:  # the hub's client raises its transport's errors as well as its own
        reason = str(error).strip().partition("\n")[0]
        if getattr(error, "errno", None) in UNWRITABLE:
            raise Unavailable(f"Cannot store the model {name} ({reason}). Set HF_HOME to a writable folder.") from error
        raise Unavailable(
            f"Cannot fetch the model {name} ({reason}). Check the name, give a folder instead, "
            f"or run `keepform cache fetch {name}` while online."
        ) from error
