"""How an operation is declared: its module's `OPERATION` holds its recipe, its inputs and its function.

The recipe checks a command's options, an HTTP body and a PNG's metadata alike, and holds the defaults. Pictures are
not part of it: they travel beside it as inputs, each under a role such as "mask".
"""

import importlib
import pkgutil
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

import keepform.operations
from keepform.errors import InputError, UsageError
from keepform.files.picture import Picture
from keepform.files.reading import MAX_PIXELS, MIN_SIDE
from keepform.operations.core.limits import LONGEST_ASPECT
from keepform.operations.core.validation import plain_message

Side = Annotated[int, Field(ge=MIN_SIDE)]
Term = Annotated[float, Field(gt=0)]
Aspect = tuple[Term, Term]  # width to height
Strength = Annotated[float, Field(ge=0, le=1)]
OPPOSITES = {"shadow": "no_shadow", "complete": "exact_mask"}  # settings that a flag turns off


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Builds it, or raises an InputError that names the flag. None stands for the default."""
        try:
            return cls(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            raise UsageError(plain_message(error.errors()[0], cls, values)) from error


class Fitting(Settings):
    """Which model of the photo an operation uses."""

    preset: Literal["fast", "quality", "compact", "paper"] = "fast"
    fit_steps: Annotated[int, Field(ge=1, le=10**7)] | None = None


class Recipe(Settings):
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0

    @model_validator(mode="after")
    def _size_is_within_limit(self) -> Self:
        if (size := getattr(self, "size", None)) and size[0] * size[1] > MAX_PIXELS:
            limit = f"the limit of {MAX_PIXELS // 10**6} megapixels"
            raise ValueError(f"--size {size[0]}x{size[1]} is past {limit}. Give a smaller one.")
        return self

    @model_validator(mode="after")
    def _aspect_is_within_limit(self) -> Self:
        if (aspect := getattr(self, "aspect", None)) and max(aspect) > LONGEST_ASPECT * min(aspect):
            limit = f"the limit of {LONGEST_ASPECT} to 1"
            raise ValueError(f"--aspect {aspect[0]:g}:{aspect[1]:g} is past {limit}. Give a squarer one.")
        return self

    @property
    def operation(self) -> str:
        return type(self).__name__.lower()

    def flags(self) -> dict[str, Any]:
        """The command line's options for these settings, by name. Those that are None or False are left out."""
        flags = self.model_dump(exclude_defaults=True)
        for setting, opposite in OPPOSITES.items():
            flags[opposite] = flags.pop(setting, True) is False
        return flags


@dataclass(frozen=True)
class Input:
    """A picture that an operation takes beside the photo. Its function gets it as the argument named `role`."""

    role: str
    required: bool = True
    flag: str | None = None  # on the command line. Without one it is an argument, in the order of declaration
    repeats: bool = False  # further ones have the role with a number: mask2, mask3


@dataclass(frozen=True)
class Mask(Input):
    """An input that the function gets as booleans, and that a result's recipe holds whole."""

    flag: str | None = "mask"
    of: str = "photo"  # the role of the picture whose size it has, or "canvas"


@dataclass(frozen=True)
class Signature:
    recipe: type[Recipe]
    inputs: tuple[Input, ...]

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
        """Of a mask. `pictures` hold the photo, which stands in for an input that was left out."""
        of, photo = getattr(self.input(role), "of", role), pictures["photo"]
        return getattr(recipe, "size", None) or photo.size if of == "canvas" else pictures.get(of, photo).size

    def _wrong_inputs(self) -> InputError:
        roles = ", ".join(each.role for each in self.inputs)
        return InputError(f"{self.recipe.__name__.lower()} takes these pictures: {roles}.")


@dataclass(frozen=True)
class Operation(Signature):
    function: Callable[..., Picture]  # takes a `Scene`, the recipe, and the inputs by role


def operation_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(keepform.operations.__path__) if not module.ispkg]


def operation_named(name: str) -> Operation:
    """Imports its module on first use, so that an edit waits only for the libraries that it needs."""
    if name not in operation_names():
        raise InputError(f"There is no operation {name!r}. Use one of: {', '.join(operation_names())}.")
    return importlib.import_module(f"keepform.operations.{name}").OPERATION
