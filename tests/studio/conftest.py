import inspect
import shlex
import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from keepform.studio import rendering, running
from keepform.studio.editor import Editor
from tests.studio.client import PATIENCE, Client
from tests.studio.page import Tab

FIT_STEPS = 5
VIEWPORT = {"width": 1280, "height": 720}
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def studio(tmp_path_factory, shared_cache):
    """One for all, since its processes take seconds to start."""
    with running(workspace=tmp_path_factory.mktemp("studio") / "Ann's work", fit_steps=FIT_STEPS) as studio:
        yield studio


@pytest.fixture(autouse=True)
def looking_ahead(request, monkeypatch):
    """Only a test that names this has the segmenter look at pictures before a click, which takes seconds each."""
    if "looking_ahead" not in inspect.signature(request.function).parameters:
        monkeypatch.setattr(Editor, "_look", lambda *arguments: None)


@pytest.fixture
def gate(monkeypatch):
    """Quick edits wait until it is set. Previews do not."""
    gate, render = threading.Event(), rendering.render_unfitted
    monkeypatch.setattr(rendering, "render_unfitted", lambda *arguments: gate.wait(PATIENCE) and render(*arguments))
    yield gate
    gate.set()


@pytest.fixture
def client(studio):
    return Client(studio)


@pytest.fixture
def project(client, request):
    return client.start(f"{request.node.name}.png")


@pytest.fixture(scope="module")
def window():
    """A module's tests share a window and its first tab, since each new one costs seconds."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "The studio's tests drive Chromium. Install it so that `chromium` is on PATH."
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            "",
            executable_path=path,
            args=["--disable-gpu", "--no-first-run", *OFFLINE],
            viewport=VIEWPORT,
            reduced_motion="reduce",
            permissions=["clipboard-read", "clipboard-write"],
        )
        context.set_default_timeout(1000 * PATIENCE)
        yield context
        context.close()


@pytest.fixture
def open_tab(window):
    """Opens an address. The test fails on any script error, or any request to another host."""
    pages, faults = [], []
    listeners = {
        "weberror": lambda error: faults.append(error.error),
        "request": lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url),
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


@pytest.fixture
def written_by(cli, tmp_path, monkeypatch):
    """Runs a copied command, and gives the last file that it writes."""
    monkeypatch.chdir(tmp_path)

    def run(command):
        program, *arguments = shlex.split(command)
        outcome = cli(*arguments)
        assert (program, outcome.status) == ("keepform", 0), outcome.err
        return Path(outcome.out.splitlines()[-1]).read_bytes()

    return run
