"""The sizes that are refused before any work."""

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.imaging.resampling import Shape
from keepform.memory import require_memory
from keepform.synthesis.source import side_of

LONGEST_ASPECT = 40
LARGEST_GROWTH = 16  # of a canvas's side over the photo's
BYTES_A_VALUE = 16  # the photo in floats and halves, or the picture in floats, rounded and encoded
OVERHEAD = 200 * 2**20


def check_photo(photo: Picture) -> None:
    width, height = photo.size
    if max(width, height) > LONGEST_ASPECT * min(width, height):
        raise InputError(f"{photo.name} is {width}x{height}, past the limit of {LONGEST_ASPECT} to 1. Crop it first.")
    require_memory(
        OVERHEAD + photo.pixels.size * BYTES_A_VALUE, f"{photo.name}, at {width}x{height},", "Scale it down."
    )


def check_canvas(photo: Picture, shape: Shape, request: str, copies: int = 1) -> None:
    """Refuses a canvas that is too large for the photo, or for memory with `copies` of it held at once."""
    if side_of(shape) > LARGEST_GROWTH * side_of(photo.size):
        raise InputError(f"{request} is over {LARGEST_GROWTH**2} times the area of {photo.name}. Ask for less.")
    check_memory(photo, shape, request, copies)


def check_memory(photo: Picture, shape: Shape, request: str, copies: int) -> None:
    values = photo.pixels.size + copies * shape[0] * shape[1] * photo.pixels.shape[2]
    require_memory(OVERHEAD + values * BYTES_A_VALUE, request, "Ask for a smaller size.")
