"""Spatial operations on features laid out H x W x N x C.

In that order a batch is also one channels-last image of N * C channels, so giving each sample its own
depthwise kernel costs no copy.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from keepform.imaging.resampling import NO_WRAP, Wrap
from keepform.structdiff.accel.correlation import correlated
from keepform.structdiff.accel.simd import SIMD_WIDTH


def operand(x: Tensor) -> Tensor:
    """A permuted tensor as a convolution should get it. MPS's gradients have failed on any but contiguous ones.

    The CPU and CUDA have kernels for channels-last tensors, and choose them by these strides.
    """
    return x if x.is_cpu or x.is_cuda else x.contiguous()


def padded(x: Tensor, margin: int, wrap: Wrap) -> Tensor:
    for axis in (0, 1):
        if wrap[axis]:
            x = x.index_select(axis, torch.arange(-margin, x.shape[axis] + margin, device=x.device) % x.shape[axis])
    rows, columns = (0 if wraps else margin for wraps in wrap)
    return F.pad(x, (0, 0, 0, 0, columns, columns, rows, rows))


def depthwise(x: Tensor, kernels: Tensor, wrap: Wrap = NO_WRAP) -> Tensor:
    """Correlates each channel of each sample with its own kernel. The kernels are laid out as the features are."""
    margin = len(kernels) // 2
    if any(wrap):
        x, margin = padded(x, margin, wrap), 0
    if not x.is_cpu:
        return _by_torch(x, kernels, margin)
    with torch.autocast("cpu", enabled=False):  # these are bound by memory, and slower in bfloat16
        exact = torch.promote_types(x.dtype, torch.float32)
        return _CpuDepthwise.apply(x.to(exact), kernels.to(exact), margin)


def _by_torch(x: Tensor, kernels: Tensor, margin: int) -> Tensor:
    image, kernels = x.flatten(2)[None].permute(0, 3, 1, 2), kernels.permute(2, 3, 0, 1).flatten(0, 1)[:, None]
    result = F.conv2d(operand(image), kernels.contiguous(), padding=margin, groups=len(kernels))
    return result[0].permute(1, 2, 0).unflatten(2, x.shape[2:])


def _on_cpu(x: Tensor, kernels: Tensor, margin: int, flipped: bool = False) -> Tensor:
    if x.shape[2] * x.shape[3] % SIMD_WIDTH == 0 and x.dtype == torch.float32 and torch.get_num_threads() == 1:
        return correlated(x, kernels, margin, flipped)
    return _by_torch(x, kernels.flip(0, 1) if flipped else kernels, margin)


class _CpuDepthwise(torch.autograd.Function):
    """Both gradients as forward correlations: PyTorch's own CPU backward for wide kernels is many times slower."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, kernels: Tensor, margin: int) -> Tensor:
        x, kernels, ctx.margin = x.contiguous(), kernels.contiguous(), margin
        ctx.save_for_backward(x, kernels)
        return _on_cpu(x, kernels, margin)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        (x, kernels), gradient = ctx.saved_tensors, gradient.contiguous()
        of_x = _on_cpu(gradient, kernels, len(kernels) - 1 - ctx.margin, flipped=True)
        # In the order in which the kernels were mixed, or that product's gradient takes a slow path.
        return of_x, _on_cpu(x, gradient, ctx.margin).permute(3, 2, 0, 1).contiguous().permute(2, 3, 1, 0), None
