"""Edge maps (bool, H x W) as the two stages see them, and as users edit them: white lines on black."""

import numpy as np
import torch
from torch import Tensor

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.subject.framing import pad_to_tokens

TARGET_RANGE = 0.2, 0.8  # section 3.1: a margin from the ends of the range steadies flow matching
MOST_MIDTONES = 0.25


def as_target(edges: np.ndarray) -> Tensor:
    """What stage 1 learns to draw."""
    return torch.where(torch.from_numpy(edges), TARGET_RANGE[1], TARGET_RANGE[0]).expand(1, 3, -1, -1)


def from_prediction(pixels: Tensor) -> np.ndarray:
    """Thresholds stage 1's picture, since stage 2 was trained on binary maps."""
    return (pixels[0].mean(0) > 0.5).numpy()


def as_condition(edges: np.ndarray, token_side: int) -> Tensor:
    """What stage 2 is shown."""
    return pad_to_tokens(torch.from_numpy(edges).float().expand(1, 3, -1, -1), token_side)


def as_picture(edges: np.ndarray) -> Picture:
    return Picture(edges[..., None] * np.uint8(255), name="edges.png")


def from_picture(picture: Picture) -> np.ndarray:
    """Reads a user's edge map, with soft brushes and coloured pens. Transparency counts as black."""
    brightness = picture.floats()[..., : picture.colours].max(2)
    if (abs(brightness - 0.5) < 0.25).mean() > MOST_MIDTONES:
        raise InputError(f"--edges {picture.name} is not an edge map. Give white lines on black.")
    return brightness > 0.5
