"""The benchmark's folder: one folder of photos a subject, beside the prompts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keepform.errors import InputError
from keepform.evaluate.dreambooth.prompts import read_prompts
from keepform.evaluate.samples import some_of
from keepform.files.paths import PathLike
from keepform.files.reading import pictures_in, read_picture
from keepform.files.text import numbered_lines

PROMPTS_FILE = "prompts_and_classes.txt"
LETTERING_FILE = "text.txt"


@dataclass(frozen=True)
class Subject:
    """A benchmark's subject. Generation and the judge see its first photo. `lettering` is its text, if given."""

    name: str
    photos: list[Path]
    prompts: list[str]
    lettering: list[str] | None


def read_benchmark(folder: PathLike, prompts: PathLike | None = None, only: Sequence[str] = ()) -> list[Subject]:
    """Reads the `dataset` folder of google/dreambooth, the clone around it, or any folder laid out like it."""
    root = Path(folder)
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. Give the benchmark's folder, with one folder of photos a subject.")
    if (root / "dataset" / PROMPTS_FILE).is_file():
        root /= "dataset"
    if prompts is None and not (root / PROMPTS_FILE).is_file():
        raise InputError(f"{root} has no {PROMPTS_FILE}. Give DreamBooth's folder, or name a file with --prompts.")
    listed = read_prompts(Path(prompts or root / PROMPTS_FILE))
    classes = listed.classes
    if not classes and prompts and (root / PROMPTS_FILE).is_file():
        classes = read_prompts(root / PROMPTS_FILE).classes

    names = subfolders(root)
    if not names:
        raise InputError(f"{root} has no subjects. Put each subject's photos in a folder of its own.")
    if unknown := [name for name in only if name not in names]:
        raise InputError(f"--only {unknown[0]}: {root} has no such subject. It has {some_of(names)}.")
    subjects = []
    for name in (name for name in names if name in only or not only):
        if classes and name not in classes:
            raise InputError(f"{root / name} is not among the classes. Add a line like '{name},toy', or move it away.")
        photos, text = pictures_in(root / name), root / name / LETTERING_FILE
        for photo in photos:
            read_picture(photo)  # a damaged one must not end a run hours later
        lettering = [line for _, line in numbered_lines(text)] if text.is_file() else None
        subjects.append(Subject(name, photos, listed.for_class(classes.get(name, name.replace("_", " "))), lettering))
    return subjects


def subfolders(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir() if path.is_dir() and not path.name.startswith((".", "__")))
