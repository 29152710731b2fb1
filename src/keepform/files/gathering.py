"""One `Metadata` from wherever a file holds it: XMP first, since it is Unicode, then EXIF, IPTC-IIM and PNG text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

from PIL import Image, TiffTags
from PIL.TiffImagePlugin import TiffImageFile

from keepform.files.exif import MALFORMED, TRANSPOSED, Tags, block_tags, exif_dpi, exif_fields, image_tags
from keepform.files.iptc import TIFF_TAGS, iptc_fields
from keepform.files.jpeg import jpeg_coding
from keepform.files.metadata import CREDITS, Metadata
from keepform.files.png_text import KEYWORDS, XMP_KEYWORD, is_free_text, png_fields, png_text, raw_profile
from keepform.files.source_type import most_synthetic, source_type_in_c2pa, source_type_in_text, source_type_named
from keepform.files.xmp import NOT_IN_XML, parse_xmp

PHOTOSHOP_IPTC = 0x0404
SCREEN_DPI = ((72, 72), (96, 96))  # what tools write when they know none
NOT_CAPTIONS = ('{"shape"', "ImageJ=")  # tifffile and ImageJ describe their arrays in the caption's tag
C2PA_PARTS = ("APP11", b"caBX")  # a JPEG's segments and a PNG's chunk
MOMENT = re.compile(
    r"([12]\d{3})(?:[-:](0[1-9]|1[012])(?:[-:](0[1-9]|[12]\d|3[01])"
    r"(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)(?:(Z)|([+-]\d\d):?(\d\d))?)?)?)?(?![\d/])",
    re.ASCII,
)


def image_metadata(image: Image.Image, tags: Tags, orientation: object, file: Path | None) -> Metadata:
    """The metadata of a loaded image, given its EXIF `tags`, and its `file` if it has one."""
    info, text = image.info, png_text(image)
    tags = tags or block_tags(raw_profile(text, "APP1"))  # older tools' name for EXIF
    xmp = info.get("xmp") or text.get(XMP_KEYWORD) or raw_profile(text, "xmp")
    iptc = [raw_profile(text, "iptc"), raw_profile(text, "8bim")]
    if isinstance(resources := info.get("photoshop"), dict):
        iptc = [resources.get(PHOTOSHOP_IPTC, b"")]
    if isinstance(image, TiffImageFile):
        tags = _tiff_tags(image, tags, file)
        iptc = [tags.get(tag, b"") for tag in TIFF_TAGS]
    # Where a JPEG or a TIFF states no resolution, Pillow makes one up.
    stated = info.get("jfif_unit") in (1, 2) or not (image.format in ("JPEG", "MPO", "TIFF") or "jfif" in info)
    dpi = info.get("dpi") if stated else None
    metadata = gathered(tags, xmp, iptc, orientation, text, dpi if isinstance(dpi, tuple) else None)
    parts = [*getattr(image, "applist", ()), *getattr(image, "private_chunks", ())]
    store = b"".join(data for kind, data, *_ in parts if kind in C2PA_PARTS)
    if file and image.format in ("WEBP", "AVIF", "HEIF"):  # whose decoders pass the store over
        store = file.read_bytes().partition(b"jumdc2pa")[2]
    source_type = most_synthetic(metadata.source_type, source_type_in_c2pa(store), source_type_in_text(text))
    return replace(metadata, jpeg=jpeg_coding(image, orientation), source_type=source_type)


def _tiff_tags(image: TiffImageFile, known: Tags, file: Path | None) -> Tags:
    """The `known` tags, with IPTC as bytes. Pillow reads a tag only when asked, so a closed image needs its file."""
    tags = dict(known)
    with suppress(EOFError, *MALFORMED), TiffImageFile(file) if file else nullcontext(image) as tiff:
        tiff.seek(image.tell())
        for tag in set(TIFF_TAGS) & set(tiff.tag_v2):
            tiff.tag_v2.tagtype[tag] = TiffTags.BYTE  # Photoshop declares longs, of which Pillow would keep the first
            tags[tag] = tiff.tag_v2[tag]
        if any(tag not in known for tag in image.getexif()):
            tags = image_tags(tiff) | tags
    return tags


def gathered(
    tags: Tags,
    xmp: object,
    iptc: Sequence[object],
    orientation: object,
    text: Mapping[str, str] | None = None,
    dpi: tuple[float, float] | None = None,
) -> Metadata:
    xmp = xmp.encode() if isinstance(xmp, str) else xmp
    from_xmp, carried = parse_xmp(xmp if isinstance(xmp, bytes) else b"")
    text = {**carried, **(text or {})}
    from_iptc = (iptc_fields(block) for block in iptc if isinstance(block, bytes))
    sources = [from_xmp, exif_fields(tags), *from_iptc, png_fields(text)]

    def values(field: str) -> Iterator[str]:
        return filter(None, (NOT_IN_XML.sub("", source.get(field, "")).strip() for source in sources))

    fields: dict[str, Any] = {field: next(values(field), "") for field in CREDITS}
    fields["caption"] = next((value for value in values("caption") if not value.startswith(NOT_CAPTIONS)), "")
    fields["source_type"] = source_type_named(from_xmp.get("source_type", ""))
    moments = [moment for value in values("captured") if (moment := _iso_moment(value))]
    fields["captured"] = max((moment for moment in moments if moment.startswith(moments[0])), key=len, default="")
    rewritten = {keywords[0] for field, keywords in KEYWORDS.items() if fields[field]}
    kept = tuple(
        (keyword, value) for keyword, value in text.items() if keyword not in rewritten and is_free_text(keyword)
    )
    dpi = _resolution(dpi, exif_dpi(tags))
    return Metadata(**fields, dpi=dpi[::-1] if dpi and orientation in TRANSPOSED else dpi, text=kept)


def _iso_moment(value: str) -> str:
    """Converts a date of XMP, EXIF or RFC 1123 (PNG) to ISO 8601. Empty for anything else, such as all zeros."""
    if found := MOMENT.match(value):
        *date, time, utc, hours, minutes = found.groups()
        zone = utc or (f"{hours}:{minutes}" if hours else "")
        return "-".join(filter(None, date)) + (f"T{time}{zone}" if time else "")
    try:
        return parsedate_to_datetime(value).isoformat()
    except (ValueError, OverflowError):
        return ""


def _resolution(*stated: tuple[float, float] | None) -> tuple[float, float] | None:
    """Picks among the stated DPIs. Where a tool has updated only one, a screen's resolution is the stale one."""
    usable = [(_rounded_dpi(dpi[0]), _rounded_dpi(dpi[1])) for dpi in stated if dpi and all(1 < x < 65535 for x in dpi)]
    return min(usable, key=lambda dpi: dpi in SCREEN_DPI, default=None)


def _rounded_dpi(dpi: float) -> float:
    """Rounds to a whole DPI where that is meant: PNG counts pixels a metre, in which 300 is 299.9994."""
    return float(round(dpi) if abs(dpi - round(dpi)) < 0.026 else round(dpi, 3))
