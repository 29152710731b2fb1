"""IPTC-IIM, the press's older credits. Pillow parses it only for the JPEGs and TIFFs that it can open itself."""

import re
from collections import defaultdict

from keepform.files.metadata import SEPARATOR, decoded

MARKER, APPLICATION_RECORD = 0x1C, 2
DATASETS = {"author": 80, "credit": 110, "copyright": 116, "caption": 120}
DATE, TIME = 55, 60
TIFF_TAGS = (33723, 34377)  # its own, and Photoshop's
PHOTOSHOP_RESOURCE = re.compile(rb"8BIM\x04\x04\0\0.{4}", re.DOTALL)


def iptc_fields(block: bytes) -> dict[str, str]:
    """Reads credits, caption and date from bare datasets, or from Photoshop's resources around them."""
    found = defaultdict(list)
    at = wrapped.end() if (wrapped := PHOTOSHOP_RESOURCE.search(block)) else 0
    while at + 5 <= len(block) and block[at] == MARKER:
        end = at + 5 + int.from_bytes(block[at + 3 : at + 5])
        if block[at + 1] == APPLICATION_RECORD:
            found[block[at + 2]].append(decoded(block[at + 5 : end]))
        at = end
    date = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", "".join(found[DATE]))
    time = re.sub(r"^(\d\d)(\d\d)(\d\d)", r"T\1:\2:\3", "".join(found[TIME]))
    return {field: SEPARATOR.join(found[number]) for field, number in DATASETS.items()} | {"captured": date + time}
