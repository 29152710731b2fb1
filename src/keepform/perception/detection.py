"""Naming and boxing the things in a picture with DETR (Carion et al., 2020)."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from PIL import Image

from keepform.devices import pick_device
from keepform.perception.inference import autocast, load_model, pixels_of

SIDE = 700
SURE = 0.8
MOST = 48  # each costs SAM a tenth of a second


@torch.no_grad()
def detect(image: Image.Image, name: str, device: str | None) -> list[tuple[str, np.ndarray]]:
    """Labels with their boxes, surest first. A box is left, top, right and bottom, as shares of the image."""
    model = _load(name, where := pick_device(device))
    with autocast(where):
        output = model(pixels_of(image, SIDE, 1, where))
    scores, classes = output.logits[0].float().softmax(-1)[:, :-1].cpu().max(1)  # the last class is "no object"
    centres, sizes = np.split(output.pred_boxes[0].float().cpu().numpy(), 2, 1)
    boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
    order = scores.argsort(descending=True, stable=True)[:MOST].tolist()
    return [(model.config.id2label[int(classes[i])].casefold(), boxes[i]) for i in order if scores[i] > SURE]


@lru_cache(1)
def _load(name: str, device: torch.device) -> Any:
    return load_model("DetrForObjectDetection", name, device, f"--detector {name} does not load as DETR")
