"""`paint`."""

from typing import Unpack

from keepform.api.call import Call, Options
from keepform.api.folders import over_folders
from keepform.files.reading import PictureSource, read_picture
from keepform.operations.paint import OPERATION
from keepform.results import Result


@over_folders("sketch", "photo")
def paint(
    photo: PictureSource, sketch: PictureSource, *, strength: float = 0.6, seed: int = 0, **options: Unpack[Options]
) -> Result:
    """Turns painted hills, a sketch of a landscape, or a cut-and-paste edit of the photo into a natural picture.

    More `strength` follows it more closely.
    """
    call = Call(OPERATION, locals())
    return call.one(call.recipe(), {"sketch": read_picture(sketch)})
