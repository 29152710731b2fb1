import io
import os
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from keepform import InputError
from keepform.files.atomic import atomic_write
from keepform.files.picture import Picture
from keepform.files.reading import pictures_in, read_picture
from keepform.files.writing import write_picture

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# What a viewer does to the stored pixels, by the EXIF standard.
UPRIGHT = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a, -1),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: lambda a: np.rot90(a),
}


def noise(channels=3, dtype=np.uint8, seed=0):
    return np.random.default_rng(seed).integers(1, np.iinfo(dtype).max, (21, 33, channels), dtype)


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


@pytest.mark.parametrize("orientation", UPRIGHT)
def test_pictures_come_upright(tmp_path, orientation):
    exif, deep = Image.Exif(), noise(dtype=np.uint16)
    exif[0x0112] = orientation
    for name in ("a.png", "a.tif", "a.webp"):
        Image.fromarray(noise()).save(tmp_path / name, exif=exif, lossless=True)
        assert np.array_equal(read_picture(tmp_path / name).pixels, UPRIGHT[orientation](noise())), name
    png = cv2.imencode(".png", deep[..., ::-1])[1].tobytes()
    (tmp_path / "deep.png").write_bytes(png[:33] + chunk(b"eXIf", exif.tobytes()[6:]) + png[33:])
    tifffile.imwrite(tmp_path / "deep.tif", deep, photometric="rgb", extratags=[(274, "H", 1, orientation)])
    for name in ("deep.png", "deep.tif"):
        assert np.array_equal(read_picture(tmp_path / name).pixels, UPRIGHT[orientation](deep)), name


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_formats_open_under_a_wrong_suffix(tmp_path, format):
    pillow_heif.register_heif_opener()
    Image.new("RGB", (40, 30), (200, 90, 40)).save(tmp_path / "photo.gif", format, quality=95)
    pixels = read_picture(tmp_path / "photo.gif").pixels
    assert pixels.shape == (30, 40, 3)
    assert np.abs(pixels.astype(int) - (200, 90, 40)).max() <= 4


@pytest.mark.parametrize("compression", [None, "lzw"])
def test_deep_tiffs_of_every_layout(tmp_path, compression):
    rgb, path = noise(dtype=np.uint16), tmp_path / "a.tif"
    half = np.dstack([rgb, np.full((21, 33), 32768, np.uint16)])
    for stored, options, expected in [
        (np.moveaxis(rgb, 2, 0), {"photometric": "rgb", "planarconfig": "separate"}, rgb),
        (65535 - rgb[..., 0], {"photometric": "miniswhite"}, rgb[..., :1]),
        (rgb[..., :2], {"photometric": "minisblack", "extrasamples": ["unassalpha"]}, rgb[..., :2]),
        (half // np.uint16([2, 2, 2, 1]), {"photometric": "rgb", "extrasamples": ["assocalpha"]}, half),
        (np.float32(rgb / 65535), {"photometric": "rgb"}, rgb),
    ]:
        tifffile.imwrite(path, stored, compression=compression, **options)
        assert np.abs(read_picture(path).pixels.astype(int) - expected).max() <= 2, options


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_private_file_that_is_replaced_stays_private(tmp_path):
    (path := tmp_path / "a.png").touch(0o600)
    write_picture(read_picture(noise()), path, force=True)
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_profile_that_cannot_be_used_counts_as_none(tmp_path):
    Image.fromarray(noise()).save(tmp_path / "a.png", icc_profile=SRGB[:128] + bytes(4) + SRGB[132:])
    assert np.array_equal(read_picture(tmp_path / "a.png").rgb(), noise())


def test_heic_without_its_extra_names_the_extra(tmp_path, monkeypatch):
    pillow_heif.from_pillow(Image.new("RGB", (40, 30))).save(tmp_path / "phone.heic")
    for module in ("keepform.files.reading", "keepform.errors"):
        monkeypatch.setattr(f"{module}.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"phone\.heic.*\[heic\]"):
        read_picture(tmp_path / "phone.heic")


def test_modes_become_grey_or_colour(tmp_path):
    palette = Image.new("P", (20, 20), 1)
    palette.putpalette([0, 0, 0, 10, 200, 30])
    palette.putpixel((0, 0), 0)
    palette.save(tmp_path / "p.png", transparency=0)
    pixels = read_picture(tmp_path / "p.png").pixels
    assert (pixels[5, 5].tolist(), pixels[0, 0, 3]) == ([10, 200, 30, 255], 0)
    Image.new("CMYK", (20, 20), (255, 0, 0, 0)).save(tmp_path / "c.jpg", quality=100)
    assert read_picture(tmp_path / "c.jpg").pixels[0, 0].tolist() == [0, 255, 255]
    assert read_picture(Image.new("L", (20, 20), 7)).pixels.shape == (20, 20, 1)
    assert read_picture(Image.new("RGBA", (20, 20), (1, 2, 3, 255))).pixels.shape == (20, 20, 3)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_lossless_formats_round_trip(tmp_path, channels, dtype, suffix):
    picture = Picture(noise(channels, dtype), SRGB if channels > 1 else None)
    write_picture(picture, tmp_path / f"a{suffix}")
    again = read_picture(tmp_path / f"a{suffix}")
    assert np.array_equal(again.pixels, picture.pixels)
    assert again.icc == picture.icc


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif"])
def test_every_format_keeps_the_profile_and_makes_up_no_label(tmp_path, suffix):
    write_picture(Picture(noise(), SRGB), tmp_path / f"a{suffix}")
    assert Image.open(tmp_path / f"a{suffix}").info["icc_profile"] == SRGB
    assert b"digitalsourcetype" not in (tmp_path / f"a{suffix}").read_bytes()


@given(st.integers(1, 4), st.sampled_from([np.uint8, np.uint16]), st.integers(0, 99))
def test_floats_lose_nothing_that_shows(channels, dtype, seed):
    picture = Picture(noise(channels, dtype, seed))
    assert np.array_equal(picture.with_floats(picture.floats()).pixels, picture.pixels)


def test_bad_files_are_named(tmp_path):
    for format in ("JPEG", "PNG", "WEBP", "TIFF", "AVIF"):
        Image.fromarray(noise()).save(buffer := io.BytesIO(), format)
        (tmp_path / f"cut-{format}.jpg").write_bytes(buffer.getvalue()[: buffer.tell() * 2 // 3])
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.png").write_text("not a picture")
    Image.new("RGB", (300, 8)).save(tmp_path / "tiny.png")
    for path in [*tmp_path.iterdir(), tmp_path / "missing.jpg", tmp_path / ("n" * 300)]:
        with pytest.raises(InputError, match=path.name):
            read_picture(path)


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_huge_pictures_are_refused_from_their_header(tmp_path, side):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b""))
    with pytest.raises(InputError, match=r"huge\.png.*128 megapixels"):
        read_picture(tmp_path / "huge.png")


def test_folders_list_pictures_only(tmp_path):
    for name in ("b.JPG", "a.png", "._a.png", "notes.txt"):
        (tmp_path / name).touch()
    assert [path.name for path in pictures_in(tmp_path)] == ["a.png", "b.JPG"]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(tmp_path / "a", force=True) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]
