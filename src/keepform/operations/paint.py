"""A rough sketch, or a cut-and-paste edit of the photo, made natural.

Flat paint draws a new skyline, to which the photo's land is moved. A pasted part is repainted from the patches that are
most like it. At the network's own presets, it draws either under the sketch's low frequencies (Eq. 3).
"""

from collections.abc import Sequence
from typing import Annotated

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from keepform import limits
from keepform.declarations.flags import Flag
from keepform.declarations.operation import Input, Needs, Operation, Outcome
from keepform.declarations.settings import Recipe, Strength
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.source_type import SourceType
from keepform.imaging.colour import as_rgb, lab_of
from keepform.imaging.resampling import Shape, blurred, dilated, distance_to, push_pull, resized, resized_mask, shape_of
from keepform.imaging.windows import parts_of
from keepform.operations.text.scenery import fine_shares, scenery_of
from keepform.perception.hub import ENCODER
from keepform.scene.direct import from_sketch
from keepform.scene.judging import Judge
from keepform.scene.scene import Scene
from keepform.synthesis.pasting import retoned
from keepform.synthesis.repainting import Repainter, repaint
from keepform.synthesis.source import shrunk_to, side_of
from keepform.synthesis.terrain import Terrain, skyline_of

SAME = 0.04  # what saving as JPEG can do to a pixel, once smoothed
LEAST_KEPT = 0.2  # of a sketch must be the photo for it to count as an edit
FLAT = 0.3 / 255  # the spread of neighbouring pixels
BORDER = 0.03  # of the photo's side: how far around a change the picture may change too
SIDE = 320  # at which a skyline is read
FIXED = "water", "built", "thing", "skin"  # kinds of surface that no paint moves
REACH = 0.35  # of the photo's side: how far from a stroke the land gives way
MOST_PINNED, MOST_WOODED, MOST_RAGGED, MOST_STRAIN = 0.25, 0.5, 0.04, 1.4
ONLY_SKYLINES = "Flat paint can only raise or lower bare hills. For another change, paste a part of the photo over it."
NO_SKY_MODEL = "Without the analysis no sky is found, so flat paint was only repainted in patches of its colour."


class Paint(Recipe):
    strength: Annotated[Strength, Flag("How closely to follow the sketch, from 0 to 1.")] = 0.6


def paint(scene: Scene, recipe: Paint, sketch: Picture) -> Outcome:
    pixels, rng = _flattened(scene, sketch), np.random.default_rng(recipe.seed)
    analysed = scene.analyst.model("encoder") == ENCODER
    if (found := _changes(scene, pixels)) is None:
        if not analysed:
            remedy = "Leave out --no-analysis and --encoder"
            if scene.models.get("encoder") == ENCODER:
                remedy = "Run `keepform cache fetch analysis` while online"
            raise InputError(f"A sketch needs {ENCODER} to find the sky. {remedy}.")
        pixels = _reshaped(scene, scene.source.pixels, pixels, None, recipe.strength, rng)
        return _judged(scene, pixels)

    # Unchanged pixels come from the photo, without the edit's compression artefacts.
    changed, corner = found
    ours, theirs = _overlap(scene.shape, shape_of(pixels), corner)
    np.copyto(pixels[ours], scene.source.pixels[theirs], where=~changed[ours][..., None])
    flat, painted = _flat_parts(pixels, changed, scene.source.pixels), pixels
    if (strokes := flat & analysed).any():
        if shape_of(pixels) != scene.shape:
            raise InputError("Flat paint needs a canvas of the photo's size. `outpaint` makes a larger one first.")
        pixels = np.where(strokes[..., None], scene.source.pixels, pixels)
    if (pasted := changed & ~strokes).any():
        pixels = _with_pasted(scene, pixels, pasted, recipe.strength, rng)
    if strokes.any():
        pixels = _reshaped(scene, pixels, painted, strokes, recipe.strength, rng)
    return _judged(scene, pixels, changed, [NO_SKY_MODEL] * bool(flat.any() and not analysed))


def paint_with_network(scene: Scene, recipe: Paint, sketch: Picture) -> Outcome:
    return from_sketch(scene, _flattened(scene, sketch), recipe.strength, np.random.default_rng(recipe.seed))


def _judged(scene: Scene, pixels: np.ndarray, changed: np.ndarray | None = None, report: Sequence[str] = ()) -> Outcome:
    doubts = Judge(scene, shape_of(pixels)).verdict(pixels, changed).doubts(shape_of(pixels))
    return Outcome(scene.photo.with_floats(pixels), report, doubts)


