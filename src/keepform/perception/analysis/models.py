"""Which pretrained models analyse a photo."""

import os
from collections.abc import Mapping

from keepform.perception.hub import DETECTOR, ENCODER, FOREGROUND, SEGMENTER, TEXT_MODEL

Models = Mapping[str, str]
"""A hub id or a folder for each role. A role that is absent does not run."""

DEFAULTS: Models = {
    "detector": DETECTOR,
    "encoder": ENCODER,
    "segmenter": SEGMENTER,
    "foreground": FOREGROUND,
    "namer": TEXT_MODEL,
    "reader": "RapidOCR",
}


def chosen_models(wanted: bool | None = None, segmenter: str | None = None) -> Models:
    """None stands for the default. By default they are `wanted`, unless `KEEPFORM_ANALYSIS` is 0."""
    if wanted is None:
        wanted = os.environ.get("KEEPFORM_ANALYSIS") != "0"
    names = {"segmenter": segmenter, "foreground": os.environ.get("KEEPFORM_FOREGROUND")}
    return {role: os.fspath(names.get(role) or name) for role, name in DEFAULTS.items()} if wanted else {}
