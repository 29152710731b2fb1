"""`reframe`."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from keepform.api.aspects import AspectLike, aspect_of
from keepform.api.common import Options, finished, open_scene
from keepform.api.folders import over_folders
from keepform.api.outputs import Output, check_pictures_writable, destination, names_a_file, resumes
from keepform.api.selection import Box, Point, Selection
from keepform.files.reading import PictureSource
from keepform.operations.core.running import run
from keepform.operations.reframe import Reframe, check_size
from keepform.progress import Step, silent
from keepform.results.result import Result, Written


@over_folders("photo")
def reframe(
    photo: PictureSource,
    aspect: AspectLike | Sequence[AspectLike] | None = None,
    *,
    size: tuple[int, int] | Sequence[tuple[int, int]] | None = None,
    space: str | None = None,
    mask: PictureSource | Selection | None = None,
    points: Sequence[Point] = (),
    box: Box | None = None,
    invert: bool | None = None,
    grow: float = 0,
    seed: int = 0,
    **options: Unpack[Options],
) -> list[Result]:
    """The photo in each of these shapes: first the aspects, at its own pixel scale, then the exact sizes.

    People, products, lettering and what `mask`, `points` or `box` select stay whole. `space` is the side that gets
    calm room for a headline. Each result's `report` says what was done.
    """
    shapes = [{"aspect": aspect_of(one)} for one in _listed(aspect)] + [{"size": one} for one in _listed(size)]
    recipes = list(dict.fromkeys(Reframe.checked(**shape, space=space, seed=seed) for shape in shapes or [{}]))
    selection, said = Selection.from_arguments(mask, points, box, invert, grow), []
    output, force, listener = options.get("output"), options.get("force", False), options.get("progress") or silent

    def listen(step: Step) -> None:
        said.append(step.task)
        listener(step)

    scene = open_scene(photo, {**options, "progress": listen}, selection.segmenter)
    paths = [] if output is None else _paths(output, scene.photo.name, [recipe.shape for recipe in recipes])
    for recipe in recipes:
        check_size(scene, recipe)
    for path, recipe in zip(paths, recipes, strict=False):
        check_pictures_writable([path], scene.photo, recipe.size, force or resumes(output, force))
    inputs, results = selection.inputs(scene), list[Result]()
    for index, recipe in enumerate(recipes):
        if paths and finished(paths[index], scene, recipe, inputs, options):
            results.append(Written(paths[index]))
        else:
            result = replace(run(scene, recipe, inputs), report=(said[-1],))
            results.append(result.save(paths[index], force) if paths else result)
    return results


def _listed(shapes: Any) -> list[Any]:
    """One shape or several. Two bare numbers are one shape."""
    if shapes is None:
        return []
    shapes = shapes.tolist() if isinstance(shapes, np.ndarray) else shapes
    if isinstance(shapes, str) or not isinstance(shapes, Sequence):
        return [shapes]
    return [shapes] if len(shapes) == 2 and all(isinstance(one, Real) for one in shapes) else list(shapes)


def _paths(output: Output, photo_name: str, shapes: list[str]) -> list[Path]:
    """A colon cannot be in a file's name on Windows, so 16:9 is spelled 16by9."""
    endings = [f"-{shape.replace(':', 'by')}" for shape in shapes]
    if names_a_file(output) and len(shapes) > 1:
        return [Path(output).with_stem(Path(output).stem + ending) for ending in endings]
    return [destination(output, photo_name, f"-reframe{ending}.png") for ending in endings]
