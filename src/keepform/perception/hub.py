"""Pretrained models by name: fetched from the Hugging Face hub when first needed, or read from a folder."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from keepform.errors import UsageError

SEGMENTER = "facebook/sam2.1-hiera-tiny"
DETECTOR = "facebook/detr-resnet-50"
ENCODER = "facebook/dinov2-small"
FOREGROUND = "imgly/isnet-general-onnx"
TEXT_MODEL = "google/siglip-base-patch16-224"
VGG = "timm/vgg16.tv_in1k"
REVISIONS = {
    SEGMENTER: "de431c4043854a71d8101e17995dfe596bf101a5",
    DETECTOR: "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    ENCODER: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    FOREGROUND: "440dea96dd4a3b06bbbf5abec3e26569dd7ec49f",
    TEXT_MODEL: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    VGG: "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    "timm/inception_v3.tv_in1k": "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
}
ANALYSIS = DETECTOR, ENCODER, SEGMENTER, FOREGROUND
DEFAULTS = {"analysis": ANALYSIS, "mask": ANALYSIS, "text": (TEXT_MODEL,), "vgg": (VGG,)}

FILES = ["*.json", "*.safetensors", "*.model", "*.txt", "*.jinja"]  # never pickles
WEIGHTS = ("config.json", "model.safetensors")
RETRY_SECONDS = 300  # so that a folder of photos does not wait for the hub once for each

_failures: dict[str, tuple[float, str]] = {}


class Unavailable(UsageError):
    """A model that is not on disk, and cannot be fetched."""


def public_name(model: str) -> str:
    """A model's name for reports, which do not give away local folders."""
    return Path(model).resolve().name if Path(model).is_dir() else model


def cached_folder(name: str, files: Sequence[str]) -> Path | None:
    """The model's folder in the hub's cache, if that holds all these files. Makes no request."""
    if Path(name).is_dir():
        return None
    from huggingface_hub import try_to_load_from_cache

    try:
        paths = [try_to_load_from_cache(name, file, revision=REVISIONS.get(name)) for file in files]
    except (OSError, ValueError):  # an unreadable cache or a malformed name, which `download` explains
        return None
    return Path(str(paths[0])).parents[files[0].count("/")] if all(isinstance(path, str) for path in paths) else None


def model_folder(name: str, needed: Sequence[str] = WEIGHTS, files: list[str] = FILES) -> Path:
    """The folder of a model's files. The hub is asked, for all its `files`, only if a `needed` one is not on disk."""
    if folder := cached_folder(name, needed):
        return folder
    if name in _failures and time.monotonic() < _failures[name][0]:
        raise Unavailable(_failures[name][1])
    try:
        return download(name, files)
    except Unavailable as error:
        _failures[name] = time.monotonic() + RETRY_SECONDS, str(error)
        raise


def download(name: str, files: list[str] = FILES) -> Path:
    """Brings these files up to date. Where the hub cannot be reached or its cache written, the copy on disk is used."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    from keepform.perception.downloads import UNWRITABLE, snapshot

    try:
        return snapshot(name, partial(snapshot_download, name, allow_patterns=files, revision=REVISIONS.get(name)))
    except Exception as error:  # the hub's client raises its transport's errors as well as its own
        reason = str(error).strip().partition("\n")[0]
        if getattr(error, "errno", None) in UNWRITABLE:
            raise Unavailable(f"Cannot store the model {name} ({reason}). Set HF_HOME to a writable folder.") from error
        raise Unavailable(
            f"Cannot fetch the model {name} ({reason}). Check the name, give a folder instead, "
            f"or run `keepform cache fetch {name}` while online."
        ) from error
