"""StructDiff's guides (section III-D)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from keepform.diffusion.sampler import Guide, noise_like


def low_pass(images: Tensor, factor: float) -> Tensor:
    size = images.shape[-2:]
    small = F.interpolate(images, [max(1, round(side / factor)) for side in size], mode="bilinear", antialias=True)
    return F.interpolate(small, size, mode="bilinear")


@dataclass(frozen=True)
class FollowLowFrequencies(Guide):
    """Eq. 3: the state's low frequencies become those of the noised reference (ILVR, Choi et al., 2021)."""

    reference: Tensor
    factor: float = 4
    until: float = 0  # the levels below this go unguided
    firm: bool = False  # the estimate follows too, or a network that knows its photo by heart would redraw that

    def edit_noisy(self, noisy: Tensor, sigma: float, rng: np.random.Generator) -> Tensor:
        if sigma < self.until:
            return noisy
        return noisy + low_pass(self.reference + sigma * noise_like(noisy, rng) - noisy, self.factor)

    def edit_clean(self, clean: Tensor, sigma: float, rng: np.random.Generator) -> Tensor:
        return clean + low_pass(self.reference - clean, self.factor) if self.firm else clean


@dataclass(frozen=True)
class KeepRegion(Guide):
    """Eq. 4: where `keep` is 1, the state is the noised reference. The estimate there is the reference."""

    reference: Tensor
    keep: Tensor

    def edit_noisy(self, noisy: Tensor, sigma: float, rng: np.random.Generator) -> Tensor:
        return noisy.lerp(self.reference + sigma * noise_like(noisy, rng), self.keep)

    def edit_clean(self, clean: Tensor, sigma: float, rng: np.random.Generator) -> Tensor:
        return clean.lerp(self.reference, self.keep)


@dataclass
class ClimbScore(Guide):
    """Eq. 2: inside `region`, steps the estimate up a score's gradient.

    The denoiser would undo each step, so only `pull` of its new estimate is taken and the rest is the last guided one.
    """

    gradient: Callable[[Tensor, np.random.Generator], Tensor]
    region: Tensor
    step: float  # root mean square of each step, inside the region
    pull: float
    until: float = 0  # the levels below this go unguided
    firm: bool = False  # the estimate follows too, or a network that knows its photo by heart would redraw that
    last: Tensor | None = None

    def edit_clean(self, clean: Tensor, sigma: float, rng: np.random.Generator) -> Tensor:
        if self.last is not None:
            clean = clean.lerp(self.last, (1 - self.pull) * self.region)
        if sigma >= self.until:
            ascent = self.gradient(clean, rng) * self.region
            size = (ascent.square().mean() / self.region.square().mean()).sqrt()
            clean = (clean + self.step * ascent / size.clamp(min=1e-12)).clamp(-1, 1)
        self.last = clean
        return clean
