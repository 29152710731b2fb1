"""An operation's declaration, from which its flags, folders, replay and the studio's queues follow."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from keepform.declarations.settings import Recipe
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.source_type import SourceType
from keepform.results import Doubt


@dataclass(frozen=True)
class Input:
    """A picture that an operation takes beside the photo. Its function gets it as the argument named `role`."""

    role: str
    help: str = ""
    _: KW_ONLY
    required: bool = True
    flag: str | None = None  # on the command line. Without one it is an argument, in the order of declaration
    repeats: bool = False  # further ones have the role with a number: mask2, mask3


@dataclass(frozen=True, kw_only=True)
class Mask(Input):
    """An input that the function gets as booleans, and that a result's recipe holds whole."""

    flag: str | None = "mask"
    of: str = "photo"  # the role of the picture whose size it has, or "canvas"


class Selected(Mask):
    """A mask that points, a box or a label can also give. Its `help` goes on from "White selects"."""


def numbered(role: str, index: int) -> str:
    """Returns the role of a repeated input: mask, mask2, mask3."""
    return f"{role}{index + 1}" if index else role


@dataclass(frozen=True)
class Needs:
    """The slow things that an operation may ask for. The studio queues and downloads by them, and help follows them."""

    fit: bool = False  # the photo's own network
    analysis: bool = False
    roles: tuple[str, ...] = ()  # the analysis's models without which it stops, unless the analysis is turned off
    models: tuple[str, ...] = ()  # other pretrained models, by hub id


@dataclass(frozen=True)
class Outcome:
    picture: Picture
    report: Sequence[str] = ()  # sentences on what was done
    doubts: Sequence[Doubt] = ()  # what the user should check
    source_type: SourceType | None = None  # where it is not the operation's usual one


@dataclass(frozen=True)
class Prepared:
    """The result of the work that a call's pictures share. `render` makes each picture from its own recipe."""

    render: Callable[[Any], Outcome]
    task: str = ""  # under which the pictures are counted, unless each reports its own steps
    workers: int = 1  # how many may be rendered at once


@dataclass(frozen=True)
class Signature:
    recipe: type[Recipe]
    inputs: tuple[Input, ...]

    @property
    def name(self) -> str:
        return self.recipe.__name__.lower()

    def input(self, role: str) -> Input:
        for each in self.inputs:
            if role == each.role or (each.repeats and re.fullmatch(rf"{each.role}\d+", role)):
                return each
        raise self._wrong_inputs()

    def masks_among(self, roles: Iterable[str]) -> list[str]:
        return [role for role in roles if isinstance(self.input(role), Mask)]

    def check_roles(self, roles: Iterable[str]) -> None:
        if {each for each in self.inputs if each.required} - set(map(self.input, roles)):
            raise self._wrong_inputs()

    def size_of(self, role: str, recipe: Recipe, pictures: Mapping[str, Picture]) -> tuple[int, int]:
        """Returns a mask's size. `pictures` hold the photo, which stands in for an input that was left out."""
        of, photo = getattr(self.input(role), "of", role), pictures["photo"]
        return getattr(recipe, "size", None) or photo.size if of == "canvas" else pictures.get(of, photo).size

    def _wrong_inputs(self) -> InputError:
        return InputError(f"{self.name} takes these pictures: {', '.join(each.role for each in self.inputs)}.")


@dataclass(frozen=True)
class Operation(Signature):
    """Has a `function`, or `prepare` if its pictures share work. They and `direct` take a `Scene`, the recipe, and
    the inputs by role."""

    function: Callable[..., Outcome] | None = None
    _: KW_ONLY
    source_type: SourceType
    prepare: Callable[..., Prepared] | None = None  # gets the recipe's `shared()` form
    direct: Callable[..., Outcome] | None = None  # takes their place at presets whose network draws the picture itself
    needs: Needs | Callable[[Any, Collection[str]], Needs] = Needs()  # or by the recipe and the inputs' roles

    def needs_of(self, recipe: Recipe | None = None, roles: Collection[str] = ()) -> Needs:
        """Returns what the recipe needs with these inputs. Without a recipe, what the defaults need."""
        if isinstance(self.needs, Needs):
            return self.needs
        return self.needs(recipe or self.recipe.model_construct(), roles)
