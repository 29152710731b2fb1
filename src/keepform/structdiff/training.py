"""Fitting a network to random crops of one small image."""

import copy
import threading
from functools import cached_property, partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from keepform.diffusion import schedules
from keepform.structdiff.accel.graphs import Recorder, Replayer
from keepform.structdiff.crops import random_window, rearranged, spliced
from keepform.structdiff.losses import Objective
from keepform.structdiff.network import Network
from keepform.structdiff.optimiser import Optimiser
from keepform.structdiff.precision import fits_in_bfloat16
from keepform.structdiff.presets import GOLDEN, Preset

LONGEST_CROP = 2  # times the draft's side: bounds a step's cost on panoramas
HEIGHT_JITTER = 0.05
RAMP = 30  # steps over which Muon's rate rises

_seeding = threading.Lock()


def sigmas_of(preset: Preset, levels: int | None = None) -> Tensor:
    if preset.schedule == "cosine":
        return schedules.cosine(preset.levels)
    return schedules.geometric(*preset.noise, levels or preset.levels)


def new_network(preset: Preset, channels: int) -> Network:
    """The same initial weights every time, leaving the caller's random state alone."""
    with _seeding, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        return Network(preset.architecture, channels)


class Trainer:
    """Takes one step at a time. A step's randomness depends on its number alone, so a resumed fit is exact.

    `image` is C x H x W, colours first. With `start`, that network is adapted to the layout's mask.
    With `plate`, the image without its subject, crops also show the subject in other places.
    On CUDA, steps are replayed from graphs, and `mixed` precision is on where it gains.
    """

    def __init__(
        self,
        image: Tensor,
        layout: Tensor,
        colours: int,
        preset: Preset,
        start: Network | None = None,
        plate: Tensor | None = None,
    ) -> None:
        self.image, self.layout, self.preset, self.adapting = image, layout, preset, start is not None
        self.steps, self.done = preset.mask_steps if self.adapting else preset.steps, 0
        self.network = (copy.deepcopy(start) if start else new_network(preset, len(image))).to(image.device)
        self.network.mean.copy_(image.mean((1, 2), keepdim=True))
        foreground = layout[2:] if self.adapting or preset.layouts_only else torch.ones_like(layout[2:])
        layers = [torch.cat([image, layout, foreground])]
        self._moved = None if plate is None or not layout[2].any() else layout[2].cpu().numpy() > 0
        if plate is not None:
            layers.append(torch.cat([plate, layout[:2], torch.zeros_like(layout[:2])]))
        self.pixels = torch.cat([layer.flatten(1).T for layer in layers])  # a row each
        self.objective = Objective(preset, colours).to(image.device)
        self.optimiser = Optimiser(self.network, preset.optimiser == "muon")
        self.sigmas = sigmas_of(preset, 1000).numpy()
        self.loss, self.mixed = image.new_zeros(()), fits_in_bfloat16(image.device, preset.architecture.width)
        self.warm_up = 2 * max(1, preset.layout_every)  # steps that show each kind at least twice
        self.replayer = Replayer(Recorder(image.device), image.device, self.warm_up) if image.is_cuda else None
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

    def step(self) -> Tensor:
        """Returns the loss."""
        # Adapting is mostly about the layout, so there the shares are the other way round.
        with_layout = bool(every := self.preset.layout_every) and (self.done % every == 0) != self.adapting
        with_layout |= self.preset.heights
        if self.replayer:
            self.replayer.run(with_layout, partial(self.learn, with_layout), self.choices())
        else:
            self.learn(with_layout, *(choice.to(self.image.device) for choice in self.choices()))
        self.done += 1
        return self.loss.clone()

    def choices(self) -> list[Tensor]:
        """All that sets this step apart, made on the host: the crops' pixel numbers, sigmas, noise and the rate."""
        rng, batch = np.random.default_rng([self.adapting, self.done]), self.preset.batch
        crops = np.stack([self._cropped(rng) for _ in range(batch)])
        turns = (self.done * GOLDEN + np.arange(batch) / batch) % 1
        sigma = self.sigmas[(turns * len(self.sigmas)).astype(int)]
        noise = rng.standard_normal((batch, len(self.image), *self.crop), dtype=np.float32)
        return [torch.from_numpy(array) for array in (crops, sigma, noise, np.array(self._rate(), np.float32))]

    @torch.enable_grad()
    def learn(self, with_layout: bool, crops: Tensor, sigma: Tensor, noise: Tensor, rate: Tensor) -> None:
        """What a CUDA graph replays. It must read nothing from the host, nor wait for the device."""
        cropped = self.pixels.index_select(0, crops.flatten()).unflatten(0, crops.shape).permute(0, 3, 1, 2)
        clean, layout, foreground = cropped.contiguous().split([len(self.image), len(self.layout), 1], 1)
        if self.preset.heights:  # roughly, or it could recall the photo row by row. Any one value of noise will do
            layout = F.pad(layout[:, 1:2] + HEIGHT_JITTER * noise[:, :1, :1, :1], (0, 0, 0, 0, 1, 1))
        position = self.network.embed(layout) if with_layout else None
        estimate = self.network(clean + sigma.view(-1, 1, 1, 1) * noise, sigma, position, mixed=self.mixed)
        loss = self.objective(estimate, clean, foreground, self.mixed)
        self.optimiser.step(loss, rate, with_layout)
        self.loss.copy_(loss.detach())

    @cached_property
    def _host_image(self) -> np.ndarray:
        return self.image.permute(1, 2, 0).contiguous().cpu().numpy()

    def _cropped(self, rng: np.random.Generator) -> np.ndarray:
        step = self.preset.architecture.stride if self.preset.aligned_crops else 1
        window = random_window(shape := (self.image.shape[1], self.image.shape[2]), self.crop, step, rng)
        if self.preset.splices and rng.random() < self.preset.splices:
            return spliced(self._host_image, window, step, rng)
        numbers = (
            np.arange(shape[0] * shape[1]).reshape(shape)
            if self._moved is None
            else rearranged(self._moved, window, rng)
        )
        return numbers[window]

    def _rate(self) -> float:
        if self.preset.optimiser == "adam":
            return self.preset.rate
        return self.preset.rate * min(1, (self.done + 1) / RAMP, 2 * (1 - self.done / self.steps))
