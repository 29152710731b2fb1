"""`outpaint`."""

from typing import Unpack

from keepform.api.aspects import AspectLike, aspect_of
from keepform.api.call import Call, Selecting
from keepform.api.folders import over_folders
from keepform.errors import UsageError
from keepform.files.reading import PictureSource
from keepform.operations.outpaint import OPERATION, canvas_for
from keepform.results import Result


@over_folders("photo")
def outpaint(
    photo: PictureSource,
    size: tuple[int, int] | None = None,
    *,
    aspect: AspectLike | None = None,
    at: tuple[int, int] | None = None,
    mask: PictureSource | None = None,
    seed: int = 0,
    **options: Unpack[Selecting],
) -> Result:
    """Continues the photo over a canvas of `size`, with its top-left corner `at` (default: centred).

    `aspect`, such as "16:9", gives the least canvas of that shape instead, and a subject that the photo cuts then stays
    at its edge. People, animals and products are not repeated, nor is what `mask`, `points` or `box` select.
    """
    call = Call(OPERATION, locals())
    if (size is None) == (aspect is None):
        raise UsageError("Say which canvas: give one of --size and --aspect.")
    if aspect is None:
        return call.one(call.recipe(), call.selected())
    shape, inputs = aspect_of(aspect), call.selected()
    size, corner = canvas_for(call.scene, shape, inputs["mask"].pixels[..., 0] > 0 if inputs else None)
    return call.one(call.recipe(size=size, at=at or corner), inputs)
