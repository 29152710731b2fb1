"""One picture and its history, in real Chromium: across tools, tabs, restarts and releases."""

import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import keepform
from keepform.studio import rendering, running
from tests.studio import drawing
from tests.studio.client import PATIENCE, Client, until
from tests.studio.drawing import CENTRE, SECOND, image, middle, where

X, Y = CENTRE
FORMAT_1 = Path(__file__).parents[1] / "stored" / "format-1"  # written by the page of that format. Never regenerate it


@pytest.fixture
def project(client, request):
    return client.start(f"{request.node.name}.png", drawing.two_discs())


def discs(content):
    return where(content)[Y, [X, SECOND[0]]].tolist()


def test_edits_queue_across_tools_and_cancel_takes_one(tab, gate):
    tab.select_by_brush()
    tab.press("Delete")
    tab.erase((80, 20), size=40)
    tab.erase(SECOND)
    tab.page.keyboard.press("Escape")
    assert tab.history() == [("Erase", None)] * 2
    tab.erase(SECOND)
    expect(tab.status.last).to_contain_text("Waiting for Erase")
    tab.button("Cancel").first.click()
    tab.tool("Extend")
    tab.reload()
    tab.refuses_download()
    gate.set()
    assert discs(tab.download()) == [True, False]
    assert tab.names() == ["Erase"] * 2


def test_final_pixels_show_before_the_result_is_stored(tab, monkeypatch):
    stored, rendered = threading.Event(), rendering._rendered
    monkeypatch.setattr(rendering, "_rendered", lambda result: stored.wait(PATIENCE) and rendered(result))
    tab.erase(CENTRE)
    tab.shows("green", CENTRE)
    early = tab.stage(drawing.SIZE).astype(int)
    tab.refuses_download()
    stored.set()
    assert np.quantile(np.abs(early - image(tab.download())), 0.95) < 12


def test_a_cancelled_adjustment_brings_back_the_finished_edit(tab, gate):
    gate.set()
    tab.select_by_brush()
    tab.type("Down", 30)
    moved = tab.download()
    gate.clear()
    tab.type("Down", -30)
    tab.press("Cancel")
    expect(tab.field("Down")).to_have_value("30")
    assert tab.download() == moved


def test_a_deletion_and_a_sketch_outlast_other_tools_and_undo_stays_in_the_tool(tab):
    tab.tool("Paint")
    tab.page.locator("input[type=color]").fill("#dc281e")
    tab.drag((70, 15), (90, 15))
    tab.select_by_brush()
    tab.press("Delete")
    tab.finished()
    tab.press("Fix mask")
    tab.click(SECOND)
    tab.refuses_download()
    tab.press("Arrange", "Delete")
    assert discs(tab.download()) == [False, False]
    tab.tool("Paint")
    tab.press("Undo")
    tab.shows("red", SECOND)
    tab.shows("red", (80, 15))
    expect(tab.button("Paint").first).to_have_attribute("aria-pressed", "true")


def test_an_earlier_result_downloads_while_it_is_looked_at_and_can_be_continued_from(tab):
    tab.erase(CENTRE)
    tab.erase(SECOND)
    tab.finished()
    tab.frames("History").nth(1).click()
    assert discs(tab.download()) == [False, True]
    tab.tool("Move")
    assert discs(tab.download()) == [False, False]
    tab.frames("History").first.click()
    tab.press("Continue from this")
    assert discs(tab.download()) == [True, True]
    tab.press("Undo")
    assert discs(tab.download()) == [False, False]


def test_two_tabs_keep_their_own_history_and_say_what_they_wait_for(studio, project, open_tab, gate):
    first, second = (open_tab(f"{studio.url}?photo={project.id}").opened() for _ in range(2))
    first.erase(CENTRE)
    expect(second.status).to_contain_text("Erase, in another tab")
    second.erase(SECOND)
    expect(second.status).to_contain_text(f"Waiting for Erase of {second.page.locator('h1').inner_text()} in another")
    gate.set()
    assert [discs(tab.download()) for tab in (first, second)] == [[False, True], [True, False]]


def test_a_restart_stops_the_old_tab_and_finishes_its_edit_at_the_new_address(open_tab, tmp_path):
    with running(drawing.two_discs(), workspace=tmp_path) as studio:
        tab, port = open_tab(studio.url).opened(), Client(studio).address.port
        tab.page.evaluate("const wait = setTimeout; setTimeout = (then, ms) => wait(then, Math.min(ms, 50)); 0")
        tab.page.route("**/jobs", lambda route: route.abort())
        tab.erase(CENTRE)
        until(lambda: tab.drawn() or any('\\"remove\\"' in path.read_text() for path in tmp_path.glob("*/page.json")))
    with running(drawing.two_discs(), workspace=tmp_path, port=port) as studio:
        expect(tab.alert.filter(has_text="new address")).to_be_visible()
        tab.page.evaluate("polls = 0; fetch = () => new Promise(() => polls++); 0")
        assert discs(open_tab(studio.url).opened().download()) == [False, True]
        assert tab.page.evaluate("polls") == 0


def test_a_format_1_workspace_opens_with_its_results_history_and_sketch(open_tab, tmp_path):
    workspace = shutil.copytree(FORMAT_1, tmp_path / "work")
    [original] = workspace.glob("*/pictures/*/disc.png")
    with running(original, workspace=workspace) as studio:
        tab = open_tab(studio.url).opened()
        assert tab.names() == ["Move", "Outpaint"]
        tab.shows("red", (40, 30))  # the sketch
        tab.tool("Text")
        expect(tab.page.get_by_role("textbox", name="Words")).to_have_value("deep snow")
        extended = tab.download()
        tab.frames("History").nth(1).click()
        assert tab.download() == next(workspace.glob("*/pictures/*/disc-move-*.png")).read_bytes()
        tab.erase((X + 90, Y))
        assert not where(tab.download()).any()
    assert image(extended).size == (180, 120)
    (path := tmp_path / "extended.png").write_bytes(extended)
    again = keepform.replay(path, photo=original, progress=lambda step: None)
    assert middle(where(again.png())[:, 20:]) == pytest.approx((X + 70, Y), abs=1)
    assert np.asarray(again).shape == (120, 180, 3)
