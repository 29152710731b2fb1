"""The paper's backbones: FLUX.1-dev and FLUX.1-Kontext-dev."""

from typing import Any, ClassVar

import torch
from diffusers import AutoencoderKL, FluxKontextPipeline, FluxPipeline, FluxTransformer2DModel
from diffusers.pipelines.flux.pipeline_flux import calculate_shift
from torch import Tensor
from torch.nn.functional import pixel_unshuffle
from transformers import CLIPTextModel, T5EncoderModel

from keepform.subject.backbones.base import Backbone, Conditions, Text, grid_positions


class Flux1(Backbone):
    family = "FLUX.1"
    takes_references = False
    pipeline_class: ClassVar[Any] = FluxPipeline
    transformer_class = FluxTransformer2DModel
    vae_class = AutoencoderKL
    text_encoder_classes: ClassVar[dict[str, Any]] = {"text_encoder": CLIPTextModel, "text_encoder_2": T5EncoderModel}
    lora_targets = (
        r"x_embedder|proj_out"
        r"|transformer_blocks\.\d+\.(attn\.(to_[qkv]|to_out\.0|add_[qkv]_proj|to_add_out)|ff\.net\.(0\.proj|2))"
        r"|single_transformer_blocks\.\d+\.(attn\.to_[qkv]|proj_mlp|proj_out)"
    )
    default_steps, default_guidance = 28, 3.5

    def encode_text(self, prompt: str, tokens: int) -> Text:
        words, pooled, _ = self.pipeline.encode_prompt(prompt, device=self.runtime.device, max_sequence_length=tokens)
        return {"encoder_hidden_states": words, "pooled_projections": pooled}

    def count_tokens(self, prompt: str) -> int:
        return len(self.pipeline.tokenizer_2(prompt, verbose=False).input_ids)

    def noise(self, rows: int, columns: int, generator: torch.Generator) -> Tensor:
        shape = (1, self.transformer.config.in_channels // 4, 2 * rows, 2 * columns)
        return pixel_unshuffle(torch.randn(shape, generator=generator, dtype=self.runtime.dtype), 2)

    def shift(self, tokens: int, steps: int) -> float:
        config = self.pipeline.scheduler.config
        return calculate_shift(
            tokens, config.base_image_seq_len, config.max_image_seq_len, config.base_shift, config.max_shift
        )

    def needs_negative(self, guidance: float) -> bool:
        return False

    def _normalise(self, latents: Tensor) -> Tensor:
        return (latents - self.pipeline.vae.config.shift_factor) * self.pipeline.vae.config.scaling_factor

    def _denormalise(self, latents: Tensor) -> Tensor:
        return latents / self.pipeline.vae.config.scaling_factor + self.pipeline.vae.config.shift_factor

    def _positions(self, noisy: Tensor, conditions: Conditions) -> tuple[Tensor, Tensor]:
        image = [grid_positions(noisy)]
        if conditions.photo is not None:
            image.append(self._photo_positions(conditions.photo))
        if conditions.edges is not None:
            image.append(grid_positions(conditions.edges, plane=2))  # over the target, yet told apart from it
        return torch.zeros(conditions.text["encoder_hidden_states"].shape[1], 3), torch.cat(image).float()

    def _photo_positions(self, photo: Tensor) -> Tensor:
        """Places the photo beside the target, as OminiControl does: over it, a subject would be copied in place."""
        return grid_positions(photo, left=-photo.shape[-1])


class Kontext(Flux1):
    family = "FLUX.1-Kontext"
    takes_references = True
    pipeline_class = FluxKontextPipeline

    def _photo_positions(self, photo: Tensor) -> Tensor:
        return grid_positions(photo, plane=1)
