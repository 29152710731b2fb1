"""Whether a picture's objects are still whole, which patch statistics cannot tell."""

from functools import lru_cache

import torch

from keepform.devices import pick_device
from keepform.evaluate.metrics.pixels import small_tensors
from keepform.files.reading import PictureSource
from keepform.perception.features import STRUCTURE_MODEL, ImageEncoder

WHOLE = 0.93  # chosen for DINOv2-small


def structure(
    photo: PictureSource, picture: PictureSource, *, model: str = STRUCTURE_MODEL, device: str | None = None
) -> float:
    """The cosine of the two whole pictures' DINO embeddings. 1 is the same picture."""
    first, second = map(loaded_encoder(model, pick_device(device)).embed_whole, small_tensors(photo, picture))
    return float(first[0] @ second[0])


@lru_cache(maxsize=2)
def loaded_encoder(model: str, device: torch.device) -> ImageEncoder:
    """Returns the encoder, loaded once, since benchmarks score photo after photo."""
    return ImageEncoder(model, device)
