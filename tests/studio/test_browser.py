"""The page in real Chromium."""

import io
import threading

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import keepform
from keepform.operations.core import running as operations
from keepform.studio import running
from tests.studio import drawing
from tests.studio.client import PATIENCE, Client, Project
from tests.studio.conftest import FIT_STEPS
from tests.studio.drawing import CENTRE, RADIUS, middle, png, where

X, Y = CENTRE
AREA = np.count_nonzero(drawing.disc())


def image(content):
    return Image.open(io.BytesIO(content))


@pytest.fixture
def gate(monkeypatch):
    """Full-size renders wait until it is set. Previews do not."""
    gate, run = threading.Event(), operations.run
    monkeypatch.setattr(operations, "run", lambda *arguments: gate.wait(PATIENCE) and run(*arguments))
    yield gate
    gate.set()


def test_upload_click_drag_download_and_the_copied_command(open_tab, written_by, gate, tmp_path):
    with running(workspace=tmp_path / "work", fit_steps=FIT_STEPS) as studio:
        tab = open_tab(studio.url)
        tab.give("Drop a photo", "disc.png", png(drawing.photo()))
        expect(tab.canvas).to_be_visible()
        tab.click(CENTRE)
        expect(tab.button("Flip")).to_be_visible()
        tab.drag(CENTRE, (X + 70, Y - 15))
        expect(tab.page.get_by_role("status")).to_contain_text("Preview")
        tab.shows("green", CENTRE)
        tab.shows("red", (X + 70, Y - 15))
        gate.set()
        downloaded, command = tab.download(), tab.command()
        fit = Project(Client(studio), tab.project_id).settled()[0]
    assert (fit["operation"], fit["state"]) == ("fit", "done")
    assert image(downloaded).size == drawing.SIZE
    assert middle(where(downloaded)) == pytest.approx((X + 70, Y - 15), abs=1)
    assert where(downloaded).sum() == pytest.approx(AREA, rel=0.1)
    assert written_by(command) == downloaded


def test_handles_keys_undo_and_reload(tab, project):
    tab.select_by_brush()
    reach = 80 / (tab.on_screen(1, 0)[0] - tab.on_screen(0, 0)[0])  # the brush's radius, and so the box's
    tab.drag((X + reach, Y - reach), (X + 1.5 * reach, Y - 2 * reach))
    assert float(tab.field("Down").input_value()) == pytest.approx(-reach / 2, abs=1.5)  # it grew from its base
    tab.field("Down").fill("0")
    tab.field("Down").press("Enter")
    tab.drag((X, Y - (1.5 + 26 / 80) * reach), (X + 40, Y))
    assert float(tab.field("Scale").input_value()) == pytest.approx(150, abs=3)
    assert float(tab.field("Turn").input_value()) == pytest.approx(90, abs=2)
    for key in ("Shift+ArrowRight", "Shift+ArrowRight", "ArrowUp"):
        tab.canvas.press(key)
    moved = tab.download()
    assert middle(where(moved)) == pytest.approx((X + 40, Y - 2), abs=1.5)
    assert where(moved).sum() == pytest.approx(1.5**2 * AREA, rel=0.12)

    tab.page.keyboard.press("Control+z")
    expect(tab.field("Down")).to_have_value("0")
    tab.page.reload()
    expect(tab.field("Right")).to_have_value("40")
    tab.press("Redo")
    assert tab.download() == moved

    tab.press("Copy")  # of the moved object, in the result
    expect(tab.field("Scale")).to_have_value("100")
    assert where(tab.download()).sum() == pytest.approx(2 * where(moved).sum(), rel=0.1)


def test_delete_compare_and_reshape(tab):
    tab.select_by_brush()
    tab.page.keyboard.press("Delete")
    assert not where(tab.download()).any()
    tab.press("Before and after")
    tab.shows("red", CENTRE)
    tab.click((5, Y))
    tab.shows("green", CENTRE)

    tab.press("Undo", "Reshape")
    tab.drag(CENTRE, (X + 25, Y))
    assert where(tab.download())[Y, X + RADIUS + 12]


def test_twenty_quick_edits_with_cancels_from_two_tabs(studio, project, open_tab, gate):
    tabs = [open_tab(f"{studio.url}?photo={project.id}") for _ in range(2)]
    for tab in tabs:
        expect(tab.canvas).to_be_visible()
    for tab in tabs:
        tab.select_by_brush()
    for edit in range(20):
        tab = tabs[edit % 2]
        tab.type("Right", 40 + 2 * edit)
        if edit < 10 and edit % 3 == 0:  # surely unfinished
            tab.press("Cancel")
        elif edit in (11, 14):
            tab.button("Cancel").evaluate_all("(found) => found.forEach((button) => button.click())")
        if edit == 9:
            gate.set()
    for tab, shift in zip(tabs, (76, 78), strict=True):
        assert middle(where(tab.download())) == pytest.approx((X + shift, Y), abs=1)
    moves = [job for job in project.settled() if job["operation"] == "move"]
    assert {job["state"] for job in moves} == {"done", "cancelled"}
    for job in moves:
        assert (job["state"] == "done") == (job["result"] is not None)
        if job["result"]:
            by, mask = job["settings"]["objects"][0]["to"][0]["by"], image(project.file(job["inputs"]["mask"]))
            expected = keepform.move(drawing.photo(), mask, by=by, fit_steps=FIT_STEPS)
            assert np.array_equal(image(project.file(job["result"])), expected.pixels)


