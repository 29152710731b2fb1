from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from keepform.cli.main import main

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """Tests share fitted models with each other, and never touch the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KEEPFORM_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("KEEPFORM_KEY", "the-key-that-seals-the-recipes-of-tests")
        patch.setenv("KEEPFORM_ANALYSIS", "0")  # the models take seconds a photo, so tests of them ask for them
        yield


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def toy():
    """A drawn photo whose parts are known: a red, striped toy on grainy sand, its shadow, and a sky."""
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:120, :160]
    sky = np.dstack([110 + y, 160 + y // 2, 235 + 0 * y])
    sand = np.array([190, 170, 120]) + rng.normal(0, 9, (120, 160, 1))
    background = np.where((y < 50)[..., None], sky, sand)
    mask = ((x - 50) / 14) ** 2 + ((y - 72) / 22) ** 2 <= 1
    shadow = (((x - 64) / 20) ** 2 + ((y - 92) / 5) ** 2 <= 1) & ~mask
    body = np.dstack([200 + 40 * (y // 4 % 2), 20 + x % 40, 30 + 0 * y])
    pixels = np.where(mask[..., None], body, background * np.where(shadow, 0.55, 1)[..., None])

    def is_whole(found):
        """Whether a mask is one toy of any size, and nothing else."""
        height, width = np.ptp(np.argwhere(found), axis=0) + 1
        return abs(height / width / (45 / 29) - 1) < 0.13 and abs(found.sum() / (height * width) - 0.75) < 0.05

    pixels = pixels.clip(0, 255).astype(np.uint8)
    return SimpleNamespace(pixels=pixels, mask=mask, shadow=shadow, steps=100, is_whole=is_whole)


@pytest.fixture
def toy_files(toy, tmp_path, monkeypatch):
    """The toy's photo and mask in a fresh working folder."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(toy.pixels).save("toy.png")
    Image.fromarray(toy.mask).save("mask.png")
    return tmp_path
