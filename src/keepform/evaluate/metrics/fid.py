"""The 2048 Inception features that FID compares."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor
from torchvision.transforms.functional import to_tensor

from keepform.errors import InputError, require_extra
from keepform.perception.hub import model_folder

PUBLISHED = "pytorch-fid"  # TensorFlow's Inception of 2015-12-05, which published figures use


class Inception:
    """The network for FID. `name` is "pytorch-fid", or one of timm's Inception-v3 models by hub name or folder."""

    def __init__(self, name: str, device: torch.device) -> None:
        self._published, self._device = name == PUBLISHED, device
        try:
            if self._published:
                require_extra("evaluate", "pytorch_fid", needed_by="FID")
                from pytorch_fid.inception import InceptionV3

                network = InceptionV3(resize_input=False, normalize_input=False)
            else:
                import timm

                network = timm.create_model(f"local-dir:{model_folder(name)}", pretrained=True, num_classes=0)
        except (OSError, KeyError, RuntimeError) as error:
            raise InputError(
                f"Cannot load {name} for FID ({error}). Name a timm Inception-v3 with --fid-model, or pass --skip fid."
            ) from error
        self._network = network.eval().to(device)

    @torch.no_grad()
    def features(self, images: Sequence[Image.Image]) -> Tensor:
        """Returns N x 2048. Resizes without antialiasing, as pytorch-fid does: the filter changes the figure."""
        squares = torch.cat([F.interpolate(to_tensor(image)[None], (299, 299), mode="bilinear") for image in images])
        features = self._network(squares.to(self._device) * 2 - 1)
        return (features[0] if self._published else features).flatten(1).cpu()
