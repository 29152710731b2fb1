"""Colour spaces that a file names without a profile, animations, and maps in the formats that games use."""

import io
import struct
import zlib

import numpy as np
import OpenEXR
import pytest
import tifffile
from PIL import Image, PngImagePlugin
from PIL.ExifTags import IFD, Base

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.reading import check_headers, read_picture
from keepform.files.writing import map_suffix, write_picture

COLOUR = (200, 100, 50)
XYZ_TO_SRGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])
P3_TO_XYZ = np.array([[0.4866, 0.2657, 0.1982], [0.2290, 0.6917, 0.0793], [0, 0.0451, 1.0439]])
ADOBE_TO_XYZ = np.array([[0.5767, 0.1856, 0.1882], [0.2973, 0.6274, 0.0753], [0.0270, 0.0707, 0.9913]])
CODED = np.array(COLOUR) / 255


def srgb(linear):
    return 255 * (1.055 * np.clip(linear, 0.004, 1) ** (1 / 2.4) - 0.055)


def gamma(value):
    return {b"gAMA": struct.pack(">I", round(value * 1e5))}


def chromaticity(*values):
    return {b"cHRM": struct.pack(">8I", *(round(value * 1e5) for value in values))}


def png(path, chunks, mode="RGB"):
    Image.new(mode, (16, 16), COLOUR if mode == "RGB" else 100).save(plain := io.BytesIO(), "PNG")
    with path.open("wb") as file:
        file.write(plain.getvalue()[:33])
        for kind, body in chunks.items():
            PngImagePlugin.putchunk(file, kind, body)
        file.write(plain.getvalue()[33:])
    return path


def shown(path, suffix):
    """The colour that a viewer shows once the picture is read and written."""
    write_picture(read_picture(path), output := path.with_name(f"out{suffix}"))
    return read_picture(output).rgb().getpixel((8, 8))


