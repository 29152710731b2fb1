"""Shows that the two stages learn: a miniature klein and its adapters, trained on drawn badges by keepform's trainer.

    python benchmarks/subject_miniature.py [-o out/subject-miniature]

A subject is a badge with a shape, a colour and a letter, and a prompt names a background and a place. The test
subjects have pairings of shape and letter that training never saw. The last line printed is JSON.
"""

import argparse
import itertools
import json
import string
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from accelerate import PartialState
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor
from torch.nn.functional import pixel_shuffle, pixel_unshuffle

from keepform.cli.bars import progress_bars
from keepform.declarations.training import TrainingSettings
from keepform.files.pairs import Pair, read_pairs, writing_pairs
from keepform.files.sheets import contact_sheet
from keepform.perception.edges import canny
from keepform.progress import Progress, Step
from keepform.subject import SubjectPipeline, train
from keepform.subject.backbones import Runtime
from keepform.subject.backbones.files import BackboneFiles
from keepform.subject.backbones.flux2 import Klein
from keepform.subject.training.encodings import Encodings
from keepform.subject.training.mix import Mix
from keepform.subject.training.trainer import Trainer

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.subject.tiny_backbones import save_backbone

SIDE, TOKEN, BADGE = 32, 4, 18
SHAPES = ("round", "square", "eight-sided")
BACKGROUNDS = {"navy": (15, 25, 85), "pine": (10, 70, 40), "plum": (75, 15, 70), "rust": (85, 35, 10)}
PLACES = {"left": (-4, 0), "right": (4, 0), "top": (0, -4), "low": (0, 4)}
TRAINING_PAIRS, TEST_PAIRS, SAMPLING_STEPS, SHOWN = 2000, 60, 8, 8
TRANSFORMER = {
    "in_channels": 3 * TOKEN**2,
    "num_attention_heads": 3,
    "attention_head_dim": 32,
    "mlp_ratio": 2.0,
    "axes_dims_rope": (4, 12, 12, 4),
}
COMMON = {
    "batch": 4,
    "micro_batch": 4,
    "resolution": SIDE,
    "text_tokens": 12,
    "optimizer": "adamw",
    "schedule": "cosine",
    "dropout": 0.0,  # it serves guidance, which the miniature does not use
    "shift": 4.0,  # klein's sampler spends most of its steps at high noise
    "checkpointing": False,
    "validate_every": 0,
}


class PackedPixels(Klein):
    """klein, with a lossless packing of pixels where its VAE would be."""

    def __init__(self, folder: Path) -> None:
        super().__init__(BackboneFiles.find(folder))
        self.token_side = TOKEN

    def encode_image(self, pixels: Tensor) -> Tensor:
        return pixel_unshuffle(2 * pixels - 1, TOKEN)

    def decode_image(self, latents: Tensor) -> Tensor:
        return (pixel_shuffle(latents, TOKEN) / 2 + 0.5).clamp(0, 1)


