"""Variations: the network drafts them, and either they are the pictures, or the photo's own pixels build them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from keepform import limits
from keepform.declarations.operation import Input, Mask, Needs, Operation, Outcome, Prepared, Selected, numbered
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.source_type import SourceType
from keepform.imaging.resampling import Shape, resized
from keepform.imaging.threads import CORES
from keepform.memory import free_memory
from keepform.operations.text.edit import TextEdit, models_for_text
from keepform.operations.tiles.material import material_of
from keepform.operations.variations.building import variation
from keepform.operations.variations.planning import plan_for
from keepform.operations.variations.recipe import Generate
from keepform.progress import Step
from keepform.results import Doubt
from keepform.scene.direct import own_pixels
from keepform.scene.scene import Scene
from keepform.structdiff.presets import GOLDEN

if TYPE_CHECKING:
    from keepform.diffusion.sampler import Guide
    from keepform.structdiff.model import Model

MOST_WORKERS = 4
LEAST_SUBJECT = 0.035  # of the photo


class Pipeline(ABC):
    """One of the two ways to a picture of `shape`, from drafts of the shape `drafted`."""

    def __init__(self, scene: Scene, recipe: Generate) -> None:
        self.scene, self.recipe = scene, recipe
        self.wrap = recipe.tile in ("both", "y"), recipe.tile in ("both", "x")
        self.shape, self.drafted = self._shapes(recipe.size and (recipe.size[1], recipe.size[0]))

    def check(self) -> None:
        request = f"--size {self.shape[1]}x{self.shape[0]}" if self.recipe.size else self.scene.photo.name
        limits.check_canvas(self.scene.photo, self.shape, request)
        self.scene.drafter.check(self.drafted)

    def _fitted(self, mask: np.ndarray | None) -> "Model":
        return self.scene.drafter.model(mask if self.scene.preset.layout_every > 1 else None)

    @abstractmethod
    def prepare(self, mask: np.ndarray | None) -> None:
        """Does the slow work that all the pictures share."""

    @abstractmethod
    def _shapes(self, asked: Shape | None) -> tuple[Shape, Shape]: ...

    @abstractmethod
    def drawn(self, recipe: Generate, rng: np.random.Generator, guides: "list[Guide]") -> Outcome: ...


class Collaged(Pipeline):
    """The network drafts at a small size, and the photo's own pieces build the picture."""

    def _shapes(self, asked: Shape | None) -> tuple[Shape, Shape]:
        return asked or self.scene.shape, self.scene.draft_shape(asked)

    def prepare(self, mask: np.ndarray | None) -> None:
        only_warps = not self.recipe.variety and self.shape == self.scene.shape and not any(self.wrap)
        with self.scene.analyst.alongside("surfaces", "unnamed", "lettering") as meanwhile:
            plan = meanwhile.submit(plan_for, self.scene, mask, self.shape, self.wrap, self.recipe.variety)
            self._model = None if only_warps else self._fitted(mask)
        self._plan = plan.result()

    def drawn(self, recipe: Generate, rng: np.random.Generator, guides: "list[Guide]") -> Outcome:
        # Left to the ranking, all pictures would put the subject in the one easiest place.
        aim = (np.random.default_rng(recipe.seed).random() + recipe.index * GOLDEN) % 1
        outcome = variation(self.scene, self._model, self._plan, aim, recipe.sampler == "ancestral", rng)
        return replace(outcome, doubts=self._cut_things() or outcome.doubts)

    def _cut_things(self) -> list[Doubt]:
        contents, name = self._plan.contents, self.scene.photo.name
        if any(self.wrap) and not contents.groups and contents.things.mean() > LEAST_SUBJECT:
            return [Doubt(f"No tile of this size holds the things in {name} whole, so they are cut and repeated.")]
        cut = contents.cut_edges(0) if contents.groups else np.zeros((2, 2), bool)
        if np.where(self.wrap, cut.any(1), cut.all(1) & np.greater(self.shape, self.scene.shape)).any():
            return [Doubt(f"The subject runs off the edge of {name}, and on this canvas its cut end shows.")]
        return []


