"""Setting the subject of another photo into this one. It is lit and shaded, but never repainted."""

from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from keepform import limits
from keepform.declarations.flags import Flag
from keepform.declarations.operation import Input, Needs, Operation, Outcome, Selected
from keepform.declarations.settings import Recipe, Strength
from keepform.errors import InputError
from keepform.files.picture import FloatView, Picture
from keepform.files.source_type import SourceType
from keepform.imaging.resampling import blurred, resized, resized_mask, shape_of
from keepform.imaging.windows import bounds
from keepform.objects.contact_shadows import STUDIO, contact_shadow
from keepform.objects.lighting import object_light, relighting, scene_light, shown_in
from keepform.objects.matting import Cutout, cut_out
from keepform.objects.warps import Warp
from keepform.scene.scene import Scene
from keepform.synthesis.source import shrunk_to

STANDS_AT = (0.5, 0.85)  # by default, as shares of the width and height
FILLS = 0.45  # by default, of the photo's height or width
MOST_SCALE = 8
FLOOR = 0.12, 0.4  # the least and most of the ground's value that the deepest shade leaves

Scale = Annotated[float, Field(ge=0.01, le=MOST_SCALE)]


class Place(Recipe):
    at: Annotated[tuple[float, float] | None, Flag("Where it stands: the middle of its base.")] = None
    scale: Annotated[
        Scale | None, Flag(f"Times its own size. Default: to fill {FILLS:.0%} of the photo's side.", "S")
    ] = None
    height: Annotated[Annotated[int, Field(ge=4)] | None, Flag("Its height in pixels, in place of --scale.", "PX")] = (
        None
    )
    strength: Annotated[Strength, Flag("How far its light and colour follow the scene's, from 0 to 1.")] = 0.6
    shadow: Annotated[bool, Flag("Add no contact shadow.")] = True

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if self.scale and self.height:
            raise ValueError("--scale and --height both say how large it is. Give one.")
        return self


def place(scene: Scene, recipe: Place, subject: Picture, mask: np.ndarray) -> Outcome:
    limits.check_canvas(subject, shape_of(mask), subject.name)
    limits.check_canvas(photo := scene.photo, scene.shape, photo.name)
    warp, at = _warp(scene, recipe, mask), np.zeros(scene.shape, bool)
    reach = warp.reach(bounds(mask), scene.shape)
    at[reach] = resized_mask(mask[bounds(mask)], shape_of(at[reach]), "any")
    ground, report = scene.source.pixels[..., : photo.colours], []
    light = scene_light(ground, shown_in(photo), at, scene.analyst)
    if photo.colours < subject.colours and light:
        report.append(f"{photo.name} is black and white, so the object is too.")
    elif photo.colours < subject.colours:  # a white backdrop is often saved as grey
        photo = replace(photo, pixels=np.dstack([photo.pixels[..., [0, 0]], photo.pixels]), icc=subject.icc)
    pixels = replace(subject, pixels=subject.pixels[..., : subject.colours]).like(photo).floats()
    cutout, colours = _cut_out(subject, pixels, mask), photo.colours
    change = relighting(object_light(pixels[..., :colours], mask), light, recipe.strength, may_fit=False)
    report += change.report()

    lean, floor = _shade(ground, at) if light else (0, STUDIO)
    layer, matte = cutout.layer.copy(), cutout.layer[..., -1:]
    across = 1 + 0.15 * recipe.strength * lean * np.linspace(1, -1, layer.shape[1], dtype=np.float32)[:, None]
    layer[..., :colours] = matte * np.minimum(across * change(layer[..., :colours] / np.maximum(matte, 1e-6)), 1)
    picture = FloatView(photo.pixels.copy())
    if recipe.shadow:
        contact_shadow(matte[..., 0], cutout.window, lean, photo, floor).paste(picture, warp)
    Cutout(layer, cutout.window).paste(picture, warp)
    return Outcome(replace(photo, pixels=picture.pixels, metadata=photo.metadata.crediting(subject.metadata)), report)


def _cut_out(subject: Picture, pixels: np.ndarray, mask: np.ndarray) -> Cutout:
    """A subject with transparency brings its own matte."""
    if not subject.has_alpha:
        return cut_out(pixels, mask)
    window = bounds(mask, 4)
    matte = subject.floats()[window][..., -1:] * (blurred(mask[window], 1.5) > 0.01)[..., None]
    return Cutout(np.dstack([pixels[window] * matte, matte]), window)


def _warp(scene: Scene, recipe: Place, mask: np.ndarray) -> Warp:
    rows, columns = bounds(mask)
    size, canvas = np.array([columns.stop - columns.start, rows.stop - rows.start]), np.array(scene.photo.size)
    scale = recipe.height / size[1] if recipe.height else recipe.scale or float(FILLS * (canvas / size).min())
    if recipe.height and scale > MOST_SCALE:
        raise InputError(f"--height {recipe.height} would blur the object. Give at most {MOST_SCALE * size[1]}.")
    at = np.array(recipe.at or canvas * STANDS_AT)
    corner = np.rint(at - scale * size * (0.5, 1))
    if (corner >= canvas).any() or (corner + scale * size <= 0).any():
        raise InputError(f"--at {at[0]:g},{at[1]:g} puts the subject wholly off the {canvas[0]}x{canvas[1]} photo.")
    shift = corner - scale * np.array([columns.start, rows.start]) + (scale - 1) / 2
    return Warp(np.column_stack([scale * np.eye(2), shift]))


def _shade(ground: np.ndarray, at: np.ndarray) -> tuple[float, float]:
    """Returns a shadow's lean, which is away from the brighter side, and how dark the scene's own shade gets."""
    grey = resized(ground, shrunk_to(shape_of(at), 256)).mean(2)
    rows, columns = bounds(at := resized_mask(at, shape_of(grey), "any"), round(np.sqrt(at.sum()) / 3) + 2)
    left, right = (float(half.mean()) for half in np.array_split(grey[rows, columns], 2, axis=1))
    floor = np.quantile(grey, 0.01) / (np.median(grey[(rows.start + rows.stop) // 2 : rows.stop, columns]) + 1e-3)
    return float(np.clip(3 * (left - right) / (left + right + 0.05), -1, 1)), float(np.clip(floor, *FLOOR))


OPERATION = Operation(
    Place,
    (Input("subject"), Selected("mask", "the object in SUBJECT. Default: its main subject", of="subject")),
    place,
    source_type=SourceType.COMPOSITE,
    needs=Needs(analysis=True),
)