def draw_badge(
    shape: str, letter: str, colour: tuple[int, ...], background: tuple[int, ...], offset: tuple[int, int] = (0, 0)
) -> Image.Image:
    image = Image.new("RGB", (SIDE, SIDE), background)
    draw, (x, y) = ImageDraw.Draw(image), (SIDE // 2 + shift for shift in offset)
    box = (x - BADGE // 2, y - BADGE // 2, x + BADGE // 2 - 1, y + BADGE // 2 - 1)
    if shape == "round":
        draw.ellipse(box, colour)
    elif shape == "square":
        draw.rectangle(box, colour)
    else:
        draw.regular_polygon((x, y, BADGE // 2 + 1), 8, 22.5, colour)
    draw.fontmode = "1"
    draw.text((x, y), letter, "black", ImageFont.load_default(14), anchor="mm")
    return image


def draw_pairs(path: Path, subjects: list[tuple[str, str]], count: int, random: np.random.Generator) -> Path:
    with writing_pairs(path) as add:
        for index in range(count):
            shape, letter = subjects[index % len(subjects)]
            colour = tuple(random.permutation([255, *random.integers(90, 256, 2)]).tolist())
            background, place = random.choice(list(BACKGROUNDS)), random.choice(list(PLACES))
            source, target = (path.with_name(f"{path.stem}-{index}-{role}.png") for role in ("source", "target"))
            draw_badge(shape, letter, colour, (60, 60, 60)).save(source)
            draw_badge(shape, letter, colour, BACKGROUNDS[background], PLACES[place]).save(target)
            add(Pair(source, target, f"{background} {place}"))
    return path


def pretrain(folder: Path, pairs: Path, cache: Path, steps: int, progress: Progress) -> int:
    """Teaches the whole transformer to take a reference, as klein's makers did. Returns its parameter count."""
    backbone, settings = PackedPixels(folder), TrainingSettings(steps=steps, learning_rate=2e-3, seed=1, **COMMON)
    backbone.load(Runtime.choose("cpu"))
    backbone.transformer.requires_grad_(True)
    order = Mix.of([read_pairs(pairs)], None).draw(steps * settings.batch, settings.seed)
    trainer = Trainer(Encodings(backbone, settings, cache), order, "direct", PartialState(cpu=True))
    for step in range(1, steps + 1):
        trainer.step()
        progress(Step("Training the backbone", step, steps))
    backbone.transformer.save_pretrained(folder / "trained")
    for file in (folder / "trained").iterdir():  # not written in place: the old file is still mapped in memory
        file.replace(folder / "transformer" / file.name)
    return backbone.transformer.num_parameters()


def psnr(image: Image.Image, truth: Image.Image) -> float:
    error = np.mean((np.asarray(image, float) - np.asarray(truth, float)) ** 2)
    return float(10 * np.log10(255**2 / max(error, 1e-6)))


def evaluate(folder: Path, adapters: Path, pairs: list[Pair], sheet: Path) -> dict[str, float]:
    adapted = SubjectPipeline(PackedPixels(folder), adapters, device="cpu")
    scores: dict[str, list[float]] = {}
    cells, hits, marked = [], 0, 0
    for seed, pair in enumerate(pairs):
        photo, target = Image.open(pair.source), Image.open(pair.target)
        true_edges, options = canny(target), {"seed": seed, "steps": SAMPLING_STEPS}
        results = {
            "two_stage": adapted.generate(photo, pair.prompt, **options),
            "direct": adapted.generate(photo, pair.prompt, direct=True, **options),
            "true_edges": adapted.generate(photo, pair.prompt, edges=true_edges, **options),
        }
        pictures = {name: result.picture.rgb() for name, result in results.items()}
        for name, picture in pictures.items():
            scores.setdefault(f"psnr_{name}", []).append(psnr(picture, target))
        predicted = results["two_stage"].edges.pixels[..., 0] > 0
        hits, marked = hits + (predicted & true_edges).sum(), marked + predicted.sum() + true_edges.sum()
        row = [photo, Image.fromarray(true_edges), Image.fromarray(predicted), pictures["two_stage"]]
        cells += [*row, pictures["direct"], target] if seed < SHOWN else []
    captions = [
        caption
        for pair in pairs[:SHOWN]
        for caption in (f'"{pair.prompt}"', "true edges", "stage 1", "stage 2", "direct LoRA", "target")
    ]
    enlarged = [cell.convert("RGB").resize((4 * SIDE, 4 * SIDE), Image.Resampling.NEAREST) for cell in cells]
    contact_sheet(enlarged, captions, columns=12).save(sheet)
    return {"edge_f1": round(2 * hits / marked, 4)} | {name: round(np.mean(each), 2) for name, each in scores.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-o", "--output", type=Path, default=Path("out/subject-miniature"))
    parser.add_argument("--backbone-steps", type=int, default=2600)
    parser.add_argument("--edges-steps", type=int, default=2000)
    parser.add_argument("--render-steps", type=int, default=800, help="the direct LoRA gets both stages' steps")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    started, random = time.monotonic(), np.random.default_rng(0)
    subjects = list(itertools.product(SHAPES, string.ascii_uppercase))
    unseen = [subjects[index] for index in random.permutation(len(subjects))[: len(subjects) // 5]]
    seen = [subject for subject in subjects if subject not in unseen]
    with tempfile.TemporaryDirectory() as scratch, progress_bars() as progress:
        work = Path(scratch)
        training = draw_pairs(work / "training.jsonl", seen, TRAINING_PAIRS, random)
        test = draw_pairs(work / "test.jsonl", unseen, TEST_PAIRS, random)
        folder, adapters = save_backbone(work / "miniature", "klein", **TRANSFORMER), work / "adapters"
        parameters = pretrain(folder, training, adapters / "cache", arguments.backbone_steps, progress)
        budgets = {"edges": arguments.edges_steps, "render": arguments.render_steps}
        for stage, steps in (budgets | {"direct": sum(budgets.values())}).items():
            options = COMMON | {"stage": stage, "steps": steps, "learning_rate": 4e-3, "save_every": steps}
            train(training, adapters, backbone=PackedPixels(folder), device="cpu", progress=progress, **options)
        figures = evaluate(folder, adapters, read_pairs(test), arguments.output / "sheet.png")
        for plot in adapters.glob("*/loss.png"):
            (arguments.output / f"loss-{plot.parent.name}.png").write_bytes(plot.read_bytes())
    print(arguments.output / "sheet.png")
    times = {"cpu_seconds": round(time.process_time()), "wall_seconds": round(time.monotonic() - started)}
    print(json.dumps(figures | {"backbone_parameters": parameters} | times))


if __name__ == "__main__":
    main()
