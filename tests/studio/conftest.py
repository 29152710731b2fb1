import shlex
from pathlib import Path

import pytest

from keepform.studio import running
from tests.studio.client import Client

FIT_STEPS = 5


@pytest.fixture(scope="session")
def studio(tmp_path_factory, shared_cache):
    """One for all, since its processes take seconds to start."""
    with running(workspace=tmp_path_factory.mktemp("studio") / "Ann's work", fit_steps=FIT_STEPS) as studio:
        yield studio


@pytest.fixture
def client(studio):
    return Client(studio)


@pytest.fixture
def project(client, request):
    return client.start(f"{request.node.name}.png")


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
