import functools
import json

import numpy as np
import pytest
from PIL import Image, ImageDraw

from keepform.subject import train
from tests.subject.tiny_backbones import save_backbone

# A rate high enough that two steps leave adapters which visibly change the output.
QUICK = {"steps": 2, "batch": 2, "rank": 2, "resolution": 64, "text_tokens": 16, "validate_every": 0}
STRONG = QUICK | {"optimizer": "adamw", "learning_rate": 0.03}


def drawing(seed, size=(64, 64)):
    random = np.random.default_rng(seed)
    image = Image.new("RGB", size, tuple(random.integers(0, 80, 3).tolist()))
    left, top = random.integers(2, 14, 2).tolist()
    ImageDraw.Draw(image).ellipse((left, top, left + 24, top + 16), tuple(random.integers(170, 255, 3).tolist()))
    return image


def write_pairs(folder, count=5, name="pairs"):
    """Of two shapes, as users' sets are."""
    rows = []
    for index in range(count):
        row = {
            "source": f"{name}{index}a.png",
            "target": f"{name}{index}b.png",
            "prompt": f"on {'abc'[index % 3]} rock",
        }
        drawing(index).save(folder / row["source"])
        drawing(100 + index, (70, 40) if index % 2 else (64, 64)).save(folder / row["target"])
        rows.append(json.dumps(row))
    (folder / f"{name}.jsonl").write_text("\n".join(rows))
    return folder / f"{name}.jsonl"


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a small backbone of the given kind."""
    return functools.cache(lambda kind: save_backbone(tmp_path_factory.mktemp("backbones") / f"tiny-{kind}", kind))


@pytest.fixture(scope="session")
def pair_file(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("pairs"))


@pytest.fixture(scope="session")
def trained(tiny, pair_file, tmp_path_factory):
    """The folder of both stages' adapters for that kind of backbone."""

    @functools.cache
    def adapters(kind):
        output = tmp_path_factory.mktemp("trained") / "my-adapters"
        return train(pair_file, output, backbone=tiny(kind), device="cpu", **STRONG)

    return adapters


@pytest.fixture
def photo_file(tmp_path):
    drawing(7, (80, 64)).save(tmp_path / "photo.png")
    return tmp_path / "photo.png"
