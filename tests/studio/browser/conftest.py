import inspect
import shutil
import threading

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from keepform.studio import rendering
from keepform.studio.child import Child
from keepform.studio.drawings import stored_mask
from keepform.studio.editor import Editor
from tests.studio import drawing
from tests.studio.browser.page import Tab
from tests.studio.client import PATIENCE

VIEWPORT = {"width": 1280, "height": 720}
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(autouse=True)
def looking_ahead(request, monkeypatch):
    """Only a test that names this has the segmenter look at pictures before a click, which takes seconds each."""
    if "looking_ahead" not in inspect.signature(request.function).parameters:
        monkeypatch.setattr(Editor, "_look", lambda *arguments: None)


@pytest.fixture
def gate(monkeypatch):
    """Edits wait until it is set, both the quick ones and those that a child renders. Previews do not."""
    gate, render, call = threading.Event(), rendering.render_unfitted, Child.call

    def call_when_open(child, function, *arguments, progress):
        if function is rendering.render_in_child:
            gate.wait(PATIENCE)
        return call(child, function, *arguments, progress=progress)

    monkeypatch.setattr(rendering, "render_unfitted", lambda *arguments: gate.wait(PATIENCE) and render(*arguments))
    monkeypatch.setattr(Child, "call", call_when_open)
    yield gate
    gate.set()


@pytest.fixture
def answers(monkeypatch):
    """Stands in for the segmenter, which answers once this is set: with a disc at the click, or else the first disc."""
    answers = threading.Event()

    def select(editor, recipe, files, run):
        answers.wait(PATIENCE)
        shape = drawing.disc(recipe.point or drawing.CENTRE, drawing.RADIUS + 2)
        mask = np.asarray(shape.crop((0, 0, run.job.photo.width, run.job.photo.height))) > 0
        run.finish(stored_mask(run.project, mask))

    monkeypatch.setattr(Editor, "_select", select)
    yield answers
    answers.set()


@pytest.fixture(scope="package")
def window():
    """The tests share a window and its first tab, since each new one costs seconds."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "The studio's tests drive Chromium. Install it so that `chromium` is on PATH."
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            "",
            executable_path=path,
            args=["--disable-gpu", "--no-first-run", *OFFLINE],
            viewport=VIEWPORT,
            device_scale_factor=0.5,  # a quarter of the pixels to draw
            reduced_motion="reduce",
            permissions=["clipboard-read", "clipboard-write"],
        )
        context.set_default_timeout(1000 * PATIENCE)
        yield context
        context.close()


@pytest.fixture
def open_tab(window):
    """Opens an address. The test fails on any script error, or any attempt to load from elsewhere."""
    pages, faults = [], []
    listeners = {
        "weberror": lambda error: faults.append(error.error),
        "console": lambda said: "Content Security Policy" in said.text and faults.append(said.text),
    }
    for event, listener in listeners.items():
        window.on(event, listener)

    def open_tab(url):
        pages.append(window.new_page() if pages else window.pages[0])
        pages[-1].goto(url)
        return Tab(pages[-1])

    yield open_tab
    for page in pages[1:]:
        page.close()
    window.pages[0].unroute_all()
    window.pages[0].goto("about:blank")
    window.pages[0].set_viewport_size(VIEWPORT)
    for event, listener in listeners.items():
        window.remove_listener(event, listener)
    assert faults == []


@pytest.fixture
def tab(studio, project, open_tab):
    return open_tab(f"{studio.url}?photo={project.id}").opened()
