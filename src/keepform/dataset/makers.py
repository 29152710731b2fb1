"""The two interfaces behind which any model can make a set's pictures."""

from typing import Protocol

from PIL import Image

Size = tuple[int, int]


class ImageMaker(Protocol):
    """Text in, picture out: Seedream's part in the paper."""

    @property
    def identity(self) -> str:
        """The model and its settings. Stored pictures are reused for as long as this stays the same."""

    def draw(self, prompt: str, size: Size, seed: int) -> Image.Image: ...


class ViewMaker(Protocol):
    """Photo and instruction in, picture out: Bagel's part in the paper, and the teacher's in distillation."""

    @property
    def identity(self) -> str:
        """The model and its settings, as for `ImageMaker`."""

    def redraw(self, photo: Image.Image, prompt: str, size: Size, seed: int) -> Image.Image: ...


class NotMade(Exception):
    """This picture was not made, but the next may be. `refused` blames the request, and otherwise the maker."""

    def __init__(self, message: str, refused: bool = False) -> None:
        super().__init__(message)
        self.refused = refused
