"""Depthwise correlation on one CPU thread, for kernels wider than PyTorch's are tuned for."""

import numpy as np
from torch import Tensor

from keepform.imaging.compiled import kernel
from keepform.structdiff.accel.simd import RUN, SIMD_WIDTH, add_product, load, store, zero


def correlated(x: Tensor, kernels: Tensor, margin: int, flipped: bool) -> Tensor:
    """Both are float32 and H x W x N x C, with N * C a multiple of SIMD_WIDTH.

    `x` is taken to have `margin` zeros all round. `flipped` turns the kernels by half a turn.
    """
    rows, columns = (x.shape[axis] + 2 * margin - kernels.shape[axis] + 1 for axis in (0, 1))
    out = x.new_empty(rows, columns, *x.shape[2:])
    # From PyTorch, which aligns them: a vector that straddles two cache lines takes twice as long to load.
    strip = x.new_zeros(len(x), x.shape[1] + 2 * margin + RUN, SIMD_WIDTH)
    taps = x.new_empty(*kernels.shape[:2], SIMD_WIDTH)
    pixels, weights = x.contiguous().numpy(), kernels.contiguous().numpy()
    _correlate(pixels, weights, out.numpy(), strip.numpy(), taps.numpy(), margin, flipped)
    return out


@kernel
def _correlate(
    pixels: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
    strip: np.ndarray,
    taps: np.ndarray,
    margin: int,
    flipped: bool,
) -> None:
    height, width, channels = pixels.shape[0], pixels.shape[1], pixels.shape[2] * pixels.shape[3]
    tall, wide, pitch = taps.shape[0], taps.shape[1], strip.shape[1]
    for first in range(0, channels, SIMD_WIDTH):  # one vector of channels, packed, stays in the nearest cache
        for y in range(height):
            for x in range(width):
                store(strip, (y * pitch + margin + x) * SIMD_WIDTH, load(pixels, (y * width + x) * channels + first))
        for tap in range(tall * wide):
            store(taps, (tall * wide - 1 - tap if flipped else tap) * SIMD_WIDTH, load(weights, tap * channels + first))
        for y in range(out.shape[0]):
            for x in range(0, out.shape[1], RUN):
                a = b = c = d = e = f = zero()
                for row in range(max(0, margin - y), min(tall, height + margin - y)):
                    for column in range(wide):
                        weight = load(taps, (row * wide + column) * SIMD_WIDTH)
                        at = ((y + row - margin) * pitch + x + column) * SIMD_WIDTH
                        a = add_product(a, weight, load(strip, at))
                        b = add_product(b, weight, load(strip, at + SIMD_WIDTH))
                        c = add_product(c, weight, load(strip, at + 2 * SIMD_WIDTH))
                        d = add_product(d, weight, load(strip, at + 3 * SIMD_WIDTH))
                        e = add_product(e, weight, load(strip, at + 4 * SIMD_WIDTH))
                        f = add_product(f, weight, load(strip, at + 5 * SIMD_WIDTH))
                for offset, total in enumerate((a, b, c, d, e, f)):
                    if x + offset < out.shape[1]:
                        store(out, (y * out.shape[1] + x + offset) * channels + first, total)
