"""The photo in a frame of another shape, cropped if that will do, and else extended."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import model_validator

from keepform import limits
from keepform.declarations.flags import Flag
from keepform.declarations.operation import Needs, Operation, Outcome, Prepared, Selected
from keepform.declarations.settings import Aspect, Index, Recipe, Side
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.reading import MAX_PIXELS
from keepform.files.source_type import SourceType
from keepform.imaging.resampling import blurred, resized, scaled, shape_of
from keepform.imaging.separable import resampled
from keepform.operations.outpaint import SIDES, extended
from keepform.perception.analysis.labels import OBJECT, listing
from keepform.results import Doubt
from keepform.scene.judging import Judge, Verdict
from keepform.scene.protection import protected_things
from keepform.scene.scene import Scene
from keepform.synthesis.retargeting.frames import FADE, Space
from keepform.synthesis.retargeting.maps import Maps
from keepform.synthesis.retargeting.planning import Means, Plan, plan_for

FAILED = 0.45  # in the critic's `worst`, which runs high on a frame of another shape than the photo's
BACKDROP_SIDE, BACKDROP_BLUR = 96, 8  # pixels
NATURE = "sky", "water", "plants", "ground"  # which outpainting continues best
LONG = 2  # an aspect
BRIGHT = 0.5  # a side that is brighter than this fades to a pale colour, and any other to a dark one
PALE, DARK = 0.07, 0.11  # how far those are from white and from black


class Reframe(Recipe):
    """An `aspect` keeps the photo's pixel scale, and a `size` is resampled. A mask is a subject to keep whole."""

    aspect: Aspect | None = None
    size: tuple[Side, Side] | None = None
    space: Annotated[
        Literal["top", "bottom", "left", "right", "auto"] | None, Flag("Leave calm room for a headline on this side.")
    ] = None
    crop: Annotated[bool, Flag("Only crop: never invent or stretch.")] = False
    index: Index = 0  # among the framings, best first

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if (self.aspect is None) == (self.size is None):
            raise ValueError("Say which shape: give --aspect or --size.")
        if self.size and max(self.size) > limits.LONGEST_ASPECT * min(self.size):
            raise ValueError(
                f"--size {self.shape} is past the limit of {limits.LONGEST_ASPECT} to 1. Give a squarer one."
            )
        return self

    @property
    def shape(self) -> str:
        """As it is typed."""
        return "{:g}:{:g}".format(*self.aspect) if self.aspect else "{}x{}".format(*self.size or ())

    @property
    def flag(self) -> str:
        return f"--{'size' if self.size else 'aspect'} {self.shape}"

    @property
    def ratio(self) -> float:
        width, height = self.aspect or self.size or (1, 1)
        return width / height

    @property
    def spaces(self) -> list[Space | None]:
        """The sides among which the room for a headline is chosen."""
        sides = ((axis, side) for axis in (0, 1) for side in (0, 1))
        fits = self.ratio < LONG, self.ratio > 1 / LONG  # along a long side, the room would be a thin strip
        return [one for one in sides if self.space == SIDES[one] or (self.space == "auto" and fits[one[0]])] or [None]


def prepare(scene: Scene, shared: Reframe, mask: np.ndarray | None = None) -> Prepared:
    check_size(scene, shared)
    planned = partial(plan_for, maps := maps_of(scene, mask), shared.ratio, shared.spaces)

    def render(recipe: Reframe) -> Outcome:
        plan = planned(Means.CROP if recipe.crop else Means.OUTPAINT, recipe.index)
        if "selection" in plan.broken:
            raise InputError(f"No crop at {recipe.shape} holds the selection. Select less, or leave out --crop.")
        made = _rendered(scene, recipe, plan, mask)
        verdict = _verdict(scene, plan, made.picture) if plan.outpaints else Verdict(None)
        if verdict.worst > FAILED:
            plan, verdict = planned(Means.STRETCH_OR_PAD, recipe.index), Verdict(None)
            made = _rendered(scene, recipe, plan, mask)
        report = _report(scene, recipe, plan, made.picture)
        if plan.bars.any():
            subject = _the(planned(Means.CROP).broken or [one.name for one in maps.things if one.leads] or [OBJECT])
            report += f" No crop holds {subject}{' and leaves room' * bool(recipe.space)}, and outpainting would show."
        doubts = [*made.doubts, *verdict.doubts(shape_of(made.picture.pixels)), *_doubts(scene, recipe, plan)]
        return replace(made, report=[report], doubts=doubts)

    return Prepared(render)


