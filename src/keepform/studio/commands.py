"""The command that writes the same file as a job."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from keepform.perception.hub import SEGMENTER
from keepform.recipes import Generate, Move, Recipe, Remove
from keepform.studio.launch import Launch
from keepform.studio.orders import Subject

ARGUMENTS = ("photo", "sketch", "composite", "content", "subject")
FLAGS = {"outline": "to"}  # where a flag is not named after its role


def command_for(recipe: Recipe, files: Mapping[str, Path], output: str, launch: Launch) -> str:
    """`files` are absolute, by role, the photo among them."""
    flags = {FLAGS.get(role, role): path for role, path in files.items() if role not in ARGUMENTS} | _flags(recipe)
    arguments = [str(files[role]) for role in ARGUMENTS if role in files]
    if isinstance(recipe, Subject):
        flags |= {"backbone": launch.backbone, "adapters": launch.adapters, "quantize": launch.quantize}
        # After --, a prompt that starts with a dash is still a prompt.
        before, after = ["subject", "generate"], ["--", *arguments, str(flags.pop("prompt"))]
    else:
        flags |= launch.fitting.model_dump(exclude_defaults=True)
        if isinstance(recipe, Generate) and launch.segmenter != SEGMENTER:
            flags["segmenter"] = launch.segmenter
        before, after = [recipe.operation, *arguments], []
    words = ["keepform", *before]
    for name, value in (flags | {"device": launch.device, "o": output}).items():
        if value is not None and value is not False:
            words.append(f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}")
            words += [] if value is True else [_spelled(value, "x" if name == "size" else ",")]
    return " ".join(map(_for_powershell if os.name == "nt" else shlex.quote, words + after))


def _flags(recipe: Recipe) -> dict[str, Any]:
    flags = recipe.model_dump(exclude_defaults=True)
    if flags.pop("shadow", True) is False:
        flags["no_shadow"] = True
    if isinstance(recipe, Move | Remove):
        flags["exact_mask"] = not flags.pop("complete", False)
    if isinstance(recipe, Move):
        del flags["objects"]
        to = recipe.objects[0].to[0]
        flags |= {"by": to.by, "scale": None if to.scale == 1 else to.scale, "rotate": to.rotate or None}
        flags["anchor"] = None if to.scale == 1 else "centre"  # `by` already holds what keeps the base in place
        flags |= {"flip": to.flip, "copy": recipe.objects[0].stay}
    if isinstance(recipe, Generate):
        # Picture k of a seed is the last of k + 1.
        flags |= {"index": None, "n": recipe.index + 1, "tile": recipe.tile == "both"}
        flags["tile_axis"] = None if recipe.tile == "both" else recipe.tile
    return flags


def _spelled(value: Any, separator: str) -> str:
    if isinstance(value, tuple):
        return separator.join(_spelled(part, separator) for part in value)
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _for_powershell(word: str) -> str:
    """PowerShell also ends a quoted string at a curly quote, and drops a bare --."""
    if word != "--" and re.fullmatch(r"[\w-]+", word, re.ASCII):
        return word
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
