"""A new look for a picture in which nothing moves: from words, or in the strokes and colours of another."""

from dataclasses import replace
from typing import Annotated

import cv2
import numpy as np

from keepform import limits
from keepform.declarations.flags import Flag
from keepform.declarations.operation import Input, Mask, Needs, Operation, Outcome
from keepform.declarations.settings import Recipe, Strength
from keepform.errors import UsageError
from keepform.files.picture import Picture
from keepform.files.source_type import SourceType
from keepform.imaging.colour import as_rgb
from keepform.imaging.resampling import lanczos, push_pull, resized, scaled, shape_of
from keepform.operations.text.edit import TextEdit, models_for_text
from keepform.operations.text.scenery import calm_in, fine_shares
from keepform.operations.variations.recipe import Words
from keepform.perception.hub import ENCODER, TEXT_MODEL, VGG
from keepform.scene.direct import from_sketch
from keepform.scene.scene import Scene
from keepform.synthesis.source import side_of
from keepform.synthesis.styling import brushed, calmed, recoloured, solid

MAX_RATIO = 2.5  # the content may be this many times the style's side before the strokes are enlarged with it
LEAST_SIDE = 460  # a smaller content is painted enlarged, since its features would be finer than any stroke
FORMS = 0.67  # the least side of the style, as a share of the content's, when its larger forms are matched


class Stylize(Recipe):
    text: Annotated[Words | None, Flag("Give PHOTO itself a light, weather, season, palette or medium.", "WORDS")] = (
        None
    )
    text_model: Annotated[str, Flag("A CLIP or SigLIP model, for other words: hub id or folder.", "ID")] = TEXT_MODEL
    strength: Annotated[Strength, Flag("How far the picture may change, from 0 to 1.")] = 0.6


def stylize(scene: Scene, recipe: Stylize, content: Picture | None = None, region: np.ndarray | None = None) -> Outcome:
    if (content is None) == (recipe.text is None):
        raise UsageError("Say which style: give PHOTO and --text WORDS, or a style's PHOTO and then CONTENT.")
    if content is None:
        limits.check_canvas(scene.photo, scene.shape, scene.photo.name, copies=4)
        edit = TextEdit(
            scene, recipe.text or "", recipe.text_model, recipe.strength, "all" if region is None else region
        )
        return edit.applied(Outcome(scene.photo, source_type=SourceType.EDITED), np.random.default_rng(recipe.seed))
    if region is not None:
        raise UsageError("--region says where words apply. Give the words with --text, in place of CONTENT.")
    return (_brushed if scene.preset.detail else _drawn)(scene, recipe, content)


def _in_channels(scene: Scene, content: Picture) -> np.ndarray:
    """Returns the content without transparency, in the style's channels and profile."""
    pixels = replace(content, pixels=content.pixels[..., : content.colours]).like(scene.photo).floats()
    return push_pull(pixels, content.pixels[..., -1] > 0) if content.has_alpha else pixels


def _drawn(scene: Scene, recipe: Stylize, content: Picture) -> Outcome:
    """The paper's way: the style's network draws under the content's low frequencies (Eq. 3)."""
    sketch, rng = recoloured(_in_channels(scene, content), scene.source.pixels), np.random.default_rng(recipe.seed)
    picture = from_sketch(scene, sketch, 1 - recipe.strength / 3, rng, firm=True).picture
    return Outcome(replace(picture, metadata=picture.metadata.crediting(content.metadata)))


def _brushed(scene: Scene, recipe: Stylize, content: Picture) -> Outcome:
    """The style is matched in VGG's features at a small size, and its own patches bring that to the content's."""
    from keepform.perception.neighbours import transferred  # imports torch

    shape, rng, colours = shape_of(content.pixels), np.random.default_rng(recipe.seed), scene.photo.colours
    limits.check_canvas(content, shape, content.name, copies=6)
    canvas = scaled(shape, np.clip(LEAST_SIDE / side_of(shape), 1, 2))
    ratio = side_of(canvas) / side_of(scene.shape)
    zoom = max(ratio / MAX_RATIO, min(ratio, 1.0))
    style = Picture(solid(scene.photo.pixels)).floats() if scene.photo.has_alpha else scene.source.pixels
    style, zoom = resized(style, scaled(scene.shape, min(zoom, 1))), max(zoom, 1)
    unstyled = resized(_in_channels(scene, content)[..., :colours], canvas, cv2.INTER_CUBIC).clip(0, 1)
    pixels, forms = recoloured(unstyled, style), FORMS * side_of(canvas) / side_of(shape_of(style))

    with scene.drafter.threads(all_cores=True):
        device = scene.drafter.device
        small = transferred(as_rgb(pixels), as_rgb(style), max(zoom, forms), recipe.strength, device, scene.progress)
    small = small if colours == 3 else small.mean(2, keepdims=True)
    painted = brushed(small, pixels, style, zoom, recipe.strength, rng, scene.progress)
    if scene.analyst.model("encoder") == ENCODER:
        calm = calm_in(as_rgb(unstyled), fine_shares(as_rgb(unstyled), scene.device))
        painted = calmed(painted, unstyled, calm, min(1, 1.6 - recipe.strength))
    painted = painted if canvas == shape else lanczos(painted, shape)
    if (style == style[..., :1]).all():  # grey saved as RGB
        painted[:] = painted.mean(2, keepdims=True)
    # The metadata is the content's. Every pixel is new, so neither file's JPEG tables suit it.
    metadata = replace(content.metadata.crediting(scene.photo.metadata), jpeg=None)
    picture = replace(scene.photo, pixels=scene.photo.pixels[..., :colours], metadata=metadata).with_floats(painted)
    if not content.has_alpha:
        return Outcome(picture)
    alpha = np.rint(content.floats()[..., -1:] * picture.peak).astype(picture.pixels.dtype)
    return Outcome(replace(picture, pixels=np.dstack([picture.pixels * (alpha > 0), alpha])))


OPERATION = Operation(
    Stylize,
    (
        Input("content", required=False),
        Mask("region", "A mask of where the words apply.", required=False, flag="region"),
    ),
    stylize,
    source_type=SourceType.AI_EDITED,
    direct=stylize,
    needs=lambda recipe, roles: Needs(
        analysis=not recipe.text, models=models_for_text(recipe.text, recipe.text_model) or (VGG,)
    ),
)
