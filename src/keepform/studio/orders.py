"""What the page asks for, checked before it joins the queue."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from keepform.declarations.operation import Input, Mask, Signature
from keepform.declarations.settings import Recipe
from keepform.errors import InputError
from keepform.placement import Placement
from keepform.runner import operation_named
from keepform.studio.workspace import ID

Id = Annotated[str, Field(pattern=ID)]
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Point = tuple[Coordinate, Coordinate]
Outline = list[list[list[float]]]  # polygons of [x, y] corners. One inside another is a hole


class Look(Recipe):
    """Has the segmenter look at the photo, ahead of the first click. With a point, it outlines what a click takes."""

    point: Point | None = None
    alone: bool = False  # without what it holds or wears


class Select(Look):
    """The thing at a point or in a box, the things with a name, or else the main subject. Its result is a mask."""

    box: tuple[Coordinate, Coordinate, Coordinate, Coordinate] | None = None
    between_things: bool = False  # the box itself, less the things in it
    find: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    action: Literal["new", "add", "subtract", "narrow"] = "new"  # what that does to the "mask" input


class Transform(Recipe):
    """Changes a mask, or reads the user's "file" in any of the forms that the command line takes."""

    to: Placement | None = None
    grow: Coordinate = 0
    invert: bool = False


class Background(Recipe):
    """A small picture without the object. The page draws a dragged object itself, so this previews every drag."""

    shadow: bool = True


class Subject(Recipe):
    prompt: Annotated[str, Field(max_length=10_000)]
    edges_only: bool = False


# The studio's own jobs, which `Editor` runs itself.
OWN = {
    "select": Signature(Select, (Mask("mask", required=False),)),
    "transform": Signature(Transform, (Mask("mask", required=False), Input("file", required=False))),
    "look": Signature(Look, ()),
    "background": Signature(Background, (Mask("mask"),)),
    "subject": Signature(Subject, (Input("edges", required=False, flag="edges"),)),
}


def signature_of(operation: str) -> Signature:
    return OWN.get(operation) or operation_named(operation)


class Stroke(BaseModel):
    """A stroke of the brush, in the picture's pixels, with 0 at its edge."""

    points: Annotated[list[Point], Field(min_length=1)]
    size: Annotated[float, Field(gt=0, le=1e5)]
    erase: bool = False
    colour: Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")] = "#ffffff"


class Drawing(BaseModel):
    """An input that the user brushed. It comes as strokes, so that it is drawn at the picture's full size."""

    kind: Literal["mask", "sketch", "edges"]
    on: Id  # the picture that it was drawn over
    mask: Id | None = None  # what a mask's strokes correct
    strokes: list[Stroke] = []


class Order(BaseModel):
    """A request for a job. The page picks the id, so that it can show the job at once and resend it safely."""

    id: Id
    tab: Id
    name: Annotated[str, Field(max_length=40)] = ""  # in the page's words
    operation: str
    photo: Id
    settings: dict[str, Any] = {}
    inputs: dict[str, Id | Drawing] = {}

    def recipe(self) -> Recipe:
        signature = signature_of(self.operation)
        signature.check_roles(self.inputs)
        recipe = signature.recipe.checked(**self.settings)
        objects = getattr(recipe, "objects", ())
        if sum(len(moved.to) for moved in objects) > 1:
            raise InputError("The studio moves one object to one place at a time.")
        if "text_model" in self.settings:
            raise InputError("The studio uses the default text model.")
        if any(signature.input(role).flag is None for role in signature.masks_among(self.inputs)):
            raise InputError("The studio finds the subject itself. Give it as the mask, or leave it out.")
        # In a copied command, these would reach the terminal itself, whatever the quoting.
        if any(re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", value) for _, value in recipe if isinstance(value, str)):
            raise InputError("The text holds characters that are not printable. Type it again.")
        return recipe
