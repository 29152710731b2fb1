"""Small random models of the real classes, saved the way released backbones are. Tokens are 16 px, as in those."""

import string
from pathlib import Path

import diffusers
import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

KINDS = ("klein", "klein-base", "dev", "kontext")
CARD = "---\nlicense: other\nlicense_name: tiny-test-licence\n---\nRandom weights.\n"
VAE = {"block_out_channels": (8, 8, 8, 8), "layers_per_block": 1, "norm_num_groups": 2, "latent_channels": 4}
BLOCKS = {
    "in_channels": 16,
    "num_layers": 1,
    "num_single_layers": 2,
    "num_attention_heads": 2,
    "attention_head_dim": 16,
}


def save_backbone(folder: Path, kind: str = "klein", seed: int = 0, **transformer) -> Path:
    """`kind` is one of KINDS. Keywords change the transformer's configuration."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        pipeline = _klein(kind == "klein", transformer) if "klein" in kind else _flux1(kind == "kontext", transformer)
    pipeline.save_pretrained(folder)
    (folder / "README.md").write_text(CARD)
    return folder


def scheduler():
    return diffusers.FlowMatchEulerDiscreteScheduler(shift=3.0, use_dynamic_shifting=True)


def qwen_tokenizer():
    """One token a byte."""
    vocabulary = {symbol: index for index, symbol in enumerate([*sorted(ByteLevel.alphabet()), "<|endoftext|>"])}
    tokenizer = transformers.Qwen2Tokenizer(vocab=vocabulary, merges=[])
    tokenizer.chat_template = "{{ messages[0]['content'] }}>"
    return tokenizer


def qwen(vocabulary: int = 257, width: int = 8):
    """28 layers, because klein reads hidden states 9, 18 and 27."""
    config = transformers.Qwen3Config(
        vocab_size=vocabulary,
        hidden_size=width,
        intermediate_size=width,
        num_hidden_layers=28,
        num_attention_heads=1,
        num_key_value_heads=1,
        head_dim=8,
    )
    model = transformers.Qwen3ForCausalLM(config)
    torch.nn.init.normal_(model.model.embed_tokens.weight)  # loud enough for the prompt to matter
    return model


def _klein(distilled, changes):
    vae = diffusers.AutoencoderKLFlux2(**VAE)
    vae.bn.running_mean.normal_(0, 0.1)  # not the identity, so that skipping them would show
    vae.bn.running_var.uniform_(0.2, 0.5)
    config = BLOCKS | {"joint_attention_dim": 24, "axes_dims_rope": (4, 4, 4, 4), "guidance_embeds": False} | changes
    return diffusers.Flux2KleinPipeline(
        scheduler(), vae, qwen(), qwen_tokenizer(), diffusers.Flux2Transformer2DModel(**config), is_distilled=distilled
    )


def _flux1(kontext, changes):
    letters = string.ascii_lowercase
    symbols = [*letters, *(letter + "</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    clip = transformers.CLIPTextConfig(
        vocab_size=len(symbols),
        hidden_size=8,
        intermediate_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        bos_token_id=len(symbols) - 2,
        eos_token_id=len(symbols) - 1,
    )
    pieces = [(piece, -1.0) for piece in ["<pad>", "</s>", "<unk>", "\u2581", *letters]]
    t5 = transformers.T5Config(vocab_size=len(pieces), d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=1)
    config = BLOCKS | {"joint_attention_dim": 16, "pooled_projection_dim": 8, "axes_dims_rope": (4, 6, 6)} | changes
    return (diffusers.FluxKontextPipeline if kontext else diffusers.FluxPipeline)(
        scheduler=scheduler(),
        vae=diffusers.AutoencoderKL(
            down_block_types=("DownEncoderBlock2D",) * 4,
            up_block_types=("UpDecoderBlock2D",) * 4,
            shift_factor=0.1159,
            scaling_factor=0.3611,
            **VAE,
        ),
        text_encoder=transformers.CLIPTextModel(clip),
        tokenizer=transformers.CLIPTokenizer({s: i for i, s in enumerate(symbols)}, [], model_max_length=77),
        text_encoder_2=transformers.T5EncoderModel(t5),
        tokenizer_2=transformers.T5Tokenizer(vocab=pieces, extra_ids=0),
        transformer=diffusers.FluxTransformer2DModel(guidance_embeds=True, **config),
    )
