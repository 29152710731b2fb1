"""`outpaint`, `paint`, `harmonize`, `stylize` and `place`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from keepform.api.aspects import AspectLike, aspect_of
from keepform.api.common import Options, open_edit, recipe_for, run_edit
from keepform.api.folders import over_folders
from keepform.api.selection import Box, Point, Selection
from keepform.errors import UsageError
from keepform.files.masks import mask_picture
from keepform.files.reading import PictureSource, read_picture
from keepform.results import Result


@over_folders("photo")
def outpaint(
    photo: PictureSource,
    size: tuple[int, int] | None = None,
    *,
    aspect: AspectLike | None = None,
    at: tuple[int, int] | None = None,
    mask: PictureSource | Selection | None = None,
    points: Sequence[Point] = (),
    box: Box | None = None,
    invert: bool | None = None,
    grow: float = 0,
    seed: int = 0,
    **options: Unpack[Options],
) -> Result:
    """Continues the photo over a canvas of `size`, with its top-left corner `at` (default: centred).

    `aspect`, such as "16:9", gives the least canvas of that shape instead, and a subject that the photo cuts then stays
    at its edge. People, animals and products are not repeated, nor is what `mask`, `points` or `box` select.
    """
    selection = Selection.from_arguments(mask, points, box, invert, grow)
    scene = open_edit(photo, "outpaint", options, selection.segmenter)
    if (size is None) == (aspect is None):
        raise UsageError("Say which canvas: give one of --size and --aspect.")
    if aspect is None:
        return run_edit(scene, recipe_for("outpaint", size=size, at=at, seed=seed), selection.inputs(scene), options)
    from keepform.operations.outpaint import canvas_for

    shape, inputs = aspect_of(aspect), selection.inputs(scene)
    size, corner = canvas_for(scene, shape, inputs["mask"].pixels[..., 0] > 0 if inputs else None)
    return run_edit(scene, recipe_for("outpaint", size=size, at=at or corner, seed=seed), inputs, options)


@over_folders("sketch", "photo")
def paint(
    photo: PictureSource, sketch: PictureSource, *, strength: float = 0.6, seed: int = 0, **options: Unpack[Options]
) -> Result:
    """Turns a colour sketch, or a cut-and-paste edit of the photo, into a natural picture.

    More `strength` follows it more closely.
    """
    scene, recipe = open_edit(photo, "paint", options), recipe_for("paint", strength=strength, seed=seed)
    return run_edit(scene, recipe, {"sketch": read_picture(sketch)}, options)


@over_folders("composite", "photo")
def harmonize(
    photo: PictureSource,
    composite: PictureSource | None = None,
    mask: PictureSource | Selection | None = None,
    *,
    points: Sequence[Point] = (),
    box: Box | None = None,
    invert: bool | None = None,
    grow: float = 0,
    strength: float = 0.6,
    medium: str = "auto",
    seed: int = 0,
    **options: Unpack[Options],
) -> Result:
    """Makes the selected object belong in its picture: `harmonize(composite, mask=mask)`.

    Given two pictures, the first is the scene without the object. With `medium` "photo", only the object's exposure,
    white balance, contrast, focus and grain change. With "painting" it is repainted, and "auto" tells which it is.
    """
    scene = open_edit(photo, "harmonize", options)
    recipe = recipe_for("harmonize", strength=strength, medium=medium, seed=seed)
    inputs = {} if composite is None else {"composite": read_picture(composite)}
    pasted = inputs.get("composite", scene.photo)
    if not (selection := Selection.from_arguments(mask, points, box, invert, grow)):
        raise UsageError("Say which object was pasted: give --mask, --point or --box.")
    inputs["mask"] = mask_picture(selection.of(pasted, scene.device, scene.models, scene.progress))
    return run_edit(scene, recipe, inputs, options, like=pasted)


@over_folders("content", "photo")
def stylize(
    photo: PictureSource, content: PictureSource, *, strength: float = 0.6, seed: int = 0, **options: Unpack[Options]
) -> Result:
    """Repaints `content`, at its own size, in the strokes and colours of `photo`."""
    scene, recipe = open_edit(photo, "stylize", options), recipe_for("stylize", strength=strength, seed=seed)
    picture = read_picture(content)
    return run_edit(scene, recipe, {"content": picture}, options, like=picture)


@over_folders("subject", "photo")
def place(
    photo: PictureSource,
    subject: PictureSource,
    mask: PictureSource | Selection | None = None,
    *,
    points: Sequence[Point] = (),
    box: Box | None = None,
    invert: bool | None = None,
    grow: float = 0,
    at: Point | None = None,
    scale: float | None = None,
    strength: float = 0.6,
    shadow: bool = True,
    seed: int = 0,
    **options: Unpack[Options],
) -> Result:
    """Cuts the selected object out of `subject` and stands it in the photo, with the middle of its base `at`.

    With nothing selected, that is what a cut-out shows, or else the main subject. `scale` multiplies its own size.
    """
    scene, picture = open_edit(photo, "place", options), read_picture(subject)
    recipe = recipe_for("place", at=at, scale=scale, strength=strength, shadow=shadow, seed=seed)
    selection = Selection.from_arguments(mask, points, box, invert, grow)
    if not selection and picture.has_alpha and (alpha := picture.pixels[..., -1] > picture.peak / 2).mean() < 0.99:
        selection = replace(selection, mask=alpha)
    inputs = {
        "subject": picture,
        "mask": mask_picture(selection.of(picture, scene.device, scene.models, scene.progress)),
    }
    return run_edit(scene, recipe, inputs, options)
