import io
import signal
import stat
import subprocess
import sys
from types import SimpleNamespace

import pytest
from PIL import Image

from keepform.errors import InputError
from keepform.studio import running
from tests.studio import drawing
from tests.studio.client import Client, Project
from tests.studio.conftest import FIT_STEPS


def test_other_users_cannot_read_it(studio):
    assert stat.S_IMODE(studio.workspace.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("name", "kept"),
    [("../../up.png", "up.png"), ("..", "picture"), ("a\nb.png", "a_b.png"), ("é" * 300 + ".png", "é" * 90 + ".png")],
)
def test_an_upload_stays_in_its_own_folder(studio, client, name, kept):
    project = client.start(name)
    assert [path.name for path in (studio.workspace / project.id / "pictures" / project.id).iterdir()] == [kept]


def test_a_file_that_is_no_picture_is_refused_and_leaves_nothing(studio, client):
    before = set(studio.workspace.iterdir())
    reply = client.send("POST", "api/projects?name=notes.png", b"not a picture at all")
    assert reply.json["error"].startswith("notes.png is not a readable")
    assert set(studio.workspace.iterdir()) == before


def test_the_page_is_shown_a_photo_upright(client):
    exif, buffer = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    drawing.photo().save(buffer, "TIFF", exif=exif)
    photo = client.send("POST", "api/projects?name=turned.tif", buffer.getvalue()).json
    shown = Project(client, photo["id"]).send("GET", f"/pictures/{photo['id']}/screen").content
    assert Image.open(io.BytesIO(shown)).size == (photo["width"], photo["height"]) == drawing.SIZE[::-1]


def test_results_and_history_outlast_the_studio(tmp_path):
    with running(workspace=tmp_path, fit_steps=FIT_STEPS) as studio:
        project = Client(studio).start("disc.png")
        job = project.run("outpaint", {"size": [170, 120]})
        project.send("PUT", "/page", {"format": 2, "cursor": 3})
        result = project.file(job["result"])
    with running(workspace=tmp_path) as studio:
        project = Client(studio).start("disc.png")
        [kept] = project.settled()
        assert (kept["command"], project.file(kept["result"])) == (job["command"], result)
        assert project.send("GET", "").json["page"]["cursor"] == 3
        project.send("DELETE", "")
        assert not (tmp_path / project.id).exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("thesis.txt", "mine", "holds other files"), ("studio.json", '{"format": 2}', "newer keepform")],
)
def test_a_folder_that_is_not_its_own_is_left_alone(cli, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    outcome = cli("studio", "--no-browser", "--workspace", tmp_path)
    assert outcome.status == 2
    assert message in outcome.err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, content)]


def test_a_taken_workspace_or_port_is_refused(studio, client, tmp_path):
    with pytest.raises(InputError, match="Another studio"), running(workspace=studio.workspace):
        pass
    with pytest.raises(InputError, match="--port"), running(workspace=tmp_path, port=client.address.port):
        pass


def test_the_command_opens_its_photo_erases_without_torch_and_stops_cleanly(tmp_path):
    drawing.photo().save(tmp_path / "disc.jpg")
    # A test run in the background would pass its ignored Ctrl-C on.
    main = "import signal; signal.signal(2, signal.default_int_handler); from keepform.cli.main import main; main()"
    main = f"import sys; sys.modules['torch'] = None; {main}"
    command = [sys.executable, "-c", main, "studio", "disc.jpg", "--no-browser", "--workspace", "work"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1]
            project = Project(Client(SimpleNamespace(url=url)), url.rpartition("=")[2])
            assert project.file({"id": project.id}) == (tmp_path / "disc.jpg").read_bytes()
            assert project.send("POST", f"/pictures/{project.id}/readiness").status == 200
            assert project.run("remove", {}, mask=drawing.disc())["state"] == "done"
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
