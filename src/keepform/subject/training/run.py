"""A training run: check everything that can be checked, load the backbone once, then train each stage."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState

from keepform.declarations.training import TrainingSettings
from keepform.errors import InputError, require_extra
from keepform.files.pairs import Pair, read_pairs
from keepform.files.paths import PathLike
from keepform.progress import Progress, Step, counted, silent
from keepform.subject.adapters import STAGES, lora_shapes
from keepform.subject.backbones import DEFAULT_FOR_TRAINING, Backbone, BackboneSource, Runtime, Workload, open_backbone
from keepform.subject.backbones.memory import LESS_TO_TRAIN, explaining_exhaustion, require_on
from keepform.subject.training.encodings import Encodings
from keepform.subject.training.mix import Mix
from keepform.subject.training.stage import Stage
from keepform.subject.training.trainer import own_places
from keepform.subject.training.validation import PAIRS_SHOWN


def train(
    pairs: PathLike | Sequence[PathLike],
    output: PathLike = "adapters",
    *,
    stage: str = "both",
    backbone: BackboneSource | None = None,
    lettered: PathLike | None = None,
    mix: Sequence[float] | None = None,
    validation: PathLike | None = None,
    device: str | None = None,
    precision: str | None = None,
    quantize: str | None = None,
    resume: bool = False,
    force: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Path:
    """Trains adapters into `output`, and returns that folder. `options` are the fields of `TrainingSettings`.

    `stage` is edges, render, both, or direct. `mix` weighs the pair files, with `lettered` last.
    """
    require_extra("subject", "prodigyopt", "matplotlib", needed_by="Training")
    settings, output = TrainingSettings.checked(**options), Path(output)
    if stage not in ("both", *STAGES):
        raise InputError(f"--stage {stage}: use one of both, {', '.join(STAGES)}.")
    names = ["edges", "render"] if stage == "both" else [stage]
    stages = [Stage.open(name, output, settings.steps, resume, force) for name in names]
    runtime, processes = _join_processes(Runtime.choose(device, precision, quantize), settings)
    progress = progress if processes.is_main_process else silent

    files = [pairs] if isinstance(pairs, str | os.PathLike) else list(pairs)
    if not files:
        raise InputError("Give at least one pair file.")
    mixed = Mix.of([read_pairs(file) for file in files + [lettered] * bool(lettered) if file], mix, bool(lettered))
    order = mixed.draw(settings.steps * settings.batch, settings.seed)
    watched = read_pairs(validation) if validation else mixed.draw(PAIRS_SHOWN, settings.seed)
    watched = watched[:PAIRS_SHOWN] if settings.validate_every else []
    run = settings.defining() | {"pairs": mixed.digest(), "mix": ",".join(f"{100 * s:.6g}" for s in mixed.shares)}
    run |= {"precision": runtime.precision, "quantize": runtime.quantize}
    _check_resumable(stages, run)
    if settings.optimizer == "prodigy" and settings.rate < 0.01:
        progress(Step(f"Prodigy's --learning-rate multiplies the step it finds: at {settings.rate:g} it barely moves."))

    model = open_backbone(backbone or DEFAULT_FOR_TRAINING)
    encodings = Encodings(model, settings, output / "cache" if settings.cache else None)
    encodings.check_room(order, names, runtime)
    _check_memory(model, runtime, settings, names)
    with explaining_exhaustion(LESS_TO_TRAIN):
        model.load(runtime, progress)
        run["backbone weights"] = model.files.fingerprint("transformer")
        _check_resumable(stages, run)
        for restarted in stages if force and processes.is_main_process else ():
            restarted.discard_earlier_run()
        for part in (model.pipeline.vae, *model.text_encoders):
            part.to(runtime.device)
        if settings.cache:
            places = own_places(min(each.done for each in stages), settings.steps, settings.batch, processes)
            _fill_cache(encodings, [*watched, *(order[place] for place in places)], names, progress)
        model.transformer.to(runtime.device)
        if settings.checkpointing:
            model.transformer.enable_gradient_checkpointing()
        for each in stages:
            each.train(encodings, order, watched, run, processes, progress)
    return output


def _join_processes(runtime: Runtime, settings: TrainingSettings) -> tuple[Runtime, PartialState]:
    """Under `accelerate launch`, each process takes the device that accelerate gives it."""
    processes = PartialState(cpu=runtime.device.type == "cpu")
    if processes.num_processes > settings.batch:
        raise InputError(
            f"--batch {settings.batch} counts all {processes.num_processes} processes. Give at least that."
        )
    if processes.num_processes > 1:
        runtime = Runtime(processes.device, runtime.precision, runtime.quantize)
    return runtime, processes


def _check_resumable(stages: list[Stage], run: dict[str, Any]) -> None:
    for stage in stages:
        if stage.checkpoint is not None:
            stage.checkpoint.check_matches(run)


def _check_memory(backbone: Backbone, runtime: Runtime, settings: TrainingSettings, stages: list[str]) -> None:
    pixels = settings.resolution**2
    footprint = backbone.footprint(runtime, Workload(pixels, pixels * (1 + ("render" in stages)), settings.text_tokens))
    trainable = sum(map(math.prod, lora_shapes(backbone, settings.rank).values()))
    cached = settings.cache and runtime.device.type == "cuda"  # elsewhere the text encoders have nowhere else to wait
    needed = footprint.training(trainable, min(settings.micro_batch, settings.batch), settings.checkpointing, cached)
    require_on(runtime.device, needed, f"Training on {backbone.name}", LESS_TO_TRAIN)


def _fill_cache(encodings: Encodings, pairs: list[Pair], stages: list[str], progress: Progress) -> None:
    """Encodes what the run will draw, so that the text encoders can leave the GPU before the transformer comes."""
    encodings.text("")
    for pair in counted(dict.fromkeys(pairs), "Encoding pairs", progress):
        for stage in stages:
            encodings.example(pair, stage)
    for encoder in encodings.backbone.text_encoders:
        encoder.to("cpu")
    torch.cuda.empty_cache()
