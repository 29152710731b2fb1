"""What a result keeps of its source file besides pixels. Only what has a field here can reach an output."""

from dataclasses import dataclass, replace

from keepform.files.jpeg import JpegCoding

CREDITS = ("author", "copyright", "credit", "terms", "licence")
SEPARATOR = "; "  # between authors, as in EXIF's Artist


@dataclass(frozen=True)
class Metadata:
    author: str = ""
    copyright: str = ""
    credit: str = ""  # IPTC's credit line
    terms: str = ""  # of use
    licence: str = ""  # the address of a statement of rights
    caption: str = ""
    captured: str = ""  # ISO 8601, as precise as the source
    dpi: tuple[float, float] | None = None  # across and down the upright picture
    text: tuple[tuple[str, str], ...] = ()  # other tools' PNG text, by keyword
    jpeg: JpegCoding | None = None

    def crediting(self, other: "Metadata") -> "Metadata":
        """For a result that also shows another picture: that one's credits follow this one's."""
        joined: dict = {}
        for field in CREDITS:
            parts = (part for source in (self, other) for part in getattr(source, field).split(SEPARATOR) if part)
            joined[field] = SEPARATOR.join(dict.fromkeys(parts))
        return replace(self, **joined)


def decoded(value: object) -> str:
    """Text from a field that declares no encoding: UTF-8 if it is valid as that, else Windows' Latin-1.

    Pillow hands such fields over as bytes, or decoded as Latin-1. A value of any other type is no text.
    """
    if isinstance(value, str):
        if max(value, default="") > "\xff":
            return value
        value = value.encode("latin-1")
    if not isinstance(value, bytes):
        return ""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("cp1252", "replace")
