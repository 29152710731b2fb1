"""A maker that runs a diffusers model on this machine."""

import json
from collections.abc import Mapping
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from PIL import Image

from keepform.dataset.makers import Size
from keepform.errors import InputError, require_extra
from keepform.files.paths import PathLike
from keepform.progress import Progress, silent

if TYPE_CHECKING:
    from keepform.dataset.renderers import Renderer

KLEIN = "black-forest-labs/FLUX.2-klein-4B"
LOADING = ("adapters", "precision", "quantize", "offload")

# The image maker and the view maker are usually one model, which must be in memory once.
_loaded: "WeakValueDictionary[str, Renderer]" = WeakValueDictionary()
_one_at_a_time = Lock()


class LocalModel:
    """A local `ImageMaker` and `ViewMaker`. Nothing is fetched or loaded until a picture is needed.

    `model` is a hub name or a folder. `options` are `steps`, `guidance`, `precision` and `offload`; for the FLUX
    models that `keepform subject` runs, `quantize` and `adapters`; for any other, its pipeline's own arguments.
    `flag` names the model in messages.
    """

    def __init__(
        self,
        model: PathLike | None = None,
        options: Mapping[str, Any] | None = None,
        *,
        device: str | None = None,
        flag: str = "The model",
        progress: Progress = silent,
    ) -> None:
        self.model, self.options = Path(model or KLEIN).as_posix(), dict(options or {})
        self.device, self.flag, self.progress = device, flag, progress
        self._renderer: Renderer | None = None

    @property
    def identity(self) -> str:
        """The model and its options, without the device and the offloading, so that a build can go on elsewhere."""
        options = {name: value for name, value in self.options.items() if name != "offload"}
        return json.dumps(["local", self.model, options], sort_keys=True, default=str)

    def draw(self, prompt: str, size: Size, seed: int) -> Image.Image:
        return self._render(None, prompt, size, seed)

    def redraw(self, photo: Image.Image, prompt: str, size: Size, seed: int) -> Image.Image:
        return self._render(photo, prompt, size, seed)

    def _render(self, photo: Image.Image | None, prompt: str, size: Size, seed: int) -> Image.Image:
        require_extra("subject", "diffusers", "peft", "accelerate", needed_by="Making pictures without an endpoint")
        from keepform.dataset.renderers import open_renderer

        loading = {name: value for name, value in self.options.items() if name in LOADING}
        sampling = {name: value for name, value in self.options.items() if name not in LOADING}
        key = json.dumps([self.model, loading, self.device], sort_keys=True, default=str)
        with _one_at_a_time:
            try:
                self._renderer = _loaded[key] = _loaded.get(key) or open_renderer(self.model, loading, self.device)
                return self._renderer.render(photo, prompt, size, seed, sampling, self.progress)
            except InputError as error:  # worded for `keepform subject`, whose flag this is
                raise InputError(str(error).replace("--backbone", self.flag)) from error
