"""Section 3.1 at inference: one frozen backbone, and an adapter a stage."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from keepform.errors import InputError
from keepform.files.paths import PathLike
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture
from keepform.perception.edges import canny
from keepform.perception.hub import ENCODER, Unavailable
from keepform.progress import Progress, Step, silent
from keepform.restoring.restorer import THUMBNAIL, Restorer
from keepform.subject import edge_maps
from keepform.subject.adapters import find_adapters
from keepform.subject.backbones import DEFAULT, BackboneSource, Conditions, Runtime, Workload, memory, open_backbone
from keepform.subject.flow import Sampling, sample
from keepform.subject.framing import frame_photo, shrunk, to_image
from keepform.subject.ranking import Likeness
from keepform.subject.request import check_prompt, check_sampling, choose_size
from keepform.subject.results import SubjectResult
from keepform.subject.routes import Route, choose_route

NATIVE_RESOLUTION, NATIVE_TEXT_TOKENS = 1024, 512
# With no adapter to have taught it, the backbone must be told what the map is for.
FOLLOW_EDGES = " Follow the outlines in the black and white edge map, in full colour."


class SubjectPipeline:
    """Renders any number of requests, one at a time. The weights load once, when the first has passed its checks."""

    def __init__(
        self,
        backbone: BackboneSource | None = None,
        adapters: PathLike | None = None,
        *,
        device: str | None = None,
        precision: str | None = None,
        quantize: str | None = None,
        offload: str = "auto",
    ) -> None:
        if offload not in memory.OFFLOADS:
            raise InputError(f"--offload {offload}: use one of {', '.join(memory.OFFLOADS)}.")
        self.runtime, self.offload = Runtime.choose(device, precision, quantize), offload
        self.adapters = {} if adapters is None else find_adapters(adapters)
        self.backbone = open_backbone(backbone or DEFAULT)
        for adapter in self.adapters.values():
            adapter.check_fits(self.backbone)
        self._adapters_name = None if adapters is None else Path(adapters).resolve().name
        self._loaded = False
        self._studied: tuple[tuple[str, bytes | None], Restorer] | None = None

    def generate(
        self,
        photo: PictureSource | None,
        prompt: str,
        *,
        edges: PictureSource | None = None,
        edges_only: bool = False,
        direct: bool = False,
        size: tuple[int, int] | None = None,
        seed: int = 0,
        steps: int | None = None,
        guidance: float | None = None,
        best_of: int = 1,
        encoder: str = ENCODER,
        restore: bool = True,
        progress: Progress = silent,
    ) -> SubjectResult:
        """The photo's subject in the prompt's scene. With no photo, the prompt alone.

        `edges` is a map to render from, `edges_only` stops at the map, and `direct` skips it. `best_of` tries that
        many seeds from `seed` up, and keeps the one most like the photo to `encoder` and to OCR. `restore` carries
        the photo's own lettering into the predicted map and into each picture.
        """
        check_prompt(prompt)
        inputs = {role: read_picture(it) for role, it in (("photo", photo), ("edges", edges)) if it is not None}
        photo, lines = inputs.get("photo"), None if edges is None else edge_maps.from_picture(inputs["edges"])
        route = choose_route(self.backbone, self.adapters, inputs, edges_only=edges_only, direct=direct)
        resolution, text_tokens = self._trained_at(route)
        sampling = Sampling(
            size=choose_size(size, photo, inputs.get("edges"), resolution, progress),
            steps=self.backbone.default_steps if steps is None else steps,
            guidance=self.backbone.default_guidance if guidance is None else guidance,
            seed=seed,
        )
        check_sampling(sampling)
        if best_of < 1 or (best_of > 1 and (photo is None or edges_only)):
            raise InputError(f"--best-of {best_of}: give 1 or more, with a photo and without --edges-only.")
        if lines is not None and lines.mean() > 0.5:
            progress(Step("The edge map is mostly white. Lines are read as white on black, so it may need inverting."))
        likeness = Likeness(photo.rgb(), encoder) if photo and best_of > 1 else None
        try:
            restorer = self._restorer_for(photo) if restore and photo and max(sampling.size) >= THUMBNAIL else None
        except Unavailable as error:
            progress(Step(f"Lettering is not restored. {error}"))
            restorer, restore = None, False

        with memory.explaining_exhaustion(f"Try --offload model or layers. {memory.LESS_TO_GENERATE}"), torch.no_grad():
            self._load(photo, sampling.size, resolution, progress)
            try:
                plain, samples = self._encode(photo, prompt, resolution, text_tokens, progress), {}
                if self.backbone.needs_negative(sampling.guidance):
                    sampling = replace(sampling, negative=self.backbone.encode_text("", text_tokens))
                instructed = plain
                if route.renders and route.renderer is None and (route.predicts_edges or lines is not None):
                    text = self.backbone.encode_text(prompt.rstrip(". ") + "." + FOLLOW_EDGES, text_tokens)
                    instructed = replace(plain, text=text)
                for index in range(best_of):
                    label = f" ({index + 1} of {best_of})" if best_of > 1 else ""
                    attempt = replace(sampling, seed=seed + index)
                    samples[attempt.seed] = self._run(
                        route, plain, instructed, lines, attempt, restorer, label, progress
                    )
            finally:
                self.backbone.pipeline.maybe_free_model_hooks()  # or a cancelled run leaves its model on the GPU

        scores = {s: likeness(picture.rgb()) for s, (picture, *_) in samples.items() if picture} if likeness else {}
        best = max(scores, key=scores.__getitem__, default=seed)
        picture, edge_map, restored = samples[best]
        report = (*(line for one in inputs.values() for line in one.metadata.remarks), *restored)
        settings = self._settings(prompt, replace(sampling, seed=best), route, direct, restore)
        return SubjectResult(
            None if edges_only else picture, edge_maps.as_picture(edge_map), route.way, settings, inputs, scores, report
        )

    def _restorer_for(self, photo: Picture) -> Restorer | None:
        """Returns the photo's restorer, or None if it has no print. The last is kept, for the next prompt."""
        if self._studied is None or self._studied[0] != (photo.digest, photo.icc):
            self._studied = (photo.digest, photo.icc), Restorer(Picture(np.array(photo.rgb())))
        return self._studied[1] if self._studied[1].marks else None

    def _run(
        self,
        route: Route,
        for_edges: Conditions,
        for_rendering: Conditions,
        edges: np.ndarray | None,
        sampling: Sampling,
        restorer: Restorer | None,
        label: str,
        progress: Progress,
    ) -> tuple[Picture | None, np.ndarray, tuple[str, ...]]:
        if route.predicts_edges:
            self._activate("edges")
            predicted = sample(self.backbone, for_edges, sampling, f"Predicting edges{label}", progress)
            edges = edge_maps.from_prediction(predicted)
            if restorer:
                edges = restorer.restore_edges(edges)
            if not route.renders:
                return None, edges, ()
        if edges is not None:
            latents = self.backbone.encode_image(edge_maps.as_condition(edges, self.backbone.token_side))
            for_rendering = replace(for_rendering, edges=latents)
        self._activate(route.renderer)
        image = to_image(sample(self.backbone, for_rendering, sampling, f"Rendering{label}", progress))
        picture, report = Picture(np.array(image), name="subject.png"), list[str]()
        if restorer:
            restoration = restorer.restore(picture)
            picture, report = restoration.picture, restoration.report()
        return picture, canny(picture.rgb()) if edges is None else edges, tuple(report)

    def _encode(
        self, photo: Picture | None, prompt: str, resolution: int, tokens: int, progress: Progress
    ) -> Conditions:
        """Encodes the prompt and the photo once, for both stages and every seed."""
        backbone = self.backbone
        if (count := backbone.count_tokens(prompt)) > tokens:
            progress(Step(f"The prompt has {count} tokens, and only the first {tokens} are read."))
        text = backbone.encode_text(prompt, tokens)
        latents = backbone.encode_image(frame_photo(photo.rgb(), resolution, backbone.token_side)) if photo else None
        return Conditions(text, latents)

    def _trained_at(self, route: Route) -> tuple[int, int]:
        """The resolution and prompt length that the route's adapters know."""
        known = {(p.resolution, p.text_tokens) for p in (self.adapters[stage].provenance for stage in route.stages)}
        if len(known) > 1:
            raise InputError(
                "The two stages in --adapters were trained with different --resolution or --text-tokens. "
                "Train them alike, or run them apart: --edges-only, then --edges."
            )
        return known.pop() if known else (NATIVE_RESOLUTION, NATIVE_TEXT_TOKENS)

    def _load(self, photo: Picture | None, size: tuple[int, int], resolution: int, progress: Progress) -> None:
        if self._loaded:
            return
        pixels = size[0] * size[1]
        photo_width, photo_height = shrunk(photo.size, resolution) if photo else (0, 0)
        footprint = self.backbone.footprint(self.runtime, Workload(pixels, pixels + photo_width * photo_height))
        offload = memory.choose_offload(footprint, self.runtime, self.offload, self.backbone.name)
        # Said before loading: a listener that cancels afterwards would strand the weights in memory.
        if offload == "model":
            progress(Step("Keeping one model at a time on the device, to save memory."))
        elif offload != "none":
            progress(Step("Keeping one layer at a time on the device, which is slow (see --quantize)."))
        self.backbone.load(self.runtime, progress)
        for adapter in self.adapters.values():
            adapter.attach(self.backbone)
        memory.move_pipeline(self.backbone.pipeline, self.runtime.device, offload)
        self._loaded = True

    def _activate(self, stage: str | None) -> None:
        if stage is not None:
            self.backbone.transformer.enable_adapters()
            self.backbone.transformer.set_adapter(stage)
        elif self.adapters:
            self.backbone.transformer.disable_adapters()

    def _settings(self, prompt: str, sampling: Sampling, route: Route, direct: bool, restore: bool) -> dict[str, Any]:
        return {
            "restore": restore,
            "prompt": prompt,
            "size": list(sampling.size),
            "seed": sampling.seed,
            "steps": sampling.steps,
            "guidance": sampling.guidance,
            "direct": direct,
            "backbone": self.backbone.name,
            "backbone_on_hub": self.backbone.files.on_hub,
            "adapters": self._adapters_name if route.stages else None,
            "adapter_sha256": {stage: self.adapters[stage].digest for stage in route.stages},
            "precision": self.runtime.precision,
            "quantize": self.runtime.quantize,
            "way": route.way,
        }
