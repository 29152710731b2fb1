"""`reframe`."""

from collections.abc import Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from keepform.api.aspects import AspectLike, aspect_of
from keepform.api.call import Call, Selecting
from keepform.api.folders import over_folders
from keepform.api.outputs import Output, destination, names_a_file
from keepform.errors import InputError
from keepform.files.reading import PictureSource
from keepform.operations.reframe import OPERATION, Reframe, check_size
from keepform.results import Result

MOST_FRAMINGS = 12


@over_folders("photo")
def reframe(
    photo: PictureSource,
    aspect: AspectLike | Sequence[AspectLike] | None = None,
    *,
    size: tuple[int, int] | Sequence[tuple[int, int]] | None = None,
    n: int = 1,
    space: str | None = None,
    crop: bool = False,
    mask: PictureSource | None = None,
    seed: int = 0,
    **options: Unpack[Selecting],
) -> list[Result]:
    """The photo in each of these shapes: first the aspects, at its own pixel scale, then the exact sizes.

    Heads, a product and lettering stay whole, or else only what `mask`, `points` or `box` select. Each shape gets `n`
    different framings, best first. `space` is the side that gets calm room for a headline, or "auto". With `crop`,
    nothing is invented or stretched. Each result's `report` says what was done.
    """
    call = Call(OPERATION, locals())
    if not isinstance(n, Integral) or not 1 <= n <= MOST_FRAMINGS:
        raise InputError(f"-n {n} is out of range. Ask for 1 to {MOST_FRAMINGS} framings.")
    shapes = [{"aspect": aspect_of(one), "size": None} for one in _listed(aspect)]
    shapes += [{"aspect": None, "size": one} for one in _listed(size)]
    recipes = list(dict.fromkeys(call.recipe(**shape) for shape in shapes or [{"aspect": None, "size": None}]))
    recipes = [recipe.model_copy(update={"index": index}) for recipe in recipes for index in range(n)]
    paths = [] if call.output is None else _paths(call.output, call.scene.photo.name, recipes)
    for recipe in recipes:
        check_size(call.scene, recipe)
    for path, recipe in zip(paths, recipes, strict=False):
        call.check_output([path], size=recipe.size)
    return list(call.each(recipes, paths, call.selected()))


def _listed(shapes: Any) -> list[Any]:
    """One shape or several. Two bare numbers are one shape."""
    if shapes is None:
        return []
    shapes = shapes.tolist() if isinstance(shapes, np.ndarray) else shapes
    if isinstance(shapes, str) or not isinstance(shapes, Sequence):
        return [shapes]
    return [shapes] if len(shapes) == 2 and all(isinstance(one, Real) for one in shapes) else list(shapes)


def _paths(output: Output, photo_name: str, recipes: list[Reframe]) -> list[Path]:
    """A colon cannot be in a file's name on Windows, so 16:9 is spelled 16by9. Further framings count from 2."""
    endings = [f"-{one.shape.replace(':', 'by')}" + f"-{one.index + 1}" * bool(one.index) for one in recipes]
    if names_a_file(output) and len(recipes) > 1:
        return [Path(output).with_stem(Path(output).stem + ending) for ending in endings]
    return [destination(output, photo_name, f"-reframe{ending}.png") for ending in endings]
