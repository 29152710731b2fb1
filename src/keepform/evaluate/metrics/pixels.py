"""Pictures in the form that the networks take."""

from PIL import Image
from torch import Tensor
from torchvision.transforms.functional import to_tensor

from keepform.errors import InputError
from keepform.evaluate.samples import SIDE, in_colours_of, shrunk
from keepform.files.reading import MIN_SIDE, PictureSource, read_picture


def small_tensors(photo: PictureSource, picture: PictureSource) -> tuple[Tensor, Tensor]:
    """Returns both pictures as 1 x 3 x H x W in [0, 1], at the size of scoring, in the photo's colours."""
    first, second = read_picture(photo), read_picture(picture)
    images = [check_small(shrunk(in_colours_of(first, each)), each.name) for each in (first, second)]
    return to_tensor(images[0])[None], to_tensor(images[1])[None]


def check_small(image: Image.Image, name: str) -> Image.Image:
    if min(image.size) < MIN_SIDE:
        raise InputError(
            f"{name} is too narrow to score: within {SIDE} px it is {image.width}x{image.height}, and each side "
            f"needs {MIN_SIDE}. Crop it."
        )
    return image
