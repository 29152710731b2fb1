"""What a photo's analysis lets a warp do, and the warp of one variation."""

import numpy as np
from scipy import ndimage

from keepform.imaging.lines import UPRIGHT, line_segments
from keepform.imaging.resampling import blurred, resized, resized_mask, shape_of
from keepform.perception.analysis.labels import ANIMALS, FURNITURE, LANDFORM, OBJECT
from keepform.scene.contents import things_in
from keepform.scene.scene import Scene
from keepform.scene.structures import kinds_of
from keepform.synthesis.contents import touching
from keepform.synthesis.scenes.drawing import Drawing
from keepform.synthesis.scenes.relayout import Leeway, Limits, Mesh, new_layout
from keepform.synthesis.source import shrunk_to, texture_of

RIGID = Leeway(aspect=0.07, lean=0.05, tilt=0.07, growth=0.33)
PLAIN = Leeway(aspect=0.8, lean=0.4, tilt=0.3, growth=0.7)
LEEWAYS = {
    "sky": Leeway(aspect=0.6, lean=0.3, tilt=0.15, growth=0.55),
    "water": Leeway(aspect=0.7, lean=0.3, tilt=0.03, growth=0.55),
    "plants": Leeway(aspect=0.5, lean=0.15, tilt=0.3, growth=0.38),
    "ground": Leeway(aspect=0.65, lean=0.5, tilt=0.22, growth=0.42),
    "rock": Leeway(aspect=0.6, lean=0.3, tilt=0.3, growth=0.45),
    "built": Leeway(aspect=0.6, lean=0.07, tilt=0.28, growth=0.5),
    "thing": Leeway(aspect=0.3, lean=0.08, tilt=0.18, growth=0.42),
    "skin": RIGID,
}
YIELDING = FURNITURE | {"potted plant", "umbrella", LANDFORM}  # come in any proportions
DISTANT = 0.004  # of the photo. A smaller thing is strained with its surroundings, and may leave the frame
BUSY, FAINT = 0.012, 0.006  # the slope in tone from which a place is not plain; and the least of a horizon
SHORE = 0.35  # of the width
LINE_SIDES, SHORTEST_LINE = (640, 160), 0.06  # a wire is a line only at a large size, and a soft edge at a small one


class Layouts:
    """Warps for pictures of the photo's shape. The masks `built` and `unique` have one size, and `subject` any."""

    def __init__(self, scene: Scene, subject: np.ndarray | None, built: np.ndarray, unique: np.ndarray) -> None:
        self._colours, self._mesh, shape = scene.photo.colours, Mesh(scene.shape), shape_of(built)
        # Without the probe, whatever stands out may be a thing.
        salient, things = resized(scene.analyst.saliency, shape), things_in(scene)
        kinds = kinds_of(scene, shape) or {"thing": salient, "built": 1 - salient}
        stiffness = np.dstack([*kinds.values()]) @ np.reciprocal([LEEWAYS[kind] for kind in kinds])
        busy = detail_of(scene.source.at(shape))[..., None]
        stiffness = np.minimum(stiffness, busy * stiffness + (1 - busy) / PLAIN)
        stiffness[built] = np.maximum(stiffness[built], np.reciprocal(LEEWAYS["built"]))
        whole = [built | unique]
        rigid = np.zeros(shape, bool) if subject is None else resized_mask(subject, shape, "any")
        for one in things:
            mask = resized_mask(one.mask, shape, "any")
            yields = one.label in YIELDING or (one.label == OBJECT and kinds["built"][mask].mean() > 0.5)
            whole.append(mask)
            rigid |= mask & (mask.mean() > DISTANT and not yields)
            stiffness[mask] = np.maximum(stiffness[mask], np.reciprocal(LEEWAYS["thing"]) * (not yields))
        stiffness[rigid] = np.reciprocal(RIGID)
        uncut = np.any([x & ~touching(x) for x in whole], 0)
        self._maps = np.dstack([stiffness, rigid, uncut, kinds.get("sky", 0 * salient)])
        natural = {one.label for one in things} <= ANIMALS | {LANDFORM} and kinds["built"].max() < 0.5
        self._natural = natural and subject is None

    def apply(
        self, pixels: np.ndarray, drawing: Drawing | None, aim: float, amount: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, float]:
        """Warps the photo, or the pixels of a `drawing` of it, by this `amount` of what they allow.

        Also returns how far that moves their parts among each other. `aim` is as for `new_layout`.
        """
        maps = drawing.carried(self._maps) if drawing else self._maps
        stiffness, (rigid, uncut, sky) = maps[..., :4], np.moveaxis(maps[..., 4:], 2, 0) > 0.5
        sizes = [resized(pixels, shrunk_to(self._mesh.shape, side))[..., : self._colours] for side in LINE_SIDES]
        lines = np.concatenate([line_segments(np.sqrt(small.clip(0)), SHORTEST_LINE) for small in sizes])
        if self._natural:  # a ridge or a shadow is straight by chance, but a trunk or a shore is not
            across, down = np.abs(lines[:, 1] - lines[:, 0]).T
            lines = lines[(across < UPRIGHT * down) | (across > SHORE)]
        things = _large_parts(rigid)
        tones = np.dstack([sizes[-1], texture_of(sizes[-1], self._colours)])
        limits = Limits(
            stiffness, np.concatenate([lines, _horizons(sizes[-1])]), things, things + _large_parts(uncut), sky, tones
        )
        warp, change = new_layout(self._mesh, limits, 0.1 + detail_of(sizes[-1]), aim, rng)
        return self._mesh.warped(pixels, amount * warp), amount * change


def _horizons(pixels: np.ndarray) -> np.ndarray:
    """As line segments, the rows along which the tone changes alike: a blurred or hazy horizon has no edge to find."""
    steps = np.diff(blurred(pixels, 1.5), axis=0)
    shared = np.linalg.norm(np.median(steps, 1), axis=1)
    level = (shared > FAINT) & (shared > 0.8 * np.linalg.norm(steps, axis=2).mean(1))
    rows = (np.flatnonzero(level & (shared == ndimage.maximum_filter1d(shared, 9))) + 1) / len(pixels)
    return np.array([[(0, row), (1, row)] for row in rows]).reshape(-1, 2, 2)


def _large_parts(mask: np.ndarray) -> list[np.ndarray]:
    parts, count = ndimage.label(mask)
    return [part for part in (parts == index + 1 for index in range(count)) if part.mean() > DISTANT]


def detail_of(pixels: np.ndarray) -> np.ndarray:
    """From 0 where a picture is plain to 1 where it is busy."""
    slopes = np.hypot(*np.gradient(blurred(np.sqrt(pixels.clip(0) + 0.01), 0.7), axis=(0, 1))).max(2)
    return np.minimum(blurred(slopes, 1.5) / BUSY, 1)
