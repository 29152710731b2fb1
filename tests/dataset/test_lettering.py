"""The OCR filter, with the real OCR."""

import json
import random
import shutil
import tracemalloc
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from keepform.dataset import filter_pairs, lettering
from keepform.dataset.lettering import compare_lettering
from keepform.dataset.review import Sample
from keepform.files.pairs import read_pairs
from keepform.perception.ocr import Line, line_counts, read_text
from tests.dataset.drawing import label, one_character_changed, photograph, random_lines

MARKUP = '</figcaption><script>alert(1)</script> {{ 7 * 7 }} "'
CASES = [
    ("front", "reordered", None),
    ("front", "misspelt", "different_text"),
    ("blank", "front", "no_text"),
    ("front", "copy", "same_picture"),
    ("front", "cut", "unreadable"),
]


@pytest.fixture(scope="module")
def filtered(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("lettered"), random.Random(0)
    texts = {
        "front": ["OAK HILL", "Batch 31"],
        "reordered": ["Batch 31", "OAK HILL"],
        "misspelt": ["OAK HILL", "Batch 37"],
    }
    for name, lines in {**texts, "blank": []}.items():
        photograph(label(lines), rng).save(folder / f"{name}.jpg")
    shutil.copy(folder / "front.jpg", folder / "copy.jpg")
    (folder / "cut.jpg").write_bytes((folder / "front.jpg").read_bytes()[:3000])
    lines = [{"source": f"{a}.jpg", "target": f"{b}.jpg", "prompt": MARKUP, "id": b} for a, b, _ in CASES]
    (folder / "pairs.jsonl").write_text("\r\n\r\n".join(map(json.dumps, lines)), "utf-8-sig")
    return filter_pairs(folder / "pairs.jsonl")


def test_only_the_same_text_is_kept_and_each_rejection_has_its_reason(filtered, rows):
    assert rows(filtered.pairs) == [
        {"source": "front.jpg", "target": "reordered.jpg", "prompt": MARKUP, "id": "reordered"}
    ]
    rejected = rows(filtered.rejections)
    assert [row["reason"] for row in rejected] == [reason for *_, reason in CASES[1:]]
    assert line_counts(line["text"] for line in rejected[0]["target_text"]) == line_counts(["OAK HILL", "Batch 37"])
    assert "37" in rejected[0]["detail"]
    assert "OAK" not in rejected[0]["detail"]
    assert str(filtered.pairs.parent) not in filtered.rejections.read_text("utf-8")


def test_the_page_holds_its_pictures_and_shows_prompts_as_text(filtered):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(filtered.page.read_text("utf-8"))
    assert [found["src"][:15] for tag, found in tags if tag == "img"] == ["data:image/jpeg"] * 9  # one is damaged
    assert "script" not in dict(tags)
    assert texts.count(MARKUP) == len(CASES)


def test_a_rerun_reads_nothing_again_and_takes_another_confidence(filtered, cli, monkeypatch):
    monkeypatch.setattr(lettering, "read_text", lambda image: pytest.fail("read again"))
    folder = filtered.pairs.parent
    result = cli("dataset", "filter", folder / "pairs.jsonl", "-o", folder / "strict.jsonl", "--confidence", 1)
    assert (result.status, "Pairs kept: 0" in result.out, "2 illegible" in result.out) == (0, True, True)


def test_output_elsewhere_still_finds_the_images_and_drops_old_verdicts(filtered, tmp_path, rows):
    shutil.copytree(filtered.pairs.parent / ".keepform", tmp_path / "out/.keepform")
    row = {**rows(filtered.pairs)[0], "reason": "illegible", "detail": "old"}
    (again := filtered.pairs.with_name("again.jsonl")).write_text(json.dumps(row))
    [pair] = read_pairs(filter_pairs(again, tmp_path / "out").pairs)
    assert pair.source.samefile(again.with_name("front.jpg"))
    assert pair.notes == {"id": "reordered"}


def test_nothing_is_replaced_by_accident(filtered, cli):
    source = filtered.pairs.with_name("pairs.jsonl")
    before = source.read_bytes(), filtered.pairs.read_bytes()
    for flags, cause in [
        ([], "--force"),
        (["-o", source.parent, "--force"], "is the input"),
        (["-o", "a.csv"], ".jsonl"),
    ]:
        result = cli("dataset", "filter", source, *flags)
        assert (result.status, cause in result.err) == (2, True)
    assert (source.read_bytes(), filtered.pairs.read_bytes()) == before


def test_a_bad_last_line_stops_it_before_any_reading(photos, cli, monkeypatch):
    monkeypatch.setattr(lettering, "read_text", lambda image: pytest.fail("long work began"))
    row = '{"source": "red.png", "target": "blue.png", "prompt": ""}\n'
    (photos / "pairs.jsonl").write_text(row * 3 + row.replace("blue", "gone"))
    result = cli("dataset", "filter", photos / "pairs.jsonl")
    assert (result.status, "line 4" in result.err, "gone.png" in result.err) == (2, True, True)
    assert not list(photos.glob("*filtered*"))


def test_chinese_is_read():
    strokes = [  # 山, 田 and 中, so that no Chinese font is needed
        [(5, 0, 5, 10), (1, 3, 1, 10, 9, 10, 9, 3)],
        [(1, 1, 9, 1, 9, 10, 1, 10, 1, 1), (5, 1, 5, 10), (1, 5.5, 9, 5.5)],
        [(1, 2.5, 9, 2.5, 9, 7, 1, 7, 1, 2.5), (5, 0, 5, 10.5)],
    ]
    draw = ImageDraw.Draw(image := Image.new("RGB", (500, 500), "white"))
    for index, character in enumerate(strokes):
        for stroke in character:
            draw.line(
                [(160 + 62 * index + 5 * x, 220 + 5 * y) for x, y in zip(stroke[::2], stroke[1::2], strict=True)],
                "black",
                4,
            )
    assert line_counts(read_text(image)) == line_counts(["山田中"])


def test_a_thin_strip_is_read_like_any_picture():
    strip = Image.new("RGB", (900, 30), "white")
    ImageDraw.Draw(strip).text((300, 2), "Batch 31", "black", font_size=24)
    assert line_counts(read_text(strip)) == line_counts(["Batch 31"])


def test_memory_does_not_grow_with_the_rows(filtered):
    line = filtered.pairs.read_text("utf-8").replace("alert", "x" * 5000)
    peaks = []
    for count in (60, 600):
        (path := filtered.pairs.with_name(f"rows{count}.jsonl")).write_text(line * count, "utf-8")
        tracemalloc.start()
        summary = filter_pairs(path, page_rows=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert summary.kept == count
    assert peaks[1] - peaks[0] < path.stat().st_size / 2


def lines(*texts, confidence=0.99):
    return [Line(text, confidence) for text in texts]


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        (lines("330 ml", "\uff03\uff13"), lines("#3", "330ml"), None),
        (lines("IPA"), lines("IPA", confidence=0.9), None),
        (lines("IPA"), lines("IPA", confidence=0.899), "illegible"),
        (lines("IPA"), lines("IPA") + lines("BAT3", confidence=0.3), "illegible"),
        (lines(), lines(), "no_text"),
        (lines("IPA"), lines(" "), "no_text"),
        (lines("IPA"), lines("ipa"), "different_text"),
        (lines("6.5%"), lines("65%"), "different_text"),
        (lines("café"), lines("cafe"), "different_text"),
        (lines("GO", "GO"), lines("GO"), "different_text"),
        (lines("STOP"), lines("POTS"), "different_text"),
    ],
)
def test_the_rule(source, target, reason):
    assert compare_lettering(source, target).reason == compare_lettering(target, source).reason == reason


@given(st.randoms(), st.sampled_from(["en", "zh"]))
def test_order_never_matters_and_one_character_always_does(rng, language):
    texts = random_lines(rng, language)
    assert compare_lettering(lines(*texts), lines(*rng.sample(texts, len(texts)))).reason is None
    assert compare_lettering(lines(*texts), lines(*one_character_changed(texts, rng))).reason == "different_text"


def test_the_page_samples_the_whole_of_a_long_file_and_keeps_rare_reasons():
    sample = Sample(50)
    for index in range(10_000):
        sample.offer({"reason": "no_text" if index == 7000 else None, "index": index})
    shown = [row["index"] for row in sample.rows(None)]
    assert (len(shown), shown) == (50, sorted(shown))
    assert 15 <= sum(index >= 5000 for index in shown) <= 35
    assert [row["index"] for row in sample.rows("no_text")] == [7000]