def maps_of(scene: Scene, mask: np.ndarray | None) -> Maps:
    analyst = scene.analyst
    with analyst.alongside(*["front"] * (mask is None), "saliency", "lettering"):
        things = protected_things(analyst, mask)
    nature = np.sum([analyst.kinds[kind] for kind in NATURE], 0) if analyst.kinds else None
    return Maps(scene.source, analyst.saliency, things, nature)


def check_size(scene: Scene, recipe: Reframe) -> None:
    if recipe.size:
        limits.check_canvas(scene.photo, recipe.size[::-1], recipe.flag, copies=2)


def _rendered(scene: Scene, recipe: Reframe, plan: Plan, mask: np.ndarray | None) -> Outcome:
    picture, canvas = scene.photo, np.maximum(scene.shape + plan.added.sum(1), plan.shape)
    if canvas.prod() > MAX_PIXELS:
        limit = f"the limit of {MAX_PIXELS // 10**6} megapixels"
        raise InputError(f"{recipe.flag} takes {picture.name} past {limit}. Scale the photo down first.")
    limits.check_canvas(picture, (canvas[0], canvas[1]), recipe.flag, copies=2)
    if plan.outpaints:
        made = extended(scene, plan.added, recipe.seed, mask)
        general = [one for one in made.doubts if one.box is None]  # the others can lie outside the frame
        return Outcome(_framed(made.picture, recipe, plan), (), general, made.source_type or SourceType.AI_EDITED)
    edited = SourceType.EDITED if plan.padded or plan.stretched.any() else None
    picture = _framed(_padded(scene, plan) if plan.padded else picture, recipe, plan)
    return Outcome(_faded(picture, plan.space, plan.fade) if plan.space and plan.fade else picture, source_type=edited)


def _framed(picture: Picture, recipe: Reframe, plan: Plan) -> Picture:
    """Crops, stretches and resamples the photo, which already has what the plan adds."""
    rows, columns = (lines + before for lines, before in zip(plan.lines, plan.added[:, 0], strict=True))
    window = picture.pixels[round(rows[0]) : round(rows[-1]), round(columns[0]) : round(columns[-1])]
    picture = replace(picture, pixels=window.copy())
    if not plan.stretched.any() and recipe.size in (None, picture.size):
        return picture
    if recipe.size:
        rows, columns = (
            np.interp(np.linspace(0, len(lines) - 1, count + 1), np.arange(len(lines)), lines)
            for lines, count in zip((rows, columns), recipe.size[::-1], strict=True)
        )
    return picture.with_floats(resampled(picture.floats(), rows - rows[0], columns - columns[0]))


def _verdict(scene: Scene, plan: Plan, picture: Picture) -> Verdict:
    """The critic's, on the outpainted part of the finished frame."""
    rows, columns = ((lines < 0) | (lines > side) for lines, side in zip(plan.lines, scene.shape, strict=True))
    return Judge(scene, plan.shape).verdict(picture.floats(), rows[:, None] | columns)


