"""An object chosen by a mask, or by points and a box for the segmenter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from keepform.errors import InputError
from keepform.files.masks import check_grow, grow_mask, mask_picture, read_mask
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource
from keepform.operations.core.scene import Scene
from keepform.perception.hub import SEGMENTER
from keepform.perception.prompts import Box, Point, check_prompt


@dataclass(frozen=True)
class Selection:
    """`invert` is as in `read_mask`. `grow` is in the photo's pixels, and comes after it."""

    mask: PictureSource | None = None
    points: Sequence[Point] = ()
    exclude: Sequence[Point] = ()
    box: Box | None = None
    segmenter: str = SEGMENTER
    invert: bool | None = None
    grow: float = 0

    def __post_init__(self) -> None:
        if self.mask is not None and (len(self.points) or len(self.exclude) or self.box is not None):
            raise InputError("--mask already selects the object. Leave out --point, --exclude and --box, or the mask.")
        check_grow(self.grow)

    @classmethod
    def from_arguments(
        cls,
        mask: "PictureSource | Selection | None",
        points: Sequence[Point],
        box: Box | None,
        invert: bool | None = None,
        grow: float = 0,
    ) -> "Selection":
        """Beside a `Selection`, points add to its own. The others may be given only once."""
        given = cls(None if isinstance(mask, Selection) else mask, points, box=box, invert=invert, grow=grow)
        if not isinstance(mask, Selection):
            return given
        once = {"box": (box, mask.box), "invert": (invert, mask.invert), "grow": (grow or None, mask.grow or None)}
        for name, (beside, within) in once.items():
            if beside is not None and within is not None:
                raise InputError(f"{name} is given both in the Selection and beside it. Give it once.")
        return replace(
            mask,
            points=(*mask.points, *points),
            box=mask.box if box is None else box,
            invert=mask.invert if invert is None else invert,
            grow=grow or mask.grow,
        )

    def __bool__(self) -> bool:
        return self.mask is not None or bool(len(self.points) or len(self.exclude)) or self.box is not None

    @property
    def flag(self) -> str:
        return "--mask" if self.mask is not None else "--box" if self.box is not None else "--point"

    @property
    def modifier(self) -> str | None:
        """A flag that changes the selection, if one is given."""
        return "--invert" if self.invert else "--grow" if self.grow else None

    def of(self, photo: Picture, device: str | None) -> np.ndarray:
        """With nothing given, the photo's main subject."""
        if self.mask is not None:
            return grow_mask(read_mask(self.mask, photo.size, photo, invert=self.invert), self.grow)
        check_prompt(photo, self.points, self.exclude, self.box)
        from keepform.perception.segmentation import Segmenter

        found = Segmenter(photo, self.segmenter, device).select(self.points, self.exclude, self.box)
        if self.invert and found.all():
            raise InputError("The whole picture is selected, so --invert leaves nothing. Leave out --invert.")
        return grow_mask(~found if self.invert else found, self.grow)

    def inputs(self, scene: Scene, required: bool = False) -> dict[str, Picture]:
        if required and not self:
            raise InputError("Say which object: give --mask, --point or --box.")
        if self.modifier and not self:
            raise InputError(f"{self.modifier} changes a selection. Give one with --mask, --point or --box.")
        return {"mask": mask_picture(self.of(scene.photo, scene.device))} if self else {}
