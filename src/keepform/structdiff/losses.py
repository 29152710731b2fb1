"""StructDiff's training objective (Eqs. 5 to 9)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from keepform.perception.vgg import VggFeatures
from keepform.structdiff.accel.convolution import operand
from keepform.structdiff.precision import autocast
from keepform.structdiff.presets import Preset

VGG_STAGES = 2  # at a draft's size, deeper stages have only a few cells
LEAST_ERROR = 1e-5


def sobel(image: Tensor) -> Tensor:
    """Horizontal then vertical responses of each channel, without the border."""
    across, down = image[..., 2:] - image[..., :-2], image[..., 2:, :] - image[..., :-2, :]
    return torch.cat(
        [
            across[..., :-2, :] + 2 * across[..., 1:-1, :] + across[..., 2:, :],
            down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:],
        ],
        1,
    )


def _channels_last(colour: Tensor) -> Tensor:
    return operand(colour.expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last))


class Objective(nn.Module):
    """Mean squared error, plus the Sobel and VGG terms inside the foreground."""

    def __init__(self, preset: Preset, colours: int) -> None:
        super().__init__()
        self.preset, self.colours = preset, colours
        self.vgg = VggFeatures(VGG_STAGES) if preset.vgg_weight else None

    def forward(self, estimate: Tensor, clean: Tensor, foreground: Tensor, mixed: bool = False) -> Tensor:
        error = (estimate - clean).square().mean((1, 2, 3))
        loss = ((error + LEAST_ERROR).log() if self.preset.log_loss else error).mean()
        if self.preset.sobel_weight:
            edges = sobel((estimate - clean)[:, : self.colours]) * foreground[..., 1:-1, 1:-1]
            loss = loss + self.preset.sobel_weight * edges.abs().mean()
        if self.vgg is not None:
            with autocast(clean.device, mixed):
                ours, theirs = (self.vgg(_channels_last(x[:, : self.colours])) for x in (estimate, clean))
            for depth, (a, b) in enumerate(zip(ours, theirs, strict=True)):
                inside = F.avg_pool2d(foreground, 2**depth)
                loss = loss + self.preset.vgg_weight / VGG_STAGES * ((a - b) * inside).abs().mean()
        return loss
