"""pydantic's findings in the command line's words: the flag, its value as it was typed, and what to give instead."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from keepform.declarations.flags import flag_of, schema_of

PAIRS = {"size": ("x", "WxH", "1600x900"), "at": (",", "X,Y", "420,310"), "aspect": (":", "W:H", "16:9")}
KINDS = {"int": "a whole number", "float": "a number", "finite": "a finite number", "bool": "True or False"}
KINDS |= {"string": "text", "tuple": "a list"}
SHOWN = 40  # characters of a value


def plain_message(problem: Mapping[str, Any], model: type[BaseModel], values: Mapping[str, Any]) -> str:
    """Words one problem of a ValidationError, which came from building `model` with `values`."""
    kind, limits = problem["type"], problem.get("ctx", {})
    if kind == "value_error":  # raised by our own checks
        return f"{str(limits['error']).rstrip('.')}."
    name = str(problem["loc"][0])
    flag, value = flag_of(model, name).spelling, values.get(name)
    if kind == "extra_forbidden":
        return f"There is no setting {problem['loc'][-1]} here. Leave it out."
    if value is None:
        return f"{flag} is missing. Give it."
    typed = repr(value) if isinstance(value, str) and not value.isalnum() else as_typed(name, value)
    given = f"{flag} {typed[:SHOWN]}{'...' * (len(typed) > SHOWN)}"
    if kind in ("greater_than_equal", "less_than_equal", "less_than"):
        if name == "size":
            return f"{given} is too small. Give at least {limits['ge']} px a side."
        return f"{given} is out of range. Use {_range(model, name)}."
    if name in PAIRS:
        _, form, example = PAIRS[name]
        whole = "whole " * kind.startswith("int") + "positive " * (kind == "greater_than")
        return f"{given} is not {form}. Give two {whole}numbers, like {example}."
    return {
        "greater_than": f"{given} is out of range. Use a number above {limits.get('gt', 0):g}.",
        "literal_error": f"{given} is unknown. Use {limits.get('expected')}.".replace("'", ""),
        "string_pattern_mismatch": f"{flag} is empty. Give some words, or leave it out.",
        "string_too_long": f"{flag} is too long. Use at most {limits.get('max_length')} characters.",
        "too_long": f"{flag} is given {limits.get('actual_length')} times. Give at most {limits.get('max_length')}.",
        "too_short": f"{flag} is missing. Give at least one.",
    }.get(kind, f"{given} cannot be used. Give {KINDS.get(kind.split('_')[0], 'a value as --help describes')}.")


def _range(model: type[BaseModel], name: str) -> str:
    schema = schema_of(model, name)
    most = schema["exclusiveMaximum"] - 1 if "exclusiveMaximum" in schema else schema.get("maximum")
    return f"{schema['minimum']} or more" if most is None else f"{schema['minimum']} to {most}"


def as_typed(name: str, value: Any) -> str:
    """Returns a setting's value as the command line takes it."""
    if isinstance(value, tuple | list):
        return (PAIRS[name][0] if name in PAIRS else ",").join(as_typed(name, part) for part in value)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
