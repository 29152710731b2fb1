"""An operation's settings. One class checks flags, keywords, HTTP bodies and PNG recipes, and holds the defaults."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from keepform.declarations.flags import INTERNAL, Flag, flag_of
from keepform.declarations.validation import plain_message
from keepform.errors import UsageError
from keepform.files.reading import MAX_PIXELS, MIN_SIDE
from keepform.limits import LONGEST_ASPECT

Side = Annotated[int, Field(ge=MIN_SIDE)]
Term = Annotated[float, Field(gt=0)]
Aspect = tuple[Term, Term]  # width to height
Strength = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
Index = Annotated[int, Field(ge=0), INTERNAL]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Builds it, or raises an InputError that names the flag. None stands for the default."""
        try:
            return cls(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            raise UsageError(plain_message(error.errors()[0], cls, values)) from error

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {name: field.default for name, field in cls.model_fields.items() if not field.is_required()}


class Fitting(Settings):
    """Which model of the photo an operation uses."""

    preset: Literal["fast", "quality", "compact", "paper"] = "fast"
    fit_steps: Annotated[int, Field(ge=1, le=10**7)] | None = None


class Recipe(Settings):
    """An operation's settings. A subclass has its name. Pictures are not settings, but inputs beside them."""

    PER_PICTURE: ClassVar = ("seed", "index", "layer")  # recipes that differ only in these share their preparation

    seed: Annotated[Seed, Flag("Another seed gives other pictures.")] = 0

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

    def shared(self) -> Self:
        """Returns the recipe with the per-picture settings reset, which is the same for all of a call's pictures."""
        return self.model_copy(update={k: v for k, v in self.defaults().items() if k in self.PER_PICTURE})

    def flags(self) -> dict[str, Any]:
        """The command line's options for these settings, by name. Those that are None or False are not typed."""
        given = self.model_dump(exclude_defaults=True)
        flags = {"n": given["index"] + 1 if "index" in given else None}  # picture k of a seed is the last of k + 1
        for name, value in given.items():
            if not (flag := flag_of(type(self), name)).internal:
                flags[flag.name] = True if isinstance(value, bool) else value
        return flags
