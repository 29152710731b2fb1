import base64
import io
import json
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from PIL import Image

from keepform.errors import InputError
from keepform.evaluate.report import Report
from keepform.evaluate.rows import Row

MARKUP = '"><script>alert(1)</script>{{ 7 * 7 }}'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.text += text


@pytest.fixture
def report(cat):
    row = Row(MARKUP, {"sifid": 0.25, "copies": None}, {"prompt": MARKUP, "sc_reasons": MARKUP}, cat.copy, MARKUP)
    photo = Row("photo", picture=cat.copy, group=MARKUP)
    return Report("variations", {"samples": 1, "sifid": 0.25}, [row], {"Photo": MARKUP}, ["a\x1b[2Jb"], [photo])


def test_the_page_holds_its_pictures_and_keeps_text_as_text(report):
    page = Page(report.html())
    assert "script" not in page.tags
    assert page.text.count(MARKUP) == 5
    encoded = [link.removeprefix("data:image/jpeg;base64,") for link in page.links]
    assert [Image.open(io.BytesIO(base64.b64decode(each))).size for each in encoded] == [(120, 80)] * 2


def test_the_table_shows_figures_and_no_control_characters(report):
    assert report.table().splitlines()[2].split()[:3] == ["SIFID", "0.250", "lower"]
    assert "\x1b" not in report.table()


def test_saving_replaces_nothing_without_force(report, tmp_path):
    (tmp_path / "variations.json").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        report.save(tmp_path)
    assert [path.read_text() for path in tmp_path.glob("variations.*")] == ["mine"]
    page, data = report.save(tmp_path, force=True)
    assert json.loads(data.read_text())["sifid"] == 0.25
    assert "0.250" in Page(page.read_text(encoding="utf-8")).text


def test_agreement_and_the_judge_do_not_wait_for_torch():
    code = "import sys; from keepform.evaluate import agreement, judge; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
