"""Seconds that every operation takes, three ways, and its peak memory. Needs POSIX.

    python benchmarks/operations.py DATA [--only remove mask] [--megapixels 1 24] [--ways process python studio]
        [--rembg PATH]

process  `keepform ...` from start to exit, on a photo not seen before: the model cache is empty.
python   The call in a process that has made it before, on another photo. The photo's model is in the cache.
studio   From the HTTP request until the result is downloaded, with the photo open, fitted, and the inputs uploaded.

With `--rembg`, that program cuts out the same photo with IS-Net, in turn with each process, and the ratio is shown.
"catalogue" is a folder of 12 photos. "first-click" runs from dropping a photo on a new studio to a click's outline.

Each ends with a PNG at full size. An untimed round first compiles Numba's kernels and downloads pretrained models.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFont, ImageOps
from reporting import mask_of, show
from studio_client import Page

import keepform
from keepform.declarations.settings import Fitting, Recipe
from keepform.perception.hub import SEGMENTER
from keepform.perception.quiet import quiet_process
from keepform.runner import operation_named
from keepform.studio import running
from keepform.studio.commands import command_for
from keepform.studio.launch import Launch

PHOTO, OTHER = "subjects/can.jpg", "subjects/duck.jpg"
BLEMISH_RADIUS = 16  # pixels, at every size: its cost should not follow the photo's
WAYS = ("process", "python", "studio")

# A child's peak memory starts from its parent's on Linux, so a small process stands between.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


FIRST_CLICK = """
import sys, time
from pathlib import Path
from studio_client import Page
from keepform.studio import running
with running(sys.argv[1], workspace=Path(sys.argv[3], "studio")) as studio:
    page = Page(studio.url)
    started = time.perf_counter()
    page.run("look", {{}}, page.upload(Path(sys.argv[2])), point=({x}, {y}))
    print(time.perf_counter() - started)
"""


def measured(command: list[str], **environment: str) -> tuple[float, float]:
    """A process's seconds, and its peak memory in GiB."""
    run = subprocess.run(
        [sys.executable, "-c", MEASURE, *command], env=os.environ | environment, capture_output=True, text=True
    )
    if run.returncode:
        raise SystemExit(run.stderr)
    seconds, peak = map(float, run.stdout.split())
    return seconds, peak / 2 ** (30 if sys.platform == "darwin" else 20)


@dataclass(frozen=True)
class Case:
    """As the studio orders it. The command and the Python call follow from the operation's declaration."""

    operation: str
    inputs: dict[str, str] = field(default_factory=dict)  # by role, the names of `make_pictures`' files
    selection: dict[str, Any] = field(default_factory=dict)  # in place of a mask
    settings: Callable[[int, int], dict[str, Any]] = lambda width, height: {}


