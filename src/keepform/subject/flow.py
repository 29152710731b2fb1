"""Flow matching in diffusers' convention: `noisy = (1 - sigma) clean + sigma noise`, and velocity is `noise - clean`.

The paper's Eq. 1 is the same path with time and sign reversed.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from keepform.progress import Progress, Step, silent
from keepform.subject.backbones import Backbone, Conditions, Text
from keepform.subject.framing import to_image

PREVIEW_SIDE = 256


@dataclass(frozen=True)
class Sampling:
    size: tuple[int, int]  # width and height in pixels
    steps: int
    guidance: float
    seed: int
    negative: Text | None = None  # the empty prompt, where guidance takes a second pass


def noised(clean: Tensor, noise: Tensor, sigma: Tensor) -> tuple[Tensor, Tensor]:
    """The model's input at one `sigma` a sample, and what it should answer."""
    sigma = sigma[:, None, None, None]
    return (1 - sigma) * clean + sigma * noise, noise - clean


def flow_loss(backbone: Backbone, clean: Tensor, noise: Tensor, sigma: Tensor, conditions: Conditions) -> Tensor:
    """Eq. 1, one value a sample."""
    noisy, target = noised(clean.float(), noise, sigma)
    return (backbone.velocity(noisy, sigma, conditions).float() - target).square().mean((1, 2, 3))


@torch.no_grad()
def sample(
    backbone: Backbone, conditions: Conditions, sampling: Sampling, task: str = "Sampling", progress: Progress = silent
) -> Tensor:
    """Samples 1 x 3 x H x W pixels, in whole tokens that are then trimmed to the size asked for."""
    (width, height), device = sampling.size, backbone.runtime.device
    rows, columns = -(-height // backbone.token_side), -(-width // backbone.token_side)
    noisy = backbone.noise(rows, columns, torch.Generator().manual_seed(sampling.seed)).to(device)
    scheduler = backbone.pipeline.scheduler
    sigmas = np.linspace(1, 1 / sampling.steps, sampling.steps)
    scheduler.set_timesteps(sigmas=sigmas, mu=backbone.shift(rows * columns, sampling.steps), device=device)
    scheduler.set_begin_index(0)
    progress(Step(task, 0, sampling.steps))
    for done, timestep in enumerate(scheduler.timesteps, 1):
        sigma = timestep[None].to(noisy.dtype) / 1000
        velocity = backbone.velocity(noisy, sigma, conditions, sampling.guidance)
        if sampling.negative is not None:
            unprompted = backbone.velocity(noisy, sigma, replace(conditions, text=sampling.negative))
            velocity = unprompted + sampling.guidance * (velocity - unprompted)
        preview = partial(_preview, backbone, noisy - sigma * velocity)
        noisy = scheduler.step(velocity, timestep, noisy).prev_sample
        progress(Step(task, done, sampling.steps, preview))
    return backbone.decode_image(noisy)[..., :height, :width]


@torch.no_grad()
def _preview(backbone: Backbone, clean: Tensor) -> np.ndarray:
    image = to_image(backbone.decode_image(clean))
    image.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    return np.asarray(image)
