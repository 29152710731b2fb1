"""Noise levels, highest first. A level is sigma in `noisy = clean + sigma * noise`, with pixels in [-1, 1]."""

import math

import torch
from torch import Tensor


def geometric(highest: float, lowest: float, levels: int) -> Tensor:
    return torch.logspace(math.log10(highest), math.log10(lowest), levels)


def cosine(levels: int) -> Tensor:
    """Nichol and Dhariwal's DDPM schedule, as sigma = sqrt((1 - alpha_bar) / alpha_bar)."""
    times = torch.linspace(0, 1, levels + 1, dtype=torch.float64)
    curve = torch.cos((times + 0.008) / 1.008 * math.pi / 2) ** 2
    alpha_bar = (curve[1:] / curve[:-1]).clamp(min=0.001).cumprod(0)
    return ((1 - alpha_bar) / alpha_bar).sqrt().flip(0).float()
