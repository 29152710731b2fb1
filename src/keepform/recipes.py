"""One frozen recipe an operation. The same class checks a command's options, an HTTP body and a PNG's metadata.

Pictures are not part of a recipe: they travel beside it as inputs, each under a role such as "mask".
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from keepform.errors import InputError
from keepform.files.reading import MAX_PIXELS, MIN_SIDE
from keepform.perception.hub import TEXT_MODEL
from keepform.placement import Placement
from keepform.validation import plain_message

Side = Annotated[int, Field(ge=MIN_SIDE)]
Strength = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Builds it, or raises an InputError that names the flag. None stands for the default."""
        try:
            return cls(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            raise InputError(plain_message(error.errors()[0], cls, values)) from error


class Fitting(Settings):
    """Which model of the photo an operation uses."""

    preset: Literal["fast", "quality", "paper"] = "fast"
    fit_steps: Annotated[int, Field(ge=1, le=10**7)] | None = None


class Recipe(Settings):
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0

    @model_validator(mode="after")
    def _size_is_within_limit(self) -> Self:
        if (size := getattr(self, "size", None)) and size[0] * size[1] > MAX_PIXELS:
            limit = f"the limit of {MAX_PIXELS // 10**6} megapixels"
            raise ValueError(f"--size {size[0]}x{size[1]} is past {limit}. Give a smaller one.")
        return self

    @property
    def operation(self) -> str:
        return type(self).__name__.lower()


class Generate(Recipe):
    """Inputs: optionally "mask", the subject to keep whole, and "region", where the text applies.

    Without a mask, "mask_found" replaces the default segmenter's answer.
    """

    index: Annotated[int, Field(ge=0)] = 0
    size: tuple[Side, Side] | None = None
    tile: Literal["both", "x", "y"] | None = None
    sampler: Literal["ancestral", "deterministic"] = "ancestral"
    text: Annotated[str, Field(pattern=r"\S", max_length=1000)] | None = None
    text_area: Literal["all", "auto"] = "all"
    text_model: str = TEXT_MODEL
    strength: Strength = 0.6


class Moved(Settings):
    """One object: every place it goes to, and whether it also stays where it is."""

    to: Annotated[tuple[Placement, ...], Field(min_length=1, max_length=64)]
    stay: bool = False


class Move(Recipe):
    """Inputs: "mask", "mask2", ... one an object; optionally "shadow", which replaces the one that is found."""

    objects: Annotated[tuple[Moved, ...], Field(min_length=1, max_length=16)]
    shadow: bool = True
    complete: bool = False  # add the thin parts that the masks missed


class Remove(Recipe):
    """Inputs: "mask", unless `clear` is set; optionally "shadow"."""

    shadow: bool = True
    complete: bool = False
    clear: bool = False  # fill the photo's transparent parts


class Reshape(Recipe):
    """Inputs: "mask" and "outline"."""


class Outpaint(Recipe):
    """Inputs: optionally "mask", what must not be repeated."""

    size: tuple[Side, Side]
    at: tuple[int, int] | None = None


class Paint(Recipe):
    """Inputs: "sketch"."""

    strength: Strength = 0.6


class Harmonize(Recipe):
    """Inputs: "composite" and "mask"."""

    strength: Strength = 0.6


class Stylize(Recipe):
    """Inputs: "content"."""

    strength: Strength = 0.6


class Place(Recipe):
    """Inputs: "subject" and "mask", which is of the subject's photo."""

    at: tuple[float, float] | None = None
    scale: Annotated[float, Field(ge=0.01, le=8)] | None = None
    strength: Strength = 0.6
    shadow: bool = True


RECIPES: dict[str, type[Recipe]] = {
    kind.__name__.lower(): kind
    for kind in (Generate, Move, Remove, Reshape, Outpaint, Paint, Harmonize, Stylize, Place)
}


def mask_role(index: int) -> str:
    return f"mask{index + 1}" if index else "mask"


def is_mask(role: str) -> bool:
    return role.startswith("mask") or role in ("outline", "region", "shadow")
