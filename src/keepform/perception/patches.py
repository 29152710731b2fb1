"""A grid of DINOv2's patch features over a picture (Oquab et al., 2023)."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image

from keepform.devices import pick_device
from keepform.perception.inference import autocast, load_model, pixels_of

PATCHES = 32  # a side, of a square picture


@torch.no_grad()
def patch_features(image: Image.Image, name: str, device: str | None) -> np.ndarray:
    """H x W x D unit vectors."""
    model = _load(name, where := pick_device(device))
    patch = model.config.patch_size
    pixels = pixels_of(image, PATCHES * patch, patch, where)
    with autocast(where):
        tokens = model(pixels).last_hidden_state[0, 1:]  # after the class token
    return F.normalize(tokens.float()).view(pixels.shape[2] // patch, pixels.shape[3] // patch, -1).cpu().numpy()


@lru_cache(1)
def _load(name: str, device: torch.device) -> Any:
    return load_model("Dinov2Model", name, device, f"--encoder {name} does not load as DINOv2")
