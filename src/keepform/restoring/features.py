"""DINOv2's patch features (Oquab et al., 2023), which match across views even where the print is garbled."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch

from keepform.imaging.resampling import Shape, resized, shape_of
from keepform.perception import inference
from keepform.perception.hub import ENCODER

PATCH = 14
MEAN, DEVIATION = inference.IMAGENET[..., 0, 0].numpy()


@dataclass(frozen=True)
class Patches:
    features: np.ndarray  # rows * columns x D, of unit length
    shape: tuple[int, int]  # rows and columns
    step: np.ndarray  # a patch's width and height, in the image's pixels

    @property
    def centres(self) -> np.ndarray:
        """N x (x, y)."""
        return (np.indices(self.shape).reshape(2, -1).T[:, ::-1] + 0.5) * self.step - 0.5


def patch_grid(image: np.ndarray, count: int) -> Shape:
    """Rows and columns for about `count` square patches."""
    height, width = shape_of(image)
    rows, columns = (max(3, round(side * (count / (height * width)) ** 0.5)) for side in (height, width))
    return rows, columns


def patches_of(image: np.ndarray, grid: Shape) -> Patches:
    """Of an RGB image in [0, 1]. On the CPU, since a backbone may hold all of the GPU."""
    (height, width), (rows, columns) = shape_of(image), grid
    pixels = (resized(image, (rows * PATCH, columns * PATCH)) - MEAN) / DEVIATION
    model = load_model()
    with torch.no_grad():
        tokens = model(torch.from_numpy(pixels).permute(2, 0, 1)[None].to(model.dtype)).last_hidden_state[0, 1:]
    features = torch.nn.functional.normalize(tokens.float()).numpy()
    return Patches(features, (rows, columns), np.array([width / columns, height / rows]))


@cache
def load_model() -> Any:
    cpu = torch.device("cpu")
    dtype = torch.bfloat16 if inference.has_fast_bfloat16(cpu) else torch.float32
    return inference.load_model("Dinov2Model", ENCODER, cpu, f"{ENCODER} does not load", dtype=dtype)
