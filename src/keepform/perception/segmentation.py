"""Selecting an object with SAM 2: which prompts are decoded for points, for a box and for the main subject."""

from collections.abc import Sequence

import numpy as np

from keepform.devices import pick_device
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.perception.candidates import Candidates, best_for_box, best_for_point, despeckle, upsample_mask
from keepform.perception.hub import SEGMENTER
from keepform.perception.prominence import box_prompts, main_subject, point_prompts
from keepform.perception.prompts import Box, Point, check_prompt
from keepform.perception.sam import EmbeddedImage, Prompt
from keepform.synthesis.source import Source

WORKING_SIZE = (2048, 2048)  # twice what the encoder sees
LOGITS_SIZE = (256, 256)
CENTRED_BOXES = [(inset, inset, 1 - inset, 1 - inset) for inset in (0.08, 0.2)]


class Segmenter:
    """Embeds the photo once, which takes seconds. Each selection after that takes a moment."""

    def __init__(self, photo: Picture, name: str = SEGMENTER, device: str | None = None) -> None:
        self.photo, self.device = photo, pick_device(device)
        image = photo.rgb()
        image.thumbnail(WORKING_SIZE)
        self._thumbnail = image.resize(LOGITS_SIZE)
        self._sam = EmbeddedImage(image, name, self.device)

    def select(self, points: Sequence[Point] = (), exclude: Sequence[Point] = (), box: Box | None = None) -> np.ndarray:
        """Booleans at the photo's size. With no prompt, the main subject."""
        check_prompt(self.photo, points, exclude, box)
        on, off = self._as_shares(points), self._as_shares(exclude)
        corners = None if box is None else self._as_shares(box).clip(0, 1)
        if not len(on) and not len(off):
            logits = self._subject_logits() if corners is None else self._box_logits(corners)
        elif corners is None and len(on) == 1 and not len(off):
            logits = best_for_point(self._sam.decode([Prompt(on)]))
        else:
            logits = self._sam.decode([Prompt(on, off, corners, multimask=False)]).logits[0]
        if not (mask := self._mask(logits)).any():
            raise InputError(f"No object was found there in {self.photo.name}. Try another --point, or a --box.")
        return mask

    def main_subject(self) -> np.ndarray:
        """As `select` with no prompt, but it may be empty."""
        return self._mask(self._subject_logits())

    def _as_shares(self, coordinates: Sequence[Point] | Box) -> np.ndarray:
        return np.reshape(coordinates, (-1, 2)) / self.photo.size

    def _mask(self, logits: np.ndarray) -> np.ndarray:
        return upsample_mask(despeckle(logits), self.photo.size)

    def _box_logits(self, corners: np.ndarray) -> np.ndarray:
        """A box alone often selects a part, such as a saucer, so it is also tried with a point at its centre."""
        prompts = [
            Prompt(points, box=corners, multimask=multimask)
            for multimask in (False, True)
            for points in ((), corners.mean(0))
        ]
        return best_for_box(self._sam.decode(prompts), corners.ravel(), self._subject_logits)

    def _subject_logits(self) -> np.ndarray:
        """Proposes masks from a spread of points and boxes, prompts again with the best ones' boxes, and ranks all."""
        source = Source(np.asarray(self._thumbnail, np.float32) / 255, 3)
        first = self._sam.decode([*map(Prompt, point_prompts(source)), *(Prompt(box=box) for box in CENTRED_BOXES)])
        second = self._sam.decode([Prompt(box=box) for box in box_prompts(source, first.logits, first.confidence)])
        both = Candidates.joined(first, second)
        return main_subject(source, both.logits, both.confidence)
