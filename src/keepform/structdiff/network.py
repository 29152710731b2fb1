"""StructDiff's fully convolutional denoiser (sections III-B and III-C)."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from keepform.structdiff.accel.convolution import NO_WRAP, Wrap, depthwise, operand, padded
from keepform.structdiff.precision import autocast
from keepform.structdiff.presets import Architecture

SIGMA_DATA = 0.5  # the usual deviation of a photo's pixels, in [-1, 1]
SIGMA_RESIDUALS = 0.1, 0.02  # of brightness and of colour: what an estimate lacks, before the gates have learnt
GATE_RANGE = 4.0
TIME_WAVES = 16


class Dense(nn.Linear):
    """A size x size convolution between all channels, of H x W x N x C features."""

    def __init__(self, inputs: int, outputs: int, size: int = 1, bias: bool = True) -> None:
        super().__init__(inputs * size**2, outputs, bias)
        self.size = size

    def forward(self, x: Tensor, wrap: Wrap = NO_WRAP) -> Tensor:
        if self.size == 1:
            return F.linear(x, self.weight, self.bias)
        kernel = self.weight.view(self.out_features, self.size, self.size, -1).permute(0, 3, 1, 2)
        image = padded(x, self.size // 2, wrap).permute(2, 3, 0, 1)
        return F.conv2d(operand(image), operand(kernel), self.bias).permute(2, 3, 0, 1)


class AdaptiveReceptiveField(nn.Module):
    """Depthwise branches of several sizes, mixed per sample and channel by a softmax over pooled features.

    The branches are linear, so their mix is a single convolution with the mix of their kernels.
    """

    support: Tensor

    def __init__(self, width: int, kernels: tuple[int, ...]) -> None:
        super().__init__()
        sizes = torch.tensor(kernels).view(-1, 1, 1, 1)
        distance = (torch.arange(max(kernels)) - max(kernels) // 2).abs()
        self.register_buffer("support", (torch.maximum(distance, distance[:, None]) <= sizes // 2).float(), False)
        self.branches = nn.Parameter(
            torch.randn(len(kernels), width, max(kernels), max(kernels)) / sizes * self.support
        )
        self.select = nn.Sequential(nn.Linear(2 * width, 32), nn.SiLU(), nn.Linear(32, len(kernels) * width))

    def selection(self, x: Tensor, time: Tensor) -> Tensor:
        """N x branches x C weights that sum to one over the branches."""
        pooled = x.sum((0, 1)) / (x.shape[0] * x.shape[1])  # the gradient of `mean` would divide a whole map
        return self.select(torch.cat([pooled, time], 1)).view(len(time), -1, x.shape[-1]).softmax(1)

    def forward(self, x: Tensor, time: Tensor, wrap: Wrap = NO_WRAP) -> Tensor:
        weights = 2 * self.selection(x, time).permute(2, 0, 1).contiguous()
        kernels = torch.bmm(weights, (self.branches * self.support).flatten(2).transpose(0, 1))  # C x N x taps
        return depthwise(x, kernels.permute(2, 1, 0).unflatten(0, self.branches.shape[2:]), wrap)


class Block(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width = architecture.width
        self.field = AdaptiveReceptiveField(width, architecture.kernels)
        self.time = nn.Linear(width, 2 * width)
        self.position = Dense(architecture.features, width, bias=False)
        self.expand = Dense(width, 3 * width, architecture.mixer)
        self.project = Dense(3 * width, width, architecture.mixer)
        nn.init.zeros_(self.project.weight)
        nn.init.zeros_(self.time.weight)

    def forward(self, x: Tensor, time: Tensor, position: Tensor | None, wrap: Wrap) -> Tensor:
        h = x + self.field(x, time, wrap)
        if position is not None:
            h = h + self.position(position)
        gain, shift = self.time(time).chunk(2, 1)
        h = (F.layer_norm(h, h.shape[-1:]) * (1 + gain)).add_(shift)
        return x + self.project(F.silu(self.expand(h, wrap)), wrap)


def _gated(estimate: Tensor, noisy: Tensor, sigma: Tensor, gates: Tensor, calm: bool) -> Tensor:
    """EDM's skip (Karras et al., 2022), as a Wiener filter whose share the network sets for each pixel.

    With a fixed share, a small network spends most of its fit learning to cancel the noise in smooth places.
    If `calm`, no gate opens past its usual share: where a network recalls nothing, it would leave speckles.
    """
    residual, gates = noisy - estimate, gates.clamp(max=0) if calm else gates
    brightness = residual.mean(1, keepdim=True)
    for part, gate, usual in zip((brightness, residual - brightness), gates.split(1, 1), SIGMA_RESIDUALS, strict=True):
        deviation = usual * (GATE_RANGE * F.softsign(gate / GATE_RANGE)).exp()  # bounded, or a gate could stick open
        estimate = estimate + part / (1 + (sigma.view(-1, 1, 1, 1) / deviation).square())
    return estimate


class Network(nn.Module):
    """Predicts the clean image from N x C x H x W noisy ones, whose sides are multiples of the stride."""

    mean: Tensor
    time_frequencies: Tensor

    def __init__(self, architecture: Architecture, channels: int) -> None:
        super().__init__()
        self.architecture, width, features = architecture, architecture.width, architecture.features
        self.register_buffer("mean", torch.zeros(channels, 1, 1))
        self.register_buffer("time_frequencies", 0.175 * torch.arange(1, TIME_WAVES + 1), False)
        self.time = nn.Sequential(nn.Linear(2 * TIME_WAVES, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU())
        spread = torch.logspace(0, math.log10(architecture.frequency), features)
        self.fourier = nn.Parameter(
            torch.randn(3, features) * torch.stack([spread, spread, torch.full_like(spread, 2)])
        )
        self.phase = nn.Parameter(torch.rand(features) * math.tau)
        # Each feature vector reads and writes a window twice its stride, so that neighbours overlap.
        self.window = 2 * architecture.stride + architecture.stride % 2
        self.stem = Dense(channels * self.window**2, width)
        self.blocks = nn.ModuleList(Block(architecture) for _ in range(architecture.depth))
        self.skips = nn.Parameter(torch.zeros(architecture.depth // 2, width))
        self.head = Dense(width, (channels + len(SIGMA_RESIDUALS) * architecture.skip) * self.window**2)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def embed(self, layout: Tensor) -> Tensor:
        """Eq. 1, sin(B (x, y, mask)) with a phase, of N x 3 x H x W layouts: h x w x N x features."""
        stride = self.architecture.stride
        # The pixels that share a feature vector go first: averaging over that axis is several times faster.
        cells = layout.unflatten(3, (-1, stride)).unflatten(2, (-1, stride)).permute(3, 5, 2, 4, 0, 1).flatten(0, 1)
        angles = cells @ self.fourier
        waves = angles.add_(self.phase).sin() if self.architecture.fourier else angles / 10
        return waves.sum(0) / stride**2

    def forward(
        self,
        noisy: Tensor,
        sigma: Tensor,
        position: Tensor | None = None,
        wrap: Wrap = NO_WRAP,
        mixed: bool = False,
        calm: bool = False,
    ) -> Tensor:
        """`sigma` holds one level a sample. Without `position`, the network arranges the picture itself.

        With `mixed`, the blocks multiply in bfloat16. Pixels, angles and the residual stream need float32 and keep it.
        """
        angles = sigma.log()[:, None] * self.time_frequencies
        time = self.time(torch.cat([angles.sin(), angles.cos()], 1))
        x = self._read((noisy - self.mean) * (sigma**2 + SIGMA_DATA**2).rsqrt().view(-1, 1, 1, 1), wrap)
        earlier = []
        for index, block in enumerate(self.blocks):
            if index < len(self.skips):
                earlier.append(x)
            elif index >= len(self.blocks) - len(self.skips):
                x = torch.addcmul(x, earlier.pop(), self.skips[len(earlier)])
            with autocast(x.device, mixed):
                x = block(x, time, position, wrap)
        output = self._write(x, wrap)
        estimate = self.mean + SIGMA_DATA * output[:, : len(self.mean)]
        return _gated(estimate, noisy, sigma, output[:, len(self.mean) :], calm) if self.architecture.skip else estimate

    def _read(self, image: Tensor, wrap: Wrap) -> Tensor:
        stride = self.architecture.stride
        pixels = padded(image.permute(2, 3, 0, 1), (self.window - stride) // 2, wrap)
        return self.stem(pixels.unfold(0, self.window, stride).unfold(1, self.window, stride).flatten(3))

    def _write(self, x: Tensor, wrap: Wrap) -> Tensor:
        stride, ring = self.architecture.stride, int(any(wrap))
        x = padded(x, ring, wrap) if ring else x
        size = x.shape[0] * stride, x.shape[1] * stride
        windows = operand(self.head(x).flatten(0, 1).permute(1, 2, 0))
        image = F.fold(windows, size, self.window, padding=(self.window - stride) // 2, stride=stride)
        return image[..., stride:-stride, stride:-stride] if ring else image
