"""How much a set of pictures differ from each other. Both take N x 3 x H x W in [0, 1]."""

from importlib.metadata import distribution

import torch
import torch.nn.functional as F
from torch import Tensor

from keepform.perception.hub import VGG
from keepform.perception.vgg import VggFeatures
from keepform.progress import Progress, Step, silent


def pixel_diversity(photo: Tensor, pictures: Tensor) -> float | None:
    """SinGAN's diversity: each grey pixel's deviation across the pictures, averaged, over the photo's own."""
    contrast = float(photo.mean(1).std())
    if len(pictures) < 2 or contrast < 1e-6:
        return None
    return float(pictures.mean(1).std(0).mean()) / contrast


@torch.no_grad()
def lpips_diversity(
    pictures: Tensor, model: str = VGG, device: torch.device | str = "cpu", progress: Progress = silent
) -> float | None:
    """The mean LPIPS (VGG, version 0.1) over all pairs.

    LPIPS is a squared distance between weighted features, so its mean over pairs is twice their variance. Welford's
    running variance then needs one pass a picture, and memory for one, instead of a pass a pair.
    """
    if len(pictures) < 2:
        return None
    network, weights = VggFeatures(name=model).to(device), _channel_weights(device)
    mean, spread = torch.zeros((), device=device), 0.0
    for count, picture in enumerate(pictures.split(1), 1):
        layers = zip(network(picture.to(device) * 2 - 1), weights, strict=True)
        point = torch.cat([(F.normalize(x) * (w / x[0, 0].numel()).sqrt()).flatten() for x, w in layers])
        step = point - mean
        mean = mean + step / count
        spread += float(step.square().sum()) * (count - 1) / count
        progress(Step("LPIPS", count, len(pictures)))
    return 2 * spread / (len(pictures) - 1)


def _channel_weights(device: torch.device | str) -> list[Tensor]:
    """The linear heads, which ship inside the lpips package. Its own class would download VGG a second time."""
    path = distribution("lpips").locate_file("lpips/weights/v0.1/vgg.pth")
    heads = torch.load(str(path), map_location=device, weights_only=True)
    return [heads[f"lin{layer}.model.1.weight"] for layer in range(5)]
