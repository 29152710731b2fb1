"""Flags and value types that several commands share."""

import functools
import math
import re
from collections.abc import Callable
from typing import Any

import click

from keepform.cli.streams import Command, Group
from keepform.perception.analysis.models import DEFAULTS


class Numbers(click.ParamType):
    """A fixed count of numbers written like `form`: WxH, X,Y or X0,Y0,X1,Y1."""

    def __init__(self, form: str, example: str, kind: type = float) -> None:
        self.name, self.example, self.kind = form, example, kind

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[float, ...]:
        if isinstance(value, tuple):
            return value
        try:
            numbers = tuple(self.kind(part) for part in re.split("[,xX\u00d7]", value))
        except ValueError:
            numbers = ()
        if len(numbers) != len(re.split("[,x]", self.name)) or not all(map(math.isfinite, numbers)):
            self.fail(f"{value!r} is not {self.name}. Write it like {self.example}.", param, ctx)
        return numbers


# Each use gets a decorator of its own, since click's keeps the first docstring that it sees.
def command(function: Callable[..., Any]) -> Command:
    return click.command(cls=Command)(function)


def group(function: Callable[..., Any]) -> Group:
    return click.group(cls=Group)(function)


def picture_command(function: Callable[..., Any]) -> Command:
    """Decorates a command whose result can go to standard output."""
    return click.command(cls=Command, pipes=True)(function)


SIZE = Numbers("WxH", "1600x900", int)
PRESET = click.Choice(["fast", "quality", "compact", "paper"])

seed = click.option("--seed", type=click.IntRange(0, 2**63 - 1), default=0, help="Another seed gives other pictures.")
device = click.option("--device", help="cpu, cuda, cuda:1 or mps. Default: the first that works.")
anchor = click.option(
    "--anchor",
    type=click.Choice(["base", "centre"]),
    default="base",
    help="What --scale keeps in place. Default: base.",
)
quantize = click.option("--quantize", type=click.Choice(["int8", "nf4"]), help="Hold the backbone in 8 or 4 bits.")
force = click.option("--force", is_flag=True, help="Replace files that already exist.")
OUTPUT = "A file if it has a suffix, else a folder; - for standard output."
output = click.option("-o", "--output", metavar="PATH", help=OUTPUT)


def together(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda function: functools.reduce(lambda wrapped, decorate: decorate(wrapped), decorators[::-1], function)


def params_of(*decorators: Callable[[Any], Any]) -> list[click.Parameter]:
    return command(together(*decorators)(lambda: None)).params


POINT = Numbers("X,Y", "420,310")

photo = click.argument("photo")
output_or_out = click.option("-o", "--output", default="out/", metavar="PATH", help=f"{OUTPUT} Default: out/")
keep_text = click.option("--keep-text", is_flag=True, help="Keep the photo's caption and other tools' text.")
find = click.option(
    "--find",
    metavar="LABEL",
    multiple=True,
    help="Select everything of a name, such as person, text or lamp. Repeatable.",
)
adjusting = together(
    click.option(
        "--invert/--no-invert",
        default=None,
        help="Select the rest: what is black or transparent in a mask. --no-invert: white, even all around a shape.",
    ),
    click.option("--grow", type=int, default=0, metavar="PX", help="Widen the selection. Negative shrinks it."),
)
prompt = together(
    click.option("--point", "points", type=POINT, multiple=True, help="A point on the object. Repeat for more."),
    click.option("--exclude", type=POINT, multiple=True, help="A point that is not on the object."),
    click.option("--box", type=Numbers("X0,Y0,X1,Y1", "100,80,620,700"), help="A box around the object."),
    adjusting,
)


def fitting(hidden: bool = False) -> Callable[[Any], Any]:
    option = functools.partial(click.option, hidden=hidden)
    return together(
        option("--preset", type=PRESET, help="Default: fast. At compact and paper, the network draws the picture."),
        option("--fit-steps", type=int, metavar="N", help="Fit for this many steps instead of the preset's."),
        option("--model", metavar="FILE", help="A model saved by `keepform fit -o`, instead of the cached one."),
    )


def model_flags(help: str, metavar: str, hidden: bool = False) -> Callable[[Any], Any]:
    """Returns a flag for each of the analysis's models that comes from the hub."""
    roles = (role for role, name in DEFAULTS.items() if "/" in name)
    return together(
        *(click.option(f"--{role}", metavar=metavar, hidden=hidden, help=help.format(role=role)) for role in roles)
    )


def analysing(hidden: bool = False) -> Callable[[Any], Any]:
    purpose = "Find the photo's things with pretrained models."
    return together(
        click.option("--analysis/--no-analysis", default=None, hidden=hidden, help=purpose),
        model_flags("Another {role} model: hub id or folder.", "ID", hidden),
    )
