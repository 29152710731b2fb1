"""`generate`."""

from collections.abc import Iterator, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from keepform.api.call import Call, Selecting, flattened
from keepform.api.folders import each_photo
from keepform.api.materials import map_paths, read_maps
from keepform.api.outputs import Output, Slot
from keepform.declarations.operation import numbered
from keepform.errors import InputError
from keepform.files.atomic import check_writable
from keepform.files.paths import is_folder, names_a_file
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource
from keepform.files.sheets import SIDE, contact_sheet, repeated
from keepform.files.writing import format_for, write_picture
from keepform.memory import require_memory
from keepform.operations.generate import OPERATION, pipeline_for
from keepform.operations.tiles.material import possible_material
from keepform.results import Result
from keepform.results.result import Written
from keepform.shards import Shard

MOST_PICTURES = 10_000
MOST_HELD = 2**28  # bytes of written results. Past it, they read their files when used


def generate(
    photo: PictureSource,
    n: int = 4,
    *,
    size: tuple[int, int] | None = None,
    tile: bool | str = False,
    variety: float = 0.5,
    full_size: bool = False,
    maps: Sequence[PictureSource] = (),
    keep_light: bool = False,
    scale: float = 1.0,
    mask: PictureSource | None = None,
    text: str | None = None,
    region: PictureSource | None = None,
    text_area: str = "all",
    text_model: str | None = None,
    strength: float = 0.6,
    seed: int = 0,
    sampler: str = "ancestral",
    sheet: Output | None = None,
    **options: Unpack[Selecting],
) -> list[Result]:
    """Makes `n` variations of a photo, or of each photo in a folder. Picture k of a seed is the same whatever `n` is.

    `variety` runs from 0, which only changes the layout, to 1, which gives stuff bold new shapes. `full_size`
    builds the drafts of the `compact` and `paper` presets at the photo's resolution.
    `size` (width, height) changes the canvas without stretching the content. `tile` is True, "x" or "y". A `mask`,
    `points` or a `box` select a subject to keep whole. `text` steers the picture with words: all of it, the mask
    `region` of the canvas, or with `text_area="auto"` the part where the words pull hardest. `sheet` is a file for a
    contact sheet.

    A tile of a texture is evenly lit, unless `keep_light`, and `scale` sets the texture's size in it. Its `maps`, such
    as normals, get the same arrangement, and their results follow each tile in the list.
    """
    arguments = flattened(locals())
    if not isinstance(n, Integral) or not 1 <= n <= MOST_PICTURES:
        raise InputError(f"-n {n} is out of range. Ask for 1 to {MOST_PICTURES} pictures.")
    if text is None and (region is not None or text_area != "all"):
        raise InputError("--region and --text-area say where words apply. Give the words with --text.")
    if region is not None and text_area != "all":
        raise InputError("--region and --text-area auto both say where the words apply. Give one.")
    arguments |= {"tile": "both" if tile is True else tile or None, "maps": read_maps(maps)}
    if sheet:
        if is_folder(photo) and Shard.current().count > 1:
            raise InputError("--sheet needs every picture in one process. Add it to a rerun without the launcher.")
        format_for(Path(sheet))
        check_writable([Path(sheet)], options.get("force", False))
    if is_folder(photo) and arguments["maps"]:
        raise InputError(f"--map belongs to one photo, and {photo} is a folder. Give a photo.")
    results = each_photo("generate", _of_photo, arguments) if is_folder(photo) else list(_of_photo(**arguments))
    if sheet:
        write_picture(_sheet(results, arguments["tile"]), Path(sheet), force=options.get("force", False))
    return results


def _of_photo(
    n: int, maps: list[Picture], region: PictureSource | None, sheet: Output | None, **arguments: Any
) -> Iterator[Result]:
    """Checks every output before the fit."""
    call = Call(OPERATION, arguments)
    recipe, scene = call.recipe(), call.scene
    pipeline = pipeline_for(scene, recipe)
    if not possible_material(scene, recipe, bool(call.selection), maps):
        pipeline.check()
    size = pipeline.shape[::-1]
    tiles = [] if call.output is None else _paths(call.output, scene.photo, recipe.seed, n)
    paths = [path for tile in tiles for path in (tile, *map_paths(tile, maps))]
    if sheet and Path(sheet).resolve() in (path.resolve() for path in paths):
        raise InputError(f"--sheet {sheet} is also the name of a result. Give it another.")
    call.check_output(tiles, size=size)
    check_writable(set(paths) - set(tiles), call.force)
    held = n * size[0] * size[1] * sum(one.pixels[0, 0].nbytes for one in (scene.photo, *maps))
    if not paths:
        require_memory(held, f"Returning {n} pictures", "Ask for fewer at a time, or give an output.")
    inputs = {numbered("map", index): one for index, one in enumerate(maps)}
    inputs |= call.mask_from("region", region, size) | call.selected()
    layers = range(1 + len(maps))
    recipes = [recipe.model_copy(update={"index": index, "layer": layer}) for index in range(n) for layer in layers]
    for result in call.each(recipes, paths, inputs):
        yield Written(result.path, result.report, result.doubts) if result.path and held > MOST_HELD else result


def _paths(output: Output, photo: Picture, seed: int, n: int) -> list[Path]:
    if not names_a_file(output):
        folder = Path(output, output.name) if isinstance(output, Slot) else Path(output)
        return [folder / f"{Path(photo.name).stem}-seed{seed}-{index}.png" for index in range(n)]
    format_for(path := Path(output))
    return [path] if n == 1 else [path.with_stem(f"{path.stem}-{index}") for index in range(n)]


def _sheet(results: list[Result], tile: str | None) -> Picture:
    copies = {"x": (3, 1), "y": (1, 3), "both": (3, 3), None: (1, 1)}[tile]
    thumbnails = [repeated(result.picture.rgb(), copies) for result in results]
    names = [result.path.name if result.path else str(index) for index, result in enumerate(results)]
    return Picture(np.asarray(contact_sheet(thumbnails, names, side=3 * SIDE))).made_by(
        results[0].picture.metadata.source_type
    )
