"""Time and peak memory of keepform beside stock diffusers, at FLUX.2-klein-4B's real size with random weights.

    python benchmarks/subject_gpu.py            needs a 24 GB CUDA GPU, and 16 GB of disk for the random weights
    python benchmarks/subject_gpu.py --tiny     a small model on any device: checks this script, and measures nothing

Each case is warmed up once, and its time is the median of the repeats. The last line printed is JSON.
"""

import argparse
import gc
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import diffusers
import numpy as np
import torch
import transformers
from accelerate import PartialState
from PIL import Image
from prodigyopt import Prodigy

from keepform.declarations.training import TrainingSettings
from keepform.files.pairs import Pair
from keepform.subject import SubjectPipeline
from keepform.subject.adapters import Provenance, add_lora, save_adapter
from keepform.subject.backbones import Runtime, open_backbone
from keepform.subject.backbones.flux2 import Klein
from keepform.subject.training.encodings import Encodings
from keepform.subject.training.trainer import Trainer

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.subject import released_configs, tiny_backbones

PROMPT, STEPS, RANK = "this can on a mossy rock", 4, 16
Cases = Iterator[tuple[str, Callable[[], object]]]


def save_full_size(folder: Path) -> Path:
    with torch.device("cuda"):
        config = transformers.Qwen3Config(**released_configs.QWEN3_4B)
        text_encoder = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).cpu()
        transformer = diffusers.Flux2Transformer2DModel(**released_configs.KLEIN).bfloat16().cpu()
    vae, tokenizer = diffusers.AutoencoderKLFlux2().bfloat16(), tiny_backbones.qwen_tokenizer()
    pipeline = diffusers.Flux2KleinPipeline(tiny_backbones.scheduler(), vae, text_encoder, tokenizer, transformer, True)
    pipeline.save_pretrained(folder)
    return folder


def random_picture(side: int) -> Image.Image:
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (side, side, 3), np.uint8))


def stock_generation(folder: Path, runtime: Runtime, side: int) -> Cases:
    pipeline = diffusers.Flux2KleinPipeline.from_pretrained(folder, dtype=runtime.dtype).to(runtime.device)
    pipeline.set_progress_bar_config(disable=True)
    photo = random_picture(side)
    yield "generate_stock", lambda: pipeline(photo, PROMPT, num_inference_steps=STEPS, guidance_scale=1)


def our_generation(folder: Path, runtime: Runtime, side: int) -> Cases:
    backbone, adapters, photo = open_backbone(folder), folder.with_name("adapters"), random_picture(side)
    backbone.load(runtime)
    for stage in ("edges", "render"):
        add_lora(backbone.transformer, backbone.lora_targets, stage, RANK)
        save_adapter(backbone, Provenance(stage, backbone.family, backbone.name, side, 512, 0), adapters / stage)
        backbone.transformer.unload_lora()
    for name, each in (("generate_direct", None), ("generate_two_stage", adapters)):
        pipeline = SubjectPipeline(folder, each, device=str(runtime.device), offload="none")
        yield name, lambda: pipeline.generate(photo, PROMPT, steps=STEPS, restore=False)  # noqa: B023 (run at once)


def stock_training(folder: Path, runtime: Runtime, side: int) -> Cases:
    """The bare step on diffusers' transformer: one reference, the same adapter, inputs already on the device."""
    model = diffusers.Flux2Transformer2DModel.from_pretrained(folder / "transformer", dtype=runtime.dtype)
    add_lora(model.requires_grad_(False), Klein.lora_targets, "stock", RANK)
    model.to(runtime.device).enable_gradient_checkpointing()
    optimizer, tokens = Prodigy([p for p in model.parameters() if p.requires_grad]), 2 * (side // 16) ** 2
    with runtime.device:
        inputs = {
            "hidden_states": torch.randn(1, tokens, model.config.in_channels, dtype=runtime.dtype),
            "encoder_hidden_states": torch.randn(1, 512, model.config.joint_attention_dim, dtype=runtime.dtype),
            "timestep": torch.rand(1),
            "img_ids": torch.zeros(tokens, 4),
            "txt_ids": torch.zeros(512, 4),
        }

    def step() -> None:
        with torch.autocast(runtime.device.type, torch.bfloat16, enabled=runtime.precision == "bfloat16"):
            loss = model(**inputs).sample[:, : tokens // 2].float().square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    yield "train_stock", step


def our_training(folder: Path, runtime: Runtime, side: int) -> Cases:
    picture, backbone = folder.with_name("picture.png"), open_backbone(folder)
    random_picture(side).save(picture)
    pair, settings = Pair(picture, picture, PROMPT), TrainingSettings(batch=1, resolution=side, dropout=0)
    backbone.load(runtime)
    backbone.pipeline.to(runtime.device)
    backbone.transformer.enable_gradient_checkpointing()
    encodings = Encodings(backbone, settings, folder.with_name("cache"))
    encodings.text(PROMPT)
    backbone.pipeline.text_encoder.cpu()
    for stage in ("edges", "render"):
        add_lora(backbone.transformer, backbone.lora_targets, stage, RANK)
        processes = PartialState(cpu=runtime.device.type == "cpu")
        yield f"train_{stage}", Trainer(encodings, [pair] * settings.steps, stage, processes).step
        backbone.transformer.unload_lora()


def measure(work: Callable[[], object], device: torch.device, repeats: int) -> dict[str, float | None]:
    on_gpu, seconds = device.type == "cuda", []
    gc.collect()
    work()
    if on_gpu:
        torch.cuda.reset_peak_memory_stats(device)
    for _ in range(repeats):
        torch.get_device_module(device).synchronize()
        start = time.perf_counter()
        work()
        torch.get_device_module(device).synchronize()
        seconds.append(time.perf_counter() - start)
    peak = round(torch.cuda.max_memory_allocated(device) / 2**30, 2) if on_gpu else None
    return {"seconds": round(statistics.median(seconds), 4), "peak_gib": peak}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tiny", action="store_true")
    parser.add_argument("--repeats", type=int, default=5)
    arguments, runtime = parser.parse_args(), Runtime.choose()
    if runtime.device.type != "cuda" and not arguments.tiny:
        parser.error("this machine has no CUDA GPU. --tiny checks the script without one.")
    generation_side, training_side = (64, 64) if arguments.tiny else (1024, 512)
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = (tiny_backbones.save_backbone if arguments.tiny else save_full_size)(Path(scratch, "klein"))
        for cases, side in (
            (stock_generation, generation_side),
            (our_generation, generation_side),
            (stock_training, training_side),
            (our_training, training_side),
        ):
            for name, work in cases(folder, runtime, side):
                figures[name] = measure(work, runtime.device, arguments.repeats)
                del work  # with it goes the model, before the next one loads
                gc.collect()
    for name, figure in figures.items():
        stock = figures[f"{name.partition('_')[0]}_stock"]
        figure["time_over_stock"] = round(figure["seconds"] / stock["seconds"], 2)
        figure["memory_over_stock"] = figure["peak_gib"] and round(figure["peak_gib"] / stock["peak_gib"], 2)
        print(name, figure)
    hardware = torch.cuda.get_device_name() if runtime.device.type == "cuda" else runtime.device.type
    print(json.dumps({"hardware": hardware, "tiny": arguments.tiny, **figures}))


if __name__ == "__main__":
    main()
