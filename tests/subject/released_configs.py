"""The released backbones' sizes, as folders of configuration with no weights."""

import json
from pathlib import Path

import diffusers
import torch
import transformers

HEADS = {"num_attention_heads": 24, "attention_head_dim": 128}
KLEIN = HEADS | {"num_layers": 5, "num_single_layers": 20, "joint_attention_dim": 7680, "guidance_embeds": False}
QWEN3_4B = {
    "vocab_size": 151936,
    "hidden_size": 2560,
    "intermediate_size": 9728,
    "num_hidden_layers": 36,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "tie_word_embeddings": True,
}
FLUX1 = HEADS | {"num_layers": 19, "num_single_layers": 38, "guidance_embeds": True}
CLIP_L = {"hidden_size": 768, "intermediate_size": 3072, "num_hidden_layers": 12, "num_attention_heads": 12}
T5_XXL = {"d_model": 4096, "d_ff": 10240, "num_layers": 24, "num_heads": 64, "feed_forward_proj": "gated-gelu"}
FLUX1_VAE = {
    "block_out_channels": (128, 256, 512, 512),
    "down_block_types": ("DownEncoderBlock2D",) * 4,
    "up_block_types": ("UpDecoderBlock2D",) * 4,
    "layers_per_block": 2,
    "latent_channels": 16,
}


def save_configs(folder: Path, kind: str) -> Path:
    """`kind` is klein or dev. Kontext has dev's sizes."""
    with torch.device("meta"):
        if kind == "klein":
            pipeline, encoders = "Flux2KleinPipeline", {"text_encoder": transformers.Qwen3Config(**QWEN3_4B)}
            transformer, vae = diffusers.Flux2Transformer2DModel(**KLEIN), diffusers.AutoencoderKLFlux2()
        else:
            pipeline, encoders = "FluxPipeline", {"text_encoder": transformers.CLIPTextConfig(**CLIP_L)}
            encoders["text_encoder_2"] = transformers.T5Config(**T5_XXL)
            transformer, vae = diffusers.FluxTransformer2DModel(**FLUX1), diffusers.AutoencoderKL(**FLUX1_VAE)
    transformer.save_config(folder / "transformer")
    vae.save_config(folder / "vae")
    for part, config in encoders.items():
        config.save_pretrained(folder / part)
    (folder / "model_index.json").write_text(json.dumps({"_class_name": pipeline}))
    return folder
