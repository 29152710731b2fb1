"""Whether a picture is of a rock or a mountain, by an ImageNet classifier."""

from functools import lru_cache

import torch
from PIL import Image

from keepform.devices import pick_device
from keepform.perception.hub import Unavailable, cached_folder, model_folder
from keepform.perception.inference import normalised

# ImageNet's megalith and alp, then its classes from cliff to volcano.
LANDFORMS = [649, 970, *range(972, 981)]
SIZE = (224, 224)


@torch.no_grad()
def landform_chances(images: list[Image.Image], name: str, device: str | None) -> list[float]:
    model = _load(name, where := pick_device(device))
    return [float(model(normalised(image.resize(SIZE), where))[0].softmax(0)[LANDFORMS].sum()) for image in images]


@lru_cache(1)
def _load(name: str, device: torch.device) -> torch.nn.Module:
    folder = cached_folder(name, ("config.json", "model.safetensors")) or model_folder(name)
    if not (folder / "model.safetensors").is_file():  # a download was interrupted
        raise Unavailable(f"The model {name} has no weights on disk.")
    import timm

    return timm.create_model(f"local-dir:{folder}", pretrained=True).eval().to(device)
