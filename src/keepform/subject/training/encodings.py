"""Pairs as the transformer takes them, encoded on demand or once into a cache."""

import hashlib
import json
import shutil
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path

import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor
from torchvision.transforms.functional import to_tensor

from keepform.declarations.training import TrainingSettings
from keepform.errors import InputError
from keepform.files.atomic import write_file
from keepform.files.pairs import Pair
from keepform.files.paths import file_digest
from keepform.files.reading import read_picture
from keepform.perception.edges import canny
from keepform.subject import edge_maps
from keepform.subject.backbones import Backbone, Conditions, Runtime, Text
from keepform.subject.framing import frame_photo, frame_target

FORMAT = 1  # part of every key, so that a later format simply misses


class Encodings:
    """The latents and prompt embeddings of pairs. They are cached in `folder`, if there is one."""

    def __init__(self, backbone: Backbone, settings: TrainingSettings, folder: Path | None) -> None:
        self.backbone, self.settings, self.folder = backbone, settings, folder
        self._file_digest = cache(file_digest)

    def example(self, pair: Pair, stage: str) -> tuple[Tensor, Conditions]:
        """Returns the latents that the stage should draw, and its conditions. Stage 2 is given the true edges."""
        clean = self._image(pair.target, "edge target" if stage == "edges" else "target")
        edges = self._image(pair.target, "edge condition") if stage == "render" else None
        return clean, Conditions(self.text(pair.prompt), self._image(pair.source, "photo"), edges)

    def text(self, prompt: str) -> Text:
        tokens = self.settings.text_tokens
        return self._cached(lambda: ("text", prompt, tokens), lambda: self.backbone.encode_text(prompt, tokens))

    def target(self, path: Path) -> Image.Image:
        return frame_target(read_picture(path).rgb(), self.settings.resolution, self.backbone.token_side)

    def _image(self, path: Path, role: str) -> Tensor:
        return self._cached(
            lambda: (role, self._file_digest(path), self.settings.resolution),
            lambda: {"latents": self.backbone.encode_image(self._pixels(path, role))},
        )["latents"]

    def _pixels(self, path: Path, role: str) -> Tensor:
        if role == "photo":
            return frame_photo(read_picture(path).rgb(), self.settings.resolution, self.backbone.token_side)
        if role == "target":
            return to_tensor(self.target(path))[None]
        edges = canny(self.target(path))  # after resizing, so that lines are one pixel wide at any resolution
        if role == "edge target":
            return edge_maps.as_target(edges)
        return edge_maps.as_condition(edges, self.backbone.token_side)

    @cached_property
    def _encoders(self) -> tuple[object, ...]:
        backbone, runtime = self.backbone, self.backbone.runtime
        weights = backbone.files.fingerprint("vae", *backbone.text_encoder_classes)
        return FORMAT, weights, runtime.precision, runtime.quantize

    @torch.no_grad()
    def _cached(self, key: Callable[[], object], encode: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
        if self.folder is None:
            return encode()
        name = hashlib.sha256(json.dumps([self._encoders, key()]).encode()).hexdigest()
        path = self.folder / name[:2] / f"{name}.safetensors"
        try:
            tensors = load(path.read_bytes())
        except (OSError, SafetensorError):  # not there yet, or damaged
            tensors = {field: tensor.contiguous() for field, tensor in encode().items()}
            write_file(path, save(tensors, {"format_version": str(FORMAT)}), force=True)
        return {field: tensor.to(self.backbone.runtime.device) for field, tensor in tensors.items()}

    def check_room(self, pairs: Sequence[Pair], stages: Sequence[str], runtime: Runtime) -> None:
        """Refuses a cache that the disk cannot hold. One prompt takes 7.5 MiB on klein."""
        if self.folder is None:
            return
        config, settings = self.backbone.files.config("transformer/config.json"), self.settings
        prompts = len({pair.prompt for pair in pairs})
        images = len({pair.source for pair in pairs})
        images += len({pair.target for pair in pairs}) * (len(stages) + ("render" in stages))
        needed = runtime.dtype.itemsize * (
            prompts * settings.text_tokens * config["joint_attention_dim"]
            + images * (settings.resolution / self.backbone.token_side) ** 2 * config["in_channels"]
        )
        needed -= sum(path.stat().st_size for path in self.folder.glob("*/*.safetensors"))
        free = shutil.disk_usage(next(parent for parent in self.folder.absolute().parents if parent.exists())).free
        if needed > free:
            raise InputError(
                f"The cache in {self.folder} needs about {needed / 2**30:.1f} GiB, and {free / 2**30:.1f} GiB is free. "
                "Pass --no-cache or fewer --text-tokens, or give a larger disk with -o."
            )
