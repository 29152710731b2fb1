"""Continuing the photo over a larger canvas, by the one renderer, with the photo kept (Eq. 4)."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Annotated

import numpy as np

from keepform import limits
from keepform.declarations.flags import Flag
from keepform.declarations.operation import Needs, Operation, Outcome, Selected
from keepform.declarations.settings import Aspect, Recipe, Side
from keepform.errors import InputError
from keepform.files.source_type import SourceType
from keepform.imaging.resampling import Shape, dilated, resized_mask
from keepform.imaging.windows import parts_of
from keepform.perception.analysis.labels import FIGURES
from keepform.progress import Step
from keepform.results import Doubt
from keepform.scene.contents import contents_of
from keepform.scene.direct import continued
from keepform.scene.judging import Judge
from keepform.scene.protection import protected_things
from keepform.scene.rarity import rarity_of, unique_in
from keepform.scene.renderer import Renderer
from keepform.scene.scene import Scene
from keepform.scene.structures import BUILT_UP, forgiving_in, structures_of, sun_of
from keepform.synthesis.contents import touching
from keepform.synthesis.scenes.extrapolation import extrapolated
from keepform.synthesis.source import Source, shrunk_to, side_of

SIDE = 128
NARROW = 0.2  # of the side: up to this width, a margin needs no draft from the network
SMALL = 0.03  # of the photo
BORDER = 0.02  # of the side: the widest line round a photo that is looked for
LEAST_CUT = 0.04  # of an edge
SIDES = np.array([["top", "bottom"], ["left", "right"]])


class Outpaint(Recipe):
    """A mask adds to the things that are not repeated."""

    size: Annotated[tuple[Side, Side], Flag("The new canvas.")]
    at: Annotated[tuple[int, int] | None, Flag("The photo's top-left corner. Default: centred.")] = None


def outpaint(scene: Scene, recipe: Outpaint, mask: np.ndarray | None = None) -> Outcome:
    shape, corner = _checked_canvas(scene, recipe, mask)
    widths = np.column_stack([corner, np.subtract(shape, scene.shape) - corner])
    outcome = extended(scene, widths, recipe.seed, mask)
    return replace(outcome, doubts=_cut_figures(scene, widths > 0) or outcome.doubts)


def outpaint_with_network(scene: Scene, recipe: Outpaint, mask: np.ndarray | None = None) -> Outcome:
    return continued(scene, *_checked_canvas(scene, recipe, mask), recipe.seed)


def _checked_canvas(scene: Scene, recipe: Outpaint, mask: np.ndarray | None) -> tuple[Shape, Shape]:
    """Returns the canvas's shape and the photo's corner on it, as rows and columns."""
    shape, corner = (recipe.size[1], recipe.size[0]), _corner(scene, recipe)
    limits.check_canvas(scene.photo, shape, f"--size {shape[1]}x{shape[0]}")
    if mask is not None and mask.mean() > 0.9:
        raise InputError("The mask covers nearly all of the photo, which leaves nothing to continue. Is it inverted?")
    return shape, corner


def extended(scene: Scene, widths: np.ndarray, seed: int, mask: np.ndarray | None) -> Outcome:
    """The photo with more rows and columns, `widths` as for `np.pad`."""
    (top, left), (rows, columns) = widths[:, 0].tolist(), (scene.shape + widths.sum(1)).tolist()
    with scene.analyst.alongside("surfaces", "unnamed", "lettering"):
        # The network has seen only the photo's own rows, and a narrow margin is too few of its pixels.
        model = scene.drafter.model() if widths[1].max() > NARROW * side_of(scene.shape) else None
    scene.progress(Step("Rendering", 0, 1))
    (barred, held), drafted = _barred(scene, mask, (rows, columns), widths > 0), scene.draft_shape((rows, columns))
    border, photo = _border(scene) * (widths > 0), scene.source  # what is continued lies inside a border
    if border.any():
        photo = Source(photo.pixels[*map(slice, border[:, 0], scene.shape - border[:, 1])], photo.colours)
    pyramid, brief = extrapolated(photo, scene.analyst.surfaces[..., :3], barred, held, widths + border)
    judge, drafts = Judge(scene, (rows, columns)), scene.preset.drafts + 1
    renderer = Renderer(pyramid, model, drafted, judge, barred, drafts)
    with scene.drafter.threads() if model else nullcontext():
        drawing, verdict = renderer.render(lambda _: brief, judge.attempts, np.random.default_rng(seed))
    picture = scene.photo.with_floats(drawing.pixels(barred))
    scene.progress(Step("Rendering", 1, 1))
    picture.pixels[top : top + scene.shape[0], left : left + scene.shape[1]] = scene.photo.pixels
    line = Doubt(f"{scene.photo.name} has a line along its edge, which is now inside the picture. Crop it off first.")
    doubts = [line] if border.any() else verdict.doubts((rows, columns))
    return Outcome(picture, doubts=doubts, source_type=SourceType.AI_EDITED if model else SourceType.EDITED)


def _barred(scene: Scene, mask: np.ndarray | None, canvas: Shape, opened: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of what never shows again, such as things and the sun; and of what goes on only where the frame cuts it."""
    contents = contents_of(scene, mask, canvas, shadow_reach=np.inf)
    shape = shrunk_to(scene.shape, SIDE)
    single = np.any([sun_of(scene, shape), *(resized_mask(group, shape, "any") for group in contents.groups)], 0)
    things = resized_mask(contents.things, shape, "any")
    built, unique = structures_of(scene, things) | things, unique_in(scene, rarity_of(scene.source, shape))
    cut, uncut = touching(built, opened), unique & ~touching(unique, opened)
    if cut.mean() > BUILT_UP:
        cut = touching(cut | ~forgiving_in(scene, shape) & ~single, opened)
    for box, part in parts_of(unique & ~uncut):  # a large one, such as a hill, has to lend its patches
        cut[box] |= part & (part.sum() < SMALL * cut.size)
    closed = single | (dilated(built & ~cut, 0.02 * SIDE) | uncut) & ~cut
    return closed, dilated(cut, 0.02 * SIDE)


