"""Both papers' scores from a vision-language model: SIQS for variations, and SC, PA and PQ for subjects."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from PIL import Image

from keepform.errors import InputError
from keepform.evaluate.dreambooth.benchmark import read_benchmark
from keepform.evaluate.dreambooth.grid import read_grid
from keepform.evaluate.judging.asking import REJECTED, SERVICE_ERROR, SIDE, Judge
from keepform.evaluate.judging.replies import Verdict
from keepform.evaluate.judging.rubrics import RUBRICS, Question, figures
from keepform.evaluate.report import Report
from keepform.evaluate.rows import Row, Scores, means
from keepform.evaluate.samples import Samples, list_samples, shrunk, some_of
from keepform.files.paths import PathLike
from keepform.files.reading import PictureSource, read_picture
from keepform.progress import Progress, Step, silent

Loader = Callable[[], Image.Image]
PATIENCE = 5  # pictures in a row with only service errors, after which the service is taken to be down


@dataclass(frozen=True)
class Case:
    name: str
    result: Loader
    reference: Row
    prompt: str


def judge(
    reference: PictureSource,
    results: Samples,
    *,
    endpoint: str,
    model: str,
    prompt: str | None = None,
    prompts: PathLike | None = None,
    only: Sequence[str] = (),
    temperature: float = 0.0,
    max_tokens: int = 1024,
    retries: int = 4,
    timeout: float = 300,
    jobs: int = 4,
    progress: Progress = silent,
) -> Report:
    """Sends the pictures to `endpoint`, an OpenAI-compatible base URL, and nowhere else.

    A photo and its variations get siqs_g, siqs_a and siqs. With a `prompt`, or with a benchmark's folder and its grid,
    the keys are sc, pa and pq. Both add samples, questions, cached and failures.
    """
    if not model.strip():
        raise InputError("--model is empty. Give the name that the endpoint knows the model by.")
    if not (0 <= temperature <= 2 and retries >= 0 and timeout > 0 and min(max_tokens, jobs) >= 1):
        raise InputError(
            "Use a --temperature from 0 to 2, --retries from 0, and positive --timeout, --max-tokens, --jobs."
        )
    with closing(Judge(endpoint, model, temperature, max_tokens, retries, timeout)) as asker:
        if isinstance(reference, str | os.PathLike) and Path(reference).is_dir():
            if prompt is not None or not isinstance(results, str | os.PathLike):
                raise InputError(f"{reference} is a benchmark's folder. Give its grid's folder, and no --prompt.")
            cases, notes = _grid_cases(Path(reference), Path(results), prompts, only)
        elif prompts or only:
            raise InputError("--prompts and --only go with a benchmark's folder. For one photo, give --prompt.")
        else:
            cases, notes = _photo_cases(reference, results, prompt)
        rubric = "subject" if cases[0].prompt else "siqs"
        verdicts = _ask_all(asker, cases, RUBRICS[rubric], jobs, progress)

    rows = [_row(case, rubric, answers) for case, answers in zip(cases, verdicts, strict=True)]
    every = [verdict for answers in verdicts for verdict in answers.values()]
    failures = Counter(verdict.failure for verdict in every if verdict.failure)
    for kind, count in failures.items():
        first = next(verdict.reasons for verdict in every if verdict.failure == kind)
        notes.append(f"{count} of {len(every)} failed ({kind}), and will be asked again next run. First: {first}")
    scores: Scores = {
        "samples": len(rows),
        **means(rows),
        "questions": len(every),
        "cached": sum(verdict.cached for verdict in every),
        "failures": failures.total(),
    }
    # A local server often knows its model by a path.
    settings = {"Judge": Path(model).name if Path(model).is_absolute() else model, "Temperature": f"{temperature:g}"}
    references = list({case.reference.name: case.reference for case in cases}.values())
    return Report("judge", scores, rows, settings, notes, references)


def _photo_cases(photo: PictureSource, results: Samples, prompt: str | None) -> tuple[list[Case], list[str]]:
    if prompt is not None and not prompt.strip():
        raise InputError("--prompt is empty. Give the words that the pictures were made from, or leave it out.")
    original = read_picture(photo)
    reference = Row(original.name, picture=shrunk(original.rgb(), SIDE).copy)
    samples = list_samples(results, photo)
    sizes = {name: read_picture(source).size for name, source in samples.items()}  # finds damage before any payment
    # As in `variations`, a contact sheet is not a sample. Pictures made from a prompt have no size to go by.
    uniform = prompt is None and original.size in sizes.values()
    others = [name for name, size in sizes.items() if uniform and size != original.size]
    kept = {name: source for name, source in samples.items() if name not in others}
    notes = [f"Left out for having another size than the photo: {some_of(others)}."] if others else []
    return [Case(name, partial(_load, source), reference, prompt or "") for name, source in kept.items()], notes


def _grid_cases(
    benchmark: Path, folder: Path, prompts: PathLike | None, only: Sequence[str]
) -> tuple[list[Case], list[str]]:
    grid, load_photo = read_grid(folder, read_benchmark(benchmark, prompts, only)), lru_cache(4)(_load)
    references = {
        each.name: Row(f"{each.name}/{each.photos[0].name}", {}, {}, partial(load_photo, each.photos[0]), each.name)
        for each in grid.subjects
    }
    return [Case(cell.name, cell.image, references[cell.subject.name], cell.prompt) for cell in grid.cells], grid.notes


def _load(source: PictureSource) -> Image.Image:
    return shrunk(read_picture(source).rgb(), SIDE)


def _ask_all(
    asker: Judge, cases: list[Case], questions: tuple[Question, ...], jobs: int, progress: Progress
) -> list[dict[str, Verdict]]:
    def ask(case: Case) -> dict[str, Verdict]:
        assert case.reference.picture
        photo, result = case.reference.picture(), case.result()
        return {question.key: asker.ask(question, photo, result, case.prompt) for question in questions}

    verdicts, streak = [], 0
    pool = ThreadPoolExecutor(jobs)
    try:
        for answers in pool.map(ask, cases):
            verdicts.append(answers)
            progress(Step("Judging", len(verdicts), len(cases)))
            # Rejections from the start mean a wrong flag. Later ones concern single pictures.
            trouble = {SERVICE_ERROR, REJECTED} if streak == len(verdicts) - 1 else {SERVICE_ERROR}
            streak = streak + 1 if all(verdict.failure in trouble for verdict in answers.values()) else 0
            if streak == min(PATIENCE, len(cases)):
                raise InputError(
                    f"{asker.url} keeps failing: {answers[questions[0].key].reasons} Check the service, --endpoint "
                    "and --model, then run this again. The answers so far are kept."
                )
    finally:
        pool.shutdown(cancel_futures=True)  # answers already on their way still reach the cache
    return verdicts


def _row(case: Case, rubric: str, answers: dict[str, Verdict]) -> Row:
    remarks = {"prompt": case.prompt} if case.prompt else {}
    for key, verdict in answers.items():
        if verdict.failure:
            remarks[f"{key}_failure"] = f"{verdict.failure}: {verdict.reasons}"
        else:
            remarks[f"{key}_reasons"] = verdict.reasons
    scores = {key: score for verdict in answers.values() for key, score in verdict.scores.items()}
    return Row(case.name, figures(rubric, scores), remarks, case.result, case.reference.group)
