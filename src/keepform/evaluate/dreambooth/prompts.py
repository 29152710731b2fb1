"""The benchmark's `prompts_and_classes.txt`, or a plain list of prompts in its place."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from keepform.errors import InputError
from keepform.files.text import numbered_lines

LIVE_CLASSES = {"cat", "dog"}  # the benchmark dresses these up, and sets everything else afloat
HEADINGS = {"classes": "classes", "prompts": "objects", "object prompts": "objects", "live subject prompts": "live"}
# The published file is Python source. It is matched, never run.
PYTHON_LINE = re.compile(r"""(['"])(?P<prompt>.+)\1\s*\.format\(.*\)\s*,?\s*\]?""")
PYTHON_BRACKET = re.compile(r"\w+\s*=\s*\[|\]")
CLASS_SLOT = re.compile(r"\{0\}\s+\{1\}|\{1?\}")  # {0} is DreamBooth's rare token, which only fine-tuning needs


@dataclass(frozen=True)
class Prompts:
    classes: dict[str, str] = field(default_factory=dict)
    objects: list[str] = field(default_factory=list)
    live: list[str] = field(default_factory=list)

    def for_class(self, kind: str) -> list[str]:
        templates = self.live if self.live and kind.lower() in LIVE_CLASSES else self.objects or self.live
        return [template.replace("{}", kind) for template in templates]


def read_prompts(path: Path) -> Prompts:
    """Reads the benchmark's file, or a plain list of one prompt a line, with {} for the subject's class."""
    prompts, section = Prompts(), "objects"
    for number, text in (line for line in numbered_lines(path) if not line[1].startswith("#")):
        text = " ".join(text.split())
        if text.lower() in HEADINGS:
            section = HEADINGS[text.lower()]
        elif section == "classes":
            name, _, kind = (part.strip() for part in text.partition(","))
            if not kind:
                raise InputError(f"{path}, line {number}: write a subject's folder and its class, like dog2,dog.")
            prompts.classes[name] = kind
        elif not PYTHON_BRACKET.fullmatch(text):
            prompt = CLASS_SLOT.sub("{}", match["prompt"] if (match := PYTHON_LINE.fullmatch(text)) else text)
            if "{}" not in prompt or "{0}" in prompt or ".format(" in prompt:
                raise InputError(
                    f"{path}, line {number}: cannot use {text[:60]!r} as a prompt. "
                    "Write one a line, with {} for the subject's class, like: a {} in the snow"
                )
            (prompts.live if section == "live" else prompts.objects).append(prompt)
    if not prompts.objects and not prompts.live:
        raise InputError(f"{path} holds no prompts. Write one a line, like: a {{}} in the snow")
    return prompts
