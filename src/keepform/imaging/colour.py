"""Between stored values and linear light. Every profile is taken to have sRGB's curve, as most nearly do."""

import cv2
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


def lab_of(colours: np.ndarray) -> np.ndarray:
    """H x W x 1 or 3 as CIELAB over 100, so that black and white are 1 apart."""
    return cv2.cvtColor(as_rgb(colours.astype(np.float32)), cv2.COLOR_RGB2Lab) / np.float32(100)
