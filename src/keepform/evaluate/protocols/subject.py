"""The subject paper's Tables 2, 3 and 7: the DreamBooth benchmark, edge reconstruction and OCR accuracy."""

from collections.abc import Sequence
from pathlib import Path

from keepform.devices import pick_device
from keepform.errors import InputError
from keepform.evaluate.dreambooth.benchmark import read_benchmark
from keepform.evaluate.dreambooth.grid import read_grid
from keepform.evaluate.dreambooth.scoring import PARTS, Scorer
from keepform.evaluate.metrics import fid
from keepform.evaluate.report import Report
from keepform.files.paths import PathLike
from keepform.progress import Progress, silent

DINO = "timm/vit_small_patch16_224.dino"  # the original ViT-S/16, as safetensors
CLIP = "openai/clip-vit-base-patch32"
PER_PROMPT = 4  # as in the DreamBooth paper


def subject(
    benchmark: PathLike,
    grid: PathLike,
    *,
    prompts: PathLike | None = None,
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
    dino_model: str = DINO,
    clip_model: str = CLIP,
    fid_model: str = fid.PUBLISHED,
    restore: bool | None = None,
    generate: bool = False,
    per_prompt: int | None = None,
    backbone: PathLike | None = None,
    adapters: PathLike | None = None,
    direct: bool = False,
    size: tuple[int, int] | None = None,
    steps: int | None = None,
    seed: int = 0,
    precision: str | None = None,
    quantize: str | None = None,
    device: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Scores the pictures in `grid`. With `generate`, first renders those that it lacks, by the options after it.

    `restore` puts each subject's true lettering back first. It is the default with `generate` only.

    Keys: samples, subjects, missing; dino; clip_i and clip_t; fid; ocr; edge_psnr, edge_ssim and edge_f1.
    """
    if unknown := [part for part in skip if part not in PARTS]:
        raise InputError(f"--skip {unknown[0]}: use any of {', '.join(PARTS)}.")
    if not generate and any((per_prompt, backbone, adapters, direct, size, steps, seed, precision, quantize)):
        raise InputError("Flags such as --backbone, --adapters, --size and --seed need --generate. Add it.")
    if per_prompt is not None and per_prompt < 1:
        raise InputError(f"--per-prompt {per_prompt}: give 1 or more.")
    folder, place, subjects = Path(grid), pick_device(device), read_benchmark(benchmark, prompts, only)
    if not generate:
        found = read_grid(folder, subjects)
        return Scorer(dino_model, clip_model, fid_model, skip, place).score(found, progress, bool(restore))

    from keepform.evaluate.dreambooth.rendering import GridRenderer
    from keepform.subject import SubjectPipeline

    pipeline = SubjectPipeline(backbone, adapters, device=device, precision=precision, quantize=quantize)
    sampling = {"size": size, "steps": steps, "direct": direct, "restore": restore is not False, "seed": seed}
    renderer = GridRenderer(folder, subjects, pipeline, sampling)
    scorer = Scorer(dino_model, clip_model, fid_model, skip, place)
    scorer.settings |= {"Backbone": pipeline.backbone.name, "Adapters": ", ".join(pipeline.adapters) or "none"}
    scorer.settings["Lettering"] = "as generated" if restore is False else "restored"
    renderer.render(per_prompt or PER_PROMPT, "edges" not in skip, progress)
    del pipeline, renderer  # scoring can use their memory
    return scorer.score(read_grid(folder, subjects), progress)
