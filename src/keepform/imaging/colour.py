"""Between stored values and linear light. Every profile is taken to have sRGB's curve, as most nearly do."""

import numpy as np


def to_linear(values: np.ndarray) -> np.ndarray:
    return np.where(values <= 0.04045, values / 12.92, ((np.maximum(values, 0) + 0.055) / 1.055) ** 2.4)


def from_linear(light: np.ndarray) -> np.ndarray:
    """What is brighter than white is clipped."""
    light = light.clip(0, 1)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def as_rgb(colours: np.ndarray) -> np.ndarray:
    """Grey or RGB in the last axis, as RGB."""
    return np.ascontiguousarray(np.broadcast_to(colours, (*colours.shape[:-1], 3)))