class Direct(Pipeline):
    """The picture comes straight from the network, as in the paper."""

    def _shapes(self, asked: Shape | None) -> tuple[Shape, Shape]:
        shape, stride = asked or self.scene.draft_shape(), self.scene.preset.architecture.stride
        return shape, (shape[0] + -shape[0] % stride, shape[1] + -shape[1] % stride)

    def prepare(self, mask: np.ndarray | None) -> None:
        if mask is not None and not self.scene.preset.layout_every:
            raise InputError(
                f"The {self.scene.preset.name} network draws freely, and keeps no subject whole. "
                "Add --full-size, or leave out the selection."
            )
        self._model = self._fitted(mask)

    def drawn(self, recipe: Generate, rng: np.random.Generator, guides: "list[Guide]") -> Outcome:
        def report(done: int, total: int) -> None:
            self.scene.progress(Step(f"Sampling picture {recipe.index + 1}", done, total))

        model, ancestral = self._model, recipe.sampler == "ancestral"
        drafts = model.draft(self.drafted, rng, guides=guides, wrap=self.wrap, ancestral=ancestral, on_step=report)
        pixels = own_pixels(self.scene, drafts)  # perhaps a row or column too large, which a tile cannot just lose
        pixels = resized(pixels, self.shape) if any(self.wrap) else pixels[: self.shape[0], : self.shape[1]]
        return Outcome(self.scene.photo.with_floats(pixels))


def pipeline_for(scene: Scene, recipe: Generate) -> Pipeline:
    return (Collaged if scene.preset.detail or recipe.full_size else Direct)(scene, recipe)


def prepare(
    scene: Scene, shared: Generate, mask: np.ndarray | None = None, region: np.ndarray | None = None, **maps: Picture
) -> Prepared:
    if material := material_of(scene, shared, mask is not None, [maps[numbered("map", k)] for k in range(len(maps))]):
        return Prepared(material.render, f"Tiling {scene.photo.name}")
    pipeline = pipeline_for(scene, shared)
    pipeline.check()
    direct, area = isinstance(pipeline, Direct), shared.text_area if region is None else region
    # Before the fit, so that words which cannot be applied cost no time.
    edit = TextEdit(scene, shared.text, shared.text_model, shared.strength, area, direct) if shared.text else None
    pipeline.prepare(mask)

    def render(recipe: Generate) -> Outcome:
        rng, guides = np.random.default_rng([recipe.seed, recipe.index]), edit.guides(pipeline.drafted) if edit else []
        with scene.drafter.threads(all_cores=bool(guides)):
            outcome = pipeline.drawn(recipe, rng, guides)
        return edit.applied(outcome, rng, pipeline.wrap) if edit else outcome

    if direct:  # it takes every core, and reports its own steps
        return Prepared(render)
    return Prepared(render, f"Rendering {scene.photo.name}", _workers(scene, pipeline.shape))


def _workers(scene: Scene, shape: Shape) -> int:
    """Returns how many pictures the cores and the memory allow at once."""
    each = math.prod(shape) * scene.source.pixels.shape[2] * limits.BYTES_A_VALUE + limits.OVERHEAD
    most = MOST_WORKERS if scene.drafter.device.type == "cpu" else 1
    return max(1, min(CORES, most, free_memory() // (2 * each)))


def _needs(recipe: Generate, roles: Collection[str]) -> Needs:
    if recipe.keep_light or recipe.scale != 1 or "map" in roles:  # only a material takes these
        return Needs(analysis=True)
    return Needs(fit=True, analysis=True, models=models_for_text(recipe.text, recipe.text_model))


OPERATION = Operation(
    Generate,
    (
        Input("map", "A map to tile alike, such as normals. Repeatable.", required=False, flag="map", repeats=True),
        Mask("region", "A mask of where the words apply.", required=False, flag="region", of="canvas"),
        Selected("mask", "a subject to keep whole", required=False),
    ),
    prepare=prepare,
    source_type=SourceType.GENERATED,
    needs=_needs,
)
