"""`generate` and `fit`, on one photo or a folder of them."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, Unpack

from keepform.api.common import Options, finished, open_scene
from keepform.api.folders import each_photo, over_folders
from keepform.api.materials import map_paths, read_maps, tiles
from keepform.api.outputs import (
    Output,
    Slot,
    check_pictures_writable,
    destination,
    is_finished,
    is_folder,
    names_a_file,
    resumes,
)
from keepform.api.selection import Box, Point, Selection
from keepform.errors import InputError
from keepform.files.atomic import check_writable
from keepform.files.masks import mask_picture, read_mask
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource
from keepform.files.writing import format_for
from keepform.imaging.threads import CORES
from keepform.memory import free_memory, require_memory
from keepform.operations.core import limits
from keepform.operations.core.materials import material_of, possible_material
from keepform.operations.core.running import run
from keepform.operations.core.scene import Scene
from keepform.operations.generate import Generate, pipeline_for, text_score
from keepform.progress import Step
from keepform.results import Result
from keepform.results.result import Written
from keepform.structdiff.model import Model

MOST_PICTURES = 10_000
MOST_THREADS = 4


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
    mask: PictureSource | Selection | None = None,
    points: Sequence[Point] = (),
    box: Box | None = None,
    invert: bool | None = None,
    grow: float = 0,
    segmenter: str | None = None,
    text: str | None = None,
    region: PictureSource | None = None,
    text_area: str = "all",
    text_model: str | None = None,
    strength: float = 0.6,
    seed: int = 0,
    sampler: str = "ancestral",
    **options: Unpack[Options],
) -> list[Result]:
    """Makes `n` variations of a photo, or of each photo in a folder. Picture k of a seed is the same whatever `n` is.

    `variety` runs from 0, which only rearranges the photo, to 1, which gives its stuff bold new shapes. `full_size`
    builds the drafts of the `compact` and `paper` presets at the photo's resolution.
    `size` (width, height) changes the canvas without stretching the content. `tile` is True, "x" or "y". A `mask`,
    `points` or a `box` select a subject to keep whole. `text` steers the picture with words: all of it, the mask
    `region` of the canvas, or with `text_area="auto"` the part where the words pull hardest. `segmenter` is the SAM 2
    for points, a box, and the outlines of what the analysis finds.

    A tile of a texture is evenly lit, unless `keep_light`. Its `maps`, such as normals, get the same arrangement, and
    their results follow each tile in the list.
    """
    settings: dict[str, Any] = {"size": size, "tile": tile, "keep_light": keep_light, "seed": seed, "sampler": sampler}
    settings |= {"variety": variety, "full_size": full_size}
    settings |= {"text": text, "text_area": text_area, "text_model": text_model, "strength": strength}
    selection = Selection.from_arguments(mask, points, box, invert, grow)
    selection = replace(selection, segmenter=segmenter or selection.segmenter)
    return list(variations(photo, n, settings, selection, region, options, all_held=True, maps=maps))


def variations(
    photo: PictureSource,
    n: int,
    settings: dict[str, Any],
    selection: Selection,
    region: PictureSource | None,
    options: Options,
    all_held: bool,
    sheet: Path | None = None,
    maps: Sequence[PictureSource] = (),
) -> Iterator[Result]:
    """`generate`, a picture at a time. Every output is checked before the fit."""
    if not isinstance(n, Integral) or not 1 <= n <= MOST_PICTURES:
        raise InputError(f"-n {n} is out of range. Ask for 1 to {MOST_PICTURES} pictures.")
    recipe = Generate.checked(
        **settings | {"tile": {True: "both", False: None}.get(settings["tile"], settings["tile"])}
    )
    if recipe.text is None and (region is not None or recipe.text_area != "all"):
        raise InputError("--region and --text-area say where words apply. Give the words with --text.")
    if region is not None and recipe.text_area != "all":
        raise InputError("--region and --text-area auto both say where the words apply. Give one.")
    layers = read_maps(maps)
    if is_folder(photo):
        if layers:
            raise InputError(f"--map belongs to one photo, and {photo} is a folder. Give a photo.")

        def one(photo: Path, mask: Selection, region: PictureSource | None, **own: Unpack[Options]) -> Iterator[Result]:
            return variations(photo, n, settings, mask, region, own, all_held and not own.get("output"), sheet)

        yield from each_photo("generate", one, {"photo": photo, "mask": selection, "region": region, **options})
        return
    output, force = options.get("output"), options.get("force", False)
    scene = open_scene(photo, options, selection.segmenter)
    pipeline = pipeline_for(scene, recipe)
    if not possible_material(scene, recipe, bool(selection), layers):
        pipeline.check()
    height, width = pipeline.shape
    paths = [] if output is None else _paths(output, scene.photo, recipe, n)
    written = paths + map_paths(paths, layers, force)
    if sheet and sheet.resolve() in (path.resolve() for path in written):
        raise InputError(f"--sheet {sheet} is also the name of a result. Give it another.")
    check_pictures_writable(paths, scene.photo, (width, height), force or resumes(output, force))
    held = all_held * n * height * width * sum(one.pixels[0, 0].nbytes for one in (scene.photo, *layers))
    require_memory(held, f"Returning {n} pictures", "Ask for fewer at a time, or use the command line.")
    inputs = {}
    if region is not None:
        inputs["region"] = mask_picture(read_mask(region, (width, height), scene.photo, flag="--region"))
    inputs |= selection.inputs(scene)
    recipes = [recipe.model_copy(update={"index": index}) for index in range(n)]
    done = {path for path, each in zip(paths, recipes, strict=False) if finished(path, scene, each, inputs, options)}
    if len(done) == n:
        yield from map(Written, paths)
    elif material := material_of(scene, recipe, bool(selection), layers):
        yield from tiles(scene, recipe, material, n, paths, force, done)
    else:
        text_score(scene, recipe)
        yield from _render(scene, recipe, inputs, n, paths, force, done)


def _paths(output: Output, photo: Picture, recipe: Generate, n: int) -> list[Path]:
    if not names_a_file(output):
        folder = Path(output, output.name) if isinstance(output, Slot) else Path(output)
        return [folder / f"{Path(photo.name).stem}-seed{recipe.seed}-{index}.png" for index in range(n)]
    path = Path(output)
    format_for(path)
    return [path] if n == 1 else [path.with_stem(f"{path.stem}-{index}") for index in range(n)]


def _render(
    scene: Scene, recipe: Generate, inputs: dict[str, Picture], n: int, paths: list[Path], force: bool, done: set[Path]
) -> Iterator[Result]:
    """Makes several pictures at once, as far as cores and memory allow, and yields them in order."""

    def make(index: int) -> Result:
        if paths and paths[index] in done:
            return Written(paths[index])
        result = run(scene, recipe.model_copy(update={"index": index}), inputs)
        return result.save(paths[index], force) if paths else result

    pipeline, drafter = pipeline_for(scene, recipe), scene.drafter
    pipeline.prepared(inputs["mask"].pixels[..., 0] > 0 if "mask" in inputs else None)
    if remark := pipeline.remark():
        scene.progress(Step(remark))
    if recipe.text or not pipeline.side_by_side:  # a large network already takes every core, and reports its own steps
        yield from map(make, range(n))
        return
    height, width = pipeline.shape
    each = height * width * scene.source.pixels.shape[2] * limits.BYTES_A_VALUE + limits.OVERHEAD
    workers = max(1, min(CORES, MOST_THREADS if drafter.device.type == "cpu" else 1, free_memory() // (2 * each)))
    task, running = f"Rendering {scene.photo.name}", deque[Future[Result]]()
    scene.progress(Step(task, 0, n))
    with drafter.threads(), ThreadPoolExecutor(workers) as pool:
        for index in range(n):
            running.extend(pool.submit(make, later) for later in range(index + len(running), min(index + workers, n)))
            result = running.popleft().result()
            scene.progress(Step(task, index + 1, n))
            yield result


@over_folders("photo")
def fit(
    photo: PictureSource,
    *,
    mask: PictureSource | Selection | None = None,
    points: Sequence[Point] = (),
    box: Box | None = None,
    invert: bool | None = None,
    grow: float = 0,
    **options: Unpack[Options],
) -> Model:
    """Fits a photo's model into the cache ahead of use. At `compact` and `paper`, it learns a selected subject.

    `output` also saves it as a file, to pass as `model` later. A folder of photos gives a list.
    """
    selection = Selection.from_arguments(mask, points, box, invert, grow)
    output, force = options.get("output"), options.get("force", False)
    scene = open_scene(photo, options)
    path = None if output is None else destination(output, scene.photo.name, ".safetensors")
    if path and path.suffix != ".safetensors":
        raise InputError(f"-o {output}: a model's name ends in .safetensors, and a folder's in a slash.")
    check_writable([path] if path else [], force or resumes(output, force))
    selected = selection.inputs(scene).get("mask")
    subject, drafter = None if selected is None else selected.pixels[..., 0] > 0, scene.drafter
    if path and is_finished(path, output, force, lambda at: drafter.would_fit(Model.load(at, drafter.device), subject)):
        return Model.load(path, drafter.device)
    model = drafter.model(subject)
    return model.save(path, force) if path else model
