"""Whether a photo is a material, and what its tiles share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from keepform import limits
from keepform.declarations.operation import Outcome
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.reading import MIN_SIDE
from keepform.files.source_type import SourceType
from keepform.imaging.colour import as_rgb
from keepform.imaging.resampling import resized, scaled, shape_of
from keepform.operations.variations.recipe import Generate
from keepform.perception.analysis.findings import GRID
from keepform.perception.analysis.labels import FIGURES
from keepform.perception.critic import Critic, Flaws
from keepform.results import Doubt
from keepform.scene.scene import Scene
from keepform.synthesis.materials.light import evenly_lit, tamed
from keepform.synthesis.materials.normals import carried_normals, is_normal_map
from keepform.synthesis.materials.outliers import clean_window, outlier_map
from keepform.synthesis.materials.perspective import View, view_of
from keepform.synthesis.materials.tiling import Tiling, tiling_of
from keepform.synthesis.source import Source, shrunk_to, side_of

# The share of the photo, and the mean saliency, of a thing that makes it a scene. One stone among many has less.
LEAST_SUBJECT, STANDS_OUT = 0.035, 0.55
TRIES, FLAWED = 4, 0.3  # for a tile of about the photo's size; and the critic's limit
SMALLER = 0.05  # a tile of e times less area counts as this much more flawed
OVERLAP = 1.4  # times the tile's size: the most of the photo that it is made of
PREVIEW, LONGEST = 600, 32000  # pixels: what the critic sees, and the most that OpenCV warps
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
    if material is None or _material_flag(recipe, maps):
        return material
    analyst, saliency = scene.analyst, resized(scene.analyst.saliency, GRID)
    things = analyst.objects if (saliency > STANDS_OUT).mean() > LEAST_SUBJECT / 2 else analyst.detected  # quicker
    single = (one.mask.mean() > LEAST_SUBJECT and saliency[one.mask].mean() > STANDS_OUT for one in things)
    return None if any(single) or FIGURES & {one.label for one in things} else material


def _material_flag(recipe: Generate, maps: Sequence[Picture]) -> str | None:
    """A flag that only a material takes, if one is given."""
    return "--map" if maps else "--keep-light" if recipe.keep_light else "--scale" if recipe.scale != 1 else None


class _Tile(NamedTuple):
    window: tuple[slice, slice]  # of the photo
    tiling: Tiling
    is_flawed: bool = False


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
        if max(*self._tile, *self._shape) > LONGEST:
            raise InputError(f"{request} needs a side of over {LONGEST} pixels. Give a smaller --size or --scale.")
        least = max(MIN_SIDE / min(scene.shape), side_of(self._tile) / side_of(scene.shape) / limits.LARGEST_GROWTH)
        if recipe.scale < least:
            raise InputError(f"--scale {recipe.scale:g} leaves too little of {photo.name}. Give more than {least:.2g}.")
        self._drawn = lru_cache(3)(self._draw)

    def render(self, recipe: Generate) -> Outcome:
        """All layers of one seed and index share their arrangement."""
        if (layer := recipe.layer) >= len(self.layers):
            raise InputError(f"There is no map {layer}. Give every map with --map.")
        tile, doubts = self._drawn(recipe.seed, recipe.index), []
        if tile.is_flawed and not layer:
            doubts = [Doubt(f"Seams may show in this tile of {self.layers[0].name}. Check it, or try another --seed.")]
        return Outcome(self._layer(tile, layer), list(self._remarks(tile)), doubts, SourceType.EDITED)

    def _draw(self, seed: int, index: int) -> _Tile:
        """The one of a few that the critic likes best. The first of a seed sets the size of the others."""
        rng, tried = np.random.default_rng([seed, index]), []
        size = self._tile if self._recipe.size else self._drawn(seed, 0).tiling.shape if index else None
        rows, columns = (
            round(OVERLAP**wraps * length) for wraps, length in zip(self._wrap, size or self._tile, strict=True)
        )
        window = clean_window(self._outliers, self._shape, (rows, columns) if size else self._shape, rng)
        texture, colours = self._source.pixels[window], self.layers[0].colours
        for attempt in range(TRIES):
            tiling = tiling_of(texture, colours, size, self._wrap, self._view.is_level, attempt % 2, index > 0, rng)
            if self._critic is None:
                return _Tile(window, tiling)
            flaws = self._flaws(self._critic, tiling)
            score = flaws.worst + flaws.mean - SMALLER * np.log(np.prod(tiling.shape))
            tried.append((score, _Tile(window, tiling, flaws.worst > FLAWED)))
            if side_of(tiling.shape) > OVERLAP * side_of(shape_of(texture)):  # of many seams, some are always poor
                break
        return min(tried, key=lambda pair: pair[0])[1]

    def _flaws(self, critic: Critic, tiling: Tiling) -> Flaws:
        """Round the corner where four copies meet, in a window of at most the photo's size."""
        shares = np.minimum(np.divide(tiling.shape, self._shape), 1)
        lengths = np.ceil(shares * self._shape / tiling.shape * shape_of(tiling.draft) - 1e-6).astype(int)
        lines = (np.arange(length) - wraps * (length // 2) for length, wraps in zip(lengths, self._wrap, strict=True))
        return critic.flaws(as_rgb(tiling.draft[np.ix_(*lines)][..., : self._source.colours]), (shares[0], shares[1]))

    @cached_property
    def _outliers(self) -> np.ndarray:
        outliers = outlier_map(self._source)
        return np.maximum(outliers, self._view.beyond(shape_of(outliers)))

    @cached_property
    def _view(self) -> View:
        return view_of(self._values(0)) if all(self._wrap) else View()

    @cached_property
    def _critic(self) -> Critic | None:
        name = self._scene.analyst.model("encoder")
        preview = self._source.at(shrunk_to(self._shape, PREVIEW))[..., : self._source.colours]
        return Critic(as_rgb(preview), name, self._scene.device) if name else None

    def _remarks(self, tile: _Tile) -> Iterator[str]:
        (height, width), name = tile.tiling.shape, self.layers[0].name
        if (ratio := side_of(tile.tiling.shape) / side_of(self._shape)) >= SMALL_PART:
            return
        shows = f"A tile of {width}x{height} shows {max(ratio**2, 0.01):.0%} of {name}"
        if not self._recipe.size:
            yield f"{shows}: its sharpest, most even part. For a larger one, give --size."
        elif self._recipe.scale == 1 and ratio * min(self._shape) > 1.05 * MIN_SIDE:  # the scale is rounded
            yield f"{shows}. For all of it, give --scale {ratio:.2g}."

    def _layer(self, tile: _Tile, layer: int) -> Picture:
        def carry(values: np.ndarray) -> np.ndarray:
            return tile.tiling.of(self._flat(values)[tile.window])

        if self._is_normal_map(layer):
            pixels = carried_normals(self._values(layer), carry, self._view)
        elif layer:
            pixels = carry(self._values(layer))
        else:
            pixels = tile.tiling.of(self._lit[tile.window], self._source.colours)
        picture = self.layers[layer]
        if layer == 0:
            return picture.with_floats(pixels)
        return replace(picture, pixels=np.rint(pixels.clip(0, 1) * picture.peak).astype(picture.pixels.dtype))

    def _flat(self, values: np.ndarray) -> np.ndarray:
        return self._view.of(resized(values, self._shape, cv2.INTER_CUBIC))

    def _values(self, layer: int) -> np.ndarray:
        """A map's fourth channel is more data, such as smoothness, so the others are not multiplied by it."""
        picture = self.layers[layer]
        return picture.floats() if layer == 0 else picture.pixels / np.float32(picture.peak)

    def _is_normal_map(self, layer: int) -> bool:
        return is_normal_map(self.layers[layer].pixels[::3, ::3] / self.layers[layer].peak)

    @cached_property
    def _lit(self) -> np.ndarray:
        values = self._flat(self._values(0))
        if self._recipe.keep_light or self._is_normal_map(0):
            return values
        return tamed(evenly_lit(values, self.layers[0].colours), self.layers[0].colours)

    @cached_property
    def _source(self) -> Source:
        """All the layers: a seam has to be invisible in each."""
        layers = [self._lit, *(self._flat(self._values(layer)) for layer in range(1, len(self.layers)))]
        return Source(np.dstack(layers).clip(0, 1), self.layers[0].colours)
