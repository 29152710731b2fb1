"""Denoising a large picture in overlapping windows, as in MultiDiffusion (Bar-Tal et al., 2023)."""

import itertools
import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

DENSITY = 1.6  # windows to each window's length


def in_windows(denoise: Callable[[tuple[slice, slice]], Tensor], like: Tensor, size: list[int], step: int) -> Tensor:
    """The mean of each window's estimate, under a Hann taper. All corners and sides are multiples of `step`."""
    spans, tapers = [], []
    for side, wanted in zip(like.shape[2:], size, strict=True):
        length = min(side, wanted)
        starts = np.linspace(0, (side - length) // step, math.ceil(DENSITY * (side - length) / length) + 1)
        spans.append([slice(start, start + length) for start in (step * np.rint(starts).astype(int)).tolist()])
        tapers.append(torch.hann_window(length + 2, False, device=like.device)[1:-1])
    total, weights, taper = torch.zeros_like(like), like.new_zeros(like.shape[2:]), torch.outer(*tapers)
    for rows, columns in itertools.product(*spans):
        total[..., rows, columns] += taper * denoise((rows, columns))
        weights[rows, columns] += taper
    return total / weights
