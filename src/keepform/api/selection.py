"""An object chosen by a mask, by a label, or by points and a box for the segmenter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from keepform.errors import InputError, UsageError
from keepform.files.masks import check_grow, grow_mask, read_mask
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource
from keepform.perception.analysis.labels import listing
from keepform.perception.hub import SEGMENTER
from keepform.perception.prompts import Box, Point, check_prompt
from keepform.results import Doubt
from keepform.scene.scene import Scene

WHOLE_PHOTO = 0.95  # a picture that is this opaque is a photo, whatever its outline


@dataclass(frozen=True)
class Selection:
    """What the user gave to select with. `invert` is as in `read_mask`, and `grow` (in pixels) follows it."""

    mask: PictureSource | None = None
    points: Sequence[Point] = ()
    exclude: Sequence[Point] = ()
    box: Box | None = None
    segmenter: str = SEGMENTER
    invert: bool | None = None
    grow: float = 0
    find: str | Sequence[str] | None = None
    alone: bool = False  # without what a thing wears, holds or stands on

    def __post_init__(self) -> None:
        if self.find is not None and (replace(self, find=None) or len(self.exclude)):
            raise UsageError("--find already selects. Leave out --mask, --point, --exclude and --box, or --find.")
        if self.mask is not None and (len(self.points) or len(self.exclude) or self.box is not None):
            raise UsageError("--mask already selects the object. Leave out --point, --exclude and --box, or the mask.")
        check_grow(self.grow)

    def __bool__(self) -> bool:
        given = any(one is not None for one in (self.mask, self.box, self.find))
        return given or bool(len(self.points) or len(self.exclude))

    @property
    def flag(self) -> str:
        return next((f"--{name}" for name in ("mask", "box", "find") if getattr(self, name) is not None), "--point")

    @property
    def modifier(self) -> str | None:
        """A flag that changes the selection, if one is given."""
        return "--invert" if self.invert else "--grow" if self.grow else None

    def pick(self, scene: Scene, erases: bool = False) -> tuple[np.ndarray, list[str | Doubt]]:
        """Returns booleans at the photo's size, and what to report. With nothing given, selects everything in front."""
        photo, remarks = scene.photo, list[str | Doubt]()
        if self.mask is not None:
            return grow_mask(read_mask(self.mask, photo.size, photo, invert=self.invert, erases=erases), self.grow), []
        check_prompt(photo, self.points, self.exclude, self.box)
        from keepform.perception.segmentation import Segmenter

        segmenter = Segmenter(photo, str(self.segmenter), analyst=scene.analyst)
        if self.find is not None:
            found = (named := segmenter.find_named(self.find, self.alone)).mask
            told = f"Found in {photo.name}: {listing(named.labels)}."
            remarks.append(Doubt(f"{told} Check that it is what you meant.") if named.is_guess else told)
        elif self:
            found = segmenter.select(self.points, self.exclude, self.box, self.alone)
        else:
            found = (subject := segmenter.subject()).mask
            if subject.doubt:
                place = ",".join(map(str, subject.doubt))
                remarks.append(Doubt(f"The models are unsure of the subject of {photo.name}. Check it at {place}."))
        if self.invert and found.all():
            raise InputError("The whole picture is selected, so --invert leaves nothing. Leave out --invert.")
        return grow_mask(~found if self.invert else found, self.grow), remarks

    def is_given(self, required: bool = False) -> bool:
        """Whether it selects anything. Refuses --invert or --grow without a selection."""
        if required and not self:
            raise UsageError("Say which object: give --mask, --point or --box.")
        if self.modifier and not self:
            raise UsageError(f"{self.modifier} changes a selection. Give one with --mask, --point or --box.")
        return bool(self)


def own_cut_out(picture: Picture) -> np.ndarray | None:
    """What is opaque, if the picture is a cut-out. A photo with erased spots, or a straightened one, is not."""
    if not picture.has_alpha or not 0 < (opaque := picture.pixels[..., -1] > picture.peak / 2).mean() < WHOLE_PHOTO:
        return None
    outline = max(
        cv2.findContours(opaque.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea
    )
    corners = cv2.approxPolyDP(outline, max(1.5, 0.002 * max(opaque.shape)), True)
    spans = all(edge.any() for edge in (opaque[:3], opaque[-3:], opaque[:, :3], opaque[:, -3:]))
    return None if spans and opaque.mean() > 0.5 and len(corners) <= 8 and cv2.isContourConvex(corners) else opaque
