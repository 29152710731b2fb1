"""Downloading a job's pretrained models before it takes its turn, so that the wait is named and can be cancelled."""

import contextlib
import threading
from concurrent.futures import Future, wait
from pathlib import Path

from keepform.errors import InputError
from keepform.operations.core.declaration import Recipe
from keepform.perception.analysis.models import chosen_models
from keepform.perception.hub import ANALYSIS, ENCODER, VGG, cached_folder, model_folder
from keepform.progress import Progress, Step
from keepform.structdiff.presets import PRESETS
from keepform.studio.child import Child
from keepform.studio.jobs import Run
from keepform.studio.launch import Launch
from keepform.studio.orders import Look, Select, Subject

WEIGHTS = ("config.json", "model.safetensors")
REPORT_SECONDS = 0.25


def models_for(recipe: Recipe, launch: Launch) -> dict[str, bool]:
    """Their hub ids or folders, and whether the job has to have each."""
    selects = isinstance(recipe, Select | Look)
    analyses = selects or recipe.operation in ("generate", "outpaint", "paint", "reframe")
    analysis = chosen_models(segmenter=launch.segmenter) if analyses else {}
    has_foreground_loss = getattr(recipe, "full_size", False) and PRESETS[launch.fitting.preset].vgg_weight
    needed = [
        ENCODER if recipe.operation == "restore" else None,
        launch.segmenter if selects else None,
        getattr(recipe, "text_model", None) if getattr(recipe, "text", None) else None,
        VGG if recipe.operation == "stylize" or has_foreground_loss else None,
        launch.backbone if isinstance(recipe, Subject) else None,
    ]
    return {name: False for name in analysis.values() if name in ANALYSIS} | {name: True for name in needed if name}


class Fetcher:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._fetched: set[str] = set()

    def fetch(self, recipe: Recipe, run: Run) -> None:
        for name, needed in models_for(recipe, self._launch).items():
            if Path(name).is_dir() or cached_folder(name, WEIGHTS):
                continue
            # The hub's client cannot be interrupted, so it gets a process that can be ended.
            with run.turn(f"download {name}"), contextlib.closing(Child()) as child:
                if name not in self._fetched:
                    run.progress(Step(f"Downloading {name}", 0, 1))
                    with contextlib.suppress(*() if needed else [InputError]):  # the analysis says what it lacks
                        child.call(_download, name, name == self._launch.backbone, progress=run.progress)
                    self._fetched.add(name)


def _download(name: str, is_backbone: bool, progress: Progress) -> None:
    outcome: Future[Path] = Future()

    def download() -> None:
        try:
            outcome.set_result(_backbone_folder(name) if is_backbone else model_folder(name))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=download, daemon=True).start()
    while not wait([outcome], REPORT_SECONDS).done:
        progress(Step(f"Downloading {name} ({_bytes_of(name) // 10**6} MB so far)", 0, 1))
    outcome.result()


def _backbone_folder(name: str) -> Path:
    from keepform.subject.backbones.files import BackboneFiles

    return BackboneFiles.find(name).fetch_weights()


def _bytes_of(name: str) -> int:
    from huggingface_hub.constants import HF_HUB_CACHE

    total = 0
    for blob in Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}").glob("blobs/*"):
        with contextlib.suppress(OSError):  # renamed as it finished
            total += blob.stat().st_size
    return total
