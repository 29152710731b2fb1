"""Whether a photo is a material, and what its tiles share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from keepform import limits
from keepform.declarations.operation import Outcome
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.reading import MIN_SIDE
from keepform.files.source_type import SourceType
from keepform.imaging.colour import as_rgb
from keepform.imaging.resampling import Shape, resized, scaled, shape_of
from keepform.operations.tiles.elements import find_elements
from keepform.operations.variations.recipe import Generate
from keepform.perception.analysis.findings import GRID
from keepform.perception.analysis.labels import FIGURES
from keepform.perception.critic import Critic, Flaws
from keepform.perception.sam import EmbeddedImage
from keepform.results import Doubt
from keepform.scene.scene import Scene
from keepform.synthesis.materials.arrangement import SMALL_TILE, best_overlap, collage, swatch_shape, wrapped
from keepform.synthesis.materials.lattice import SIDE, Lattice, find_lattice
from keepform.synthesis.materials.light import evenly_lit
from keepform.synthesis.materials.normals import carried_normals, is_normal_map
from keepform.synthesis.materials.quilt import Quilt
from keepform.synthesis.materials.rendering import rendered
from keepform.synthesis.materials.seams import Swatch
from keepform.synthesis.materials.straightening import Straightening, levelling_of, straightening_of
from keepform.synthesis.source import Source, shrunk_to, side_of

# The share of the photo, and the mean saliency, of a thing that makes it a scene. One stone among many has less.
LEAST_SUBJECT, STANDS_OUT = 0.035, 0.55
MOST_CELLS = 45  # a finer pattern has no elements that a seam must go round
# A photo stays in one piece if its usual element has this share of it, all have this share, and it has this size.
LARGE, LEAST_COVERED, LEAST_WRAPPED = 0.004, 0.6, 64
TRIES, FLAWED = 2, 0.3  # for a tile of about the photo's size; and the critic's limit
PREVIEW = 600  # pixels
SMALL_PART = 0.5  # of the photo's side: the user of a smaller tile is told of --scale


def possible_material(scene: Scene, recipe: Generate, masked: bool, maps: Sequence[Picture]) -> "Material | None":
    """As `material_of`, but quick, since it goes by the request alone. Refuses flags that contradict each other."""
    drafted = {"--mask, --point and --box": masked, "--text": recipe.text, "--preset": not scene.preset.detail}
    other = next((flags for flags, given in drafted.items() if given), None)
    if flag := _material_flag(recipe, maps):
        if not recipe.tile:
            raise InputError(f"{flag} is for tiles. Add --tile.")
        if other:
            raise InputError(f"{flag} makes a tile of a material, from its own pieces alone. Leave out {other}.")
    elif other or recipe.tile != "both":
        return None
    return Material(scene, recipe, maps)


def material_of(scene: Scene, recipe: Generate, masked: bool, maps: Sequence[Picture]) -> "Material | None":
    """None for anything but a tile of a texture. A scene's things have to stay whole, and its light is no fault."""
    material = possible_material(scene, recipe, masked, maps)
    if material is None or _material_flag(recipe, maps) or material.lattice:
        return material
    saliency, things = resized(scene.analyst.saliency, GRID), scene.analyst.objects
    single = (one for one in things if one.mask.mean() > LEAST_SUBJECT and saliency[one.mask].mean() > STANDS_OUT)
    return None if any(single) or FIGURES & {one.label for one in things} else material


def _material_flag(recipe: Generate, maps: Sequence[Picture]) -> str | None:
    """A flag that only a material takes, if one is given."""
    return "--map" if maps else "--keep-light" if recipe.keep_light else "--scale" if recipe.scale != 1 else None


class _Tile(NamedTuple):
    quilt: Quilt
    picture: Picture
    is_flawed: bool


