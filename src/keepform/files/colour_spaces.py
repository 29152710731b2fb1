"""ICC profiles for the colour spaces that a file names in other ways: ITU-T H.273's code points, gamma, or EXIF."""

import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image

from keepform.errors import InputError
from keepform.files.exif import Tags, says_adobe_rgb

D65, DCI_WHITE = (0.3127, 0.3290), (0.314, 0.351)
BT709, P3 = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06)), ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
ADOBE_RGB, ADOBE_GAMMA = ((0.64, 0.33), (0.21, 0.71), (0.15, 0.06), D65), 563 / 256
SMPTE_170 = ((0.63, 0.34), (0.31, 0.595), (0.155, 0.07))
# The chromaticities of red, green, blue and white. 0 and 2 say nothing.
PRIMARIES: dict[int, tuple[tuple[float, float], ...]] = {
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
CODES = "keepform_h273"  # in an image's `info`
REMEDY = "Export it as an SDR picture in sRGB or with an ICC profile, and give that."


def note_code_points(image: Image.Image, path: Path | None) -> None:
    """Puts a PNG's or AVIF's code points, which Pillow skips, in its `info`. Call it before decoding."""
    if image.format in ("PNG", "AVIF") and CODES not in image.info and (file := _content(image, path)):
        image.info[CODES] = _png_codes(file) if image.format == "PNG" else _avif_codes(file)


def profile_of(image: Image.Image, tags: Tags, grey: bool, label: str) -> bytes | None:
    """The embedded profile, or one for the space that the file names. None stands for sRGB. Refuses HDR."""
    info, embedded = image.info, image.info.get("icc_profile")
    codes = info.get(CODES)
    if isinstance(nclx := info.get("nclx_profile"), dict):
        codes = nclx["color_primaries"], nclx["transfer_characteristics"]
    if codes and codes[1] in HDR_TRANSFERS:
        raise InputError(f"{label} is an HDR picture ({HDR_TRANSFERS[codes[1]]}), which keepform cannot edit. {REMEDY}")
    if embedded:
        return embedded
    if codes:
        primaries, transfer = codes
        if primaries not in PRIMARIES or transfer not in (*SRGB_TRANSFERS, *GAMMAS):
            raise InputError(
                f"{label} is in a colour space that keepform lacks (nclx {primaries}/{transfer}). {REMEDY}"
            )
        return icc_profile(PRIMARIES[primaries], GAMMAS.get(transfer), grey)
    if "srgb" in info:
        return None
    if says_adobe_rgb(tags):
        return icc_profile(ADOBE_RGB, ADOBE_GAMMA, grey)
    return _png_profile(info.get("gamma"), info.get("chromaticity", ()), grey)


def icc_profile(primaries: Sequence[Sequence[float]], gamma: float | None, grey: bool) -> bytes | None:
    """A profile with these chromaticities of red, green, blue and white, or None for sRGB. Gamma None is sRGB's."""
    if gamma is None and (grey or np.allclose(primaries, PRIMARIES[1], atol=0.002)):
        return None
    *colours, white = ((x, y, 1.0) for x, y in primaries)
    coded = np.linspace(0, 1, 1024)
    srgb = np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
    curve = np.rint(65535 * (coded**gamma if gamma else srgb)).astype(np.uint16)
    space, rgb = ("gray", None) if grey else ("rgb", np.ravel(colours).tolist())
    icc = bytearray(imagecodecs.cms_profile(space, whitepoint=white, primaries=rgb, transferfunction=curve))
    icc[ICC_DATE] = np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes()  # not the clock's, so that results repeat
    return bytes(icc)


def _png_profile(encoding_gamma: float | None, chromaticity: Sequence[float], grey: bool) -> bytes | None:
    """The profile that gAMA and cHRM describe. Older tools write sRGB as 1/2.2. Impossible values are ignored."""
    gamma = 1 / encoding_gamma if encoding_gamma and 0.1 < encoding_gamma < 10 else None
    primaries = PRIMARIES[1]
    if len(chromaticity) == 8 and all(0 < value < 1 for value in chromaticity):
        white, *colours = zip(chromaticity[::2], chromaticity[1::2], strict=True)
        primaries = (*colours, white)
    try:
        return icc_profile(primaries, None if gamma is None or abs(gamma - 2.2) < 0.03 else gamma, grey)
    except imagecodecs.CmsError:
        return None


def _png_codes(file: bytes) -> tuple[int, int] | None:
    """The primaries and transfer in the cICP chunk, which precedes the pixels."""
    at = 8
    while at + 12 <= len(file):
        length, kind, primaries, transfer = struct.unpack_from(">I4sBB", file, at)
        if kind in (b"cICP", b"IDAT"):
            return (primaries, transfer) if kind == b"cICP" else None
        at += length + 12
    return None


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
