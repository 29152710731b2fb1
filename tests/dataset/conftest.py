import json

import pytest
from PIL import Image

from tests.dataset.service import Service


@pytest.fixture
def service():
    yield (service := Service())
    service.close()


@pytest.fixture
def rows():
    return lambda path: [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture
def photos(tmp_path):
    """Three plain photos, of which the first has a caption."""
    (folder := tmp_path / "photos").mkdir()
    for name in ("blue", "green", "red"):
        Image.new("RGB", (48, 32), name).save(folder / f"{name}.png")
    (folder / "blue.txt").write_bytes("\ufeffA blue 茶壶\r\non a table\r\n".encode())
    return folder
