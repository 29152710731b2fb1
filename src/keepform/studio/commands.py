"""The command that writes the same file as a job."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from keepform.declarations.settings import Recipe
from keepform.declarations.validation import as_typed
from keepform.perception.hub import SEGMENTER
from keepform.runner import operation_named
from keepform.studio.launch import Launch
from keepform.studio.orders import Subject, signature_of


def command_for(recipe: Recipe, files: Mapping[str, Path], output: str, launch: Launch) -> str:
    """Returns the quoted command line. `files` are absolute, by role, the photo among them."""
    signature = signature_of(recipe.operation)
    given = [each for each in signature.inputs if each.role in files]
    flags = recipe.flags() | {each.flag: files[each.role] for each in given if each.flag}
    further = sorted(files.keys() - {"photo", *(each.role for each in given)}, key=lambda role: (len(role), role))
    arguments = [str(files[role]) for role in ("photo", *(each.role for each in given if not each.flag))]
    if isinstance(recipe, Subject):
        flags |= {"backbone": launch.backbone, "adapters": launch.adapters, "quantize": launch.quantize}
        # After --, a prompt that starts with a dash is still a prompt.
        before, after = ["subject", "generate"], ["--", *arguments, str(flags.pop("prompt"))]
    else:
        flags |= launch.fitting.model_dump(exclude_defaults=True)
        if operation_named(recipe.operation).needs_of(recipe, files).analysis and launch.segmenter != SEGMENTER:
            flags["segmenter"] = launch.segmenter
        before, after = [recipe.operation, *arguments], []
    words = ["keepform", *before]
    for name, value in [
        *flags.items(),
        *((str(signature.input(role).flag), files[role]) for role in further),
        ("device", launch.device),
        ("o", output),
    ]:
        if value is not None and value is not False:
            words.append(f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}")
            words += [] if value is True else [as_typed(name, value)]
    return " ".join(map(_for_powershell if os.name == "nt" else shlex.quote, words + after))


def _for_powershell(word: str) -> str:
    """Quotes a word for PowerShell, which also ends a string at a curly quote, and drops a bare --."""
    if word != "--" and re.fullmatch(r"[\w-]+", word, re.ASCII):
        return word
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
