"""Fitting a network to random crops of one small image."""

import copy
import threading

import numpy as np
import torch
from torch import Tensor

from keepform.diffusion import schedules
from keepform.diffusion.sampler import noise_like
from keepform.scene.losses import Objective
from keepform.scene.network import Network
from keepform.scene.optimiser import Optimiser
from keepform.scene.presets import Preset

HIGHEST_SIGMA, LOWEST_SIGMA = 14.0, 0.4  # training at finer noise breaks objects up; the detail pass supplies it
GOLDEN = 0.6180339887  # steps by this visit the noise levels more evenly than random draws
LONGEST_CROP = 2  # times the draft's side: bounds a step's cost on panoramas
LEAN = 0.4
WARM_UP = 30

_seeding = threading.Lock()


def sigmas_of(preset: Preset, levels: int | None = None) -> Tensor:
    if preset.schedule == "cosine":
        return schedules.cosine(preset.levels)
    return schedules.geometric(HIGHEST_SIGMA, LOWEST_SIGMA, levels or preset.levels)


def new_network(preset: Preset, channels: int) -> Network:
    """The same initial weights every time, leaving the caller's random state alone."""
    with _seeding, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        return Network(preset.architecture, channels)


class Trainer:
    """Takes one step at a time. A step's randomness depends on its number alone, so a resumed fit is exact.

    `image` is C x H x W, colours first. With `start`, that network is adapted to the layout's mask.
    """

    def __init__(
        self, image: Tensor, layout: Tensor, colours: int, preset: Preset, start: Network | None = None
    ) -> None:
        self.image, self.layout, self.preset, self.adapting = image, layout, preset, start is not None
        self.steps, self.done = preset.mask_steps if self.adapting else preset.steps, 0
        self.network = (copy.deepcopy(start) if start else new_network(preset, len(image))).to(image.device)
        self.network.mean.copy_(image.mean((1, 2), keepdim=True))
        self.foreground = (layout[2] if self.adapting else torch.ones_like(layout[2]))[None]
        self.objective = Objective(preset, colours).to(image.device)
        self.optimiser = Optimiser(self.network, preset.optimiser == "muon")
        self.sigmas = sigmas_of(preset, 1000).to(image.device)
        sides = [min(image.shape[1:])] * 2 if preset.square_crops else list(image.shape[1:])
        stride = preset.architecture.stride
        self.crop = [
            min(int(share * side), LONGEST_CROP * preset.draft_side) // stride * stride
            for share, side in zip(preset.crop, sides, strict=True)
        ]

    def state(self) -> dict[str, Tensor]:
        """The live tensors that, with `done`, are the whole fit so far."""
        parts = {"network": self.network.state_dict(), "optimiser": self.optimiser.state()}
        return {f"{part}.{name}": tensor for part, tensors in parts.items() for name, tensor in tensors.items()}

    @torch.enable_grad()
    def step(self) -> Tensor:
        """Returns the loss."""
        rng = np.random.default_rng([self.adapting, self.done])
        windows = [self._window(rng) for _ in range(self.preset.batch)]
        clean, layout, foreground = (
            torch.stack([x[window] for window in windows]) for x in (self.image, self.layout, self.foreground)
        )
        turns = (self.done * GOLDEN + np.arange(len(windows)) / len(windows)) % 1
        sigma = self.sigmas[(turns * len(self.sigmas)).astype(int)]
        # Adapting is mostly about the layout, so there the shares are the other way round.
        placed = (self.done % self.preset.layout_every == 0) != self.adapting
        position = self.network.embed(layout) if placed else None
        estimate = self.network(clean + sigma.view(-1, 1, 1, 1) * noise_like(clean, rng), sigma, position)
        loss = self.objective(estimate, clean, foreground)
        loss.backward()
        self.optimiser.step(self._rate())
        self.done += 1
        return loss.detach()

    def _window(self, rng: np.random.Generator) -> tuple[slice, ...]:
        """Crops lean against the edges, whose content uniform crops would so rarely show that drafts lose it."""
        window = [slice(None)]
        for side, crop in zip(self.image.shape[1:], self.crop, strict=True):
            lean = LEAN * min(side - crop, crop)
            start = round(np.clip(rng.uniform(-lean, side - crop + lean), 0, side - crop))
            window.append(slice(start, start + crop))
        return tuple(window)

    def _rate(self) -> float:
        if self.preset.optimiser == "adam":
            return self.preset.rate
        return self.preset.rate * min(1, (self.done + 1) / WARM_UP, 2 * (1 - self.done / self.steps))
