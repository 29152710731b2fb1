"""Flags and value types that several commands share."""

import math
import re
from typing import Any

import click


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


SIZE = Numbers("WxH", "1600x900", int)

seed = click.option("--seed", type=click.IntRange(0, 2**63 - 1), default=0, help="Another seed gives other pictures.")
device = click.option("--device", help="cpu, cuda, cuda:1 or mps. Default: the best one present.")
force = click.option("--force", is_flag=True, help="Replace files that already exist.")
output = click.option("-o", "--output", metavar="PATH", help="A file if it has a suffix, else a folder.")