def canvas_for(scene: Scene, aspect: Aspect, mask: np.ndarray | None) -> tuple[tuple[int, int], tuple[int, int]]:
    """The least size of this aspect that holds the photo, and a corner that leaves a cut subject at its edge."""
    (width, height), ratio = scene.photo.size, aspect[0] / aspect[1]
    size = max(width, round(height * ratio)), max(height, round(width / ratio))
    if size == (width, height):
        raise InputError(
            f"{scene.photo.name} is already {aspect[0]:g}:{aspect[1]:g}. Give another --aspect, or --size."
        )
    limits.check_canvas(scene.photo, size[::-1], f"--aspect {aspect[0]:g}:{aspect[1]:g}")
    things = protected_things(scene.analyst, mask)
    cut = sum((one.runs_off * one.mask.mean() for one in things), np.zeros((2, 2)))
    top, left = (1 + np.sign(cut[:, 1] - cut[:, 0])) * np.subtract(size[::-1], scene.shape) // 2
    return size, (int(left), int(top))


def _cut_figures(scene: Scene, opened: np.ndarray) -> list[Doubt]:
    """The rest of a person or an animal is not in the photo, so nothing can continue it."""
    for one in scene.analyst.objects:
        cut = np.array([one.mask[[0, -1]].mean(1), one.mask[:, [0, -1]].mean(0)]) > LEAST_CUT
        if one.label in FIGURES and (sides := SIDES[cut & opened]).size:
            edges = " and ".join(sides)
            remark = f"The {one.label} runs off the {edges} of {scene.photo.name}, and cannot be continued."
            return [Doubt(f"{remark} Use --at to keep that side at the canvas's edge.")]
    return []


def _border(scene: Scene) -> np.ndarray:
    """The widths of a plain line that is drawn round the photo, as for `np.pad`."""
    pixels, most, widths = scene.source.pixels, max(4, round(BORDER * side_of(scene.shape))), []
    for side in (pixels, pixels[::-1], pixels.swapaxes(0, 1), pixels.swapaxes(0, 1)[::-1]):
        # A line ends along nearly its whole length at once, which a clear sky or a horizon's haze does not.
        gaps = np.quantile(np.abs(side[: min(most, len(side) // 4) + 1] - side[0]).max(2), 0.25, axis=1)
        plain = np.abs(side[0] - np.median(side[0], 0)).mean() < 0.04
        widths.append(int(np.argmax(gaps > 0.8 * gaps[-1])) + 1 if plain and gaps[-1] > 0.12 else 0)
    return np.reshape(widths, (2, 2))


def _corner(scene: Scene, recipe: Outpaint) -> tuple[int, int]:
    (width, height), room = scene.photo.size, np.subtract(recipe.size, scene.photo.size)
    if room.min() < 0 or not room.any():
        raise InputError(
            f"--size {recipe.size[0]}x{recipe.size[1]} must be larger than {scene.photo.name}, which is "
            f"{width}x{height}, and smaller on neither side."
        )
    left, top = recipe.at or room // 2
    if not (0 <= left <= room[0] and 0 <= top <= room[1]):
        raise InputError(f"--at {left},{top} puts part of the photo off the canvas. Use 0,0 to {room[0]},{room[1]}.")
    return int(top), int(left)


OPERATION = Operation(
    Outpaint,
    (Selected("mask", "a subject not to repeat", required=False),),
    outpaint,
    source_type=SourceType.AI_EDITED,
    direct=outpaint_with_network,
    needs=Needs(fit=True, analysis=True, roles=("detector",)),
)
