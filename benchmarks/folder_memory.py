"""A command's peak memory on a folder of drawn photos, and on ten times as many. Linux only.

python -m benchmarks.folder_memory --photos 10 -- remove --mask MASK
python -m benchmarks.folder_memory --photos 3 -- reframe --aspect 1:1

MASK stands for one mask of a corner, as of a watermark. Every photo is new to the cache.
"""

import argparse
import os
import resource
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.reporting import peak_mib_of, show

SIZE = 1500, 1000
COMMAND = "from keepform.cli.main import process; process()"


def draw(folder: Path, seeds: range) -> None:
    """A drawn stop sign on grainy ground, under a sky. Every model of the analysis finds work in it."""
    folder.mkdir()
    for seed in seeds:
        rng, above = np.random.default_rng(seed), np.arange(SIZE[1])[:, None, None] < 400
        ground = rng.normal(0, 8, (*SIZE[::-1], 1)) + rng.uniform(90, 190, 3)
        image = Image.fromarray(np.where(above, (130, 170, 230), ground).astype(np.uint8))
        pen, centre = ImageDraw.Draw(image), (rng.uniform(400, 1100), 500)
        pen.regular_polygon((*centre, 250), 8, fill="#c00", outline="white", width=12)
        pen.text(centre, "STOP", "white", ImageFont.load_default(150), "mm")
        image.save(folder / f"{seed}.jpg", quality=90)


def main(scratch: Path, photos: int, command: str, flags: list[str]) -> None:
    os.environ["KEEPFORM_CACHE"], mask, peaks = str(scratch / "cache"), Image.new("1", SIZE), []
    mask.paste(1, (1300, 900, 1460, 950))
    mask.save(scratch / "mask.png")
    flags = [str(scratch / "mask.png") if flag == "MASK" else flag for flag in flags]
    # The first run compiles any kernels, which takes memory of its own.
    for name, seeds in (
        ("warm", range(1)),
        ("few", range(1, 1 + photos)),
        ("many", range(1 + photos, 1 + 11 * photos)),
    ):
        draw(folder := scratch / name, seeds)
        for run in (name, "rerun")[: 1 + (name == "many")]:
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            peaks.append(peak_mib_of(COMMAND, command, folder, *flags, "-o", folder / "out"))
            seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
            show(run, {"photos": len(seeds), "MiB": peaks[-1], "CPU seconds": seconds})
    show("many over few", {"ratio": peaks[2] / peaks[1]})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--photos", type=int, default=10)
    parser.add_argument("command")
    parser.add_argument("flags", nargs="*")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), arguments.photos, arguments.command, arguments.flags)
