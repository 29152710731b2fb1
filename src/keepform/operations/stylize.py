"""Another picture's structure in the photo's strokes and colours."""

from dataclasses import replace

import numpy as np

from keepform.files.picture import Picture
from keepform.imaging.resampling import push_pull, shape_of
from keepform.operations.core import limits
from keepform.operations.core.declaration import Input, Operation, Recipe, Strength
from keepform.operations.core.scene import Scene
from keepform.synthesis.repainting import Repainter
from keepform.synthesis.source import Source, shrunk_to, side_of
from keepform.synthesis.styling import recoloured, solid, styled

MAX_RATIO = 1.4  # the content may be this many times the style's side before the strokes are enlarged with it


class Stylize(Recipe):
    strength: Strength = 0.6


def stylize(scene: Scene, recipe: Stylize, content: Picture) -> Picture:
    """`strength` is how far the style may depart from the content."""
    shape, rng, colours = shape_of(content.pixels), np.random.default_rng(recipe.seed), scene.photo.colours
    limits.check_canvas(content, shape, content.name, copies=4)
    ratio = side_of(shape) / side_of(scene.shape)
    zoom = max(ratio / MAX_RATIO, min(ratio, 1.0))
    opaque = replace(content, pixels=content.pixels[..., : content.colours])
    pixels = opaque.like(scene.photo).floats()
    if content.has_alpha:
        pixels = push_pull(pixels, content.pixels[..., -1] > 0)
    source = Source(Picture(solid(scene.photo.pixels)).floats(), colours) if scene.photo.has_alpha else scene.source
    palette = source.at(shrunk_to(scene.shape, 160))
    pixels[..., :colours] = recoloured(pixels[..., :colours], palette, rng)

    first = (270 - 220 * recipe.strength) / (zoom * side_of(scene.shape))
    repainter, fidelity = Repainter(source, shape, rng, zoom), 0.95 - 0.5 * recipe.strength
    painted = styled(repainter, pixels[..., :colours], first, fidelity, scene.progress)
    # The metadata is the content's. Every pixel is new, so neither file's JPEG tables suit it.
    metadata = replace(content.metadata.crediting(scene.photo.metadata), jpeg=None)
    picture = replace(scene.photo, pixels=scene.photo.pixels[..., :colours], metadata=metadata).with_floats(painted)
    if not content.has_alpha:
        return picture
    alpha = np.rint(content.floats()[..., -1:] * picture.peak).astype(picture.pixels.dtype)
    return replace(picture, pixels=np.dstack([picture.pixels * (alpha > 0), alpha]))


OPERATION = Operation(Stylize, (Input("content"),), stylize)
