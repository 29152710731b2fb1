"""The part of `generate` that writes a material: each tile, and then its maps."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from keepform.api.outputs import Output
from keepform.files.atomic import check_writable
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture
from keepform.operations.core.materials import Material, map_role
from keepform.operations.core.running import run
from keepform.operations.core.scene import Scene
from keepform.operations.generate import Generate
from keepform.progress import Step
from keepform.results import Result
from keepform.results.result import Written

DEEP = {".png", ".tif", ".tiff"}  # the formats that hold any map exactly


def read_maps(maps: Sequence[PictureSource] | Output) -> list[Picture]:
    return [read_picture(one, packed=True) for one in ([maps] if isinstance(maps, str | os.PathLike) else maps)]


def map_paths(tiles: list[Path], maps: list[Picture], force: bool) -> list[Path]:
    """Where the maps of those tiles go, once that is checked."""
    paths = [path for tile in tiles for path in _beside(tile, maps)]
    check_writable(paths, force)
    return paths


def _beside(tile: Path, maps: list[Picture]) -> list[Path]:
    """Maps of one name, such as arrays, are numbered."""
    stems, suffix = [Path(one.name).stem for one in maps], tile.suffix if tile.suffix.lower() in DEEP else ".png"
    if len({stem.casefold() for stem in stems}) < len(stems):
        stems = [f"{stem}{number}" for number, stem in enumerate(stems, 1)]
    return [tile.with_name(f"{tile.stem}-{stem}{suffix}") for stem in stems]


def tiles(
    scene: Scene, recipe: Generate, material: Material, n: int, paths: list[Path], force: bool, done: set[Path]
) -> Iterator[Result]:
    """`paths` are those of the photo's tiles, if anything is to be written. An earlier run made those `done`."""
    maps, task = material.layers[1:], f"Tiling {scene.photo.name}"
    inputs = {map_role(number): one for number, one in enumerate(maps)}
    if remark := material.remark():
        scene.progress(Step(remark))
    for index in range(n):
        scene.progress(Step(task, index, n))
        if paths and paths[index] in done:
            yield Written(paths[index])
            continue
        for layer in range(len(material.layers)):
            result = run(scene, recipe.model_copy(update={"index": index, "layer": layer}), inputs)
            yield result.save([paths[index], *_beside(paths[index], maps)][layer], force) if paths else result
    scene.progress(Step(task, n, n))
