"""`subject generate` into files, for one photo or a folder of them."""

import functools
from pathlib import Path
from typing import Any

from keepform import subject
from keepform.api.folders import each_photo
from keepform.api.outputs import Output, destination, is_finished, is_folder
from keepform.files.atomic import check_writable
from keepform.files.picture import Picture
from keepform.files.reading import read_picture
from keepform.files.writing import format_for
from keepform.progress import Progress, Step
from keepform.results.reading import read_record
from keepform.results.sealing import key_of
from keepform.subject.request import check_prompt
from keepform.subject.results import result_paths

LOADING = ("backbone", "adapters", "device", "precision", "quantize", "offload")


def write_subjects(
    photo: str, prompt: str, output: Output, force: bool, progress: Progress, **choices: Any
) -> list[Path]:
    """`choices` are all those of `keepform.subject.generate`. The backbone loads once."""
    check_prompt(prompt)
    loading, edges = {key: choices.pop(key) for key in LOADING}, choices.pop("edges")
    pipeline = functools.cache(lambda: subject.SubjectPipeline(**loading))

    def write(photo: Output, edges: Output | None, output: Output, progress: Progress) -> list[Path]:
        kind = "-edges" if choices["edges_only"] else "-rendered" if edges else ""
        format_for(path := destination(output, Path(photo).name, f"-subject-{choices['seed']}{kind}.png"))
        paths = list(result_paths(path, choices["edges_only"], edges is not None).values())
        picture, lines = read_picture(photo), None if edges is None else read_picture(edges)
        is_same = functools.partial(_is_result_of, photo=picture, edges=lines, asked=choices | {"prompt": prompt})
        done = [each for each in paths if is_finished(each, output, force, is_same)]
        if done == paths:
            return paths
        check_writable(set(paths) - set(done), force)
        result = pipeline().generate(picture, prompt, edges=lines, progress=progress, **choices)
        scores = ", ".join(f"{seed}: {score:.3f}" for seed, score in result.scores.items())
        kept = [f"Kept seed {result.settings['seed']}. Likeness by seed: {scores}."] if scores else []
        for line in (result.way, *kept, *result.report):
            progress(Step(line))
        return result.save(path, force or bool(done))

    arguments = {"photo": photo, "edges": edges, "output": output, "progress": progress}
    return each_photo("subject", write, arguments, ["photo", "edges"]) if is_folder(photo) else write(**arguments)


def _is_result_of(path: Path, photo: Picture, edges: Picture | None, asked: dict[str, Any]) -> bool:
    """By the inputs and the settings that are recorded just as they are given."""
    record = (stored := read_record(path)).record
    if record.operation != "subject" or not record.sealed or not (private := stored.opened(key_of(photo))):
        return False
    same = all(asked[key] in (None, record.settings.get(key)) for key in ("prompt", "steps", "guidance", "direct"))
    return same and [one.sha256 for one in private.inputs.values()] == ([edges.digest] if edges else [])
