"""PNG text: the keywords that hold credits, and the whole profiles that ImageMagick and exiv2 put there."""

import re
from collections.abc import Mapping

from PIL import Image, PngImagePlugin

from keepform.files.metadata import decoded

# Each field is written to the first of its keywords, which is the PNG standard's.
KEYWORDS = {
    "author": ("Author", "Artist", "exif:Artist"),
    "copyright": ("Copyright", "exif:Copyright"),
    "caption": ("Description", "Caption", "exif:ImageDescription"),
    "captured": ("Creation Time", "exif:DateTimeOriginal"),
}
XMP_KEYWORD = "XML:com.adobe.xmp"
VALID_KEYWORD = re.compile("[ -~\xa1-\xff]{1,79}")
# These describe the source's file, or copy its EXIF, XMP and IPTC, with the GPS position and thumbnail.
NOT_TEXT = re.compile(
    r"keepform|software|exif|xmp|iptc|raw profile.*|(xml|exif|exifex|xmp|iptc|icc|tiff|jpeg|png|date|thumb):.*",
    re.IGNORECASE,
)


def png_text(image: Image.Image) -> dict[str, str]:
    """The text chunks of a loaded PNG or its copy. Many tools write UTF-8 where the standard says Latin-1."""
    if image.format not in ("PNG", None):
        return {}
    # `image.text` would decode every frame of an animation, and `info` holds the same strings.
    texts = {keyword: text for keyword, text in image.info.items() if isinstance(text, str)}
    return {
        str(key): str(text) if isinstance(text, PngImagePlugin.iTXt) else decoded(text) for key, text in texts.items()
    }


def is_free_text(keyword: str) -> bool:
    return bool(VALID_KEYWORD.fullmatch(keyword)) and not NOT_TEXT.fullmatch(keyword)


def png_fields(text: Mapping[str, str]) -> dict[str, str]:
    folded = {keyword.lower(): value for keyword, value in text.items()}
    return {
        field: next(filter(None, (folded.get(keyword.lower()) for keyword in keywords)), "")
        for field, keywords in KEYWORDS.items()
    }


def raw_profile(text: Mapping[str, str], kind: str) -> bytes:
    """Decodes an ImageMagick profile: a line for its kind, one for its length, and then hexadecimal digits."""
    try:
        return bytes.fromhex(text.get(f"Raw profile type {kind}", "").split(maxsplit=2)[2])
    except (ValueError, IndexError):
        return b""