CASES = {
    "mask": Case("mask"),
    "cutout": Case("cutout"),
    "remove-find": Case("remove", selection={"find": "bottle"}),
    "remove": Case("remove", {"mask": "mask.png"}),
    "remove-blemish": Case("remove", {"mask": "blemish.png"}),
    "remove-text": Case("remove", {"mask": "text.png"}),
    "move": Case("move", {"mask": "mask.png"}, {}, lambda width, _: {"objects": [{"to": [{"by": (width // 8, 0)}]}]}),
    "reshape": Case("reshape", {"mask": "mask.png", "outline": "narrower.png"}),
    "reframe-crop": Case("reframe", settings=lambda *_: {"aspect": (10, 9), "crop": True}),
    "generate": Case("generate"),
    "outpaint": Case("outpaint", settings=lambda width, height: {"size": (width * 5 // 4, height)}),
    "paint": Case("paint", {"sketch": "painted.jpg"}),
    "harmonize": Case("harmonize", {"composite": "composite.jpg", "mask": "pasted.png"}),
    "stylize": Case("stylize", {"content": "other.jpg"}),
    "stylize-text": Case("stylize", settings=lambda *_: {"text": "night"}),
    "place": Case("place", {"subject": "other.jpg", "mask": "other-mask.png"}),
    "restore": Case("restore", {"picture": "composite.jpg"}),
}
TOGETHER = ("catalogue", "first-click")


def make_pictures(data: Path, megapixels: float, folder: Path) -> tuple[int, int]:
    """Writes photo.jpg and every case's inputs, and returns their size."""
    original = Image.open(data / PHOTO)
    zoom = (megapixels * 1e6 / (original.width * original.height)) ** 0.5
    size = width, height = round(original.width * zoom), round(original.height * zoom)
    photo, other = (ImageOps.fit(Image.open(data / name).convert("RGB"), size) for name in (PHOTO, OTHER))
    mask, other_mask = (ImageOps.fit(Image.open(mask_of(data / name)).convert("L"), size) for name in (PHOTO, OTHER))

    clearance = cv2.distanceTransform(np.pad(np.asarray(mask) < 128, 1).astype(np.uint8), cv2.DIST_L2, 3)
    clear_spot = cv2.minMaxLoc(clearance)[3]
    blemish, disc = Image.new("L", size), Image.new("L", size)
    ImageDraw.Draw(blemish).circle(clear_spot, BLEMISH_RADIUS, 255)
    ImageDraw.Draw(disc).circle(clear_spot, height / 12, 255)
    middle_there = ImageChops.offset(photo, clear_spot[0] - width // 2, clear_spot[1] - height // 2)
    painted = Image.composite(middle_there, photo, disc)

    narrower, pasted, composite = Image.new("L", size), Image.new("L", size), photo.copy()
    narrower.paste(mask.resize((width * 4 // 5, height)), (width // 10, 0))
    pasted.paste(other_mask.reduce(2), (0, height // 2))
    composite.paste(other.reduce(2), (0, height // 2), other_mask.reduce(2))

    for name, image in {"photo": photo, "other": other, "painted": painted, "composite": composite}.items():
        image.save(folder / f"{name}.jpg", quality=95)
    masks = {"mask": mask, "other-mask": other_mask, "blemish": blemish, "narrower": narrower, "pasted": pasted}
    masks["text"] = Image.new("L", size)
    for line in range(30):
        place, font = (width // 20, height * (line + 1) // 32), ImageFont.load_default(height / 45)
        ImageDraw.Draw(masks["text"]).text(place, "Thirty lines of text, to be taken out", 255, font, stroke_width=1)
    for name, image in masks.items():
        image.point(lambda level: 255 * (level > 127)).save(folder / f"{name}.png", compress_level=1)
    return size


@dataclass(frozen=True)
class Bench:
    """The pictures of one size, and the three ways to run a case on them."""

    folder: Path
    size: tuple[int, int]
    page: Page | None
    rembg: str | None = None

    def process(self, case: Case) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as scratch:
            photo, output = self.folder / "photo.jpg", f"{scratch}/result.png"
            if case.operation == "mask":
                command = ["keepform", "mask", str(photo), "-o", output]
            else:
                launch = Launch(Fitting(), None, SEGMENTER, None, None, None)
                command = shlex.split(
                    command_for(self._recipe(case), {"photo": photo} | self._files(case), output, launch)
                )
            command += [part for flag, value in case.selection.items() for part in (f"--{flag}", value)]
            return self._beside_rembg(command, ["i", str(photo), f"{scratch}/peer.png"], scratch)

    def catalogue(self) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as scratch:
            (photos := Path(scratch, "photos")).mkdir()
            for index in range(12):
                Image.open(self.folder / ("photo.jpg", "other.jpg")[index % 2]).save(
                    photos / f"{index}.jpg", quality=99 - index
                )
            command = ["keepform", "cutout", str(photos), "-o", f"{scratch}/ours/"]
            return self._beside_rembg(command, ["p", str(photos), f"{scratch}/peer"], scratch)

    def first_click(self) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as scratch:
            (small := Path(scratch, "small.png")).write_bytes((self.folder / "blemish.png").read_bytes())
            script = FIRST_CLICK.format(x=self.size[0] // 2, y=self.size[1] // 3)
            seconds = subprocess.check_output(
                [sys.executable, "-c", script, small, self.folder / "photo.jpg", scratch],
                cwd=Path(__file__).parent,
                env=os.environ | {"KEEPFORM_CACHE": f"{scratch}/cache"},
            )
            return self._with_ratio(
                {"process_seconds": float(seconds)}, ["i", str(self.folder / "photo.jpg"), str(small)]
            )

    def _beside_rembg(self, command: list[str], peer: list[str], scratch: str) -> dict[str, float]:
        seconds, peak = measured([sys.executable, "-m", *command], KEEPFORM_CACHE=f"{scratch}/cache")
        return self._with_ratio({"process_seconds": seconds, "peak_gib": peak}, peer)

    def _with_ratio(self, row: dict[str, float], peer: list[str]) -> dict[str, float]:
        if not self.rembg:
            return row
        seconds = measured([self.rembg, peer[0], "-m", "isnet-general-use", *peer[1:]])[0]
        return row | {"over_rembg": row["process_seconds"] / seconds}

    def python(self, case: Case) -> dict[str, float]:
        arguments: dict[str, Any] = {}
        if case.operation != "mask":
            declared = operation_named(case.operation)
            arguments = {flag: value for flag, value in self._recipe(case).flags().items() if value}
            arguments |= {declared.input(role).flag or role: path for role, path in self._files(case).items()}
        arguments |= case.selection
        function, started = getattr(keepform, case.operation), time.perf_counter()
        function(self.folder / "photo.jpg", **arguments, output=self.folder / "result.png", force=True)
        return {"python_seconds": time.perf_counter() - started}

    def studio(self, case: Case) -> dict[str, float]:
        assert self.page
        inputs = {role: self.page.upload(path) for role, path in self._files(case).items()}
        started = time.perf_counter()
        operation = "select" if case.operation == "mask" else case.operation
        if case.selection or operation == "cutout":
            inputs["mask"] = self.page.run("select", {}, **case.selection)
        result = self.page.run(operation, inputs, **case.settings(*self.size))
        self.page.send(f"/pictures/{result}")
        return {"studio_seconds": time.perf_counter() - started}

    def _recipe(self, case: Case) -> Recipe:
        return operation_named(case.operation).recipe.checked(**case.settings(*self.size))

    def _files(self, case: Case) -> dict[str, Path]:
        return {role: self.folder / name for role, name in case.inputs.items()}


@contextmanager
def bench_at(data: Path, megapixels: float, with_studio: bool, rembg: str | None = None) -> Iterator[Bench]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        size, page = make_pictures(data, megapixels, folder), None
        if with_studio:
            page = Page(stack.enter_context(running(folder / "photo.jpg", workspace=folder / "studio")).url)
        yield Bench(folder, size, page, rembg)


def prepare(bench: Bench, cases: list[Case], ways: list[str]) -> None:
    """Does untimed what the python and studio ways take as done."""
    operations = {case.operation for case in cases}
    if operations - {"mask"} and "python" in ways:
        keepform.fit(bench.folder / "photo.jpg")
    if "generate" in operations and bench.page:  # starts the network's process, and fits the photo
        bench.page.run("generate", {}, seed=1)
    if "mask" in operations and bench.page:  # loads the models
        bench.page.run("look", {}, bench.page.upload(bench.folder / "other.jpg"))
    if bench.page:
        bench.page.send(f"/pictures/{bench.page.photo}/readiness", b"")


@quiet_process()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    names = [*CASES, *TOGETHER]
    parser.add_argument("data", type=Path, help="a folder that holds subjects/")
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="CASE", help=", ".join(names))
    parser.add_argument("--rembg", metavar="PATH")
    parser.add_argument("--megapixels", nargs="+", type=float, default=[1, 24])
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    options = parser.parse_args()
    cases = {name: CASES[name] for name in options.only if name in CASES}

    with tempfile.TemporaryDirectory() as cache:
        os.environ["KEEPFORM_CACHE"] = cache
        with bench_at(options.data, min(*options.megapixels, 1) / 2, with_studio=False) as bench:
            for case in cases.values():
                bench.python(case)
        for megapixels in options.megapixels:
            with bench_at(options.data, megapixels, "studio" in options.ways, options.rembg) as bench:
                prepare(bench, list(cases.values()), options.ways)
                for name, case in cases.items():
                    row = {key: value for way in options.ways for key, value in getattr(bench, way)(case).items()}
                    show(f"{name}, {megapixels:g} MP", row)
                for name in (name for name in TOGETHER if name in options.only):
                    show(f"{name}, {megapixels:g} MP", getattr(bench, name.replace("-", "_"))())


if __name__ == "__main__":
    main()
