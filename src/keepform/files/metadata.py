"""What a result keeps of its source file besides pixels. Only what has a field here can reach an output."""

from dataclasses import dataclass, field, replace

from keepform.files.jpeg import JpegCoding
from keepform.files.source_type import SourceType, most_synthetic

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
    source_type: SourceType | None = None
    # Free text can hold a position, a file's name or the name of someone removed, and no filter finds them all.
    keep_text: bool = False  # whether `caption` and `text` are written
    remarks: tuple[str, ...] = field(default=(), repr=False)  # sentences on what reading the file left out

    def crediting(self, other: "Metadata") -> "Metadata":
        """Adds the credits of another picture that a result shows, and its mark if it is generated."""
        joined: dict = {}
        for name in CREDITS:
            parts = (part for source in (self, other) for part in getattr(source, name).split(SEPARATOR) if part)
            joined[name] = SEPARATOR.join(dict.fromkeys(parts))
        if other.source_type and other.source_type.is_generative:
            joined["source_type"] = most_synthetic(self.source_type, SourceType.SYNTHETIC_COMPOSITE)
        return replace(self, **joined)

    def after(self, done: SourceType | None, keep_text: bool = False) -> "Metadata":
        """Returns a result's metadata, after an operation of type `done`. A more synthetic source keeps its type."""
        return replace(self, source_type=most_synthetic(self.source_type, done), keep_text=keep_text, remarks=())

    def written(self) -> "Metadata":
        """Returns the part that goes into a file: no free text, unless `keep_text`."""
        return self if self.keep_text else replace(self, caption="", text=())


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
