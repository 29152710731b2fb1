"""One photo in, new pictures out that keep its structure.

Each command is one function here, or in `keepform.subject`, `keepform.dataset` or `keepform.evaluate`. They are
imported on first use, so that the command line starts without waiting for torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

from keepform.errors import FolderError, InputError

if TYPE_CHECKING:
    from keepform.api.cutouts import cutout
    from keepform.api.edits import harmonize, outpaint, paint, place, stylize
    from keepform.api.objects import mask, move, remove, reshape
    from keepform.api.reframing import reframe
    from keepform.api.replaying import replay
    from keepform.api.restoring import restore
    from keepform.api.variations import fit, generate
    from keepform.results import Result

_HOMES = {
    "api.cutouts": ["cutout"],
    "api.edits": ["harmonize", "outpaint", "paint", "place", "stylize"],
    "api.objects": ["mask", "move", "remove", "reshape"],
    "api.reframing": ["reframe"],
    "api.replaying": ["replay"],
    "api.restoring": ["restore"],
    "api.variations": ["fit", "generate"],
    "results": ["Result"],
}

__all__ = [
    "FolderError",
    "InputError",
    "Result",
    "cutout",
    "fit",
    "generate",
    "harmonize",
    "mask",
    "move",
    "outpaint",
    "paint",
    "place",
    "reframe",
    "remove",
    "replay",
    "reshape",
    "restore",
    "stylize",
]


def __getattr__(name: str) -> Any:
    if name in ("dataset", "evaluate", "studio", "subject"):
        return importlib.import_module(f"{__name__}.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
