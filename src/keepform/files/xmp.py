"""XMP: credits in Unicode for every format, the digital source type, and PNG text where the format has none."""

import re
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from keepform.files.metadata import SEPARATOR, Metadata
from keepform.files.source_type import VOCABULARY

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "keepform": "urn:keepform:xmp:1/",
}
# Each field is written to the first of its properties.
PROPERTIES = {
    "author": ("dc:creator", "tiff:Artist"),
    "copyright": ("dc:rights", "tiff:Copyright"),
    "credit": ("photoshop:Credit",),
    "terms": ("xmpRights:UsageTerms",),
    "licence": ("xmpRights:WebStatement",),
    "caption": ("dc:description", "tiff:ImageDescription"),
    "captured": ("photoshop:DateCreated", "exif:DateTimeOriginal"),
}
PACKET = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{}<?xpacket end="w"?>'
BY_LANGUAGE = ("copyright", "terms", "caption")
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
SOURCE_TYPES = "Iptc4xmpExt:DigitalSourceType", "Iptc4xmpExt:DigitalSourceFileType"  # the second is its old name
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse_xmp(packet: bytes) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the packet's fields, and any PNG text that it carries. An unreadable packet counts as none."""
    if b"<!DOCTYPE" in packet:  # XMP has none, and its entities could expand without bound
        return {}, {}
    try:
        root = ElementTree.fromstring(packet.strip(b"\0 \r\n"))
    except (ElementTree.ParseError, ValueError, LookupError):
        return {}, {}
    # Only the top level: descriptions nested deeper are of other files, such as a document's ingredients.
    nodes = [node for rdf in root.iter(_qualified("rdf:RDF")) for node in rdf]
    fields = {
        field: next(filter(None, (_value(node, name) for name in names for node in nodes)), "")
        for field, names in (PROPERTIES | {"source_type": SOURCE_TYPES}).items()
    }
    entries = (entry for node in nodes for entry in node.iterfind("keepform:PNGText/*/rdf:li", NAMESPACES))
    return fields, {_value(entry, "keepform:Keyword"): _value(entry, "keepform:Text") for entry in entries}


def xmp_bytes(metadata: Metadata) -> bytes:
    """A new XMP packet, so that nothing else of the source's comes along. Empty if there is nothing to say."""
    body = ""
    for field, (name, *_) in PROPERTIES.items():
        if not (value := getattr(metadata, field)):
            continue
        if field == "author":
            content = _element("rdf:Seq", "".join(_element("rdf:li", escape(one)) for one in value.split(SEPARATOR)))
        elif field in BY_LANGUAGE:
            content = _element("rdf:Alt", _element("rdf:li", escape(value), ' xml:lang="x-default"'))
        else:
            content = escape(value)
        body += _element(name, content)
    if metadata.captured:  # under EXIF's name too, for TIFF, where only XMP holds it
        body += _element("exif:DateTimeOriginal", escape(metadata.captured))
    if metadata.text:
        pairs = (
            _element("keepform:Keyword", escape(keyword)) + _element("keepform:Text", escape(text))
            for keyword, text in metadata.text
        )
        entries = "".join(_element("rdf:li", pair, ' rdf:parseType="Resource"') for pair in pairs)
        body += _element("keepform:PNGText", _element("rdf:Seq", entries))
    if not body and not metadata.source_type:
        return b""
    mark = f' xmp:CreatorTool="keepform" {SOURCE_TYPES[0]}="{VOCABULARY}{metadata.source_type}"'
    mark = mark if metadata.source_type else ""
    used = [prefix for prefix in NAMESPACES if prefix == "rdf" or f"<{prefix}:" in body or f" {prefix}:" in mark]
    declared = "".join(f' xmlns:{prefix}="{NAMESPACES[prefix]}"' for prefix in used)
    rdf = _element("rdf:RDF", _element("rdf:Description", NOT_IN_XML.sub("", body), f' rdf:about=""{mark}'), declared)
    return PACKET.format(_element("x:xmpmeta", rdf, ' xmlns:x="adobe:ns:meta/"')).encode()


def _element(name: str, content: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{content}</{name}>"


def _qualified(name: str) -> str:
    prefix, local = name.split(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def _value(node: ElementTree.Element, name: str) -> str:
    """Reads a property, which is an attribute, an element's text, a list, or one text in several languages."""
    if (element := node.find(name, NAMESPACES)) is None:
        return node.get(_qualified(name), "")
    if languages := element.findall("rdf:Alt/rdf:li", NAMESPACES):
        return min(languages, key=lambda item: item.get(LANGUAGE) != "x-default").text or ""
    if items := element.findall("*/rdf:li", NAMESPACES):
        return SEPARATOR.join(item.text for item in items if item.text)
    return element.get(_qualified("rdf:resource")) or element.text or ""
