"""Loading and running the small vision models of transformers."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from keepform.errors import InputError
from keepform.perception.hub import Unavailable, cached_folder, model_folder
from keepform.perception.quiet import quiet_loading

FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
IMAGENET = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]  # means and deviations
LONGEST = 3  # times the side of a square of the same area. A longer panorama is squeezed


def load_model(kind: str, name: str, device: torch.device, problem: str, **options: Any) -> Any:
    """`kind` is a class of transformers. If the files are not of one, the error is `problem` with the reason."""
    folder = cached_folder(name, FILES) or model_folder(name)
    if not Path(name).is_dir() and not any(folder.glob("*.safetensors")):  # a download was interrupted
        raise Unavailable(f"The model {name} has no weights on disk. Run `keepform cache fetch {name}` while online.")
    import transformers

    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # checkpoints hold unused parts, which draw a long warning
    try:
        with quiet_loading():
            model, report = getattr(transformers, kind).from_pretrained(folder, output_loading_info=True, **options)
        if report["missing_keys"]:
            raise ValueError("its weights are of another model")
        return model.eval().to(device)
    except (OSError, ValueError, RuntimeError, ImportError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{problem} ({reason}).") from error
    finally:
        transformers.logging.set_verbosity(verbosity)


def has_fast_bfloat16(device: torch.device) -> bool:
    """Only CPUs that have it natively gain. Elsewhere it is emulated, or the models are fast already."""
    return device.type == "cpu" and any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))


def autocast(device: torch.device) -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bfloat16(device))


def pixels_of(image: Image.Image, side: int, multiple: int, device: torch.device) -> Tensor:
    """1 x 3 x H x W, normalised, with about the area of a square of this `side`."""
    stretch = np.clip(np.sqrt(image.width / image.height), 1 / LONGEST, LONGEST)
    width, height = (multiple * round(side * factor / multiple) for factor in (stretch, 1 / stretch))
    return normalised(image.resize((width, height), Image.Resampling.BICUBIC), device)


def normalised(image: Image.Image, device: torch.device) -> Tensor:
    """As DETR, DINOv2 and SAM 2 all take it."""
    pixels = torch.from_numpy(np.array(image)).permute(2, 0, 1)
    return ((pixels / 255 - IMAGENET[0]) / IMAGENET[1])[None].to(device)
