"""An object alone: on transparency where it stood, or centred on a plain colour for a catalogue."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from PIL import Image, ImageColor
from pydantic import Field, field_validator

from keepform import limits
from keepform.declarations.flags import INTERNAL, Flag
from keepform.declarations.operation import Operation, Outcome, Selected
from keepform.declarations.settings import Recipe, Seed, Side
from keepform.files.picture import FloatView, Picture, convert_profile
from keepform.files.source_type import SourceType
from keepform.imaging.resampling import resized, shape_of
from keepform.imaging.windows import absolute, bounds
from keepform.objects import matting
from keepform.objects.contact_shadows import contact_shadow
from keepform.objects.warps import Warp
from keepform.operations.remove import CompletesMask
from keepform.results import Doubt
from keepform.scene.scene import Scene

SIZE, MARGIN = (1600, 1600), 0.075  # fixed, so that the shots of a folder match. Shops ask for 85% of the frame
FADE = 0.05  # of the shorter side
CHOKE = 0.15  # on a plain colour, the outer half of a soft edge would show as a haze
FINEST = 3  # times the photo's resolution, at which an enlarged object's edge is drawn
TINY, ENLARGED = 0.005, 2  # of the photo, and times its size there
CUT = 0.04  # of a side of the photo: an object that covers this much of one runs off it

Colour = Annotated[str, Field(max_length=60)]
Margin = Annotated[float, Field(ge=0, le=0.45)]


class Cutout(Recipe):
    seed: Annotated[Seed, INTERNAL] = 0
    background: Annotated[Colour | None, Flag("Centre it on this colour, such as white or '#f4f1ea'.", "COLOUR")] = None
    size: Annotated[
        tuple[Side, Side] | None, Flag("Centre it on a canvas of this size. Default, if centred: {}x{}.".format(*SIZE))
    ] = None
    margin: Annotated[Margin | None, Flag(f"Free room, of the shorter side. Default: {MARGIN}.", "SHARE")] = None
    shadow: Annotated[bool, Flag("Add a soft shadow where it stands.")] = False
    complete: CompletesMask = True

    @field_validator("background")
    @classmethod
    def _is_a_colour(cls, name: str | None) -> str | None:
        try:
            colour = (0, 0, 0) if name is None else ImageColor.getrgb(name)
        except ValueError:
            colour = (0, 0, 0, 0)
        if len(colour) != 3 or max(colour) > 255:
            raise ValueError(
                f"--background {name!r} is not an opaque colour. Give one like white or '#f4f1ea', "
                "or leave it out for transparency"
            )
        return name

    @property
    def frame(self) -> tuple[int, int] | None:
        """The size of the canvas on which the object is centred, or None if it stays where it is."""
        return self.size or (SIZE if self.background or self.margin is not None else None)


def cutout(scene: Scene, recipe: Cutout, mask: np.ndarray | None = None) -> Outcome:
    """Without a mask, the photo is a cut-out already."""
    photo, (width, height) = scene.photo, recipe.frame or scene.photo.size
    limits.check_memory(photo, (height, width), f"--size {width}x{height}" if recipe.size else photo.name, copies=3)
    canvas = _canvas(photo, recipe.background, (height, width))
    cut = _in_channels_of(canvas, photo, _lifted(photo, mask, recipe.frame))
    matte, warp, doubts = cut.layer[..., -1], Warp(np.eye(2, 3)), []
    runs_off = np.zeros((2, 2), bool)  # left and top, then right and bottom
    if mask is not None and mask.mean() < TINY:
        doubts.append(Doubt(f"The subject of {photo.name} is tiny. Check that it is the one you meant."))
    if recipe.frame:
        if mask is not None:
            runs_off = np.reshape([edge.mean() > CUT for edge in (mask[:, 0], mask[0], mask[:, -1], mask[-1])], (2, 2))
        box = absolute(bounds(resized(matte, shape_of(photo.pixels[cut.window])) >= matte.max() / 4), cut.window)
        warp, is_flush = _framed(
            box, np.array(recipe.frame), MARGIN if recipe.margin is None else recipe.margin, runs_off
        )
        if not is_flush:
            doubts.append(Doubt(f"The subject runs off two opposite edges of {photo.name}, so its cut ends show."))
        if warp.scale > ENLARGED:
            soft = f"is enlarged {warp.scale:.1f} times, and may look soft. Give a larger photo or a smaller --size"
            doubts.append(Doubt(f"The subject of {photo.name} {soft}."))
    picture = FloatView(canvas.pixels)
    if recipe.shadow and not runs_off[1, 1]:
        blank = picture[:1, :1]
        contact_shadow(matte, cut.window, 0, canvas).paste(picture, warp)
        _fade_to_edges(picture, blank)
    cut.paste(picture, warp)
    return Outcome(canvas, doubts=doubts)


def _lifted(photo: Picture, mask: np.ndarray | None, frame: tuple[int, int] | None) -> matting.Cutout:
    pixels = FloatView(photo.pixels)
    if mask is not None and frame:
        zoom = np.divide(frame[::-1], mask[bounds(mask)].shape).min()
        return matting.cut_out(pixels, mask, CHOKE, float(np.clip(zoom, 1, FINEST)))
    if mask is not None:
        return matting.cut_out(pixels, mask)
    window = bounds(photo.pixels[..., -1] > 0 if photo.has_alpha else np.ones(pixels.shape[:2], bool))
    return matting.Cutout(np.pad(pixels[window], ((0, 0), (0, 0), (0, 1)), constant_values=1), window)


def _in_channels_of(canvas: Picture, photo: Picture, cut: matting.Cutout) -> matting.Cutout:
    """A photo's own alpha, which the layer holds multiplied by the matte, takes the matte's place."""
    colours = [*range(photo.colours)] * (canvas.colours // photo.colours)
    return replace(cut, layer=cut.layer[..., colours + [photo.colours] * (1 + canvas.has_alpha)])


def _canvas(photo: Picture, background: str | None, shape: tuple[int, int]) -> Picture:
    """At the photo's depth and in its profile. A grey photo on a colour becomes RGB."""
    if background is None:
        return replace(photo, pixels=np.zeros((*shape, photo.colours + 1), photo.pixels.dtype))
    colour = np.array(ImageColor.getrgb(background))
    if photo.colours == 1:
        colour, photo = (colour, replace(photo, icc=None)) if np.ptp(colour) else (colour[:1], photo)
    elif colour.min() < 255:  # shops check for pure white, which some profiles would round down
        colour = np.asarray(convert_profile(Image.new("RGB", (1, 1), background), None, photo.icc), int)[0, 0]
    return replace(photo, pixels=np.full((*shape, len(colour)), colour * (photo.peak // 255), photo.pixels.dtype))


def _fade_to_edges(picture: FloatView, blank: np.ndarray) -> None:
    """A shadow that the frame cut would draw that frame on a page of the same colour."""
    width = max(1, round(FADE * min(picture.shape[:2])))
    kept = np.sin(np.linspace(0, np.pi / 2, width, endpoint=False, dtype=np.float32))[:, None, None]
    for pixels in (picture.pixels, picture.pixels.swapaxes(0, 1)):
        for side in (FloatView(pixels), FloatView(pixels[::-1])):
            side[:width] = blank + kept * (side[:width] - blank)


def _framed(box: tuple[slice, slice], frame: np.ndarray, margin: float, runs_off: np.ndarray) -> tuple[Warp, bool]:
    """Centres the box within a `margin`, a share of the shorter side, and lays the ends that the photo cuts flush.

    Also returns whether all of them are, which two opposite ones need not be.
    """
    first, last = np.array([[span.start, span.stop] for span in box[::-1]]).T
    first, last = first + runs_off[0], last - runs_off[1]  # the last pixel of a cut end would blend with the canvas
    room, extent = margin * frame.min() * ~runs_off, np.maximum(last - first, 1)
    scale = float(((frame - room.sum(0)) / extent).min())
    spare = frame - scale * extent
    corner = spare * (0.5 + (runs_off[1].astype(int) - runs_off[0]) / 2)
    matrix = np.column_stack([scale * np.eye(2), corner - 0.5 - scale * (first - 0.5)])
    return Warp(matrix), not (runs_off.all(0) & (spare > 1)).any()


OPERATION = Operation(
    Cutout, (Selected("mask", "the object", required=False),), cutout, source_type=SourceType.ENHANCED
)
