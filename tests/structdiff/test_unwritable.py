"""Read-only and full disks. Commands run without root's right to ignore permissions."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import keepform
from keepform.structdiff import fitting

pytestmark = pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")

KERNEL = """
from keepform.imaging.compiled import kernel

@kernel
def twice(x):
    return 2 * x

print(twice(21), sum(twice.stats.cache_hits.values()))
"""


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root needs setpriv to drop its capabilities")
        command = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *command]
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR" or not environment}
    done = subprocess.run(command, env=inherited | environment, capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


@pytest.fixture
def read_only(tmp_path):
    yield lambda folder: subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    subprocess.run(["chmod", "-R", "u+w", tmp_path], check=True)


@pytest.fixture
def cache(toy_files, monkeypatch):
    monkeypatch.setenv("KEEPFORM_CACHE", str(toy_files / "cache"))
    return toy_files / "cache"


@pytest.fixture
def full_disk(monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", fail)


def test_kernels_are_cached_where_they_can_be_and_compile_anyway(tmp_path, read_only):
    script, home = tmp_path / "script.py", {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    script.write_text(KERNEL)
    full = "import resource, runpy, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); runpy.run_path(sys.argv[1])"
    assert python("-B", "-c", full, script, **home) == (0, "42 0\n", "")
    assert [python(script, **home)[1] for _ in range(2)] == ["42 0\n", "42 1\n"]
    read_only(tmp_path)
    assert python(script, **home) == (0, "42 0\n", "")


def test_a_read_only_cache_gives_its_models_and_new_fits_run_unsaved(cache, read_only):
    kept = keepform.fit("toy.png", fit_steps=2, device="cpu").path
    read_only(cache)
    fit = "-m", "keepform", "fit", "toy.png", "--device", "cpu", "--fit-steps"
    assert python(*fit, 2) == (0, f"{kept}\n", "")
    status, _, said = python(*fit, 3, "-o", "own.safetensors")
    assert (status, said.count("is not saved"), Path("own.safetensors").exists()) == (0, 1, True)
    assert f"the model cache {kept.parent} cannot be written" in said
    status, _, said = python("-m", "keepform", "cache", "clear")
    assert (status, said) == (2, f"Error: Cannot clear the model cache {kept.parent}: it is read-only.\n")


def test_a_full_disk_changes_nothing_but_one_remark(toy, cache, monkeypatch, request):
    saved, steps = keepform.fit(toy.pixels, fit_steps=3, device="cpu"), []
    saved.path.unlink()
    request.getfixturevalue("full_disk")
    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    model = keepform.fit(toy.pixels, fit_steps=3, device="cpu", progress=steps.append)
    assert (model.digest, model.path) == (saved.digest, None)
    (remark,) = [step.task for step in steps if not step.total]
    assert "No space left on device" in remark
    with pytest.warns(UserWarning, match="is not saved"):
        keepform.fit(toy.pixels, fit_steps=3, device="cpu")


def test_the_paper_preset_is_refused_before_its_first_step(toy, cache, monkeypatch):
    cache.write_text("a file, where the folder should be")
    monkeypatch.setattr(fitting.Trainer, "step", None)
    with pytest.raises(keepform.InputError, match="paper preset takes too long to fit unsaved"):
        keepform.fit(toy.pixels[:24, :32], preset="paper", device="cpu")
