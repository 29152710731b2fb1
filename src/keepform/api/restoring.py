"""`restore`."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from keepform.api.common import Options, open_scene, recipe_for, run_edit
from keepform.api.folders import over_folders
from keepform.api.selection import Box, Selection
from keepform.errors import UsageError
from keepform.files.masks import mask_picture
from keepform.files.reading import PictureSource, read_picture
from keepform.imaging.windows import clipped
from keepform.perception.prompts import check_prompt
from keepform.progress import Step, silent
from keepform.results import Result


@over_folders("picture", "photo")
def restore(
    photo: PictureSource,
    picture: PictureSource,
    mask: PictureSource | None = None,
    *,
    box: Box | None = None,
    invert: bool | None = None,
    grow: float = 0,
    seed: int = 0,
    **options: Unpack[Options],
) -> Result:
    """Carries the lettering, logos and badges of the photo's subject into `picture`, wherever it shows that subject.

    `mask` or `box`, on the photo, chooses which. Raises an InputError if the subject is not in the picture. The
    result's `report` has a sentence on each mark: restored, or skipped and why.
    """
    report, listener = [], options.get("progress") or silent

    def listen(step: Step) -> None:
        report.append(step.task)
        listener(step)

    scene, recipe = open_scene(photo, {**options, "progress": listen}), recipe_for("restore", seed=seed)
    inputs = {"picture": read_picture(picture)}
    if mask is not None and box is not None:
        raise UsageError("--mask and --box both choose what to restore. Give one of them.")
    if box is not None:  # taken as it is: print is not an object for the segmenter to find
        check_prompt(scene.photo, (), (), box)
        mask = np.zeros(scene.shape, bool)
        mask[clipped((box[1], box[0]), (box[3], box[2]), scene.shape)] = True
    if mask is not None:
        inputs["mask"] = mask_picture(Selection(mask, invert=invert, grow=grow).of(scene.photo, None, {}, silent))
    elif invert or grow:
        raise UsageError(f"{'--invert' if invert else '--grow'} changes a selection. Give one with --mask or --box.")
    result = run_edit(scene, recipe, inputs, options, like=inputs["picture"], named=inputs["picture"])
    return replace(result, report=tuple(report)) if report else result
