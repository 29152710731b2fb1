"""Local models: FLUX through keepform's own pipeline, which fits it to the memory, and any other through diffusers'."""

import inspect
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from diffusers import DiffusionPipeline
from PIL import Image

from keepform.dataset.makers import Size
from keepform.devices import pick_device
from keepform.errors import InputError
from keepform.progress import Progress, remarks_to
from keepform.subject import SubjectPipeline
from keepform.subject.backbones import Runtime
from keepform.subject.backbones.catalog import BY_PIPELINE
from keepform.subject.backbones.files import BackboneFiles
from keepform.subject.backbones.memory import explaining_exhaustion, move_pipeline

STOCK_NAMES = {"steps": "num_inference_steps", "guidance": "guidance_scale"}


class FluxRenderer:
    def __init__(self, model: str, loading: Mapping[str, Any], device: torch.device) -> None:
        self.pipeline, self.device = SubjectPipeline(model, device=str(device), **loading), device

    def render(
        self, photo: Image.Image | None, prompt: str, size: Size, seed: int, options: dict[str, Any], progress: Progress
    ) -> Image.Image:
        for name, value in options.items():
            if name not in STOCK_NAMES or not isinstance(value, int | float):
                raise InputError(
                    f"--backbone does not take the option {name}={value}. "
                    "Use steps or guidance with a number, or precision, offload, quantize or adapters."
                )
        with _current(self.device):
            # Unrestored, since the filter must see whether the model itself kept the lettering.
            result = self.pipeline.generate(
                photo, prompt, size=size, seed=seed, restore=False, progress=remarks_to(progress), **options
            )
        assert result.picture is not None
        return result.picture.rgb()


class StockRenderer:
    def __init__(self, files: BackboneFiles, loading: Mapping[str, Any], device: torch.device) -> None:
        self.files, self.offload = files, loading.get("offload", "none")
        if loading.keys() & {"adapters", "quantize"} or self.offload not in ("none", "model", "layers"):
            raise InputError(
                f"--backbone {files.name} takes offload=none, model or layers, and no adapters or quantize option."
            )
        self.runtime = Runtime.choose(str(device), loading.get("precision"), None)
        self.pipeline: Any = None

    def render(
        self, photo: Image.Image | None, prompt: str, size: Size, seed: int, options: dict[str, Any], progress: Progress
    ) -> Image.Image:
        arguments = {
            **{STOCK_NAMES.get(name, name): value for name, value in options.items()},
            **({} if photo is None else {"image": photo}),
            "prompt": prompt,
            "generator": torch.Generator().manual_seed(seed),
        }
        with _current(self.runtime.device), explaining_exhaustion("Try the option offload=model, or a smaller --size."):
            self.pipeline = self.pipeline or self._load(progress)
            known = inspect.signature(self.pipeline.__call__).parameters
            if unknown := [name for name in arguments if name not in known]:
                raise InputError(
                    f"--backbone {self.files.name} is a {type(self.pipeline).__name__}, which takes no `{unknown[0]}`. "
                    + ("Views need a model that edits images." if unknown[0] == "image" else "Check the options.")
                )
            if "width" in known:  # some editors keep the photo's size
                arguments |= {"width": size[0], "height": size[1]}
            return self.pipeline(**arguments).images[0]

    def _load(self, progress: Progress) -> Any:
        pipeline = self.files.load(DiffusionPipeline, progress, dtype=self.runtime.dtype)
        pipeline.set_progress_bar_config(disable=True)
        move_pipeline(pipeline, self.runtime.device, self.offload)
        return pipeline


Renderer = FluxRenderer | StockRenderer


def open_renderer(model: str, loading: Mapping[str, Any], device_name: str | None) -> Renderer:
    device, files = pick_device(device_name), BackboneFiles.find(model)
    if files.config("model_index.json").get("_class_name") in BY_PIPELINE:
        return FluxRenderer(model, loading, device)
    return StockRenderer(files, loading, device)


def _current(device: torch.device) -> AbstractContextManager[Any]:
    """Makes the device current. Quantised weights load onto the current GPU, which is the first in a new thread."""
    return torch.cuda.device(device) if device.type == "cuda" else nullcontext()