def test_variations_tiles_and_continuing_into_an_extension(first_drafts, tab):
    tab.tool("Tile")
    tab.press("Across", "Make a tile")
    tab.download()
    assert "--tile-axis x" in tab.command()
    tab.press("Undo")

    tab.tool("Vary")
    tab.press("2", "Make variations", "Variation 1")
    first = tab.download()
    tab.press("Back", "Variation 2")
    second = tab.download()
    assert not np.array_equal(image(first), image(second))

    tab.tool("Extend")
    tab.drag((0, 60), (-20, 60))
    extended = image(tab.download())
    assert extended.size == (180, 120)
    assert np.array_equal(extended.crop((20, 0, 180, 120)), image(second))


def test_paint_place_harmonize_and_stylize(tab, project):
    tab.tool("Paint")
    tab.press("Pick")
    tab.click(CENTRE)
    tab.page.get_by_role("slider", name="Brush size").fill("100")
    tab.drag((115, 40), (120, 45))
    tab.press("Make it real")
    assert where(tab.download())[42, 117]
    tab.press("Undo")

    tab.tool("Place")
    tab.give("Choose the object", "blue.png", png(drawing.cut_out()))
    expect(tab.button("Render")).to_be_enabled()
    tab.drag((80, 75), (120, 60))
    assert middle(where(tab.download(), channel=2)) == pytest.approx((120, 60), abs=2)
    tab.press("Undo")

    tab.tool("Stylize")
    tab.give("Choose a second", "small.png", png(drawing.photo().resize((64, 48))))
    tab.press("This photo", "Render")
    assert image(tab.download()).size == (64, 48)
    tab.press("Undo")

    tab.tool("Harmonize")
    composite = drawing.disc(on=drawing.photo(), colour=(30, 60, 230))
    tab.give("Choose a composite", "pasted.png", png(composite))
    expect(tab.page.get_by_text("pasted.png")).to_be_visible()
    tab.press("Brush")
    tab.brush_over_the_disc()
    tab.press("Render")
    changed = (np.asarray(image(tab.download())) != np.asarray(composite)).any(2)
    assert middle(changed) == pytest.approx(CENTRE, abs=2)


def test_text_sends_its_words_and_region(tab, project):
    project.settled()
    tab.tool("Text")
    tab.page.get_by_role("textbox", name="Words").fill("deep\nsnow")
    tab.press("Region", "Brush")
    tab.canvas.press("Enter")  # a dab where the keys aim: the middle of the stage
    tab.page.route("**/jobs", lambda route: route.abort())  # the picture itself takes minutes
    with tab.page.expect_request(
        lambda sent: '"generate"' in sent.post_data if sent.url.endswith("/jobs") else False
    ) as sent:
        tab.press("Render")
    order = sent.value.post_data_json
    assert order["settings"]["text"] == "deep snow"
    region = np.asarray(image(project.file({"id": order["inputs"]["region"]})).convert("L")) > 127
    assert middle(region) == pytest.approx((80, 60), abs=5)


def test_errors_and_file_names_are_shown_as_text(studio, open_tab, client):
    tab, name = open_tab(studio.url), "<img src=x class=planted>.png"
    tab.give("Drop a photo", name, b"not a picture at all")
    expect(tab.alert).to_contain_text(f"{name} is not a readable JPEG")
    tab.give("Drop a photo", name, png(drawing.photo()))
    expect(tab.page.get_by_role("heading", level=1)).to_have_text(name)
    tab.select_by_brush()
    tab.type("Right", 900)
    expect(tab.alert).to_contain_text("--by 900,0 moves the object wholly off the 160x120 canvas")
    assert tab.page.locator(".planted").count() == 0
    tab.tool("Subject")
    expect(tab.page.get_by_role("complementary")).to_contain_text("keepform studio --backbone")
    Project(client, tab.project_id).settled()


def test_every_tool_fits_a_small_screen_and_has_a_key(tab):
    tab.page.set_viewport_size({"width": 1024, "height": 600})
    tools = tab.page.get_by_role("navigation", name="Tools").get_by_role("button")
    expect(tools).to_have_count(10)
    for tool in tools.all():
        tab.page.keyboard.press(tool.get_attribute("title")[-2].lower())
        expect(tool).to_have_attribute("aria-pressed", "true")
        for needed in (tool, tab.page.locator(".panel footer"), tab.button("Download")):
            box = needed.bounding_box()
            assert box["x"] + box["width"] <= 1024 and box["y"] + box["height"] <= 600
