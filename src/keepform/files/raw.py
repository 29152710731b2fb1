"""Camera RAW. Most kinds are TIFFs whose first picture is a small preview, which would pass for the photo."""

import re
from pathlib import Path

import tifffile

from keepform.errors import InputError
from keepform.files.deep import TIFF_MAGIC

SUFFIXES = {
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".gpr", ".iiq", ".k25", ".kdc", ".mef"),
    *(".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"),
}
SIGNATURES = re.compile(
    rb"II\*\0.{4}CR\x02|.{4}ftypcrx |II.{4}HEAPCCDR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD|FOVb|\0MRM", re.DOTALL
)
DEVELOPED = (b"\xff\xd8", b"\x89PNG")
SENSOR_DATA = (tifffile.PHOTOMETRIC.CFA, tifffile.PHOTOMETRIC.LINEAR_RAW)


def refuse_raw(path: Path, head: bytes) -> None:
    """Refuses camera RAW, known by its first 16 bytes, its suffix or its tags. A misnamed JPEG or PNG passes."""
    named = path.suffix.lower() in SUFFIXES and not head.startswith(DEVELOPED)
    if named or SIGNATURES.match(head) or (head.startswith(TIFF_MAGIC) and _holds_sensor_data(path)):
        raise InputError(f"{path} is a camera RAW file. Export it from a RAW developer as TIFF or JPEG, and give that.")


def _holds_sensor_data(path: Path) -> bool:
    with tifffile.TiffFile(path) as tiff:
        first = tiff.pages.first
        return first.is_dng or any(page.keyframe.photometric in SENSOR_DATA for page in [first, *(first.pages or [])])
