"""Pictures of any size, fitted to a backbone's grid of tokens."""

import math

from PIL import Image, ImageOps
from torch import Tensor
from torch.nn.functional import pad
from torchvision.transforms.functional import to_tensor


def shrunk(size: tuple[int, int], resolution: int) -> tuple[int, int]:
    """The same shape with at most `resolution` squared pixels. Never larger than `size`."""
    scale = min(1, resolution / math.sqrt(size[0] * size[1]))
    return max(1, int(size[0] * scale + 1e-6)), max(1, int(size[1] * scale + 1e-6))


def frame_photo(photo: Image.Image, resolution: int, token_side: int) -> Tensor:
    """Shrinks the whole photo in proportion, and repeats its last row and column to fill whole tokens."""
    pixels = to_tensor(photo.resize(shrunk(photo.size, resolution), Image.Resampling.LANCZOS))[None]
    return pad_to_tokens(pixels, token_side, "replicate")


def frame_target(target: Image.Image, resolution: int, token_side: int) -> Image.Image:
    """Shrinks a training target, and trims it to whole tokens: the adapter would learn to paint any padding."""
    width, height = (max(token_side, side - side % token_side) for side in shrunk(target.size, resolution))
    return ImageOps.fit(target, (width, height), Image.Resampling.LANCZOS)


def pad_to_tokens(pixels: Tensor, token_side: int, mode: str = "constant") -> Tensor:
    return pad(pixels, (0, -pixels.shape[-1] % token_side, 0, -pixels.shape[-2] % token_side), mode)


def to_image(pixels: Tensor) -> Image.Image:
    return Image.fromarray((pixels[0].permute(1, 2, 0) * 255).round().byte().numpy())
