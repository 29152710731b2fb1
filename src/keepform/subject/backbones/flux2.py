"""FLUX.2 klein, distilled or base."""

from typing import Any, ClassVar

import torch
from diffusers import AutoencoderKLFlux2, Flux2KleinPipeline, Flux2Transformer2DModel
from diffusers.pipelines.flux2.pipeline_flux2_klein import compute_empirical_mu
from torch import Tensor
from torch.nn.functional import pad
from transformers import Qwen3ForCausalLM

from keepform.subject.backbones.base import Backbone, Conditions, Text, grid_positions
from keepform.subject.backbones.files import BackboneFiles


class Klein(Backbone):
    family = "FLUX.2-klein"
    takes_references = True
    pipeline_class = Flux2KleinPipeline
    transformer_class = Flux2Transformer2DModel
    vae_class = AutoencoderKLFlux2
    text_encoder_classes: ClassVar[dict[str, Any]] = {"text_encoder": Qwen3ForCausalLM}
    lora_targets = (
        r"x_embedder|proj_out"
        r"|transformer_blocks\.\d+\.(attn\.(to_[qkv]|to_out\.0|add_[qkv]_proj|to_add_out)|ff\.linear_(in|out))"
        r"|single_transformer_blocks\.\d+\.attn\.(to_qkv_mlp_proj|to_out)"
    )

    def __init__(self, files: BackboneFiles) -> None:
        super().__init__(files)
        self.distilled = bool(files.config("model_index.json").get("is_distilled"))
        self.default_steps, self.default_guidance = (4, 1.0) if self.distilled else (50, 4.0)

    def encode_text(self, prompt: str, tokens: int) -> Text:
        words, _ = self.pipeline.encode_prompt(prompt, device=self.runtime.device, max_sequence_length=tokens)
        return {"encoder_hidden_states": words}

    def count_tokens(self, prompt: str) -> int:
        chat = self.pipeline.tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return len(self.pipeline.tokenizer(chat, verbose=False).input_ids)

    def noise(self, rows: int, columns: int, generator: torch.Generator) -> Tensor:
        shape = (1, self.transformer.config.in_channels, rows, columns)
        return torch.randn(shape, generator=generator, dtype=self.runtime.dtype)

    def shift(self, tokens: int, steps: int) -> float:
        return compute_empirical_mu(tokens, steps)

    def needs_negative(self, guidance: float) -> bool:
        return guidance > 1 and not self.distilled

    def _normalise(self, latents: Tensor) -> Tensor:
        mean, deviation = self._statistics(latents)
        return (latents - mean) / deviation

    def _denormalise(self, latents: Tensor) -> Tensor:
        mean, deviation = self._statistics(latents)
        return latents * deviation + mean

    def _statistics(self, like: Tensor) -> tuple[Tensor, Tensor]:
        vae = self.pipeline.vae
        deviation = (vae.bn.running_var + vae.config.batch_norm_eps).sqrt()
        return vae.bn.running_mean.to(like)[:, None, None], deviation.to(like)[:, None, None]

    def _positions(self, noisy: Tensor, conditions: Conditions) -> tuple[Tensor, Tensor]:
        grids = [grid for grid in (noisy, conditions.photo, conditions.edges) if grid is not None]
        image = torch.cat([grid_positions(grid, plane=10 * index) for index, grid in enumerate(grids)])
        words = torch.arange(conditions.text["encoder_hidden_states"].shape[1])
        return pad(words[:, None], (3, 0)), pad(image, (0, 1))
