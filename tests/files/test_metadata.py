import io
import re
import struct
from dataclasses import replace

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin
from PIL.ExifTags import IFD, Base

import keepform
from keepform.files.metadata import Metadata
from keepform.files.picture import Picture
from keepform.files.reading import read_picture
from keepform.files.source_type import SourceType
from keepform.files.writing import picture_bytes, write_picture
from keepform.studio import running
from keepform.studio.display import encoded

SUFFIXES = [".png", ".jpg", ".webp", ".tif"]
AUTHOR, RIGHTS, CAPTION = "Zoë Łuk", "© 山田 & Co", "Утка <жёлтая>"
CREDITED = Metadata(AUTHOR, RIGHTS, caption=CAPTION, captured="2024-05-06T07:08:09+02:00", dpi=(300, 150))
WITH_TEXT = replace(CREDITED, keep_text=True)
PIXELS = np.random.default_rng(0).integers(1, 255, (24, 32, 3), np.uint8)
DEEP = PIXELS * np.uint16(256)
XMP = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:e="http://ns.adobe.com/exif/1.0/" e:GPSLatitude="SECRET"
 e:DateTimeOriginal="2024-05-06T07:08:09+02:00"/>
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/">
<xmp:Thumbnails><rdf:Alt><rdf:li>SECRET</rdf:li></rdf:Alt></xmp:Thumbnails>
<dc:creator><rdf:Seq><rdf:li>{AUTHOR}</rdf:li></rdf:Seq></dc:creator>
<dc:rights><rdf:Alt><rdf:li xml:lang="de">Rechte</rdf:li><rdf:li xml:lang="x-default">© 山田 &amp; Co</rdf:li></rdf:Alt>
</dc:rights><dc:description><rdf:Alt><rdf:li xml:lang="ru">Утка &lt;жёлтая></rdf:li></rdf:Alt></dc:description>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>\0""".encode()
DATASETS = {80: AUTHOR, 116: RIGHTS, 120: CAPTION, 55: "20240506", 60: "070809+0200", 92: "SECRET"}
IPTC = b"".join(struct.pack(">BBBH", 0x1C, 2, n, len(v.encode())) + v.encode() for n, v in DATASETS.items())
IPTC += bytes(-len(IPTC) % 4)
RESOURCE = b"8BIM\x04\x04\0\0" + struct.pack(">I", len(IPTC)) + IPTC
TAGS = {Base.Artist: AUTHOR.encode(), Base.Copyright: RIGHTS.encode(), Base.ImageDescription: CAPTION.encode()}
DATES = {Base.DateTimeOriginal: "2024:05:06 07:08:09", Base.OffsetTimeOriginal: "+02:00"}


def exif(**more):
    tags = Image.Exif()
    tags.update(TAGS | {Base.XResolution: 300, Base.YResolution: 150} | {Base[k]: v for k, v in more.items()})
    tags[IFD.Exif] = DATES | {Base.BodySerialNumber: "SECRET", Base.MakerNote: b"SECRET"}
    tags[IFD.GPSInfo] = {2: (10.0, 20.0, 30.0), 18: "SECRET"}
    return tags.tobytes() + b"SECRET, where the thumbnail lies"


def segment(marker, body):
    return marker + struct.pack(">H", len(body) + 2) + body


def pillow(format, **options):
    pillow_heif.register_heif_opener()
    Image.fromarray(PIXELS).save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def png(text, pixels=PIXELS):
    info, buffer, plain = PngImagePlugin.PngInfo(), io.BytesIO(), cv2.imencode(".png", pixels)[1].tobytes()
    info.add(b"pHYs", struct.pack(">IIB", 11811, 5906, 1))
    for keyword, value in text.items():
        info.add_text(keyword, value)
    for kind, data, _ in info.chunks:
        PngImagePlugin.putchunk(buffer, kind, data)
    return plain[:-12] + buffer.getvalue() + plain[-12:]  # after the pixels, as ImageMagick has its text


def profile(kind, data):
    return {f"Raw profile type {kind}": f"\n{kind}\n{len(data):8}\n{data.hex(chr(10), -36)}\n"}


def tiff(pixels, *tags, **options):
    tifffile.imwrite(buffer := io.BytesIO(), pixels, resolution=(300, 150), extratags=tags, **options)
    return buffer.getvalue()


TIFF_TAGS = [(int(tag), "s", 0, value) for tag, value in (TAGS | DATES).items() if tag != Base.ImageDescription]
TIFF_CAPTION = {"description": CAPTION.encode(), "metadata": None}
PNG_TEXT = {"Author": AUTHOR.encode(), "Copyright": RIGHTS, "Description": CAPTION}
SOURCES = {
    **{f"exif in {f}": lambda f=f: pillow(f, exif=exif()) for f in ("JPEG", "PNG", "WEBP", "AVIF", "HEIF")},
    "exif in TIFF": lambda: pillow("TIFF", tiffinfo=TAGS | {IFD.Exif: DATES}, dpi=(300, 150)),
    "xmp in JPEG": lambda: pillow("JPEG", xmp=XMP, dpi=(300, 150)),
    "xmp in deep PNG": lambda: png({"XML:com.adobe.xmp": PngImagePlugin.iTXt(XMP.decode(), "", "")}, DEEP),
    "xmp in TIFF": lambda: tiff(PIXELS, (700, "B", len(XMP), XMP)),
    "xmp in deep TIFF": lambda: tiff(DEEP, (700, "B", len(XMP), XMP)),
    "iptc in JPEG": lambda: pillow("JPEG", dpi=(300, 150), extra=segment(b"\xff\xed", b"Photoshop 3.0\0" + RESOURCE)),
    "iptc in TIFF": lambda: tiff(PIXELS, (33723, "I", len(IPTC) // 4, IPTC)),
    "iptc in deep TIFF": lambda: tiff(DEEP, (33723, "I", len(IPTC) // 4, IPTC)),
    "resources in TIFF": lambda: tiff(PIXELS, (34377, "B", len(RESOURCE), RESOURCE)),
    "resources in deep TIFF": lambda: tiff(DEEP, (34377, "B", len(RESOURCE), RESOURCE)),
    "tags of deep TIFF": lambda: tiff(DEEP, *TIFF_TAGS, **TIFF_CAPTION, byteorder=">"),
    "tags of deep BigTIFF": lambda: tiff(DEEP, *TIFF_TAGS, **TIFF_CAPTION, bigtiff=True),
    "PNG text": lambda: png(PNG_TEXT | {"Creation Time": "Mon, 06 May 2024 07:08:09 +0200"}),
    "exif profile": lambda: png(profile("exif", exif())),
    "APP1 profile": lambda: png(profile("APP1", exif())),
    "xmp profile": lambda: png(profile("xmp", XMP)),
    "iptc profile": lambda: png(profile("iptc", RESOURCE), DEEP),
}


def saved(tmp_path, content, name="IMG_0042.png"):
    (tmp_path / name).write_bytes(content)
    return tmp_path / name


def metadata_of(source):
    return replace(read_picture(source).metadata, jpeg=None, source_type=None, keep_text=False)


def edited(source, keep_text=False, done=SourceType.EDITED):
    picture = read_picture(source)
    return replace(picture, metadata=picture.metadata.after(done, keep_text))


def test_a_callers_changes_to_a_tiffs_tags_hold(tmp_path):
    with Image.open(saved(tmp_path, SOURCES["exif in TIFF"]())) as image:
        del image.getexif()[Base.Artist]
        image.getexif()[Base.Copyright] = "CC0"
        assert metadata_of(image) == replace(CREDITED, author="", copyright="CC0")


@pytest.mark.parametrize("source", SOURCES)
def test_credits_pass_from_every_source_to_every_format_and_nothing_else_does(tmp_path, source):
    path = saved(tmp_path, SOURCES[source]())
    with Image.open(path) as closed:
        closed.load()
    for opened in (path, Image.open(path), closed, Image.open(io.BytesIO(path.read_bytes()))):
        assert metadata_of(opened) == CREDITED
    for suffix in SUFFIXES:
        write_picture(edited(path), plain := tmp_path / f"plain{suffix}")
        assert metadata_of(plain) == replace(CREDITED, caption=""), suffix
        assert "Утка".encode() not in plain.read_bytes()
        write_picture(edited(path, keep_text=True), output := tmp_path / f"out{suffix}")
        assert metadata_of(output) == CREDITED, suffix
        assert b"SECRET" not in plain.read_bytes() + output.read_bytes()
        assert IFD.GPSInfo not in Image.open(output).getexif()


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("pixels", [PIXELS, DEEP, PIXELS[..., :1]], ids=["rgb", "deep", "grey"])
def test_other_readers_find_the_standard_tags(tmp_path, pixels, suffix):
    write_picture(Picture(pixels, metadata=WITH_TEXT), path := tmp_path / f"a{suffix}")
    image = Image.open(path)
    tags = {**image.getexif(), **image.getexif().get_ifd(IFD.Exif)}
    assert {tag: tags[tag].encode("latin-1") for tag in TAGS} == TAGS
    assert suffix == ".tif" or {tag: tags[tag] for tag in DATES} == DATES
    assert b"<exif:DateTimeOriginal>2024-05-06T07:08:09+02:00<" in image.info["xmp"]
    assert (tags[Base.XResolution], tags[Base.YResolution], tags[Base.ResolutionUnit]) == (300, 150, 2)
    assert suffix == ".webp" or image.info["dpi"] == pytest.approx((300, 150), abs=0.02)
    assert suffix != ".png" or image.text["Copyright"] == RIGHTS
    assert picture_bytes(Picture(pixels, metadata=WITH_TEXT), image.format) == path.read_bytes()


def test_grey_with_alpha_keeps_its_credits(tmp_path):
    write_picture(Picture(PIXELS[..., :2], metadata=WITH_TEXT), tmp_path / "a.png")
    assert np.array_equal(read_picture(tmp_path / "a.png").pixels, PIXELS[..., :2])
    assert metadata_of(tmp_path / "a.png") == CREDITED


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_turned_photo_swaps_its_dpi_and_is_not_turned_again(tmp_path, suffix):
    turn = (274, "H", 1, 6)
    for index, content in enumerate([pillow("JPEG", exif=exif(Orientation=6)), tiff(PIXELS, turn), tiff(DEEP, turn)]):
        write_picture(read_picture(saved(tmp_path, content)), output := tmp_path / f"{index}{suffix}")
        assert (read_picture(output).size, metadata_of(output).dpi) == ((24, 32), (150, 300))
        assert Base.Orientation not in Image.open(output).getexif()


def test_resolution_is_neither_made_up_nor_taken_from_a_stale_copy(tmp_path):
    (bare := Image.Exif())[Base.Make] = "Camera"
    for content, dpi in [
        (pillow("JPEG", exif=bare), None),
        (pillow("TIFF"), None),
        (pillow("JPEG", dpi=(72, 72)), (72, 72)),
        (pillow("JPEG", exif=exif(), dpi=(96, 96)), (300, 150)),
        (pillow("JPEG", exif=exif(XResolution=72, YResolution=72), dpi=(240, 240)), (240, 240)),
        (pillow("WEBP", exif=exif(XResolution=100, YResolution=100, ResolutionUnit=3)), (254, 254)),
    ]:
        assert metadata_of(saved(tmp_path, content)).dpi == dpi


FREE_TEXT = {
    "parameters": "a duck, f/2.8, 1/250 s\nSteps: 20, https://example.com/a/b",
    "Title": "Утка",
    "workflow": '{"nodes": [{"id": 1, "text": "<a> & b", "image": "IMG_0042.png"}]}',
    "Source": "/home/ann/clients/acme",
    "Comment": "Ann and Bob at 48°51'N 2°17'E",
}
NOT_TEXT = dict.fromkeys(["exif:GPSLatitude", "Thumb::URI", "Raw profile type 8bim", "keepform", "Software"], "SECRET")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_free_text_is_dropped_or_on_request_kept_verbatim(tmp_path, suffix):
    caption = "Lat: 48.8577 Lon: 2.2950, from IMG_0042.png"
    source = saved(tmp_path, png(FREE_TEXT | NOT_TEXT | {"Copyright": "© Ann", "Description": caption}))
    write_picture(edited(source), plain := tmp_path / f"a{suffix}")
    assert metadata_of(plain) == metadata_of(edited(source).pil()) == Metadata(copyright="© Ann", dpi=(300, 150))
    assert not any(word in plain.read_bytes() for word in (b"48.8577", b"IMG_0042", b"acme", b"Bob", b"SECRET"))

    write_picture(edited(source, keep_text=True), output := tmp_path / f"b{suffix}", text={"keepform": "new"})
    assert metadata_of(output) == replace(metadata_of(plain), caption=caption, text=tuple(FREE_TEXT.items()))
    assert b"SECRET" not in output.read_bytes()
    assert edited(edited(source, keep_text=True)).metadata.written().caption == ""  # each edit has to ask


def label_in(content):
    return re.findall(rb'DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/(\w+)"', content)


def labelled(term, form='<e:DigitalSourceType rdf:resource="{}"/>'):
    element = form.format(f"http://cv.iptc.org/newscodes/digitalsourcetype/{term}")
    description = f'<rdf:Description xmlns:e="http://iptc.org/std/Iptc4xmpExt/2008-02-29/">{element}</rdf:Description>'
    return Image.open(io.BytesIO(pillow("JPEG", xmp=XMP.replace(b"</rdf:RDF>", description.encode() + b"</rdf:RDF>"))))


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "TIFF"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("digitalCapture", "algorithmicallyEnhanced"),
        ("humanEdits", "humanEdits"),
        *(
            (term, term)
            for term in ("trainedAlgorithmicMedia", "compositeWithTrainedAlgorithmicMedia", "compositeSynthetic")
        ),
    ],
)
def test_a_crop_is_not_called_generated_unless_its_source_is(format, source, expected):
    for image in (labelled(source), labelled(source, "<e:DigitalSourceType>{}</e:DigitalSourceType>")):
        assert label_in(picture_bytes(edited(image, done=SourceType.ENHANCED), format)) == [expected.encode()]


def test_a_generated_part_makes_a_synthetic_composite():
    generated, photo = (read_picture(labelled(term)).metadata for term in ("trainedAlgorithmicMedia", "digitalCapture"))
    assert photo.crediting(photo).after(SourceType.COMPOSITE).source_type == "composite"
    assert photo.crediting(generated).after(SourceType.COMPOSITE).source_type == "compositeSynthetic"
    assert generated.crediting(photo).after(SourceType.COMPOSITE).source_type == "trainedAlgorithmicMedia"


def test_the_mark_in_content_credentials_is_passed_on():
    store = b"jumb..qdigitalSourceTypexFhttp://cv.iptc.org/newscodes/digitalsourcetype/trainedAlgorithmicMediafaction"
    (info := PngImagePlugin.PngInfo()).add(b"caBX", store)
    for content in (pillow("PNG", pnginfo=info), pillow("JPEG", extra=segment(b"\xff\xeb", b"JP" + store))):
        assert label_in(picture_bytes(edited(Image.open(io.BytesIO(content))), "PNG")) == [b"trainedAlgorithmicMedia"]


def test_the_mark_in_a_webps_content_credentials_is_passed_on(tmp_path):
    store = b"jumb....jumdc2pa..http://cv.iptc.org/newscodes/digitalsourcetype/compositedWithTrainedAlgorithmicMedia"
    body = pillow("WEBP")[8:] + b"C2PA" + struct.pack("<I", len(store)) + store + bytes(len(store) % 2)
    path = saved(tmp_path, b"RIFF" + struct.pack("<I", len(body)) + body)
    assert label_in(picture_bytes(edited(path), "PNG")) == [b"compositeWithTrainedAlgorithmicMedia"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ({"parameters": "a cat\nSteps: 20, Sampler: Euler a, CFG scale: 7"}, b"trainedAlgorithmicMedia"),
        ({"prompt": '{"3": {"class_type": "KSampler"}}'}, b"trainedAlgorithmicMedia"),
        ({"prompt": '{"3": {"class_type": "ImageScale"}}', "parameters": "f/2.8"}, b"humanEdits"),
    ],
)
def test_a_generators_settings_are_a_mark(tmp_path, text, expected):
    assert label_in(picture_bytes(edited(saved(tmp_path, png(text))), "PNG")) == [expected]


def test_text_too_long_for_jpeg_gives_way_to_the_credits(tmp_path):
    text = (("workflow", "node " * 20_000), ("Title", "Duck"))
    write_picture(Picture(PIXELS, metadata=replace(WITH_TEXT, text=text)), tmp_path / "a.jpg")
    assert metadata_of(tmp_path / "a.jpg") == replace(CREDITED, text=text[1:])
    write_picture(Picture(PIXELS, metadata=replace(WITH_TEXT, caption="утка " * 20_000)), tmp_path / "b.jpg")
    assert metadata_of(tmp_path / "b.jpg").copyright == RIGHTS


def test_older_encodings_and_blank_fields(tmp_path):
    tags = Image.Exif()
    tags.update({Base.Copyright: b"\xa9 Ann\x92s\0Editor", Base.XPAuthor: "Zoë\0".encode("utf-16-le"), 270: " " * 31})
    tags[IFD.Exif] = {Base.DateTimeOriginal: "0000:00:00 00:00:00"}
    expected = Metadata("Zoë", "© Ann\u2019s; Editor")
    assert metadata_of(saved(tmp_path, pillow("JPEG", exif=tags, xmp=b"<broken"))) == expected


@given(st.lists(st.tuples(st.integers(6, len(exif()) - 1), st.integers(0, 255)), max_size=12))
def test_no_damage_to_exif_stops_reading_or_writing(damage):
    block = bytearray(exif())
    for at, value in damage:
        block[at] = value
    picture = read_picture(Image.open(io.BytesIO(pillow("WEBP", exif=bytes(block)))))
    assert all(picture_bytes(picture, format) for format in ("PNG", "JPEG", "WEBP", "TIFF"))


def test_the_studio_keeps_an_image_s_credits_but_shows_none(tmp_path):
    picture = Picture(PIXELS, metadata=WITH_TEXT)
    with running(picture.pil(), workspace=tmp_path):
        (kept,) = tmp_path.glob("*/pictures/*/*.png")
    assert metadata_of(Image.open(kept)).copyright == RIGHTS
    for pixels in (PIXELS, PIXELS[..., :1], PIXELS[..., :2]):
        assert metadata_of(Image.open(io.BytesIO(encoded(replace(picture, pixels=pixels))))) == Metadata()


def test_results_carry_the_credits_of_what_they_show(toy, toy_files, cli):
    ann, bob = Metadata("Ann", "© Ann", dpi=(300, 300)), Metadata("Bob; Ann", "© Bob")
    photo, other = Picture(toy.pixels, metadata=ann), Picture(toy.pixels[:, ::-1].copy(), metadata=bob)
    options, mask = {"fit_steps": toy.steps}, toy.mask[:, ::-1]
    harmonized = keepform.harmonize(photo, other, mask=mask, **options)
    assert metadata_of(harmonized.image) == replace(bob, copyright="© Bob; © Ann")
    assert metadata_of(keepform.harmonize(photo, other.pixels, mask=mask, **options)) == Metadata("Ann", "© Ann")
    assert metadata_of(keepform.stylize(photo, replace(other, pixels=other.pixels[:32, :32]))) == replace(
        bob, copyright="© Bob; © Ann"
    )
    placed = keepform.place(photo, other, mask=mask).save("placed.webp")
    assert metadata_of(placed.path) == replace(ann, author="Ann; Bob", copyright="© Ann; © Bob")

    write_picture(photo, toy_files / "credited.tif")
    for command in (
        ["remove", "--mask", "mask.png", "--no-shadow"],
        ["generate", "-n", 1],
        ["outpaint", "--size", "180x120"],
    ):
        ran = cli(command[0], "credited.tif", *command[1:], "--fit-steps", toy.steps, "-o", f"{command[0]}.jpg")
        assert ran.status == 0, ran.err
        assert metadata_of(f"{command[0]}.jpg") == ann
