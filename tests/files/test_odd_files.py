import io
import struct
import subprocess
import sys
import warnings
from contextlib import ExitStack

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from keepform import InputError
from keepform.files.picture import Picture
from keepform.files.reading import open_image, read_picture
from keepform.files.writing import write_picture

PIXELS = np.random.default_rng(0).integers(1, 255, (48, 64, 3), np.uint8)


def turned_exif(tag, kind, count, value):
    entries = struct.pack("<HHII", 0x0112, 3, 1, 6) + struct.pack("<HHI4s", tag, kind, count, value)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "CMYK", "P"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1), (8, 1)])
def test_uncompressed_tiffs_turn_whole(tmp_path, mode, orientation, turns):
    image = Image.fromarray(PIXELS).convert(mode)
    image.save(path := tmp_path / "a.tif", tiffinfo={0x0112: orientation})
    for source in (path, Image.open(path)):
        assert np.array_equal(read_picture(source).pixels, np.rot90(read_picture(image).pixels, turns))


@pytest.mark.parametrize(
    "entry",
    [(0x011A, 2, 3, b"72"), (0x0128, 2, 2, b"2"), (0x0213, 4, 1, b"\x70\x11\x01"), (0x8769, 4, 1, b"\xff\xff")],
    ids=["resolution as text", "unit as text", "past a short", "directory past the end"],
)
def test_a_tag_of_the_wrong_type_is_passed_over(tmp_path, entry):
    Image.fromarray(PIXELS).save(path := tmp_path / "a.jpg", exif=turned_exif(*entry))
    assert np.array_equal(read_picture(path).pixels, np.rot90(Image.open(path), -1))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_unreadable_exif_counts_as_none(tmp_path, format):
    Image.fromarray(PIXELS).save(path := tmp_path / "a", format, exif=b"Exif\0\0not a directory")
    assert np.array_equal(read_picture(path).pixels, Image.open(path))


def test_long_png_text(tmp_path):
    for name, length in (("long.png", 1_200_000), ("bomb.png", 70 << 20)):
        (info := PngImagePlugin.PngInfo()).add_text("Raw profile type xmp", "a" * length, zip=True)
        Image.fromarray(PIXELS).save(tmp_path / name, pnginfo=info)
    assert np.array_equal(read_picture(tmp_path / "long.png").pixels, PIXELS)
    with pytest.raises(InputError, match=r"bomb\.png holds over 64 MB of text"):
        read_picture(tmp_path / "bomb.png")


def raw_tiff(tags=(), photometric="minisblack"):
    with tifffile.TiffWriter(buffer := io.BytesIO()) as tiff:
        tiff.write(PIXELS, subifds=1, subfiletype=1, extratags=tags)
        tiff.write(np.zeros((480, 640), np.uint16), photometric=photometric)
    return buffer.getvalue()


RAW = {
    **{f"a.{suffix}": raw_tiff() for suffix in ("NEF", "arw", "pef")},
    "dng.tif": raw_tiff([(50706, "B", 4, (1, 4, 0, 0))]),
    "nef.tif": raw_tiff(photometric="cfa"),
    "cr2.jpg": b"II*\0\x10\0\0\0CR\x02\0" + bytes(99),
    "cr3.jpg": b"\0\0\0\x18ftypcrx " + bytes(99),
    "orf.jpg": b"IIRO" + bytes(99),
    "rw2.jpg": b"IIU\0" + bytes(99),
    "raf.jpg": b"FUJIFILMCCD-RAW " + bytes(99),
}


@pytest.mark.parametrize("name", RAW)
def test_camera_raw_is_refused_by_name(tmp_path, name):
    (path := tmp_path / name).write_bytes(RAW[name])
    with pytest.raises(InputError, match=f"{name} is a camera RAW file. Export"):
        read_picture(path)
    with pytest.raises(InputError, match="camera RAW"), open_image(path):
        pass


def test_a_jpeg_is_not_raw_for_its_suffix(tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "a.dng", "JPEG")
    assert read_picture(tmp_path / "a.dng").size == (64, 48)


def signalled(path, primaries, transfer):
    flat = np.full((32, 32, 3), (180, 120, 80), np.uint8)
    if path.suffix == ".avif":
        path.write_bytes(imagecodecs.avif_encode(flat, 99, primaries=primaries, transfer=transfer, matrix=6))
    else:
        heif = pillow_heif.from_pillow(Image.fromarray(flat))
        heif.save(path, quality=100, color_primaries=primaries, transfer_characteristics=transfer)
    return path


