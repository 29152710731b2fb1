"""How one picture's time and memory grow from 1.2 to 12 megapixels, with the model fitted. Needs POSIX.

`--baseline FOLDER` also times `detail.detail(draft, photo, rng)` from that folder, beside our detail pass at 1.2 MP.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from reporting import parser_for, show

import keepform
from keepform.files.reading import read_picture
from keepform.operations.core.running import run
from keepform.operations.core.scene import Scene
from keepform.operations.generate import Generate
from keepform.structdiff.model import as_tensor

SIZES = {"1.2 MP": (1265, 949), "12 MP": (4000, 3000)}


def whole_process(photo: Path) -> dict[str, float]:
    started = time.perf_counter()
    command = [sys.executable, "-m", "keepform", "generate", photo, "-n", "8", "-o", photo.with_suffix("")]
    quiet = subprocess.DEVNULL
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=quiet, stderr=quiet).pid, 0)
    assert status == 0
    peak = usage.ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20)
    return {"process_seconds": time.perf_counter() - started, "peak_gib": peak}


def picture_seconds(scene: Scene) -> float:
    """Drafts and detail pass together; the median of three."""
    times = []
    for index in range(3):
        started = time.perf_counter()
        run(scene, Generate(index=index), {})
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def baseline_seconds(scene: Scene, folder: Path) -> float:
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(folder))
    from detail import detail

    rng, cpu = np.random.default_rng(0), torch.device("cpu")
    draft = as_tensor(scene.drafter.model().draft(scene.draft_shape(), rng)[0], cpu)[None]
    detail(draft, as_tensor(scene.source.features((96, 128)), cpu)[None], rng)  # compiles it
    photo, started = as_tensor(scene.source.features(scene.shape), cpu)[None], time.perf_counter()
    detail(draft, photo, rng)
    return time.perf_counter() - started


def main() -> None:
    parser = parser_for(__doc__, "sizes")
    parser.add_argument("--baseline", type=Path)
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for name, size in SIZES.items():
            photo = Path(scratch) / f"{size[0]}.jpg"
            ImageOps.fit(Image.open(options.data / "subjects/sloth.jpg"), size).save(photo, quality=95)
            keepform.fit(photo)
            scene = Scene(read_picture(photo))
            row = whole_process(photo) | {"picture_seconds": picture_seconds(scene)}
            if options.baseline and not rows:
                row["baseline_seconds"] = baseline_seconds(scene, options.baseline)
                row["over_baseline"] = row["picture_seconds"] / row["baseline_seconds"]
            rows.append(show(name, row))
    show("12 MP over 1.2 MP", {key: rows[1][key] / rows[0][key] for key in ("process_seconds", "picture_seconds")})


if __name__ == "__main__":
    main()
