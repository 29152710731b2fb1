"""Giving a pasted object the palette and grain of the picture around it."""

from dataclasses import replace

import numpy as np

from keepform.files.picture import Picture
from keepform.imaging.grain import GRAINED_PIXELS, Grain
from keepform.imaging.histograms import transported
from keepform.imaging.resampling import blurred, distance_to, resized, resized_mask, scaled, shape_of
from keepform.imaging.windows import bounds
from keepform.operations.core import limits
from keepform.operations.core.declaration import Input, Mask, Operation, Recipe, Strength
from keepform.operations.core.scene import Scene
from keepform.synthesis.repainting import Repainter
from keepform.synthesis.source import Source, shrunk_to, side_of
from keepform.synthesis.styling import solid

EDGE = 1 / 100  # of the side: how far beyond the mask the change fades out


class Harmonize(Recipe):
    strength: Strength = 0.6


def harmonize(scene: Scene, recipe: Harmonize, composite: Picture, mask: np.ndarray) -> Picture:
    """`strength` is how far the object moves towards the photo's palette and grain."""
    shape, rng, strength = shape_of(composite.pixels), np.random.default_rng(recipe.seed), recipe.strength
    limits.check_canvas(composite, shape, composite.name, copies=3)
    # Colours are compared in the composite's own format, without transparency.
    opaque = replace(composite, pixels=composite.pixels[..., : composite.colours])
    photo = replace(scene.photo, pixels=solid(scene.photo.pixels)) if scene.photo.has_alpha else scene.photo
    source = Source(photo.like(opaque).floats(), opaque.colours)
    pixels, zoom = opaque.floats(), side_of(shape) / side_of(scene.shape)
    edge = max(2.0, EDGE * side_of(shape))
    weight = np.clip(1 - distance_to(mask) / edge, 0, 1)[..., None]

    # 1. Palette: part of the optimal transport to the photo's colours.
    toned, own = pixels.copy(), pixels[mask]
    toned[mask] = own + 0.7 * strength * (transported(own, source.at(shrunk_to(scene.shape, 160)), rounds=5) - own)

    # 2. Texture: the high frequencies of the photo's nearest patches, over the object's shapes and colours.
    window = bounds(mask, round(edge) + 16)
    content = toned[window]
    repainter, sigma = Repainter(source, shape_of(content), rng, zoom), 1.2 * max(1.0, side_of(shape) / 400)
    for _ in range(2):
        painted = repainter.project(content, 1.0, mask[window], soft=True)
    strokes = painted - blurred(painted, sigma)
    softened = content + 0.3 * strength * (blurred(content, 0.6 * sigma) - content)
    textured = softened + 2.6 * strength * strokes + 0.35 * strength * blurred(painted - content, sigma)

    # 3. Grain: the photo's histograms of fine detail, which set how hard edges and strokes are.
    scale = min(1.0, GRAINED_PIXELS**0.5 / side_of(shape_of(textured)))
    shrunk = resized(textured, scaled(shape_of(textured), scale))
    imposed = Grain(repainter.photo(scale)).imposed(shrunk, 4, rng, resized_mask(mask[window], shape_of(shrunk), "any"))
    toned[window] = textured + min(1, 1.3 * strength) * resized(imposed - shrunk, shape_of(textured))

    changed = opaque.with_floats(pixels + weight * (toned - pixels)).pixels
    if composite.has_alpha:
        changed = np.dstack([changed, composite.pixels[..., -1]]) * (composite.pixels[..., -1:] > 0)
    return replace(composite, pixels=changed)


OPERATION = Operation(Harmonize, (Input("composite"), Mask("mask", of="composite")), harmonize)
