"""Variations: the network drafts them, and either they are the pictures, or the photo's own pixels build them."""

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.imaging.resampling import Shape, resized
from keepform.operations.core import limits
from keepform.operations.core.declaration import Input, Mask, Operation, Recipe, Side, Strength
from keepform.operations.core.direct import own_pixels
from keepform.operations.core.materials import map_role, material_of
from keepform.operations.core.scene import Scene
from keepform.operations.variations.building import variation
from keepform.operations.variations.planning import plan_for
from keepform.perception.hub import TEXT_MODEL
from keepform.progress import Step
from keepform.structdiff.presets import GOLDEN
from keepform.synthesis.shiftmap.canvas import LEAST_SUBJECT, Canvas

if TYPE_CHECKING:
    import torch

    from keepform.diffusion.sampler import Guide
    from keepform.perception.text_image import TextScore
    from keepform.structdiff.model import Model

CRAMPED = 0.7  # of the photo, in groups of things


class Generate(Recipe):
    index: Annotated[int, Field(ge=0)] = 0
    size: tuple[Side, Side] | None = None
    tile: Literal["both", "x", "y"] | None = None
    variety: Strength = 0.5
    full_size: bool = False  # at a preset whose pictures are otherwise the network's own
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
        return self.scene.drafter.model(mask if self.scene.preset.layout_every > 1 else None)

    def remark(self) -> str | None:
        """What a user should know, once it is `prepared`."""
        return None

    def guides(self, score: "TextScore", area: np.ndarray | str) -> "list[Guide]":
        """How words steer the network. With none, they are applied to its finished picture."""
        return []

    @abstractmethod
    def _shapes(self, asked: Shape | None) -> tuple[Shape, Shape]: ...

    @abstractmethod
    def pixels(self, model: "Model", rng: np.random.Generator, guides: "list[Guide]") -> np.ndarray: ...


class Collaged(Pipeline):
    """The network drafts at a small size, and the photo's own pieces build the picture."""

    side_by_side = True

    def _shapes(self, asked: Shape | None) -> tuple[Shape, Shape]:
        return asked or self.scene.shape, self.scene.draft_shape(asked)

    def prepared(self, mask: np.ndarray | None) -> "Model":
        with self.scene.analyst.working_aside():
            model = super().prepared(mask)
        self._plan = plan_for(self.scene, mask, self.shape, self.wrap, self.recipe.variety)
        return model

    def remark(self) -> str | None:
        contents, name = self._plan.contents, self.scene.photo.name
        if any(self.wrap) and not contents.groups and contents.things.mean() > LEAST_SUBJECT:
            return f"No tile of this size holds the things in {name} whole, so they are cut and repeated."
        if self.shape == self.scene.shape and sum(group.mean() for group in contents.groups) > CRAMPED:
            return f"Things and buildings, which stay whole, fill most of {name}, so little can vary."
        cut = contents.cut_edges(0) if contents.groups else np.zeros((2, 2), bool)
        if np.where(self.wrap, cut.any(1), cut.all(1) & np.greater(self.shape, self.scene.shape)).any():
            return f"The subject runs off the edge of {name}, and on this canvas its cut end shows."
        return None

    def pixels(self, model: "Model", rng: np.random.Generator, guides: "list[Guide]") -> np.ndarray:
        # Left to the ranking, all pictures would put the subject in the one easiest place.
        aim = (np.random.default_rng(self.recipe.seed).random() + self.recipe.index * GOLDEN) % 1
        canvas = Canvas(self.scene.source, self.shape, self._plan.contents, self.wrap, aim=aim)
        return variation(self.scene, model, self._plan, canvas, self.recipe.sampler == "ancestral", rng)


class Direct(Pipeline):
    """The picture comes straight from the network, as in the paper."""

    side_by_side = False

    def _shapes(self, asked: Shape | None) -> tuple[Shape, Shape]:
        shape, stride = asked or self.scene.draft_shape(), self.scene.preset.architecture.stride
        return shape, (shape[0] + -shape[0] % stride, shape[1] + -shape[1] % stride)

    def prepared(self, mask: np.ndarray | None) -> "Model":
        if mask is not None and not self.scene.preset.layout_every:
            raise InputError(
                f"The {self.scene.preset.name} network draws freely, and keeps no subject whole. "
                "Add --full-size, or leave out the selection."
            )
        return super().prepared(mask)

    def guides(self, score: "TextScore", area: np.ndarray | str) -> "list[Guide]":
        from keepform.operations.text.guidance import network_guide
        from keepform.operations.text.looks import looks_in

        if looks_in(score.words) or (isinstance(area, str) and area == "auto"):
            return []
        region = resized(np.ones((1, 1)) if isinstance(area, str) else area, self.drafted)
        return [network_guide(self.scene, score, self.recipe.strength, region)]

    def pixels(self, model: "Model", rng: np.random.Generator, guides: "list[Guide]") -> np.ndarray:
        def report(done: int, total: int) -> None:
            self.scene.progress(Step(f"Sampling picture {self.recipe.index + 1}", done, total))

        ancestral = self.recipe.sampler == "ancestral"
        drafts = model.draft(self.drafted, rng, guides=guides, wrap=self.wrap, ancestral=ancestral, on_step=report)
        pixels = own_pixels(self.scene, drafts)  # perhaps a row or column too large, which a tile cannot just lose
        return resized(pixels, self.shape) if any(self.wrap) else pixels[: self.shape[0], : self.shape[1]]


def pipeline_for(scene: Scene, recipe: Generate) -> Pipeline:
    return (Collaged if scene.preset.detail or recipe.full_size else Direct)(scene, recipe)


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
    area = recipe.text_area if region is None else region
    guides = pipeline.guides(score, area) if score and recipe.strength else []
    with scene.drafter.threads(all_cores=bool(guides)):
        pixels = pipeline.pixels(model, rng, guides)
    if score and recipe.strength and not guides:
        from keepform.operations.text.guidance import guided_by_text

        with scene.drafter.threads(all_cores=True):
            pixels = guided_by_text(scene, pixels, score, recipe.strength, area, pipeline.wrap, rng)
    return scene.photo.with_floats(pixels)


def text_score(scene: Scene, recipe: Generate) -> "TextScore | None":
    """Loaded before the fit, so that a wrong model name costs no time."""
    return _text_score(recipe.text, recipe.text_model, scene.drafter.device) if recipe.text else None


@lru_cache(1)
def _text_score(text: str, model: str, device: "torch.device") -> "TextScore":
    from keepform.perception.text_image import TextScore

    return TextScore(text, model, device)


OPERATION = Operation(
    Generate,
    (
        Mask("mask", required=False),  # the subject to keep whole
        Mask("region", required=False, flag="region", of="canvas"),  # where the text applies
        Input("map", required=False, flag="map", repeats=True),
    ),
    generate,
)
