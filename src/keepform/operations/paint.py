"""A rough sketch, or a cut-and-paste edit of the photo, made natural.

A sketch guides the network's drafts (Eq. 3), which guide a shift-map. An edit is repainted from the photo's patches
around its changes, with no network.
"""

import cv2
import numpy as np
from scipy import ndimage

from keepform.files.picture import Picture
from keepform.files.reading import MIN_SIDE
from keepform.imaging.resampling import Shape, blurred, dilated, resized, resized_mask, scaled, shape_of
from keepform.operations.core import limits
from keepform.operations.core.contents import loose_contents
from keepform.operations.core.declaration import Input, Operation, Recipe, Strength
from keepform.operations.core.filling import filled
from keepform.operations.core.scene import Scene
from keepform.synthesis.pasting import retoned
from keepform.synthesis.repainting import Repainter, repaint
from keepform.synthesis.shiftmap.canvas import Canvas
from keepform.synthesis.shiftmap.moves import match_small_patches, rematch
from keepform.synthesis.shiftmap.solver import Search
from keepform.synthesis.shiftmap.weights import sketch_energy
from keepform.synthesis.source import shrunk_to, side_of

SAME = 0.04  # what saving as JPEG can do to a pixel, once smoothed
LEAST_KEPT = 0.2  # of a sketch must be the photo for it to count as an edit
BORDER = 0.03  # of the photo's side: how far around a change the picture may change too


class Paint(Recipe):
    strength: Strength = 0.6


def paint(scene: Scene, recipe: Paint, sketch: Picture) -> Picture:
    """`strength` is how closely the result follows the sketch."""
    shape = shape_of(sketch.pixels)
    limits.check_canvas(scene.photo, shape, sketch.name, copies=2)
    pixels, rng = _flattened(scene, sketch), np.random.default_rng(recipe.seed)
    if (found := _changes(scene, pixels)) is None:  # a sketch stands for the whole photo, whatever its resolution
        inner = scaled(shape, side_of(scene.shape) / side_of(shape))
        alike = np.allclose(inner, scene.shape, rtol=1.5 / min(shape))
        inner = scene.shape if alike else (max(inner[0], MIN_SIDE), max(inner[1], MIN_SIDE))
        count, side = scene.preset.candidates, 1.5 * scene.preset.collage_side
        factor = 8 - 6 * recipe.strength
        with scene.analyst.working_aside():
            drafts = scene.drafter.following(pixels, scene.draft_shape(inner), rng, count=count, factor=factor)
        guides = drafts + 0.5 * recipe.strength * _towards(pixels, drafts)
        # A sketch may ask for a thing twice, so none is pinned.
        canvas = Canvas(scene.source, inner, loose_contents(scene))
        energy, search = sketch_energy(recipe.strength), Search(side, (rematch, match_small_patches))
        return scene.photo.with_floats(filled(scene, canvas, energy, search, guides, rng, 3 * scene.preset.spots))

    # Unchanged pixels come from the photo, without the edit's compression artefacts.
    changed, corner = found
    ours, theirs = _overlap(scene.shape, shape, corner)
    np.copyto(pixels[ours], scene.source.pixels[theirs], where=~changed[ours][..., None])
    if not changed.any():
        return scene.photo.with_floats(pixels)
    region = dilated(changed, BORDER * side_of(scene.shape))
    weight = np.clip(2 * blurred(region, BORDER * side_of(scene.shape) / 4) - 1, 0, 1) * region
    first = (30 + 50 * recipe.strength) / side_of(scene.shape)
    start = resized(pixels, scene.draft_shape(shape))
    fidelity_map = np.maximum(1 - 2 * weight, 0.08 * recipe.strength)
    painted = repaint(Repainter(scene.source, shape, rng), pixels, start, first, fidelity_map, region, scene.progress)
    retoning = min(1.0, (1 - recipe.strength) / 0.4)  # at full strength, a pasted region keeps its tone
    painted += retoning * (retoned(scene.source, pixels, changed, corner, painted) - painted)
    return scene.photo.with_floats(pixels + weight[..., None] * (painted - pixels))


