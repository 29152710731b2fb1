"""A model's first download, from a hub of the test's own that never answers."""

import socket

import psutil

from keepform.studio import running
from tests.studio import drawing
from tests.studio.client import PATIENCE, Client, until


def test_a_download_is_named_blocks_no_edit_and_can_be_cancelled(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as hub:
        hub.settimeout(PATIENCE)
        environment = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}", "HF_HOME": str(tmp_path / "hub")}
        environment |= {"HF_HUB_OFFLINE": "0", "HF_HUB_ETAG_TIMEOUT": str(PATIENCE), "no_proxy": "127.0.0.1"}
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        with running(workspace=tmp_path / "work", segmenter="someone/segmenter") as studio:
            project, others = Client(studio).start("disc.png"), set(psutil.Process().children())
            click = project.order("select", {"point": drawing.CENTRE})
            with hub.accept()[0]:
                assert project.run("remove", {}, mask=drawing.disc())["state"] == "done"
                job = project.job(click, lambda job: "so far" in job["task"])
                assert (job["state"], job["task"]) == ("running", "Downloading someone/segmenter (0 MB so far)")
                [downloader] = set(psutil.Process().children()) - others
                assert project.send("POST", f"/jobs/{job['id']}/cancel").json["state"] == "cancelled"
                until(lambda: not downloader.is_running())
