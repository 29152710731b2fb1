"""SinGAN's single-image FID: do a picture's patches have the photo's statistics?"""

from functools import cache
from typing import Any

import timm
import torch
from torch import Tensor, nn

from keepform.devices import pick_device
from keepform.errors import InputError
from keepform.evaluate.metrics.frechet import Gaussian, fit_gaussian, frechet_distance
from keepform.evaluate.metrics.pixels import small_tensors
from keepform.files.reading import PictureSource
from keepform.perception.hub import model_folder

INCEPTION = "timm/inception_v3.tv_in1k"  # torchvision's weights, as in SinGAN


def sifid(photo: PictureSource, picture: PictureSource, *, model: str = INCEPTION, device: str | None = None) -> float:
    """The SIFID of a picture: lower is closer. Both are first shrunk to at most 256 px; their shapes may differ."""
    first, second = (patch_statistics(each, model, pick_device(device)) for each in small_tensors(photo, picture))
    return frechet_distance(first, second)


@torch.no_grad()
def patch_statistics(pixels: Tensor, model: str, device: torch.device) -> Gaussian:
    """The Gaussian of the 64 features at each position of 1 x 3 x H x W in [0, 1]."""
    return fit_gaussian(inception_stem(model, device)(pixels.to(device) * 2 - 1)[0].flatten(1).T)


@cache
def inception_stem(model: str, device: torch.device) -> nn.Module:
    """Inception-v3 up to its first pooling."""
    folder = model_folder(model)
    try:
        network: Any = timm.create_model(f"local-dir:{folder}", pretrained=True)
        return nn.Sequential(network.Conv2d_1a_3x3, network.Conv2d_2a_3x3, network.Conv2d_2b_3x3).eval().to(device)
    except Exception as error:  # safetensors' own error derives from nothing narrower
        raise InputError(f"{model} is not one of timm's Inception-v3 models. Name one like {INCEPTION}.") from error
