"""Filling the grid with keepform's own pictures. A run that stops is taken up where it stopped."""

import json
from pathlib import Path
from typing import Any

from keepform.errors import InputError
from keepform.evaluate.dreambooth.benchmark import Subject
from keepform.evaluate.dreambooth.grid import EDGES, cell_path
from keepform.files.atomic import check_writable, write_file
from keepform.files.reading import read_picture
from keepform.progress import Progress, Step, remarks_to
from keepform.subject import SubjectPipeline

NEUTRAL_PROMPT = "this item, without any change"  # the paper's, for its Table 3
RECORD = "grid.json"


class GridRenderer:
    """Renders the pictures that a grid lacks. Building it refuses a folder of other pictures, before any load."""

    def __init__(
        self, folder: Path, subjects: list[Subject], pipeline: SubjectPipeline, sampling: dict[str, Any]
    ) -> None:
        """`sampling` holds keywords of `generate`. Its seed is each prompt's first, and the others count up from it."""
        self._folder, self._subjects, self._pipeline, self._sampling = folder, subjects, pipeline, sampling
        wanted = {
            "--backbone": pipeline.backbone.name,
            "--adapters": {stage: adapter.digest for stage, adapter in pipeline.adapters.items()},
            "--precision": pipeline.runtime.precision,
            "--quantize": pipeline.runtime.quantize,
            **{f"--{flag}": value for flag, value in sampling.items()},
            **{f"photo of {each.name}": read_picture(each.photos[0]).digest for each in subjects},
            **{f"prompts of {each.name}": each.prompts for each in subjects},
        }
        self._record = _merged_record(folder, json.loads(json.dumps(wanted)))

    def render(self, per_prompt: int, with_edges: bool, progress: Progress) -> None:
        jobs: list[tuple[Subject, Path, str, int | None]] = []
        for subject in self._subjects:
            for number, prompt in enumerate(subject.prompts):
                jobs += [(subject, cell_path(self._folder, subject, number, n), prompt, n) for n in range(per_prompt)]
            if with_edges and "edges" in self._pipeline.adapters and not self._sampling["direct"]:
                jobs.append((subject, self._folder / subject.name / f"{EDGES}.png", NEUTRAL_PROMPT, None))
        left = [job for job in jobs if not job[1].exists()]
        check_writable([job[1] for job in left], force=False)
        for index, (subject, path, prompt, sample) in enumerate(left):
            options = self._sampling | {"seed": self._sampling["seed"] + (sample or 0)}
            if sample is None:  # in the photo's own shape, so that the two maps line up
                options |= {"size": None, "edges_only": True, "restore": False}
            result = self._pipeline.generate(subject.photos[0], prompt, progress=remarks_to(progress), **options)
            if index == 0:  # only now, or a first try with a bad flag would bind the folder to that flag
                write_file(self._folder / RECORD, json.dumps(self._record, indent=1).encode(), force=True)
            result.result().save(path)
            progress(Step("Generating the grid", len(jobs) - len(left) + index + 1, len(jobs)))


def _merged_record(folder: Path, wanted: dict[str, Any]) -> dict[str, Any]:
    """Returns the folder's settings with the `wanted` ones. Refuses a conflict, which would make means meaningless."""
    path = folder / RECORD
    check_writable([path], force=True)
    if not path.exists():
        if any(not each.name.startswith(".") for each in folder.glob("*/*")):
            raise InputError(
                f"{folder} holds files that --generate did not make. Give an empty folder, or leave it out."
            )
        return wanted
    try:
        record = {"--restore": False} | json.loads(path.read_bytes())  # a record without it predates it
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged. Generate into another folder.") from error
    if changed := [key for key, value in wanted.items() if record.get(key, value) != value]:
        raise InputError(
            f"{folder} was begun with other settings: {changed[0]}. Use those in {path}, or give another folder."
        )
    return record | wanted
