"""A rough sketch, or a cut-and-paste edit of the photo, made natural.

Flat paint names one of the photo's surfaces. The network drafts those in its shapes (Eq. 3), and the renderer builds
them. A pasted part is repainted from the patches that are most like it.
"""

from typing import Annotated

import cv2
import numpy as np
from scipy import ndimage

from keepform import limits
from keepform.declarations.flags import Flag
from keepform.declarations.operation import Input, Needs, Operation, Outcome
from keepform.declarations.settings import Recipe, Strength
from keepform.files.picture import Picture
from keepform.files.reading import MIN_SIDE
from keepform.files.source_type import SourceType
from keepform.imaging.resampling import Shape, blurred, dilated, resized, resized_mask, scaled, shape_of
from keepform.imaging.windows import parts_of
from keepform.progress import Step
from keepform.scene.contents import loose_contents
from keepform.scene.direct import from_sketch
from keepform.scene.judging import Judge
from keepform.scene.renderer import Renderer
from keepform.scene.scene import Scene
from keepform.synthesis.pasting import retoned
from keepform.synthesis.repainting import Repainter, repaint
from keepform.synthesis.sketching.briefing import briefed
from keepform.synthesis.sketching.reading import labelled
from keepform.synthesis.sketching.skyline import with_skyline
from keepform.synthesis.source import Source, shrunk_to, side_of

SAME = 0.04  # what saving as JPEG can do to a pixel, once smoothed
LEAST_KEPT = 0.2  # of a sketch must be the photo for it to count as an edit
FLAT = 0.3 / 255  # the spread of neighbouring pixels
BORDER = 0.03  # of the photo's side: how far around a change the picture may change too


class Paint(Recipe):
    strength: Annotated[Strength, Flag("How closely to follow the sketch, from 0 to 1.")] = 0.6


def paint(scene: Scene, recipe: Paint, sketch: Picture) -> Outcome:
    pixels, rng = _flattened(scene, sketch), np.random.default_rng(recipe.seed)
    if (found := _changes(scene, pixels)) is None:  # a sketch stands for the whole photo, whatever its resolution
        shape = scaled(shape_of(pixels), side_of(scene.shape) / side_of(shape_of(pixels)))
        alike = np.allclose(shape, scene.shape, rtol=1.5 / min(shape_of(pixels)))
        shape = scene.shape if alike else (max(shape[0], MIN_SIDE), max(shape[1], MIN_SIDE))
        return _painted(
            scene, resized(pixels, shape, cv2.INTER_NEAREST_EXACT), np.ones(shape, bool), (0, 0), recipe.strength, rng
        )

    # Unchanged pixels come from the photo, without the edit's compression artefacts.
    changed, corner = found
    ours, theirs = _overlap(scene.shape, shape := shape_of(pixels), corner)
    np.copyto(pixels[ours], scene.source.pixels[theirs], where=~changed[ours][..., None])
    strokes = _flat_parts(pixels, changed)
    if (pasted := changed & ~strokes).any():
        pixels = _with_pasted(scene, pixels, pasted, corner, recipe.strength, rng)
    if strokes.any():
        return _painted(scene, pixels, strokes, corner, recipe.strength, rng)
    return Outcome(scene.photo.with_floats(pixels), doubts=Judge(scene, shape).verdict(pixels, changed).doubts(shape))


def paint_with_network(scene: Scene, recipe: Paint, sketch: Picture) -> Outcome:
    return from_sketch(scene, _flattened(scene, sketch), recipe.strength, np.random.default_rng(recipe.seed))


def _painted(
    scene: Scene, canvas: np.ndarray, strokes: np.ndarray, corner: Shape, strength: float, rng: np.random.Generator
) -> Outcome:
    """Draws what the `strokes` of paint stand for. The rest of the `canvas` is the photo, from this `corner` on."""
    with scene.analyst.alongside("surfaces", "unnamed", "lettering"):
        model, shape = scene.drafter.model(), shape_of(canvas)
    scene.progress(Step("Painting", 0, 1))
    contents, weight = loose_contents(scene), _reach(scene, strokes)
    source, labels = scene.source, labelled(scene.source, contents, canvas, strokes, corner)
    if kinds := scene.analyst.kinds:
        source, labels = with_skyline(source, labels, kinds, rng)
    pyramid, brief = briefed(source, labels, Source(canvas, source.colours), weight, strength)
    judge, nothing = Judge(scene, shape), np.zeros((1, 1), bool)
    renderer = Renderer(pyramid, model, scene.draft_shape(shape), judge, nothing, scene.preset.drafts)
    with scene.drafter.threads():
        drawing, verdict = renderer.render(lambda _: brief, judge.attempts, rng)
    picture = scene.photo.with_floats(canvas + weight[..., None] * (drawing.pixels(nothing) - canvas))
    scene.progress(Step("Painting", 1, 1))
    return Outcome(picture, doubts=verdict.doubts(shape), source_type=SourceType.AI_EDITED)


def _with_pasted(
    scene: Scene, pixels: np.ndarray, pasted: np.ndarray, corner: Shape, strength: float, rng: np.random.Generator
) -> np.ndarray:
    shape, weight = shape_of(pixels), _reach(scene, pasted)
    first, start = (30 + 50 * strength) / side_of(scene.shape), resized(pixels, scene.draft_shape(shape))
    fidelity, region = np.maximum(1 - 2 * weight, 0.08 * strength), dilated(pasted, BORDER * side_of(scene.shape))
    painted = repaint(Repainter(scene.source, shape, rng), pixels, start, first, fidelity, region, scene.progress)
    retoning = min(1.0, (1 - strength) / 0.4)  # at full strength, a pasted region keeps its tone
    painted += retoning * (retoned(scene.source, pixels, pasted, corner, painted) - painted)
    return pixels + weight[..., None] * (painted - pixels)


def _reach(scene: Scene, changed: np.ndarray) -> np.ndarray:
    """How far each pixel may change: 1 on a change, and 0 beyond its border."""
    border = max(3.0, BORDER * side_of(scene.shape))
    region = dilated(changed, border)
    return np.maximum(np.clip(2 * blurred(region, border / 4) - 1, 0, 1) * region, changed)


def _spread(pixels: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(pixels.mean(2), cv2.MORPH_GRADIENT, np.ones((3, 3)))


def _flat_parts(pixels: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """The changes that are paint, which has no grain."""
    spread = _spread(pixels)
    strokes, inner = np.zeros_like(changed), ~dilated(~changed, 3)
    for box, part in parts_of(changed):
        core = part & inner[box]
        strokes[box] |= part & (np.quantile(spread[box][core if core.any() else part], 0.3) < FLAT)
    return strokes


def _flattened(scene: Scene, sketch: Picture) -> np.ndarray:
    """The sketch as floats in the photo's channels. Paint on a clear layer lies over the photo."""
    limits.check_canvas(scene.photo, shape_of(sketch.pixels), sketch.name, copies=6)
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
    if (_spread(pixels) < FLAT).mean() > 1 - LEAST_KEPT and (_spread(photo) < FLAT).mean() < 0.5:
        return None  # all paint, however close to the photo's colours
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


OPERATION = Operation(
    Paint,
    (Input("sketch"),),
    paint,
    source_type=SourceType.EDITED,
    direct=paint_with_network,
    needs=Needs(fit=True, analysis=True),
)
