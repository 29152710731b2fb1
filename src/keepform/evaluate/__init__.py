"""Both papers' evaluation, over any method's pictures. Each function returns a `Report`.

`protocols` say what is compared with what, `metrics` hold the arithmetic, `judging` talks to a vision-language
model, and `dreambooth` reads that benchmark and renders its grid.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from keepform.evaluate.metrics.fidelity import psnr, ssim
    from keepform.evaluate.metrics.sifid import sifid
    from keepform.evaluate.metrics.structure import structure
    from keepform.evaluate.protocols.agreement import agreement
    from keepform.evaluate.protocols.control import control
    from keepform.evaluate.protocols.judge import judge
    from keepform.evaluate.protocols.subject import subject
    from keepform.evaluate.protocols.variations import variations
    from keepform.evaluate.report import Report

__all__ = ["Report", "agreement", "control", "judge", "psnr", "sifid", "ssim", "structure", "subject", "variations"]

_HOMES = {
    "Report": "report",
    "psnr": "metrics.fidelity",
    "ssim": "metrics.fidelity",
    "sifid": "metrics.sifid",
    "structure": "metrics.structure",
    **{name: f"protocols.{name}" for name in ("agreement", "control", "judge", "subject", "variations")},
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that what runs no model does not wait for torch."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
