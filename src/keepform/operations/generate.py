"""Variations: the network drafts layouts, and the best of them is built from the photo as a shift map."""

from abc import ABC, abstractmethod
from functools import lru_cache, partial
from threading import Lock
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field

from keepform.files.masks import mask_picture
from keepform.files.picture import Picture
from keepform.imaging.histograms import transported
from keepform.imaging.resampling import Shape
from keepform.operations.core import limits
from keepform.operations.core.contents import contents_of
from keepform.operations.core.declaration import Input, Mask, Operation, Recipe, Side, Strength
from keepform.operations.core.materials import map_role, material_of
from keepform.operations.core.scene import Scene
from keepform.perception.hub import TEXT_MODEL
from keepform.progress import Step
from keepform.structdiff.presets import GOLDEN
from keepform.synthesis.shiftmap.blend import render
from keepform.synthesis.shiftmap.canvas import LEAST_SUBJECT, Canvas
from keepform.synthesis.shiftmap.solver import Search, Solver
from keepform.synthesis.shiftmap.variation import COPY, diversify, unchanged_share
from keepform.synthesis.shiftmap.weights import dominant_shift_penalty, variation_energy
from keepform.synthesis.source import side_of

if TYPE_CHECKING:
    import torch

    from keepform.perception.text_image import TextScore
    from keepform.structdiff.model import Model

CRAMPED = 0.7  # of the photo, in groups of things
MOST_CANDIDATES = 16  # are drawn while the best is still a copy of the photo

_one_at_a_time = Lock()


class Generate(Recipe):
    index: Annotated[int, Field(ge=0)] = 0
    size: tuple[Side, Side] | None = None
    tile: Literal["both", "x", "y"] | None = None
    keep_light: bool = False
    layer: Annotated[int, Field(ge=0)] = 0  # of a material: the photo, or one of its maps
    sampler: Literal["ancestral", "deterministic"] = "ancestral"
    text: Annotated[str, Field(pattern=r"\S", max_length=1000)] | None = None
    text_area: Literal["all", "auto"] = "all"
    text_model: str = TEXT_MODEL
    strength: Strength = 0.6

    def flags(self) -> dict[str, Any]:
        """Picture k of a seed is the last of k + 1."""
        axis = None if self.tile == "both" else self.tile
        flags = super().flags() | {"index": None, "layer": None}
        return flags | {"n": self.index + 1, "tile": self.tile == "both", "tile_axis": axis}


class Pipeline(ABC):
    """One of the two ways to a picture of `shape`, from drafts of the shape `drafted`."""

    side_by_side: bool  # whether each picture takes one core, so that several can be made at once

    def __init__(self, scene: Scene, recipe: Generate) -> None:
        self.scene, self.recipe = scene, recipe
        self.wrap = recipe.tile in ("both", "y"), recipe.tile in ("both", "x")
        self.shape, self.drafted = self._shapes(recipe.size and (recipe.size[1], recipe.size[0]))

    def check(self) -> None:
        request = f"--size {self.shape[1]}x{self.shape[0]}" if self.recipe.size else self.scene.photo.name
        limits.check_canvas(self.scene.photo, self.shape, request)
        self.scene.drafter.check(self.drafted)

    def prepared(self, mask: np.ndarray | None) -> "Model":
        """Does the slow work that all the pictures share."""
        return self.scene.drafter.model(mask)

    def remark(self) -> str | None:
        """What a user should know, once it is `prepared`."""
        return None

    @abstractmethod
    def _shapes(self, asked: Shape | None) -> tuple[Shape, Shape]: ...

    @abstractmethod
    def pixels(self, model: "Model", rng: np.random.Generator) -> np.ndarray: ...


class Collaged(Pipeline):
    """The network drafts at a small size, and the photo's own pieces build the picture."""

    side_by_side = True

    def _shapes(self, asked: Shape | None) -> tuple[Shape, Shape]:
        return asked or self.scene.shape, self.scene.draft_shape(asked)

    def prepared(self, mask: np.ndarray | None) -> "Model":
        with self.scene.analyst.working_aside():
            model = super().prepared(mask)
        digest = None if mask is None else mask_picture(mask).digest
        with _one_at_a_time:  # all the pictures of a call share it
            if self.scene.contents[0] != (key := (digest, self.shape, self.wrap)):
                self.scene.contents = key, contents_of(self.scene, mask, self.shape, self.wrap)
            self._contents = self.scene.contents[1]
        return model

    def remark(self) -> str | None:
        contents, name = self._contents, self.scene.photo.name
        if any(self.wrap) and not contents.groups and contents.things.mean() > LEAST_SUBJECT:
            return f"No tile of this size holds the things in {name} whole, so they are cut and repeated."
        if self.shape == self.scene.shape and sum(group.mean() for group in contents.groups) > CRAMPED:
            return f"Things and buildings, which stay whole, fill most of {name}, so little can vary."
        cut = contents.cut_edges(0) if contents.groups else np.zeros((2, 2), bool)
        if np.where(self.wrap, cut.any(1), cut.all(1) & np.greater(self.shape, self.scene.shape)).any():
            return f"The subject runs off the edge of {name}, and on this canvas its cut end shows."
        return None

    def pixels(self, model: "Model", rng: np.random.Generator) -> np.ndarray:
        # Left to the ranking, all pictures would put the subject in the one easiest place.
        aim = (np.random.default_rng(self.recipe.seed).random() + self.recipe.index * GOLDEN) % 1
        canvas = Canvas(self.scene.source, self.shape, self._contents, self.wrap, aim=aim)
        return render(_best_variation(self.scene, model, canvas, self.recipe, rng).refined())


