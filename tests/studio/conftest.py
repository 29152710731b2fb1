import shlex
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from keepform.studio import running
from tests.studio.client import PATIENCE, Client
from tests.studio.page import Tab

FIT_STEPS = 5
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def studio(tmp_path_factory, shared_cache):
    """With an empty folder for a segmenter, which would otherwise spend seconds on every photo."""
    folder = tmp_path_factory.mktemp("studio") / "Ann's work"
    with running(workspace=folder, fit_steps=FIT_STEPS, segmenter=str(tmp_path_factory.mktemp("no-model"))) as studio:
        yield studio


@pytest.fixture
def client(studio):
    return Client(studio)


@pytest.fixture
def project(client, request):
    project = client.start(f"{request.node.name}.png")
    yield project
    project.settled()  # the next test may fit in this thread


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "The studio's tests drive Chromium. Install it so that `chromium` is on PATH."
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--no-first-run", *OFFLINE])


@pytest.fixture
def open_tab(browser):
    """Opens an address. The test fails on any script error, or any request to another host."""
    context = browser.new_context(
        viewport={"width": 1280, "height": 720},
        reduced_motion="reduce",
        permissions=["clipboard-read", "clipboard-write"],
    )
    context.set_default_timeout(1000 * PATIENCE)
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))

    def open_tab(url):
        tab = Tab(context.new_page())
        tab.page.goto(url)
        return tab

    yield open_tab
    context.close()
    assert faults == []


@pytest.fixture
def tab(studio, project, open_tab):
    return open_tab(f"{studio.url}?photo={project.id}")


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


@pytest.fixture
def first_drafts(monkeypatch):
    """Every variation of so plain a photo looks like a copy, and `generate` would spend seconds looking for better."""
    monkeypatch.setattr("keepform.operations.generate.MOST_CANDIDATES", 1)
