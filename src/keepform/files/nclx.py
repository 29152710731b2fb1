"""The colour space that HEIC and AVIF name by ITU-T H.273's code points, in place of an ICC profile."""

from collections.abc import Iterator
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image

from keepform.errors import InputError

D65, DCI_WHITE = (0.3127, 0.3290), (0.314, 0.351)
BT709, P3 = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06)), ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
SMPTE_170 = ((0.63, 0.34), (0.31, 0.595), (0.155, 0.07))
# The chromaticities of red, green, blue and white. 0 and 2 say nothing.
PRIMARIES = {
    **dict.fromkeys((0, 1, 2), (*BT709, D65)),
    5: ((0.64, 0.33), (0.29, 0.60), (0.15, 0.06), D65),
    **dict.fromkeys((6, 7), (*SMPTE_170, D65)),
    9: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046), D65),
    11: (*P3, DCI_WHITE),
    12: (*P3, D65),
}
SRGB_TRANSFERS = (0, 1, 2, 6, 13, 14, 15)  # with video's BT.709 curve, which stills are shown as if sRGB's
GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0}
HDR_TRANSFERS = {16: "PQ", 18: "HLG"}
ICC_DATE = slice(24, 36)
CODES = "keepform_nclx"  # in an image's `info`


def nclx_profile(image: Image.Image, path: Path | None, label: str) -> bytes | None:
    """An ICC profile for that space, or None for sRGB. Pillow does not tell an AVIF's, so that needs its file."""
    if image.format == "AVIF" and (file := _content(image, path)):
        image.info[CODES] = _avif_codes(file)  # decoding lets go of the stream, and the image may be given again
    codes = image.info.get(CODES)
    if isinstance(nclx := image.info.get("nclx_profile"), dict):
        codes = nclx["color_primaries"], nclx["transfer_characteristics"]
    primaries, transfer = codes or (1, 13)
    remedy = "Export it as an SDR picture in sRGB or with an ICC profile, and give that."
    if transfer in HDR_TRANSFERS:
        raise InputError(f"{label} is an HDR picture ({HDR_TRANSFERS[transfer]}), which keepform cannot edit. {remedy}")
    if primaries not in PRIMARIES or transfer not in (*SRGB_TRANSFERS, *GAMMAS):
        raise InputError(f"{label} is in a colour space that keepform lacks (nclx {primaries}/{transfer}). {remedy}")
    if PRIMARIES[primaries] == PRIMARIES[1] and transfer in SRGB_TRANSFERS:
        return None
    *colours, white = ((x, y, 1.0) for x, y in PRIMARIES[primaries])
    coded = np.linspace(0, 1, 1024)
    srgb = np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
    curve = np.rint(65535 * (coded ** GAMMAS[transfer] if transfer in GAMMAS else srgb)).astype(np.uint16)
    icc = bytearray(
        imagecodecs.cms_profile("rgb", whitepoint=white, primaries=np.ravel(colours).tolist(), transferfunction=curve)
    )
    icc[ICC_DATE] = np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes()  # not the clock's, so that results repeat
    return bytes(icc)


def _content(image: Image.Image, path: Path | None) -> bytes:
    stream = getattr(image, "fp", None)
    if stream is None or getattr(stream, "closed", False):
        return path.read_bytes() if path else b""
    stream.seek(0)
    return stream.read()


def _avif_codes(file: bytes) -> tuple[int, int] | None:
    """The primary item's primaries and transfer (ISO 23008-12). Other items, such as a gain map, have their own."""
    meta = dict(_boxes(dict(_boxes(file)).get(b"meta", b"")[4:]))
    if b"pitm" not in meta or b"iprp" not in meta:
        return None
    groups = dict(_boxes(meta[b"iprp"]))
    properties, table = list(_boxes(groups[b"ipco"])), groups[b"ipma"]
    id_bytes, index_bytes, at = 4 if table[0] else 2, 1 + (table[3] & 1), 8
    while at < len(table):
        item, start = int.from_bytes(table[at : at + id_bytes]), at + id_bytes + 1
        at = start + table[start - 1] * index_bytes
        if item != int.from_bytes(meta[b"pitm"][4:]):
            continue
        for place in range(start, at, index_bytes):
            index = int.from_bytes(table[place : place + index_bytes]) % 2 ** (8 * index_bytes - 1)  # less a flag
            kind, body = properties[index - 1]
            if index and kind == b"colr" and body.startswith(b"nclx"):
                return int.from_bytes(body[4:6]), int.from_bytes(body[6:8])
    return None


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 0
    while at + 8 <= len(data):
        size, header = int.from_bytes(data[at : at + 4]) or len(data) - at, 8
        if size == 1:
            size, header = int.from_bytes(data[at + 8 : at + 16]), 16
        yield data[at + 4 : at + 8], data[at + header : at + size]
        at += max(size, header)
