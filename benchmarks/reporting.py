"""What the scene benchmarks share: their arguments, their tables and their sheets."""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from keepform.files.reading import pictures_in
from keepform.files.sheets import contact_sheet


def parser_for(description: str | None, name: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder that holds scenes/, subjects/, photos/ and edits/")
    parser.add_argument("-o", "--output", type=Path, default=Path("out") / name, help="where the pictures go")
    return parser


def photos_in(folder: Path) -> list[Path]:
    return [path for path in pictures_in(folder) if not path.stem.endswith("_mask")]


def mask_of(photo: Path) -> Path:
    return photo.with_name(f"{photo.stem}_mask.png")


def show(name: str, row: dict[str, float]) -> dict[str, float]:
    print(json.dumps({"name": name} | {key: round(float(value), 3) for key, value in row.items()}), flush=True)
    return row


def show_summary(name: str, rows: Sequence[dict[str, float]], kinds: Iterable[str] = ("mean",)) -> None:
    for kind in kinds:
        keys = dict.fromkeys(key for row in rows for key in row)
        show(f"{name}: {kind}", {key: getattr(np, kind)([row[key] for row in rows if key in row]) for key in keys})


def save_sheet(path: Path, images: Sequence[Image.Image], columns: int, captions: Sequence[str] = ()) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    contact_sheet(images, captions, columns, 300).save(path, quality=92)


def peak_mib_of(code: str, *arguments: str | Path) -> float:
    """The peak resident memory of a process that runs this Python code. Linux only."""
    report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    status = subprocess.check_output([sys.executable, "-c", f"{report}\n{code}", *arguments], text=True)
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def gradient_energy(pixels: np.ndarray, where: np.ndarray) -> float:
    down, across = np.gradient(pixels.astype(np.float32).mean(2))
    return float((down**2 + across**2)[where].mean())
