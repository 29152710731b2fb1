"""VGG16's activations, for the foreground loss and LPIPS."""

import torch
import torch.nn.functional as F
from safetensors import safe_open
from torch import Tensor, nn

from keepform.errors import InputError
from keepform.perception.hub import VGG, model_folder

# The convolutions of each stage, by their index in torchvision's `features`.
STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))


class VggFeatures(nn.Module):
    """Maps N x 3 x H x W images in [-1, 1] to relu1_2, relu2_2, ... of the first `stages` stages."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, stages: int = len(STAGES), name: str = VGG) -> None:
        super().__init__()
        path = model_folder(name) / "model.safetensors"
        if not path.is_file() or "features.28.weight" not in safe_open(path, "pt").keys():  # noqa: SIM118
            raise InputError(f"{name} has no VGG16 in model.safetensors. Name a VGG16 in timm's layout, such as {VGG}.")
        self.stages = nn.ModuleList()
        with safe_open(path, "pt") as weights:
            for indices in STAGES[:stages]:
                layers: list[nn.Module] = []
                for index in indices:
                    state = {part: weights.get_tensor(f"features.{index}.{part}") for part in ("weight", "bias")}
                    layers += [nn.Conv2d(state["weight"].shape[1], len(state["bias"]), 3, padding=1), nn.ReLU()]
                    layers[-2].load_state_dict(state)
                self.stages.append(nn.Sequential(*layers))
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.register_buffer("deviation", torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))
        self.requires_grad_(False)

    def forward(self, images: Tensor) -> list[Tensor]:
        features, x = [], ((images + 1) / 2 - self.mean) / self.deviation
        for depth, stage in enumerate(self.stages):
            x = stage(F.max_pool2d(x, 2) if depth else x)
            features.append(x)
        return features
