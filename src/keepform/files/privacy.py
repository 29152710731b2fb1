"""Free text that a result must not pass on: file names, folders, positions, serial numbers and encoded pictures."""

import re
from pathlib import PurePath

# No colon, which leaves out the dumps of other metadata: exif:*, Thumb::*, date:*, XML:com.adobe.xmp.
PLAIN_KEYWORD = re.compile(r"[\w(][\w .()'-]{0,78}")
PRIVATE_KEYWORD = re.compile(
    r"^(keepform|software|exif|xmp|iptc|signature|raw profile.*)$"
    r"|gps|geo(tag|pos)|latitude|longitude|altitude|^(lat|lon|lng)$|location|coordinates|serial|thumb|preview"
    r"|file|path|folder|directory|document|orientation",
    re.IGNORECASE,
)
PRIVATE_TEXT = re.compile(
    r"""(?<![^\s"'=(\[,])~?/[^/\s]+/[^/\s] | \b[a-z]:(\\|/(?!/)) | \bfile:/ | \\\\[\w.-]+\\+\w\w  # a folder
    | gps.?(lat|lon|pos|coord) | (latitude|longitude|serial(.?(number|no))?)\\?["']?\s*[:=] | \bgeo:-?\d
    | data:image/ | [a-z0-9+/%\r\n]{256}  # encoded data, which can be a preview
    | <\?x(ml|packet) | <x:xmpmeta | [\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]""",
    re.IGNORECASE | re.VERBOSE,
)
PICTURE_NAME = re.compile(r"\w\.(jpe?g|png|webp|tiff?|avif|hei[cf]|bmp|gif)\b", re.IGNORECASE)


def is_public_keyword(keyword: str) -> bool:
    return bool(PLAIN_KEYWORD.fullmatch(keyword)) and max(keyword) <= "\xff" and not PRIVATE_KEYWORD.search(keyword)


def is_public(text: str, name: str) -> bool:
    """`name` is the source file's. If it is empty, any picture's name could be that."""
    return not PRIVATE_TEXT.search(text) and not _names(text, name)


def without_name(credit: str, name: str) -> str:
    """A credit is never dropped: it loses only the word that is the file's name or path."""
    if not PurePath(name).suffix:
        return credit
    return re.sub(rf"(?<!\S)(\S*[/\\(\[\"':])?{re.escape(name)}\S*", "", credit, flags=re.IGNORECASE).strip()


def _names(text: str, name: str) -> bool:
    """A stem of plain words counts only alone or with a suffix: duck.jpg may well be captioned "A yellow duck"."""
    if not (stem := PurePath(name).stem):
        return bool(PICTURE_NAME.search(text))
    coined = len(stem) > 4 and re.search(r"[\d_-]", stem)
    ending = r"(?![^\W_])" if coined else r"\.[a-z]\w{1,3}\b"
    found = re.search(rf"(?<![^\W_]){re.escape(stem)}{ending}", text, re.IGNORECASE)
    return bool(found) or text.strip() in (stem, name)
