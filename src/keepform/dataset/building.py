"""`keepform dataset build`."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from threading import Event

from keepform.dataset.digests import digest
from keepform.dataset.joining import finish
from keepform.dataset.lettering import CONFIDENCE, LetteringCheck
from keepform.dataset.local import LocalModel
from keepform.dataset.makers import ImageMaker, Size, ViewMaker
from keepform.dataset.outcomes import NOT_MADE, Outcome
from keepform.dataset.outputs import Outputs, Summary
from keepform.dataset.pairing import Pairing
from keepform.dataset.prompts import LANGUAGES, VIEW_PROMPTS, lettered_prompt, read_prompts
from keepform.dataset.review import PAGE_ROWS
from keepform.dataset.store import PictureStore
from keepform.dataset.subjects import Subject, from_pairs, from_photos, from_prompts
from keepform.errors import InputError
from keepform.files.paths import PathLike
from keepform.progress import Progress, Step, silent
from keepform.shards import Shard

COUNT, VIEWS, CAPTION = 16, 2, "A photo of this item."
PATIENCE = 5  # subjects lost in a row before the build stops


def build_pairs(
    output: PathLike,
    count: int | None = None,
    *,
    prompts: PathLike | None = None,
    photos: PathLike | None = None,
    pairs: PathLike | None = None,
    distil: PathLike | None = None,
    views: int | None = None,
    image_maker: ImageMaker | None = None,
    view_maker: ViewMaker | None = None,
    language: str = "both",
    caption: str = CAPTION,
    size: Size = (1024, 1024),
    seed: int = 0,
    ocr: bool | None = None,
    confidence: float = CONFIDENCE,
    workers: int = 1,
    page_rows: int = PAGE_ROWS,
    dry_run: bool = False,
    force: bool = False,
    progress: Progress = silent,
) -> Summary:
    """Makes `views` pairs for each of `count` subjects, and keeps those whose lettering survives.

    Subjects are lettered objects from built-in prompts, or come from one of `prompts` (a text file), `photos`
    (a folder or a file) and `pairs` (a set to add turned views to). With `distil`, a text file of scenes, the view
    maker is a teacher that puts each subject in those scenes. Both makers default to FLUX.2 klein on this machine.
    Pictures already in `output` are reused, whatever `force` is.
    """
    _check_request(count, views, workers, size, language, [prompts, photos, pairs])
    if pairs and (distil or ocr):
        raise InputError(
            "--pairs only adds turned views. Leave out --distil and --ocr; `keepform dataset filter` checks lettering."
        )
    instructions = list(dict.fromkeys(read_prompts(Path(distil)))) if distil else VIEW_PROMPTS
    views = views or (len(instructions) if distil else VIEWS)
    if views > len(instructions):
        offered = f"{distil} holds {len(instructions)} scenes" if distil else f"there are {len(instructions)} turns"
        raise InputError(f"--views {views} is too many: {offered}.")
    if pairs or photos:
        subjects = (from_pairs(Path(pairs)) if pairs else from_photos(Path(photos or ""), caption, progress))[:count]
    elif prompts:
        lines = read_prompts(Path(prompts))
        subjects = from_prompts(islice(cycle(lines), count or len(lines)))
    else:
        subjects = from_prompts(lettered_prompt(index, seed, language) for index in range(count or COUNT))

    outputs, shard = Outputs(output), Shard.current()
    outputs.check(force, [prompts, pairs, distil])
    ocr = not (pairs or distil) if ocr is None else ocr
    check = LetteringCheck(outputs.work, confidence) if ocr else None
    drawn = 0 if pairs or photos else len(subjects)
    progress(Step(f"{len(subjects):,} subjects: at most {drawn:,} images and {len(subjects) * views:,} views to make."))
    if dry_run:
        for subject in subjects[:5]:
            progress(Step(f"{subject.photo}: {subject.prompt}" if subject.photo else subject.prompt))
        return Summary()

    store, default = PictureStore(outputs.images, (size[0], size[1])), LocalModel()
    image_maker, view_maker = image_maker or default, view_maker or default
    pairing = Pairing(store, image_maker, view_maker, check, instructions, views, bool(distil), seed)
    settings = [image_maker.identity, view_maker.identity, instructions, views, size, seed, ocr, confidence]
    if photos:  # a folder can grow between two processes' starts, so its listing decides neither the job nor a share
        named = {one.photo.name: one for one in subjects if one.photo and shard.owns(one.photo.name)}
        job, names, mine = digest(settings, str(photos), caption, count), list(named), list(named.values())
    else:
        job = digest(settings, [(subject.prompt, subject.photo and subject.photo.name) for subject in subjects])
        names, mine = [], list(shard.share(subjects))
    with closing(_paired(pairing, mine, workers)) as results:
        summary = finish(shard, _watched(results, len(mine), progress), job, outputs, page_rows, force, names)
    return replace(summary, made=store.made, reused=store.reused)


def _check_request(
    count: int | None, views: int | None, workers: int, size: Size, language: str, starts: list[PathLike | None]
) -> None:
    for flag, value in (("-n", count), ("--views", views), ("--workers", workers)):
        if value is not None and value < 1:
            raise InputError(f"{flag} {value} must be at least 1.")
    if any(side % 16 or not 16 <= side <= 8192 for side in size):
        raise InputError(f"--size {size[0]}x{size[1]}: each side must be a multiple of 16, up to 8192, like 1024x768.")
    if language not in LANGUAGES:
        raise InputError(f"--language {language} is not one of {', '.join(LANGUAGES)}.")
    if sum(start is not None for start in starts) > 1:
        raise InputError("Give only one of --prompts, --photos and --pairs.")


def _paired(pairing: Pairing, subjects: Iterable[Subject], workers: int) -> Generator[list[Outcome], None, None]:
    """Each subject's outcomes, in order. On any stop, requests under way are awaited: they are already paid for."""
    stop, pool = Event(), ThreadPoolExecutor(workers)
    pending: deque[Future[list[Outcome]]] = deque()
    try:
        for subject in subjects:
            pending.append(pool.submit(pairing.outcomes, subject, stop))
            if len(pending) == 2 * workers - 1:  # some slack, so that one slow request does not idle the rest
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _watched(results: Iterable[list[Outcome]], total: int, progress: Progress) -> Iterator[list[Outcome]]:
    """Reports progress, and stops the build when a maker is down or has refused everything from the start."""
    lost, has_worked = 0, False
    for done, outcomes in enumerate(results, 1):
        last = outcomes[-1]
        if last.source and last.target:
            lost, has_worked = 0, True
        elif last.verdict.reason == "failed" or (last.verdict.reason in NOT_MADE and not has_worked):
            lost += 1
            if lost == PATIENCE:
                raise InputError(
                    f"Stopped after {PATIENCE} subjects in a row were not made. The last answer was: "
                    f"{last.verdict.detail}\nFinished pictures are kept: run the same command again to go on."
                )
        yield outcomes
        progress(Step("Making pairs", done, total))
