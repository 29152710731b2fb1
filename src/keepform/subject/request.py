"""Checking and completing a request for one picture, before any weights are loaded."""

import math

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.progress import Progress, Step
from keepform.subject.flow import Sampling
from keepform.subject.framing import shrunk

MIN_SIDE, MAX_PIXELS = 16, 2048 * 2048


def check_sampling(sampling: Sampling) -> None:
    width, height = sampling.size
    if not all(isinstance(side, int) and side >= MIN_SIDE for side in sampling.size) or width * height > MAX_PIXELS:
        raise InputError(
            f"Cannot render {width}x{height}. Give a --size, or --edges, of at least {MIN_SIDE} px a side "
            "and at most 4 megapixels (2048x2048)."
        )
    if not isinstance(sampling.steps, int) or not 1 <= sampling.steps <= 1000:
        raise InputError(f"--steps {sampling.steps}: give a whole number from 1 to 1000.")
    if not isinstance(sampling.seed, int) or not 0 <= sampling.seed < 2**63 + 2**62:  # room for --best-of
        raise InputError(f"--seed {sampling.seed}: give a whole number from 0 to 2^63 - 1.")
    if not (math.isfinite(sampling.guidance) and sampling.guidance >= 0):
        raise InputError(f"--guidance {sampling.guidance}: give a number from 0 up.")


def check_prompt(prompt: str) -> None:
    if not prompt.strip():
        raise InputError('The prompt is empty. Describe the scene, as in "this can on a mossy rock".')
    if any(0xD800 <= ord(character) <= 0xDFFF for character in prompt):
        raise InputError("The prompt holds bytes that are not text. Give it as UTF-8.")


def choose_size(
    asked: tuple[int, int] | None, photo: Picture | None, edges: Picture | None, resolution: int, progress: Progress
) -> tuple[int, int]:
    """The size asked for, else the edge map's, else the photo's as far as the model's resolution allows."""
    if edges is not None:
        if asked is not None and tuple(asked) != edges.size:
            raise InputError(
                f"--edges {edges.name} is {edges.size[0]}x{edges.size[1]}, but --size is {asked[0]}x{asked[1]}. "
                "Leave --size out, or resize the map."
            )
        return edges.size
    if asked is not None:
        return asked[0], asked[1]
    if photo is None:
        return resolution, resolution
    width, height = shrunk(photo.size, resolution)
    if (width, height) != photo.size:
        progress(Step(f"Rendering at {width}x{height}, the photo's shape at the model's resolution (see --size)."))
    return width, height
