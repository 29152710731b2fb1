"""The one sampling loop."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

Denoiser = Callable[[Tensor, float], Tensor]
"""(noisy, sigma) -> clean estimate, with any conditions already bound."""


class Guide:
    """Steers sampling. Subclasses edit the noisy state, the clean estimate, or both."""

    def edit_noisy(self, noisy: Tensor, sigma: float, rng: np.random.Generator) -> Tensor:
        return noisy

    def edit_clean(self, clean: Tensor, sigma: float, rng: np.random.Generator) -> Tensor:
        return clean


def noise_like(image: Tensor, rng: np.random.Generator) -> Tensor:
    """Drawn by NumPy, so that a seed means the same noise on every device."""
    noise = torch.from_numpy(rng.standard_normal(tuple(image.shape), dtype=np.float32))
    return noise.to(image.device, non_blocking=image.is_cuda)  # a blocking copy would wait for the last level


def sample(
    denoiser: Denoiser,
    start: Tensor,
    sigmas: Tensor,
    rng: np.random.Generator,
    guides: Sequence[Guide] = (),
    ancestral: bool = True,
) -> Iterator[Tensor]:
    """Adds the first level's noise to `start`, then yields the clean estimate at each level.

    Ancestral steps are DDPM's (Ho et al., 2020). The others are DDIM's (Song et al., 2021), which draw no more noise.
    """
    levels = [*sigmas.tolist(), 0.0]
    noisy = start + levels[0] * noise_like(start, rng)
    for sigma, next_sigma in itertools.pairwise(levels):
        for guide in guides:
            noisy = guide.edit_noisy(noisy, sigma, rng)
        with torch.no_grad():
            clean = denoiser(noisy, sigma)
        for guide in guides:
            clean = guide.edit_clean(clean, sigma, rng)
        yield clean
        ratio = next_sigma / sigma
        if ancestral:
            noisy = clean.lerp(noisy, ratio**2) + next_sigma * math.sqrt(1 - ratio**2) * noise_like(start, rng)
        else:
            noisy = clean.lerp(noisy, ratio)
