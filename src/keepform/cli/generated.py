"""Commands whose flags follow from a declaration."""

import importlib
import inspect
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import click

from keepform.cli import options
from keepform.cli.bars import run_and_print
from keepform.cli.streams import PICTURE, Command
from keepform.errors import InputError

if TYPE_CHECKING:
    from keepform.declarations.operation import Input, Operation
    from keepform.declarations.settings import Settings

Decorator = Callable[[Any], Any]
KINDS = {"integer": int, "number": float, "string": str}


class DeclaredCommand(Command):
    """Gets options from `declared`. Those that it is given come first, and replace those of the same names.

    Declarations are imported only when the command is used, so that `keepform --help` stays quick.
    """

    def __init__(self, name: str, declared: Callable[[], Iterator[Decorator]], **settings: Any) -> None:
        super().__init__(name, **settings)
        self._own, self._declared = vars(self).pop("params"), declared

    @cached_property
    def params(self) -> list[click.Parameter]:  # type: ignore[override]
        own = {param.name for param in self._own}
        return [*self._own, *(param for param in options.params_of(*self._declared()) if param.name not in own)]


class OperationCommand(DeclaredCommand):
    """Calls the public function of its name. A `callback` gets that function's keywords, and returns them changed."""

    def __init__(self, name: str, callback: Callable[..., dict[str, Any]] = dict, **settings: Any) -> None:
        super().__init__(name, self._decorators, callback=self._run, pipes=True, **settings)
        self._adjusted = callback

    @cached_property
    def _operation(self) -> "Operation":
        from keepform.runner import operation_named

        return operation_named(str(self.name))

    @cached_property
    def _function(self) -> Callable[..., Any]:
        return getattr(importlib.import_module(f"keepform.api.{self.name}"), str(self.name))

    def _decorators(self) -> Iterator[Decorator]:
        from keepform.declarations.operation import Selected

        operation, needs = self._operation, self._operation.needs_of()
        selected = [each for each in operation.inputs if isinstance(each, Selected)]
        yield options.photo
        for name in operation.recipe.model_fields:
            if name != "seed":
                yield from setting_option(operation.recipe, name)
        for each in operation.inputs:
            yield _input(each, f"White selects {each.help}." if each in selected else each.help)
        if selected:
            yield from [options.find] * ("find" in inspect.signature(self._function).parameters)
            yield options.prompt
        yield from (options.output_or_out, *setting_option(operation.recipe, "seed"), options.keep_text, options.force)
        # Flags that a command has no use for are accepted, so that a script can give the same ones to all.
        yield options.analysing(hidden=not (needs.analysis or selected))
        yield options.device
        yield options.fitting(hidden=not (needs.fit or operation.direct))

    def _run(self, **values: Any) -> None:
        for name in self._operation.recipe.model_fields:
            if values.pop(f"no_{name}", False):
                if values.get(name):
                    raise InputError(f"--{name} and --no-{name} contradict each other. Give one.")
                values[name] = False
        given = {name: value for name, value in values.items() if value is not None and value != ()}
        run_and_print(self._function, **self._adjusted(**given))


def _input(declared: "Input", help: str) -> Decorator:
    if not declared.flag:
        return click.argument(declared.role, type=PICTURE, required=declared.required)
    from keepform.declarations.operation import Selected

    selects = isinstance(declared, Selected)
    return click.option(
        f"--{declared.flag}",
        declared.flag + "s" * (declared.repeats and not selects),
        type=PICTURE,
        metavar="FILE",
        multiple=declared.repeats,
        required=declared.required and not selects,
        help=help,
    )


def setting_option(recipe: "type[Settings]", name: str) -> Iterator[Decorator]:
    from keepform.declarations.flags import flag_of, schema_of
    from keepform.declarations.validation import PAIRS

    if not (flag := flag_of(recipe, name)).help:
        return
    schema, default = schema_of(recipe, name), recipe.defaults().get(name)
    if schema["type"] == "boolean":
        yield click.option(flag.spelling, is_flag=True, help=flag.help)
        return
    kind: Any = click.Choice(schema["enum"]) if "enum" in schema else KINDS.get(schema["type"])
    if schema["type"] == "array":
        kind = options.Numbers(*PAIRS[name][1:], KINDS[schema["prefixItems"][0]["type"]])
    yield click.option(
        flag.spelling, name, type=kind, default=default, show_default=True, metavar=flag.metavar, help=flag.help
    )
