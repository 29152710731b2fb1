"""Spatial operations on features laid out H x W x N x C.

In that order a batch is also one channels-last image of N * C channels, so giving each sample its own
depthwise kernel costs no copy.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from keepform.detail.resampling import NO_WRAP, Wrap


def padded(x: Tensor, margin: int, wrap: Wrap) -> Tensor:
    for axis in (0, 1):
        if wrap[axis]:
            x = x.index_select(axis, torch.arange(-margin, x.shape[axis] + margin, device=x.device) % x.shape[axis])
    rows, columns = (0 if wraps else margin for wraps in wrap)
    return F.pad(x, (0, 0, 0, 0, columns, columns, rows, rows))


def depthwise(x: Tensor, kernels: Tensor, wrap: Wrap = NO_WRAP) -> Tensor:
    """Correlates each channel of each sample with its own kernel, from N x C x K x K."""
    margin, kernels = kernels.shape[-1] // 2, kernels.flatten(0, 1)[:, None]
    if any(wrap):
        return _correlate(padded(x, margin, wrap), kernels, 0)
    return _CpuDepthwise.apply(x, kernels) if x.is_cpu and torch.is_grad_enabled() else _correlate(x, kernels, margin)


def _correlate(x: Tensor, kernels: Tensor, margin: int) -> Tensor:
    image = x.flatten(2)[None].permute(0, 3, 1, 2)
    return F.conv2d(image, kernels, padding=margin, groups=len(kernels))[0].permute(1, 2, 0).unflatten(2, x.shape[2:])


class _CpuDepthwise(torch.autograd.Function):
    """Both gradients as forward correlations: PyTorch's own CPU backward for wide kernels is many times slower."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, kernels: Tensor) -> Tensor:
        ctx.save_for_backward(x, kernels)
        return _correlate(x, kernels, kernels.shape[-1] // 2)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        x, kernels = ctx.saved_tensors
        margin, gradient = kernels.shape[-1] // 2, gradient.contiguous()
        as_kernels = gradient.flatten(2).permute(2, 0, 1)[:, None].contiguous()
        of_kernels = _correlate(padded(x, margin, NO_WRAP), as_kernels, 0).flatten(2).permute(2, 0, 1)[:, None]
        return _correlate(gradient, kernels.flip(2, 3), margin), of_kernels