class Material:
    """Building one is quick, and checks its arguments. Layer 0 is the photo, and the maps follow."""

    def __init__(self, scene: Scene, recipe: Generate, maps: Sequence[Picture]) -> None:
        photo, (height, width) = scene.photo, scene.shape
        for one in maps:
            if one.size != photo.size:
                raise InputError(
                    f"--map {one.name} is {one.size[0]}x{one.size[1]}, and {photo.name} is {width}x{height}. "
                    "Give maps of the photo's size."
                )
        self.layers, self._scene, self._recipe = [photo, *maps], scene, recipe
        self._tile = (recipe.size[1], recipe.size[0]) if recipe.size else scene.shape
        self._shape, self._wrap = scaled(scene.shape, recipe.scale), (recipe.tile != "x", recipe.tile != "y")
        request = f"--size {self._tile[1]}x{self._tile[0]}" if recipe.size else photo.name
        limits.check_canvas(photo, self._tile, request, copies=2 + len(maps))
        limits.check_memory(photo, self._shape, f"--scale {recipe.scale:g}", copies=1 + len(maps))
        least = max(MIN_SIDE / min(scene.shape), side_of(self._tile) / side_of(scene.shape) / limits.LARGEST_GROWTH)
        if recipe.scale < least:
            raise InputError(f"--scale {recipe.scale:g} leaves too little of {photo.name}. Give more than {least:.2g}.")
        self._last: tuple[tuple[int, int], _Tile] | None = None

    @cached_property
    def lattice(self) -> Lattice | None:
        small = shrunk_to(self._scene.shape, SIDE)
        return find_lattice(np.dstack([resized(self._values(layer), small) for layer in range(len(self.layers))]))

    @cached_property
    def straightening(self) -> Straightening:
        if self.lattice is None:
            return levelling_of(self._lit, self._tile)
        return straightening_of(self.lattice, self._shape, self._tile, self._wrap, exact=bool(self._recipe.size))

    def render(self, recipe: Generate) -> Outcome:
        """All layers of one seed and index share their arrangement."""
        if (layer := recipe.layer) >= len(self.layers):
            raise InputError(f"There is no map {layer}. Give every map with --map.")
        if (last := self._last) is None or last[0] != (recipe.seed, recipe.index):
            self._last = last = (recipe.seed, recipe.index), self._draw(recipe.seed, recipe.index)
        tile, doubts = last[1], []
        if tile.is_flawed and not layer:
            doubts = [Doubt(f"Seams may show in this tile of {tile.picture.name}. Check it, or try another --seed.")]
        picture = self._layer(tile.quilt, layer) if layer else tile.picture
        return Outcome(picture, list(self._remarks()), doubts, SourceType.EDITED)

    def _draw(self, seed: int, index: int) -> _Tile:
        """The first tile that the critic passes, or else the best of a few."""
        plane, rng, tried = self.straightening, np.random.default_rng([seed, index]), []
        for attempt in range(TRIES if side_of(plane.tile) < SMALL_TILE * side_of(self._shape) else 1):
            if self._overlap and not (index or attempt):
                quilt = wrapped(self._swatch, self._overlap, rng)
            else:
                quilt = collage(self._swatch, self._overlap or plane.tile, self._wrap, plane.basis, rng)
            picture = self._layer(quilt, 0)
            if self._critic is None or (flaws := self._flaws(self._critic, picture)).worst < FLAWED:
                return _Tile(quilt, picture, False)
            tried.append((flaws.mean, _Tile(quilt, picture, True)))
        return min(tried, key=lambda pair: pair[0])[1]

    @cached_property
    def _swatch(self) -> Swatch:
        shape, scene = swatch_shape(self._source.shape, self.straightening.tile), self._scene
        elements = np.zeros(shape, np.int32)
        is_fine = self.lattice and self.lattice.area < 1 / MOST_CELLS and self.lattice.stripes is None
        if not is_fine and (name := scene.analyst.model("segmenter")):
            image = Image.fromarray(np.uint8(255 * self._preview))
            elements = find_elements(EmbeddedImage(image, name, scene.device), shape)
        return Swatch(self._source, shape, elements)

    @cached_property
    def _overlap(self) -> Shape | None:
        """The size of a tile that is the photo in one piece, if the size is free.

        That suits large elements, which seams break. Finer textures are shuffled, which hides their broad changes.
        """
        swatch = self._swatch
        is_free = all(self._wrap) and self._recipe.scale == 1 and not self._recipe.size and not self.lattice
        is_coarse = swatch.element_area > LARGE * swatch.outliers.size and swatch.covered > LEAST_COVERED
        return best_overlap(swatch) if is_free and is_coarse and min(swatch.shape) >= LEAST_WRAPPED else None

    @cached_property
    def _preview(self) -> np.ndarray:
        """What the models see."""
        return as_rgb(self._source.at(shrunk_to(self._source.shape, PREVIEW))[..., : self._source.colours])

    def _flaws(self, critic: Critic, tile: Picture) -> Flaws:
        """Round the corner where four copies meet, in a window of at most the photo's size."""
        source = self.straightening.shape
        rows, columns = (
            np.arange(length := min(whole, part)) - wraps * (length // 2)
            for whole, part, wraps in zip(shape_of(tile.pixels), source, self._wrap, strict=True)
        )
        window = replace(tile, pixels=tile.pixels[np.ix_(rows, columns)]).floats()
        return critic.flaws(as_rgb(window[..., : tile.colours]), (len(rows) / source[0], len(columns) / source[1]))

    @cached_property
    def _critic(self) -> Critic | None:
        name = self._scene.analyst.model("encoder")
        return Critic(self._preview, name, self._scene.device) if name else None

    def _remarks(self) -> Iterator[str]:
        (height, width), name = self.straightening.tile, self.layers[0].name
        if self.straightening.basis is not None:
            yield f"{name} has a regular pattern. It is straightened, and whole periods of it fill {width}x{height}."
        if self._recipe.scale == 1 and (ratio := side_of(self._tile) / side_of(self._shape)) < SMALL_PART:
            yield f"A tile of {width}x{height} shows {ratio**2:.0%} of {name}. For all of it, give --scale {ratio:.2g}."

    def _layer(self, quilt: Quilt, layer: int) -> Picture:
        def carry(values: np.ndarray, is_colour: bool = False) -> np.ndarray:
            return rendered(quilt, self.straightening, self._scaled(values), is_colour)

        if self._is_normal_map(layer):
            pixels = carried_normals(self._values(layer), carry, self.straightening.turn)
        else:
            pixels = carry(self._values(layer)) if layer else carry(self._lit, is_colour=True)
        picture = self.layers[layer]
        if layer == 0:
            return picture.with_floats(pixels)
        return replace(picture, pixels=np.rint(pixels.clip(0, 1) * picture.peak).astype(picture.pixels.dtype))

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return resized(values, self._shape, cv2.INTER_CUBIC)

    def _values(self, layer: int) -> np.ndarray:
        """A map's fourth channel is more data, such as smoothness, so the others are not multiplied by it."""
        picture = self.layers[layer]
        return picture.floats() if layer == 0 else picture.pixels / np.float32(picture.peak)

    def _is_normal_map(self, layer: int) -> bool:
        return is_normal_map(self.layers[layer].pixels[::3, ::3] / self.layers[layer].peak)

    @cached_property
    def _lit(self) -> np.ndarray:
        values = self._scaled(self._values(0))
        if self._recipe.keep_light or self._is_normal_map(0):
            return values
        period = np.linalg.norm(self.lattice.basis, axis=0).max() if self.lattice else 0
        return evenly_lit(values, self.layers[0].colours, period)

    @cached_property
    def _source(self) -> Source:
        """All the layers, straightened: a seam has to be invisible in each."""
        layers = [self._lit, *(self._scaled(self._values(layer)) for layer in range(1, len(self.layers)))]
        grid = [np.arange(size) for size in self.straightening.shape]
        planes = np.dstack([self.straightening.read(layer, *grid) for layer in layers])
        return Source(planes.clip(0, 1, out=planes), self.layers[0].colours)