def _towards(sketch: np.ndarray, drafts: np.ndarray) -> np.ndarray:
    """The change in colour from each draft to the sketch, whose outlines are finer than Eq. 3 passes."""
    change = np.zeros_like(drafts)
    change[..., :-1] = resized(sketch, shape_of(drafts[0])) - drafts[..., :-1]
    return change


def _flattened(scene: Scene, sketch: Picture) -> np.ndarray:
    """The sketch as floats in the photo's channels. Paint on a clear layer lies over the photo."""
    if not sketch.has_alpha:
        return sketch.like(scene.photo).floats()
    under, opacity = resized(scene.source.pixels, shape_of(sketch.pixels)), sketch.floats()[..., -1:]
    if scene.photo.has_alpha and (under[..., -1:] - opacity > 0.5).mean() < LEAST_KEPT * under[..., -1].mean():
        return sketch.like(scene.photo).floats()  # its transparency is the photo's own
    colour = Picture(sketch.pixels[..., :-1], sketch.icc).like(scene.photo).floats()
    return under + opacity * (colour - under)


def _changes(scene: Scene, pixels: np.ndarray) -> tuple[np.ndarray, Shape] | None:
    """Where an edit differs from the photo, and where on its canvas the photo's corner lies. None if it is no edit."""
    photo, shape = scene.source.pixels, shape_of(pixels)
    options = [(_differences(photo, pixels, corner), corner) for corner in sorted(_corners(photo, pixels))]
    changed, corner = min(options, key=lambda option: option[0].mean())
    # A flat area can match by chance, so enough of the photo's detail has to be there too.
    small = shrunk_to(shape, 256)
    detail = np.abs(resized(pixels, small) - blurred(resized(pixels, small), 1.5)).max(2) > 0.01
    same = ~resized_mask(changed, small, "any")
    if same.mean() < LEAST_KEPT or (detail.any() and same[detail].mean() < LEAST_KEPT / 2):
        return None
    closed = ~dilated(~dilated(changed, side_of(shape) / 50), side_of(shape) / 50) | changed
    return ndimage.binary_fill_holes(closed) if changed.mean() < 0.3 else closed, corner


def _corners(photo: np.ndarray, pixels: np.ndarray) -> set[Shape]:
    """Places to try for the photo's corner: flush with the canvas, or where phase correlation puts it."""
    room = np.subtract(shape_of(pixels), shape_of(photo))
    corners = {(0, 0), (int(room[0]), int(room[1])), (0, int(room[1])), (int(room[0]), 0)}
    if room.any():
        size = np.maximum(shape_of(photo), shape_of(pixels))
        a, b = (np.pad(x.mean(2) - x.mean(), [(0, n) for n in size - shape_of(x)]) for x in (photo, pixels))
        (x, y), _ = cv2.phaseCorrelate(a, b)
        corners.add((round(y), round(x)))
    return corners


def _overlap(photo: Shape, canvas: Shape, corner: Shape) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """The part that they share: of the canvas, and of the photo."""
    first = np.maximum(corner, 0)
    last = np.maximum(np.minimum(np.add(corner, photo), canvas), first)
    return tuple(map(slice, first, last)), tuple(map(slice, first - corner, last - corner))


def _differences(photo: np.ndarray, pixels: np.ndarray, corner: Shape) -> np.ndarray:
    changed = np.ones(shape_of(pixels), bool)
    ours, theirs = _overlap(shape_of(photo), shape_of(pixels), corner)
    if (gap := pixels[ours] - photo[theirs]).size:
        sharp = np.abs(gap).max(2)
        changed[ours] = sharp > 0.01 if np.median(sharp) < 0.6 / 255 else np.abs(blurred(gap, 1.2)).max(2) > SAME
    return changed


OPERATION = Operation(Paint, (Input("sketch"),), paint)