def _reshaped(
    scene: Scene,
    pixels: np.ndarray,
    sketch: np.ndarray,
    strokes: np.ndarray | None,
    strength: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """`pixels` under the skyline of the sketch's `strokes`, or without any, of the whole sketch."""
    colours, shape = as_rgb(pixels[..., : scene.photo.colours]), shrunk_to(scene.shape, SIDE)
    kinds = fine_shares(colours, scene.device)
    sky = resized_mask((matte := scenery_of(colours, kinds).sky)[..., 0], shape)
    if not 0.02 < skyline_of(sky).mean() < 0.98:
        raise InputError(f"No daylit sky over land was found in {scene.photo.name}. {ONLY_SKYLINES}")
    photo, paints = (lab_of(resized(x[..., : scene.photo.colours], shape)) for x in (pixels, sketch))
    fixed = resized_mask(np.sum([kinds[kind] for kind in FIXED], 0) > 0.6, shape) & ~sky
    if strokes is None:
        drawn = _sky_paint(paints, photo, sky) | (np.linalg.norm(paints - np.median(paints[0], 0), axis=2) < SAME)
        lands = push_pull(photo, ~sky), push_pull(paints, ~dilated(drawn, 1))
        terrain = Terrain(sky, skyline_of(drawn), fixed, lands)
    else:
        strokes = resized_mask(strokes, shape, "any")
        far = ~sky & ~dilated(strokes, REACH * side_of(shape))
        terrain = Terrain(sky, _painted_skyline(paints, strokes, photo, sky), fixed | far)
    if terrain.share_of(fixed) > MOST_PINNED:
        raise InputError(f"The skyline there is water, a building or a thing, which stays put. {ONLY_SKYLINES}")
    if terrain.raggedness > MOST_RAGGED or terrain.share_of(resized_mask(kinds["plants"] > 0.6, shape)) > MOST_WOODED:
        raise InputError(
            f"The skyline there is a cliff, or trees and other plants, which would be bent. {ONLY_SKYLINES}"
        )
    if terrain.strain > MOST_STRAIN:
        raise InputError("The land would be stretched too far. Paint gentler slopes, nearer to the photo's skyline.")
    return terrain.moved(pixels, matte, min(1, (0.4 + 1.2 * strength) / (terrain.strain + 1e-6)), rng)


def _sky_paint(paints: np.ndarray, photo: np.ndarray, sky: np.ndarray) -> np.ndarray:
    """Where the `paints` are nearer to the colours of the photo's sky than to those of its land."""
    parts = (photo[~dilated(~part, 2)] for part in (sky, ~sky))
    samples = (np.vstack([part[:: 1 + len(part) // 500], np.full((8, 3), 9)]) for part in parts)
    to_sky, to_land = (KDTree(sample).query(paints, [8])[0][..., 0] for sample in samples)
    return to_sky < to_land


def _painted_skyline(paints: np.ndarray, strokes: np.ndarray, photo: np.ndarray, sky: np.ndarray) -> np.ndarray:
    """The skyline under strokes of sky or of land. Refuses a stroke that does not change it."""
    drawn, (parts, count) = sky.copy(), ndimage.label(strokes)
    for part in (parts == index + 1 for index in range(count)):
        is_sky = _sky_paint(np.median(paints[part], 0)[None], photo, sky).item()
        if (part & dilated(sky == is_sky, 2)).any() and (sky != is_sky)[part].mean() > 0.05:
            drawn[part] = is_sky
        elif part.sum() > 0.1 * strokes.sum():  # paint of the photo's own colour breaks up into specks
            raise InputError(f"Some of the paint does not cross the skyline. {ONLY_SKYLINES}")
    return skyline_of(drawn)


def _with_pasted(
    scene: Scene, pixels: np.ndarray, pasted: np.ndarray, strength: float, rng: np.random.Generator
) -> np.ndarray:
    shape, weight = shape_of(pixels), _reach(scene, pasted)
    first, start = (30 + 50 * strength) / side_of(scene.shape), resized(pixels, scene.draft_shape(shape))
    fidelity, region = np.maximum(1 - 2 * weight, 0.08 * strength), dilated(pasted, BORDER * side_of(scene.shape))
    painted = repaint(Repainter(scene.source, shape, rng), pixels, start, first, fidelity, region, scene.progress)
    retoning = min(1.0, (1 - strength) / 0.4)  # at full strength, a pasted part keeps its tone
    painted += retoning * (retoned(pixels, pasted, painted) - painted)
    return pixels + weight[..., None] * (painted - pixels)


def _reach(scene: Scene, changed: np.ndarray) -> np.ndarray:
    """How far each pixel may change: 1 on a change, and 0 beyond its border."""
    border = max(3.0, BORDER * side_of(scene.shape))
    region = dilated(changed, border)
    return np.maximum(np.clip(2 * blurred(region, border / 4) - 1, 0, 1) * region, changed)


def _spread(pixels: np.ndarray, reach: int = 1) -> np.ndarray:
    return cv2.morphologyEx(pixels.mean(2), cv2.MORPH_GRADIENT, np.ones((2 * reach + 1,) * 2))


def _flat_parts(pixels: np.ndarray, changed: np.ndarray, photo: np.ndarray) -> np.ndarray:
    """The changes that are paint. It has neither grain nor, as a clear sky has, a gradient.

    A flat part of the `photo` itself, such as a white backdrop, can be pasted like any other.
    """
    strokes, depth, plain = np.zeros_like(changed), distance_to(~changed), photo[_spread(photo, 3) < FLAT]
    for box, part in parts_of(changed):
        deepest = depth[box][part].max()
        reach = max(1, int(min(deepest / 4, side_of(shape_of(changed)) / 100)))
        core = part & (depth[box] >= min(deepest, reach + 3))
        if np.quantile(_spread(pixels[box], reach)[core], 0.3) < FLAT:
            own = np.abs(plain - np.median(pixels[box][core], 0)).max(1) < SAME / 4
            strokes[box] |= part & (own.sum() < core.sum())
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
    needs=Needs(analysis=True),
)