def _padded(scene: Scene, plan: Plan) -> Picture:
    """The photo over a blurred enlargement of itself, which passes for no part of the scene."""
    height, width = scene.shape + plan.added.sum(1)
    small = scene.source.at(scaled(scene.shape, min(1, BACKDROP_SIDE / max(scene.shape))))
    picture = scene.photo.with_floats(
        resized(blurred(small, BACKDROP_BLUR * max(shape_of(small)) / BACKDROP_SIDE), (height, width))
    )
    top, left = plan.added[:, 0]
    picture.pixels[top : top + scene.shape[0], left : left + scene.shape[1]] = scene.photo.pixels
    return picture


def _faded(picture: Picture, space: Space, fade: tuple[float, float]) -> Picture:
    """One side fades into a plain colour: the photo's own beside it, darker or lighter so that type stands out."""
    (axis, side), pixels, colours = space, picture.floats(), picture.colours
    lines = np.moveaxis(pixels, axis, 0)[:: 1 - 2 * side]
    places = (np.arange(len(lines)) + 0.5) / len(lines)
    first = int(fade[0] * len(lines))
    plain = np.median(lines[first : first + 1 + int(FADE / 2 * len(lines))], (0, 1))
    colour, white = plain[:colours], plain[-1] if len(plain) > colours else 1  # colours are multiplied by any alpha
    if colour.mean() > BRIGHT * white:
        colour += (white - colour) * max(0, 1 - PALE / (1 - colour.mean() + 1e-6))
    else:
        colour *= min(1, DARK / (colour.mean() + 1e-6))
    ramp = np.interp(places, (fade[0], fade[1] + 1e-6), (0, 1)).astype(np.float32)[:, None, None]
    lines += (1 - ramp**2 * (3 - 2 * ramp)) * (plain - lines)
    return picture.with_floats(pixels)


def _report(scene: Scene, recipe: Reframe, plan: Plan, picture: Picture) -> str:
    done, (width, height) = list(_operators(plan)), picture.size
    if recipe.size and plan.shape[1] != width:
        done.append(f"resampled to {width / plan.shape[1]:.0%}")
    report = f"{scene.photo.name} at {recipe.shape}{f' is {width}x{height}' * (not recipe.size)}: "
    report += f"{'; '.join(done) or 'unchanged'}."
    if plan.space and plan.has_room:
        report += f" There is room for a headline at the {SIDES[plan.space]}."
    return report + f" Left out: {listing(plan.left_out)}." * bool(plan.left_out)


def _doubts(scene: Scene, recipe: Reframe, plan: Plan) -> list[Doubt]:
    where, doubts = f"{scene.photo.name} at {recipe.shape}", []
    if plan.broken:
        doubts.append(f"{where} cuts {_the(plan.broken)}.{' Leave out --crop to avoid that.' * recipe.crop}")
    if plan.space and not plan.has_room:
        doubts.append(f"{where} is calmest at the {SIDES[plan.space]}, but a headline there needs a backing.")
    return [Doubt(text) for text in doubts]


def _the(names: list[str]) -> str:
    return " and ".join(f"the {'subject' if name == OBJECT else name}" for name in dict.fromkeys(names))


def _operators(plan: Plan) -> Iterator[str]:
    def sides(widths: np.ndarray) -> str:
        return ", ".join(
            f"{width} px at the {side}" for width, side in zip(widths.flat, SIDES.flat, strict=True) if width
        )

    if plan.cropped.any():
        yield f"cropped {sides(plan.cropped)}"
    if plan.stretched.any():
        yield f"stretched the background by {sides(plan.stretched)}"
    if plan.outpaints:
        yield f"outpainted {sides(plan.added)}"
    if plan.bars.any():
        yield f"added a blurred border of {sides(plan.bars)}"
    if plan.space and plan.fade:
        yield f"faded the {SIDES[plan.space]} into a plain colour"


OPERATION = Operation(
    Reframe,
    (Selected("mask", "a subject to keep whole", required=False),),
    prepare=prepare,
    source_type=SourceType.ENHANCED,
    needs=lambda recipe, _: Needs(fit=not recipe.crop, analysis=True, roles=("detector",)),
)
