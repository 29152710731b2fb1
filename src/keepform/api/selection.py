"""An object chosen by a mask, or by points and a box for the segmenter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keepform.errors import InputError
from keepform.files.masks import mask_picture, read_mask
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource
from keepform.perception.hub import SEGMENTER
from keepform.perception.segmentation import Box, Point, Segmenter, check_prompt
from keepform.scene.scene import Scene


@dataclass(frozen=True)
class Selection:
    mask: PictureSource | None = None
    points: Sequence[Point] = ()
    exclude: Sequence[Point] = ()
    box: Box | None = None
    segmenter: str = SEGMENTER

    def __post_init__(self) -> None:
        if self.mask is not None and (len(self.points) or len(self.exclude) or self.box is not None):
            raise InputError("--mask already selects the object. Leave out --point, --exclude and --box, or the mask.")

    @classmethod
    def from_arguments(
        cls, mask: "PictureSource | Selection | None", points: Sequence[Point], box: Box | None
    ) -> "Selection":
        return mask if isinstance(mask, Selection) else cls(mask, points, box=box)

    def __bool__(self) -> bool:
        return self.mask is not None or bool(len(self.points) or len(self.exclude)) or self.box is not None

    @property
    def flag(self) -> str:
        return "--mask" if self.mask is not None else "--box" if self.box is not None else "--point"

    def of(self, photo: Picture, device: str | None) -> np.ndarray:
        """With nothing given, the photo's main subject."""
        if self.mask is not None:
            return read_mask(self.mask, photo.size)
        check_prompt(photo, self.points, self.exclude, self.box)
        return Segmenter(photo, self.segmenter, device).select(self.points, self.exclude, self.box)

    def inputs(self, scene: Scene, required: bool = False) -> dict[str, Picture]:
        if required and not self:
            raise InputError("Say which object: give --mask, --point or --box.")
        return {"mask": mask_picture(self.of(scene.photo, str(scene.device)))} if self else {}
