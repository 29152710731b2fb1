"""MUSIQ and DB-CNN, which rate a picture alone. They come from pyiqa, whose licence is non-commercial."""

import torch
from torch import Tensor

from keepform.errors import InputError, require_extra

METRICS = ("musiq", "dbcnn")


class Quality:
    """Both networks, with pyiqa's weights trained on KonIQ-10k."""

    def __init__(self, device: torch.device) -> None:
        require_extra("iqa", "pyiqa", needed_by="--iqa")
        import pyiqa

        try:
            self._networks = {name: pyiqa.create_metric(name, device=device) for name in METRICS}
        except OSError as error:
            raise InputError(f"Cannot fetch pyiqa's weights ({error}). Go online, or leave out --iqa.") from error

    def __call__(self, pixels: Tensor) -> dict[str, float]:
        """Scores 1 x 3 x H x W in [0, 1]."""
        return {name: float(network(pixels)) for name, network in self._networks.items()}
