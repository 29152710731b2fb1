"""Free text that a result must not pass on: file names, folders, positions, serial numbers and encoded pictures."""

import re
from pathlib import PurePath

# No colon, which leaves out the dumps of other metadata: exif:*, Thumb::*, date:*, XML:com.adobe.xmp.
PLAIN_KEYWORD = re.compile(r"[\w(][\w .()'-]{0,78}")
PRIVATE_KEYWORD = re.compile(r"keepform|software|exif|xmp|iptc|signature|raw profile.*|lat|lon|lng", re.IGNORECASE)
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")  # GPSLatitude and source_file are two each
PRIVATE_WORD = re.compile(
    r"""gps\w* | geo(tag|pos|loc)\w*
    | (source|src|input|output|original|image|raw|sub|body|lens|camera)?
      (latitude|longitude|altitude|location|coordinate|serial|thumb(nail)?|preview|orientation
      |file|path|folder|directory|directories|document)
      (name|path|id|number|num|no|image)?s?""",
    re.IGNORECASE | re.VERBOSE,
)
PRIVATE_TEXT = re.compile(
    r"""gps.?(lat|lon|pos|coord) | (latitude|longitude|serial(.?(number|no))?)\\?["']?\s*[:=] | \bgeo:-?\d
    | data:image/ | [a-z0-9+/%\r\n]{256}  # encoded data, which can be a preview
    | <\?x(ml|packet) | <x:xmpmeta | [\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]""",
    re.IGNORECASE | re.VERBOSE,
)
FOLDER = re.compile(
    r"""(?: (?<![^\s"'=(\[,])~?/[^/\s]+/(?=[^/\s]) | \b[a-z]:(?:\\|/(?!/)) | \bfile:/ | \\\\[\w.-]+\\+(?=\w\w) )
    [^\s"]* (?: (?:[ ][^\s"/\\]+){0,3} [ ][^\s"/\\]+[/\\][^\s"]* )*  # folders' names can hold spaces""",
    re.IGNORECASE | re.VERBOSE,
)
SUFFIX = r"\.(?:jpe?g|jfif|png|webp|tiff?|avif|hei[cf]|bmp|gif|ps[db]|xcf|xmp|dng|cr[23w]|nef|arw|raf|orf|rw2|pef|raw)"
LETTER = r"""[^\s"'()\[\]{}<>,;=]"""  # of a word, which leaves the JSON or the brackets around it whole


def is_public_keyword(keyword: str) -> bool:
    private = PRIVATE_KEYWORD.fullmatch(keyword) or any(map(PRIVATE_WORD.fullmatch, WORD.findall(keyword)))
    return bool(PLAIN_KEYWORD.fullmatch(keyword)) and max(keyword) <= "\xff" and not private


def public_caption(caption: str, name: str) -> str:
    """Less any path and the source file's `name`. Empty if something else in it is private."""
    return "" if PRIVATE_TEXT.search(caption) else _without(_file_name(name), _without(FOLDER, caption))


def public_text(text: str, name: str) -> str:
    """As a caption, but a tool's text with a path in it goes whole, since where a path ends is a guess."""
    return "" if FOLDER.search(text) else public_caption(text, name)


def without_name(credit: str, name: str) -> str:
    """A credit is never dropped: it loses only the word that is the file's name or path."""
    return _without(_file_name(name), credit) if name else credit


def _file_name(name: str) -> re.Pattern[str]:
    """The name with its own suffix or another picture's, and its folders. If it is unknown, any picture's could be it.

    A stem alone is no name: 2024-05-01.jpg may well have that date in its caption.
    """
    path = PurePath(name)
    stem = rf"(?<![^\W_]){re.escape(path.stem)}" if name else r"\w"
    suffix = f"(?:{SUFFIX}|{re.escape(path.suffix)})" if path.suffix else SUFFIX
    return re.compile(rf"(?<!{LETTER}){LETTER}*?{stem}{suffix}(?![^\W_])(?:{LETTER}*\w)?", re.IGNORECASE)


def _without(word: re.Pattern[str], text: str) -> str:
    first, *others = word.split(text)
    if not others:
        return text
    rest = "".join([*(part.removesuffix(" ") for part in (first, *others[:-1])), others[-1]]).strip()
    return rest if re.search(r"[\w©]", rest) else ""