# In sRGB by the matrices of CSS Color 4.
@pytest.mark.parametrize("suffix", [".avif", ".heic"])
@pytest.mark.parametrize(
    ("primaries", "transfer", "srgb"),
    [
        (1, 13, (180, 120, 80)),
        (2, 2, (180, 120, 80)),
        (12, 13, (190, 117, 72)),
        (9, 14, (209, 110, 70)),
        (1, 8, (219, 182, 152)),
    ],
)
def test_nclx_becomes_a_profile(tmp_path, suffix, primaries, transfer, srgb):
    picture = read_picture(signalled(tmp_path / f"a{suffix}", primaries, transfer))
    assert picture.rgb().getpixel((9, 9)) == pytest.approx(srgb, abs=2)
    assert picture.pixels[9, 9].tolist() == pytest.approx((180, 120, 80), abs=2)
    assert picture.icc is None if srgb == (180, 120, 80) else picture.icc[24:26] == (2000).to_bytes(2)


@pytest.mark.parametrize("suffix", [".avif", ".heic"])
@pytest.mark.parametrize(("transfer", "said"), [(16, r"HDR picture \(PQ"), (18, r"HDR picture \(HLG"), (9, "nclx 9/9")])
def test_hdr_is_refused(tmp_path, suffix, transfer, said):
    pillow_heif.register_heif_opener()
    path = signalled(tmp_path / f"a{suffix}", 9, transfer)
    for source in (path, Image.open(path)):
        with pytest.raises(InputError, match=f"{path.name} is .*{said}.*Export"):
            read_picture(source)


@pytest.mark.parametrize("suffix", [".avif", ".heic"])
def test_nclx_is_read_from_a_stream(tmp_path, suffix):
    pillow_heif.register_heif_opener()
    wide = Image.open(io.BytesIO(signalled(tmp_path / f"p3{suffix}", 12, 13).read_bytes()))
    for _ in range(2):  # the second time, it is already decoded
        assert read_picture(wide).rgb().getpixel((9, 9)) == pytest.approx((190, 117, 72), abs=2)
    with signalled(tmp_path / f"hdr{suffix}", 9, 16).open("rb") as file, pytest.raises(InputError, match="HDR"):
        read_picture(Image.open(file))


def test_decoders_print_nothing(tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "cut-exif.jpg", exif=turned_exif(0x013B, 2, 99, b"\xf0"))
    tifffile.imwrite(
        tmp_path / "odd-tag.tif", PIXELS * np.uint16(9), extratags=[(274, "H", 1, 99), (296, "H", 2, (2, 2))]
    )
    tifffile.imwrite(tmp_path / "libtiff.tif", PIXELS, compression="zlib", extratags=[(274, "H", 1, 99)])
    plain, chunk = cv2.imencode(".png", PIXELS * np.uint16(9))[1].tobytes(), io.BytesIO()
    PngImagePlugin.putchunk(chunk, b"iCCP", b"bad\0\0" + imagecodecs.zlib_encode(b"no profile"))
    (tmp_path / "bad-profile.png").write_bytes(plain[:33] + chunk.getvalue() + plain[33:])
    # In a process of its own, since pytest collects warnings and logs.
    script = "import sys; from keepform.files.reading import read_picture as r; print(len([*map(r, sys.argv[1:])]))"
    ran = subprocess.run([sys.executable, "-c", script, *tmp_path.iterdir()], capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("4\n", "")


@pytest.mark.filterwarnings("error")
def test_reads_that_overlap_stay_quiet_and_leave_the_warning_filters_alone(tmp_path):
    def pillow_warns():
        warnings.warn_explicit("odd", UserWarning, "Image.py", 1, "PIL.Image")

    Image.fromarray(PIXELS).save(path := tmp_path / "a.png")
    with ExitStack() as first, ExitStack() as second:  # as two threads can order them
        first.enter_context(open_image(path))
        second.enter_context(open_image(path))
        first.close()
        pillow_warns()
    with pytest.raises(UserWarning):
        pillow_warns()


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif"])
@pytest.mark.parametrize("short_by", [1, 1500])
def test_a_full_disk_is_an_error_and_spares_the_old_file(tmp_path, suffix, short_by):
    resource = pytest.importorskip("resource")
    write_picture(Picture(PIXELS), path := tmp_path / f"a{suffix}")
    good, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(good) - short_by, limits[1]))  # writes fall short, as on a full disk
    try:
        with pytest.raises(InputError, match=f"Cannot write .*{path.name}"):
            write_picture(Picture(PIXELS), path, force=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [good]
