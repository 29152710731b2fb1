"""What the page asks for, checked before it joins the queue."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, Field

from keepform.errors import InputError
from keepform.operations.core.declaration import Input, Mask, Recipe, Signature, operation_named
from keepform.studio.workspace import ID

Id = Annotated[str, Field(pattern=ID)]


class Fit(Recipe):
    """Work ahead of an edit: the photo's model or, given a mask, the background behind that object."""

    shadow: bool = True


class Subject(Recipe):
    prompt: Annotated[str, Field(max_length=10_000)]
    edges_only: bool = False


# The studio's own jobs, which `Editor` runs itself.
OWN = {
    "fit": Signature(Fit, (Mask("mask", required=False),)),
    "subject": Signature(Subject, (Input("edges", required=False, flag="edges"),)),
}


def signature_of(operation: str) -> Signature:
    return OWN.get(operation) or operation_named(operation)


class Order(BaseModel):
    """The page picks the id, so that it can show a job, and put it in its history, before the answer comes."""

    id: Id
    tab: Id
    operation: str
    photo: Id
    settings: dict[str, Any] = {}
    inputs: dict[str, Id] = {}

    def recipe(self) -> Recipe:
        signature = signature_of(self.operation)
        signature.check_roles(self.inputs)
        recipe = signature.recipe.checked(**self.settings)
        objects = getattr(recipe, "objects", ())
        if sum(len(moved.to) for moved in objects) > 1:
            raise InputError("The studio moves one object to one place at a time. Use `keepform move` for more.")
        if "text_model" in self.settings:
            raise InputError("The studio uses the default text model. Use `keepform generate` for another.")
        if any(signature.input(role).flag is None for role in signature.masks_among(self.inputs)):
            raise InputError("The studio finds the subject itself. Give it as the mask, or leave it out.")
        # In a copied command, these would reach the terminal itself, whatever the quoting.
        if any(re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", value) for _, value in recipe if isinstance(value, str)):
            raise InputError("The text holds characters that are not printable. Type it again.")
        return recipe


class Prompt(BaseModel):
    """Points and a box for the segmenter. With none, the main subject."""

    points: Annotated[list[tuple[float, float]], Field(max_length=64)] = []
    exclude: Annotated[list[tuple[float, float]], Field(max_length=64)] = []
    box: tuple[float, float, float, float] | None = None
