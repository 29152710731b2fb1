"""`subject generate` into files, for one photo or a folder of them."""

import functools
import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from keepform import subject
from keepform.api.folders import each_photo
from keepform.api.outputs import Output, destination, is_finished
from keepform.files.atomic import check_writable
from keepform.files.paths import is_folder
from keepform.files.picture import Picture
from keepform.files.reading import read_picture
from keepform.files.writing import format_for
from keepform.progress import Progress, Step
from keepform.results.reading import is_whole, read_record
from keepform.subject.adapters import find_adapters
from keepform.subject.request import check_prompt
from keepform.subject.results import result_paths

LOADING = ("backbone", "adapters", "device", "precision", "quantize", "offload")


def write_subjects(
    photo: str, prompt: str, output: Output, force: bool, progress: Progress, **choices: Any
) -> list[Path]:
    """Generates and saves, with one loaded backbone. `choices` are the keywords of `keepform.subject.generate`."""
    check_prompt(prompt)
    loading, edges = {key: choices.pop(key) for key in LOADING}, choices.pop("edges")
    pipeline = functools.cache(lambda: subject.SubjectPipeline(**loading))
    request = functools.cache(lambda: _request_digest(prompt, choices, loading))

    def write(photo: Output, edges: Output | None, output: Output, progress: Progress) -> list[Path]:
        kind = "-edges" if choices["edges_only"] else "-rendered" if edges else ""
        format_for(path := destination(output, Path(photo).name, f"-subject-{choices['seed']}{kind}.png"))
        paths = list(result_paths(path, choices["edges_only"], edges is not None).values())
        picture, lines = read_picture(photo), None if edges is None else read_picture(edges)
        inputs = {"photo": picture} | ({"edges": lines} if lines else {})
        is_same = functools.partial(_is_result_of, inputs=inputs, request=request())
        done = [each for each in paths if is_finished(each, output, force, is_same)]
        if done == paths:
            return paths
        check_writable(set(paths) - set(done), force)
        result = pipeline().generate(picture, prompt, edges=lines, progress=progress, **choices)
        scores = ", ".join(f"{seed}: {score:.3f}" for seed, score in result.scores.items())
        kept = [f"Kept seed {result.settings['seed']}. Likeness by seed: {scores}."] if scores else []
        for line in (result.way, *kept, *result.report):
            progress(Step(line))
        return replace(result, settings=result.settings | {"request": request()}).save(path, force or bool(done))

    arguments = {"photo": photo, "edges": edges, "output": output, "progress": progress}
    return each_photo("subject", write, arguments, ["photo", "edges"]) if is_folder(photo) else write(**arguments)


def _request_digest(prompt: str, choices: Mapping[str, Any], loading: Mapping[str, Any]) -> str:
    """Identifies all that was asked, so that a rerun knows its results without opening the backbone."""
    adapters = find_adapters(loading["adapters"]) if loading["adapters"] else {}
    models = [loading[key] for key in ("backbone", "precision", "quantize")] + [one.digest for one in adapters.values()]
    return hashlib.sha256(ascii([prompt, sorted(choices.items()), models]).encode()).hexdigest()


def _is_result_of(path: Path, inputs: Mapping[str, Picture], request: str) -> bool:
    private = read_record(path).made_from(inputs, keep_text=False)
    return is_whole(path) and private is not None and private.settings.get("request") == request