class Direct(Pipeline):
    """The picture comes straight from the network, as in the paper."""

    side_by_side = False

    def _shapes(self, asked: Shape | None) -> tuple[Shape, Shape]:
        return (shape := asked or self.scene.draft_shape()), shape

    def pixels(self, model: "Model", rng: np.random.Generator) -> np.ndarray:
        def report(done: int, total: int) -> None:
            self.scene.progress(Step(f"Sampling picture {self.recipe.index + 1}", done, total))

        ancestral, colours = self.recipe.sampler == "ancestral", self.scene.photo.colours
        sample = model.draft(self.shape, rng, wrap=self.wrap, ancestral=ancestral, on_step=report)[0, ..., :-1]
        if ((colour := self.scene.source.pixels[..., :colours]) == colour[..., :1]).all():  # grey saved as RGB
            sample[..., :colours] = sample[..., :colours].mean(2, keepdims=True)
        return sample


def pipeline_for(scene: Scene, recipe: Generate) -> Pipeline:
    return (Collaged if scene.preset.detail else Direct)(scene, recipe)


def generate(
    scene: Scene,
    recipe: Generate,
    mask: np.ndarray | None = None,
    region: np.ndarray | None = None,
    **maps: Picture,
) -> Picture:
    if material := material_of(scene, recipe, mask is not None, [maps[map_role(k)] for k in range(len(maps))]):
        return material.tile(recipe.seed, recipe.index, recipe.layer)
    pipeline, rng = pipeline_for(scene, recipe), np.random.default_rng([recipe.seed, recipe.index])
    pipeline.check()
    score = text_score(scene, recipe)
    model = pipeline.prepared(mask)
    with scene.drafter.threads():
        pixels = pipeline.pixels(model, rng)
    if score and recipe.strength:
        from keepform.operations.text.guidance import guided_by_text

        with scene.drafter.threads(all_cores=True):
            area = recipe.text_area if region is None else region
            pixels = guided_by_text(scene, pixels, score, recipe.strength, area, pipeline.wrap, rng)
    return scene.photo.with_floats(pixels)


def text_score(scene: Scene, recipe: Generate) -> "TextScore | None":
    """Loaded before the fit, so that a wrong model name costs no time."""
    return _text_score(recipe.text, recipe.text_model, scene.drafter.device) if recipe.text else None


@lru_cache(1)
def _text_score(text: str, model: str, device: "torch.device") -> "TextScore":
    from keepform.perception.text_image import TextScore

    return TextScore(text, model, device)


def _best_variation(scene: Scene, model: "Model", canvas: Canvas, recipe: Generate, rng: np.random.Generator) -> Solver:
    # Defects average out over a large canvas, so there a choice costs more and gains less.
    growth = (side_of(canvas.shape) / side_of(scene.shape)) ** 2
    count, shape = max(1, round(scene.preset.candidates / max(1, growth / 2))), scene.draft_shape(canvas.shape)
    side, ancestral = scene.preset.collage_side, recipe.sampler == "ancestral"
    energy, search = variation_energy(side), Search(side, [partial(diversify, penalty=dominant_shift_penalty(side))])
    scored: list[tuple[float, Solver]] = []
    for _ in range(max(1, MOST_CANDIDATES // scene.preset.candidates)):
        for draft in model.draft(shape, rng, count, wrap=canvas.wrap, ancestral=ancestral):
            # Drafts have too little of whatever is rare, so they are given the photo's histogram.
            solver = Solver(canvas, energy, search, transported(draft, scene.source.features(shape)), rng)
            scored.append((solver.score(), solver))
        best = min(scored, key=lambda pair: pair[0])[1]
        if unchanged_share(best.shift_map) <= COPY:
            break
    return best


OPERATION = Operation(
    Generate,
    (
        Mask("mask", required=False),  # the subject to keep whole
        Mask("region", required=False, flag="region", of="canvas"),  # where the text applies
        Input("map", required=False, flag="map", repeats=True),
    ),
    generate,
)
