"""What generation and training need from a backbone.

Latents are grids, B x C x h x w, with one transformer token a cell. Pixels are B x 3 x H x W in [0, 1].
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import pixel_shuffle, pixel_unshuffle

from keepform.progress import Progress, silent
from keepform.subject.backbones.files import BackboneFiles
from keepform.subject.backbones.memory import QUANTIZED_BYTES, Footprint, Runtime, Workload
from keepform.subject.backbones.quantization import quantization_config

Text = dict[str, Tensor]  # an encoded prompt, under the names of the transformer's arguments


@dataclass(frozen=True)
class Conditions:
    text: Text
    photo: Tensor | None = None
    edges: Tensor | None = None


class Backbone(ABC):
    """A FLUX model. It is opened from its configuration alone, and `load` brings the weights."""

    family: ClassVar[str]  # adapters carry over between backbones of one family and size
    takes_references: ClassVar[bool]  # without an adapter
    pipeline_class: ClassVar[Any]
    transformer_class: ClassVar[Any]
    vae_class: ClassVar[Any]
    text_encoder_classes: ClassVar[dict[str, Any]]
    lora_targets: ClassVar[str]
    default_steps: int
    default_guidance: float

    pipeline: Any
    runtime: Runtime

    def __init__(self, files: BackboneFiles) -> None:
        self.files, self.name = files, files.name
        self._vae_config = files.config("vae/config.json")
        self.token_side = 2 ** len(self._vae_config["block_out_channels"])  # in pixels

    @abstractmethod
    def encode_text(self, prompt: str, tokens: int) -> Text: ...

    @abstractmethod
    def count_tokens(self, prompt: str) -> int: ...

    @abstractmethod
    def noise(self, rows: int, columns: int, generator: torch.Generator) -> Tensor:
        """Draws noise as the stock pipeline does, so that a seed means the same picture in both."""

    @abstractmethod
    def shift(self, tokens: int, steps: int) -> float:
        """The scheduler's `mu`, for a target of so many tokens."""

    @abstractmethod
    def needs_negative(self, guidance: float) -> bool:
        """Whether guidance takes a second pass without the prompt."""

    @abstractmethod
    def _normalise(self, latents: Tensor) -> Tensor: ...

    @abstractmethod
    def _denormalise(self, latents: Tensor) -> Tensor: ...

    @abstractmethod
    def _positions(self, noisy: Tensor, conditions: Conditions) -> tuple[Tensor, Tensor]:
        """Position ids of the text's tokens, and of the target's, the photo's and the edges' in that order."""

    def encode_image(self, pixels: Tensor) -> Tensor:
        pixels = (2 * pixels - 1).to(self.runtime.device, self.runtime.dtype)
        return self._normalise(pixel_unshuffle(self.pipeline.vae.encode(pixels).latent_dist.mode(), 2))

    def decode_image(self, latents: Tensor) -> Tensor:
        pixels = self.pipeline.vae.decode(pixel_shuffle(self._denormalise(latents), 2)).sample
        return (pixels * 0.5 + 0.5).clamp(0, 1).float().cpu()

    def velocity(self, noisy: Tensor, sigma: Tensor, conditions: Conditions, guidance: float = 1.0) -> Tensor:
        """The estimate of `noise - clean`. `guidance` counts only where the model embeds it."""
        grids = [grid for grid in (noisy, conditions.photo, conditions.edges) if grid is not None]
        text_ids, image_ids = self._positions(noisy, conditions)
        embedded = self.transformer.config.guidance_embeds
        tokens = self.transformer(
            hidden_states=torch.cat([grid.flatten(2).mT for grid in grids], 1).to(self.runtime.dtype),
            timestep=sigma,
            guidance=torch.full_like(sigma, guidance, dtype=torch.float32) if embedded else None,
            txt_ids=text_ids.to(noisy.device),
            img_ids=image_ids.to(noisy.device),
            **conditions.text,
        ).sample
        return tokens[:, : noisy[0, 0].numel()].mT.reshape(noisy.shape)

    @property
    def transformer(self) -> Any:
        return self.pipeline.transformer

    @property
    def text_encoders(self) -> list[nn.Module]:
        return [getattr(self.pipeline, part) for part in self.text_encoder_classes]

    def load(self, runtime: Runtime, progress: Progress = silent) -> None:
        """Downloads the weights if need be, and reads them. The caller moves them to the device."""
        quantization = quantization_config(runtime, text_encoder=[*self.text_encoder_classes][-1])
        self.pipeline = self.files.load(
            self.pipeline_class, progress, dtype=runtime.dtype, quantization_config=quantization
        )
        self.runtime = runtime
        for model in (self.transformer, self.pipeline.vae, *self.text_encoders):
            model.requires_grad_(False)

    def skeleton(self) -> Any:
        """The transformer's layers and shapes, without weights."""
        with torch.device("meta"):
            return self.transformer_class.from_config(self.files.config("transformer/config.json"))

    @cached_property
    def _parameter_counts(self) -> tuple[int, int, int]:
        with torch.device("meta"):
            vae = self.vae_class.from_config(self._vae_config)
            encoders = [
                kind(kind.config_class.from_dict(self.files.config(f"{part}/config.json")))
                for part, kind in self.text_encoder_classes.items()
            ]
        return self.skeleton().num_parameters(), sum(e.num_parameters() for e in encoders), vae.num_parameters()

    def footprint(self, runtime: Runtime, work: Workload) -> Footprint:
        config, size = self.files.config("transformer/config.json"), runtime.dtype.itemsize
        transformer, text_encoders, vae = self._parameter_counts
        stored = QUANTIZED_BYTES[runtime.quantize] if runtime.quantize else size
        tokens = (work.pixels + work.reference_pixels) / self.token_side**2 + work.text_tokens
        return Footprint(
            transformer=transformer * stored,
            text_encoders=text_encoders * stored,
            vae=vae * size,
            layer=tokens * config["num_attention_heads"] * config["attention_head_dim"] * size,
            feature_map=work.pixels * self._vae_config["block_out_channels"][0] * size,
            blocks=config["num_layers"] + config["num_single_layers"],
            attention=2 * 4 * config["num_attention_heads"] * tokens**2 if runtime.builds_attention_matrix else 0,
        )


def grid_positions(latents: Tensor, plane: int = 0, left: int = 0) -> Tensor:
    """(plane, row, column) for each token."""
    rows, columns = latents.shape[-2:]
    return torch.cartesian_prod(torch.tensor([plane]), torch.arange(rows), torch.arange(columns) + left)
