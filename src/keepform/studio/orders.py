"""What the page asks for, checked before it joins the queue."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, Field

from keepform.errors import InputError
from keepform.recipes import RECIPES, Generate, Move, Recipe, Remove
from keepform.studio.workspace import ID

Id = Annotated[str, Field(pattern=ID)]

# For each operation, the roles of the pictures that it needs, and of those that it may have.
ROLES: dict[str, tuple[set[str], set[str]]] = {
    "fit": (set(), {"mask"}),
    "generate": (set(), {"mask", "region"}),
    "move": ({"mask"}, set()),
    "remove": ({"mask"}, set()),
    "reshape": ({"mask", "outline"}, set()),
    "outpaint": (set(), {"mask"}),
    "paint": ({"sketch"}, set()),
    "harmonize": ({"composite", "mask"}, set()),
    "stylize": ({"content"}, set()),
    "place": ({"subject", "mask"}, set()),
    "subject": (set(), {"edges"}),
}


class Fit(Recipe):
    """Work ahead of an edit. With a "mask", it includes the background behind that object."""

    shadow: bool = True


class Subject(Recipe):
    """Inputs: optionally "edges"."""

    prompt: Annotated[str, Field(max_length=10_000)]
    edges_only: bool = False


class Order(BaseModel):
    """The page picks the id, so that it can show a job, and put it in its history, before the answer comes."""

    id: Id
    tab: Id
    operation: str
    photo: Id
    settings: dict[str, Any] = {}
    inputs: dict[str, Id] = {}

    def recipe(self) -> Recipe:
        if self.operation not in ROLES:
            raise InputError(f"There is no operation {self.operation!r}. Use one of: {', '.join(ROLES)}.")
        needed, optional = ROLES[self.operation]
        if not needed <= self.inputs.keys() <= needed | optional:
            raise InputError(f"{self.operation} takes these pictures: {', '.join(sorted(needed | optional))}.")
        kinds: dict[str, type[Recipe]] = {**RECIPES, "subject": Subject, "fit": Fit}
        recipe = kinds[self.operation].checked(**self.settings)
        if isinstance(recipe, Move) and (len(recipe.objects) > 1 or len(recipe.objects[0].to) > 1):
            raise InputError("The studio moves one object to one place at a time. Use `keepform move` for more.")
        if isinstance(recipe, Generate) and "text_model" in self.settings:
            raise InputError("The studio uses the default text model. Use `keepform generate` for another.")
        if isinstance(recipe, Remove) and recipe.clear:
            raise InputError("The studio removes a selection. Use `keepform remove --clear` for transparent parts.")
        # In a copied command, these would reach the terminal itself, whatever the quoting.
        if any(re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", value) for _, value in recipe if isinstance(value, str)):
            raise InputError("The text holds characters that are not printable. Type it again.")
        return recipe


class Prompt(BaseModel):
    """Points and a box for the segmenter. With none, the main subject."""

    points: Annotated[list[tuple[float, float]], Field(max_length=64)] = []
    exclude: Annotated[list[tuple[float, float]], Field(max_length=64)] = []
    box: tuple[float, float, float, float] | None = None
