"""What the studio was started with. Every job runs under it, and every copied command repeats it."""

from dataclasses import dataclass

from keepform.operations.core.declaration import Fitting


@dataclass(frozen=True)
class Launch:
    fitting: Fitting
    device: str | None
    segmenter: str
    backbone: str | None
    adapters: str | None
    quantize: str | None