IN_P3 = srgb(XYZ_TO_SRGB @ P3_TO_XYZ @ ((CODED + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize("suffix", [".png", ".webp"])
@pytest.mark.parametrize(
    ("chunks", "mode", "expected"),
    [
        ({b"cICP": bytes([12, 13, 0, 1])}, "RGB", IN_P3),
        (chromaticity(0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06), "RGB", IN_P3),
        (gamma(1), "RGB", srgb(CODED)),
        (gamma(1 / 1.8), "RGB", srgb(CODED**1.8)),
        (gamma(1), "L", srgb(np.full(3, 100 / 255))),
    ],
)
def test_a_pngs_colour_chunks_become_a_profile(tmp_path, chunks, mode, expected, suffix):
    path = png(tmp_path / "a.png", chunks, mode)
    assert shown(path, suffix) == pytest.approx(expected, abs=2)
    assert read_picture(Image.open(io.BytesIO(path.read_bytes()))).icc == read_picture(path).icc


@pytest.mark.parametrize(
    "chunks",
    [
        gamma(0.45455) | chromaticity(0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06),
        gamma(1) | {b"sRGB": b"\0"},
        gamma(1) | {b"cICP": bytes([1, 13, 0, 1])},
        gamma(0) | chromaticity(*[0] * 8),
        chromaticity(*[0.3] * 8),
    ],
)
def test_srgb_and_impossible_values_need_no_profile(tmp_path, chunks):
    assert read_picture(png(tmp_path / "a.png", chunks)).icc is None


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_grey_with_alpha_keeps_its_profile(tmp_path, dtype):
    linear = read_picture(png(tmp_path / "a.png", gamma(1), "L")).icc
    write_picture(Picture(pixels := np.full((16, 16, 2), 100, dtype), linear), tmp_path / "b.png")
    again = read_picture(tmp_path / "b.png")
    assert again.icc == linear and np.array_equal(again.pixels, pixels)


def test_an_hdr_png_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.png is an HDR picture \(PQ\)"):
        read_picture(png(tmp_path / "a.png", {b"cICP": bytes([9, 16, 0, 1])}))


@pytest.mark.parametrize(("space", "index", "is_adobe"), [(65535, "R03", True), (2, "", True), (65535, "R98", False)])
def test_a_cameras_adobe_rgb_gets_its_profile(tmp_path, space, index, is_adobe):
    (exif := Image.Exif())[IFD.Exif] = {Base.ColorSpace: space, IFD.Interop: {1: index}}
    Image.new("RGB", (16, 16), COLOUR).save(tmp_path / "a.jpg", exif=exif, quality=100)
    expected = srgb(XYZ_TO_SRGB @ ADOBE_TO_XYZ @ CODED**2.2) if is_adobe else COLOUR
    assert shown(tmp_path / "a.jpg", ".jpg") == pytest.approx(expected, abs=3)


@pytest.mark.parametrize("suffix", [".webp", ".gif", ".png", ".tif", ".avif", ".mpo"])
def test_frames_that_are_left_out_are_named(tmp_path, suffix):
    first, *others = (Image.new("RGB", (16, 16), colour) for colour in ("red", "green", "blue"))
    first.save(path := tmp_path / f"a{suffix}", save_all=True, append_images=others)
    said = (f"a{suffix} has 3 frames. Only the first is used, and the result is a still.",)
    assert read_picture(path).metadata.remarks == (() if suffix == ".mpo" else said)
    assert read_picture(path).rgb().getpixel((8, 8)) == pytest.approx((255, 0, 0), abs=3)


def test_tga_is_read(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 255, (16, 24, 4), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.tga", compression="tga_rle")
    assert np.array_equal(read_picture(tmp_path / "a.tga", packed=True).pixels, pixels)


def write_floats(path, values):
    if path.suffix == ".tif":
        tifffile.imwrite(path, values, photometric="rgb" if values.ndim == 3 else None)
    else:
        OpenEXR.File({}, {"RGB" if values.ndim == 3 else "Z": values}).write(str(path))
    return path


@pytest.mark.parametrize("suffix", [".tif", ".exr"])
@pytest.mark.parametrize(("shape", "low", "high"), [((16, 24), -30, 1200), ((16, 24, 3), -0.8, 0.9)])
def test_a_map_of_floats_keeps_its_values(tmp_path, suffix, shape, low, high):
    values = np.random.default_rng(0).uniform(low, high, shape).astype(np.float32)
    picture = read_picture(path := write_floats(tmp_path / f"a{suffix}", values), packed=True)
    assert len(shape) == 2 or picture.span == (-1, 1)  # so that normals are known as such
    write_picture(picture, output := tmp_path / f"b{map_suffix(picture, '.png')}")
    if suffix == ".tif":
        written = tifffile.imread(output)
    else:
        (written,) = (channel.pixels for channel in OpenEXR.File(str(output)).channels().values())
    assert np.abs(written - values).max() < (high - low) / 50_000
    with pytest.raises(InputError, match="cannot hold the map's floats"):
        write_picture(picture, tmp_path / "b.png")
    with pytest.raises(InputError, match=r"outside 0 to 1.*--map"):
        read_picture(path)


def test_an_exr_photo_is_linear_light(tmp_path):
    path = write_floats(tmp_path / "a.exr", np.tile(np.float32(CODED), (16, 16, 1)))
    assert shown(path, ".png") == pytest.approx(srgb(CODED), abs=2)


def test_an_exr_has_its_colours_multiplied_by_alpha(tmp_path):
    OpenEXR.File({}, {"RGBA": np.tile(np.float32([0.2, 0.1, 0.05, 0.25]), (16, 16, 1))}).write(str(tmp_path / "a.exr"))
    assert read_picture(tmp_path / "a.exr").pixels[0, 0] / 65535 == pytest.approx([0.8, 0.4, 0.2, 0.25], abs=1e-4)


def test_an_exr_is_read_as_it_is_displayed(tmp_path):
    windows = {"dataWindow": ((4, -2), (19, 13)), "displayWindow": ((0, 0), (23, 19))}
    header = {name: tuple(np.int32(corners)) for name, corners in windows.items()}
    OpenEXR.File(header, {"RGBA": np.ones((16, 16, 4), np.float32)}).write(str(tmp_path / "a.exr"))
    shown = np.zeros((20, 24), bool)
    shown[:14, 4:20] = True
    assert np.array_equal(read_picture(tmp_path / "a.exr").pixels[..., 3] > 0, shown)


def test_a_deep_grey_png_keeps_its_transparent_level(tmp_path):
    levels = np.tile(np.uint16([500, 60000]), (16, 8))
    Image.fromarray(levels).save(path := tmp_path / "a.png", transparency=500)
    for source in (path, Image.open(path)):
        assert read_picture(source).pixels[0, :2].tolist() == [[0, 0], [60000, 65535]]


@pytest.mark.parametrize(("bits", "row", "shown"), [(2, b"\x66" * 4, 170), (4, b"\x12" * 8, 34)])
def test_a_grey_png_of_few_bits_keeps_its_transparent_level(tmp_path, bits, row, shown):
    header, data = struct.pack(">IIB4x", 16, 16, bits), zlib.compress((b"\0" + row) * 16)  # levels 1 and 2 in turn
    with (path := tmp_path / "a.png").open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for kind, content in {b"IHDR": header, b"tRNS": b"\0\1", b"IDAT": data, b"IEND": b""}.items():
            PngImagePlugin.putchunk(file, kind, content)
    assert read_picture(path).pixels[0, :2].tolist() == [[0, 0], [shown, 255]]


def test_pictures_that_pillow_cannot_open_pass_the_check_of_a_set(tmp_path):
    grey = np.full((16, 16, 3), 0.5, np.float32)
    check_headers(write_floats(tmp_path / name, grey) for name in ("a.exr", "a.tif"))
    (tmp_path / "a.exr").write_bytes((tmp_path / "a.exr").read_bytes()[:40])
    with pytest.raises(InputError, match=r"a\.exr is truncated"):
        check_headers([tmp_path / "a.exr"])


def test_premultiplied_hdr_is_refused_and_not_clipped(tmp_path):
    values = np.tile(np.float32([3, 2, 0.5, 1]), (16, 16, 1))
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb", extrasamples=["assocalpha"])
    OpenEXR.File({}, {"RGBA": values}).write(str(tmp_path / "a.exr"))
    for name in ("a.tif", "a.exr"):
        with pytest.raises(InputError, match="outside 0 to 1"):
            read_picture(tmp_path / name)


def test_a_damaged_exr_is_refused(tmp_path):
    path = write_floats(tmp_path / "a.exr", np.random.default_rng(0).random((64, 64), np.float32))
    for length in (5000, 40):
        path.write_bytes(path.read_bytes()[:length])
        with pytest.raises(InputError, match=r"a\.exr is truncated or damaged"):
            read_picture(path, packed=True)
