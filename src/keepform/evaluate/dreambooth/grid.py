"""The grid on disk: GRID/<subject>/<prompt>_<sample>.png, both numbered from 0."""

import re
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from keepform.errors import InputError
from keepform.evaluate.dreambooth.benchmark import Subject, subfolders
from keepform.evaluate.samples import some_of
from keepform.files.reading import pictures_in, read_picture

EDGES = "edges"  # stage 1's map of the unchanged subject
LAYOUT = "Name pictures <subject>/<prompt number>_<sample number>.png, counting from 0, like dog/07_0.png."


@dataclass(frozen=True)
class Cell:
    subject: Subject
    number: int  # of the prompt
    path: Path

    @property
    def name(self) -> str:
        return f"{self.subject.name}/{self.path.name}"

    @property
    def prompt(self) -> str:
        return self.subject.prompts[self.number]

    def image(self) -> Image.Image:
        return read_picture(self.path).rgb()


@dataclass(frozen=True)
class Grid:
    cells: list[Cell]
    edges: dict[str, Path]  # by subject
    missing: list[str]
    notes: list[str]

    @property
    def subjects(self) -> list[Subject]:
        return list({cell.subject.name: cell.subject for cell in self.cells}.values())


def cell_path(folder: Path, subject: Subject, number: int, sample: int) -> Path:
    return folder / subject.name / f"{number:02}_{sample}.png"


def read_grid(folder: Path, subjects: list[Subject]) -> Grid:
    """Finds and checks every picture. Missing and stray ones are noted, because they change every mean."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the generated pictures, or pass --generate to make them.")
    cells, edges, stray, present = [], {}, [], subfolders(folder)
    for subject in subjects:
        if subject.name not in present or not any((folder / subject.name).iterdir()):
            continue
        if (folder / subject.name).samefile(subject.photos[0].parent):
            raise InputError(f"{folder} is the benchmark itself. Give the folder of the generated pictures.")
        for path in pictures_in(folder / subject.name):
            if path.stem == EDGES:
                edges[subject.name] = path
            elif not (match := re.fullmatch(r"(\d+)(?:[_-]\d+)?", path.stem)):
                stray.append(f"{subject.name}/{path.name}")
                continue
            elif int(match[1]) >= len(subject.prompts):
                raise InputError(f"{path}: the prompts are numbered 0 to {len(subject.prompts) - 1}. {LAYOUT}")
            else:
                cells.append(Cell(subject, int(match[1]), path))
            read_picture(path)
    if not cells:
        raise InputError(f"{folder} holds no picture of the benchmark's subjects. {LAYOUT}")

    filled = {(cell.subject.name, cell.number) for cell in cells}
    wanted = [(subject.name, number) for subject in subjects for number in range(len(subject.prompts))]
    missing = [f"{name}/{number:02}" for name, number in wanted if (name, number) not in filled]
    notes = [f"Left out for their names: {some_of(stray)}. {LAYOUT}"] if stray else []
    if missing:
        notes.append(f"The grid is incomplete, so it does not compare with a full one. Missing: {some_of(missing)}.")
    return Grid(cells, edges, missing, notes)
