"""SinGAN's single-image FID: do a picture's patches have the photo's statistics?"""

from functools import cache

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torchvision.ops import Conv2dNormActivation

from keepform.devices import pick_device
from keepform.errors import InputError
from keepform.evaluate.metrics.frechet import Gaussian, fit_gaussian, frechet_distance
from keepform.evaluate.metrics.pixels import small_tensors
from keepform.files.reading import PictureSource
from keepform.perception.hub import model_folder

INCEPTION = "timm/inception_v3.tv_in1k"  # torchvision's weights, as in SinGAN
# Name, channels in and out, stride, padding: Inception-v3 up to its first pooling.
STEM = [("Conv2d_1a_3x3", 3, 32, 2, 0), ("Conv2d_2a_3x3", 32, 32, 1, 0), ("Conv2d_2b_3x3", 32, 64, 1, 1)]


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
    """Loads the network's first three layers, without reading its other 24 million weights."""
    stem = nn.Sequential()
    try:
        with safe_open(model_folder(model) / "model.safetensors", "pt") as weights:
            for name, before, after, stride, padding in STEM:
                layer = Conv2dNormActivation(before, after, 3, stride, padding)
                layer[1].eps = 1e-3
                for part, module in (("conv", layer[0]), ("bn", layer[1])):
                    module.load_state_dict({k: weights.get_tensor(f"{name}.{part}.{k}") for k in module.state_dict()})
                stem.append(layer)
    except InputError:
        raise
    except Exception as error:  # safetensors' own error derives from nothing narrower
        raise InputError(f"{model} is not one of timm's Inception-v3 models. Name one like {INCEPTION}.") from error
    return stem.eval().to(device)
