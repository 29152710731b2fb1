"""Running a function of one photo over a folder: in shards, past bad files, and without redoing what is finished."""

import functools
import inspect
import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from keepform.api.outputs import Slot, destination, is_finished
from keepform.errors import FolderError, InputError, NothingFound, UsageError
from keepform.files.atomic import check_writable
from keepform.files.cache import cache_root
from keepform.files.namesakes import Listing, Namesakes, list_folder
from keepform.files.paths import is_folder, names_a_file
from keepform.files.reading import open_image, read_picture
from keepform.files.source_type import SourceType
from keepform.imaging.threads import CORES
from keepform.memory import free_memory, release_memory
from keepform.progress import Progress, Step, silent, warn
from keepform.results.record import UNCHANGED, Record
from keepform.results.result import Result, Written
from keepform.runner import operation_named, operation_names
from keepform.shards import Shard

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")

MASKS = ("mask", "shadow", "to", "region")  # the parameters that take a mask, wherever a function has them
RELEASE_EVERY = 1.0  # seconds. It can take longer than a small photo does
AT_ONCE = min(2, CORES)  # photos: one is read or written while the models look at the other
BYTES_A_PIXEL = 400  # more than any edit takes


def over_folders(*pictures: str) -> Callable[[Callable[Parameters, Returned]], Callable[Parameters, Returned]]:
    """Lets a function take a folder for these parameters, as in `each_photo`. It then returns a list."""

    def decorate(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def wrapper(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Returned:
            arguments = dict(zip(signature.parameters, args, strict=False)) | kwargs
            if not any(is_folder(arguments.get(name)) for name in pictures):
                return function(*args, **kwargs)
            signature.bind(*args, **kwargs)  # raises as the call would
            return cast(Returned, each_photo(function.__name__, function, arguments, pictures))

        return wrapper

    return decorate


def each_photo(
    operation: str,
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    pictures: Sequence[str] = ("photo",),
    lister: Callable[[Path, str, Path | None, bool], Listing] = list_folder,
) -> list[Any]:
    """Calls the function, by keyword, for each photo in the first of `pictures` that is a folder.

    Any other of them, and any mask, is one file for all or a folder that is matched by name. `output` becomes each
    photo's `Slot`. Returns what the calls return or yield, or raises a FolderError once all have been tried.
    """
    job, shard = _Job(operation, function, arguments, pictures, lister), Shard.current()
    photos = {name: photo for name, photo in job.listing.photos.items() if shard.owns(photo.name)}
    if shard.count > 1:
        share = f"{len(photos)} of the {len(job.listing.photos)} photos"
        warn(job.progress, f"Process {shard.rank + 1} of {shard.count} does {share}.")
    with shard.running(job.output or cache_root()):
        attempts = list(job.attempts(photos))
        results = [result for attempt in attempts for result in attempt.results]
        _report_summary(attempts, results, job.listing, job.progress)
        failures = {attempt.photo: attempt.problem for attempt in attempts if attempt.problem}
        if len(failures) == len(photos) and len(problems := set(failures.values())) == 1:  # so no photo is to blame
            raise InputError(*problems)
        if failures:
            raise FolderError(failures, len(photos), results)
    return results


@dataclass
class _Attempt:
    photo: Path
    slot: Slot | None
    results: list[Any] = field(default_factory=list)
    problem: str = ""  # only the words, since an exception holds the photo's pixels
    unchanged: bool = False
    steps: deque[Step] = field(default_factory=deque)  # held back until the earlier photos are told


class _Job:
    """One run on a folder. Building it checks the arguments that all the photos share."""

    def __init__(
        self,
        operation: str,
        function: Callable[..., Any],
        arguments: Mapping[str, Any],
        pictures: Sequence[str],
        lister: Callable[[Path, str, Path | None, bool], Listing],
    ) -> None:
        self._operation = operation_named(operation) if operation in operation_names() else None
        self._function, self._arguments = function, arguments
        # torch's threads are set for the whole process, so work that may use it goes one photo at a time.
        needs = self._operation and self._operation.needs_of()
        fits = any(map(arguments.get, ("preset", "model")))
        self._side_by_side = not (fits or needs.fit or needs.models) if needs else operation == "mask"
        self._lead = next(name for name in pictures if is_folder(arguments.get(name)))
        folder, output = Path(arguments[self._lead]), arguments.get("output")
        if arguments.get("model") is not None and self._lead == "photo":
            raise InputError(f"--model belongs to one photo, and {folder} is a folder. Give a photo.")
        if output is not None and names_a_file(output):
            raise InputError(f"-o {output} is a file, and {folder} is a folder of photos. Give a folder.")
        self.output, self.progress = None if output is None else Path(output), arguments.get("progress") or silent
        holds_masks = any(_is_this_folder(arguments.get(name), folder) for name in MASKS)
        self.listing = lister(folder, operation, self.output, holds_masks)
        if self.output:
            check_writable([self.output / f"{next(iter(self.listing.photos))}-{operation}.png"], force=True)
        others = (name for name in (*pictures, *MASKS) if name in arguments and name != self._lead)
        self._sources = {name: _per_photo(arguments[name], name in MASKS) for name in others}
        self._stopped, self._told = False, set[str]()

    def attempts(self, photos: Mapping[str, Path]) -> Iterator[_Attempt]:
        """Runs and reports each photo in order. The first runs alone, to fetch the models and test the flags."""
        queue = [_Attempt(photo, Slot(self.output, name) if self.output else None) for name, photo in photos.items()]
        started: dict[int, Future[None]] = {}
        released = time.monotonic()
        with ThreadPoolExecutor(AT_ONCE, "keepform-folder") as pool:
            try:
                for index, attempt in enumerate(queue):
                    self.progress(Step(f"Photo {index + 1} of {len(queue)}: {attempt.photo}"))
                    if index and self._have_room_together(ahead := queue[index : index + AT_ONCE]):
                        for later, one in enumerate(ahead, index):
                            started[later] = started.get(later) or pool.submit(self._try, one, one.steps.append)
                    if index in started:
                        started.pop(index).result()
                    else:
                        self._try(attempt, self._tell)
                    while attempt.steps:
                        self._tell(attempt.steps.popleft())
                    if attempt.problem:
                        self._tell(Step(f"Failed: {attempt.problem}"))
                    yield attempt
                    if time.monotonic() > released + RELEASE_EVERY:
                        release_memory()  # a scene and its model refer to each other, and would pile up
                        released = time.monotonic()
            finally:
                self._stopped = True

    def _have_room_together(self, attempts: Sequence[_Attempt]) -> bool:
        if not self._side_by_side or len(attempts) < 2:
            return False
        try:
            return BYTES_A_PIXEL * sum(_pixels_in(one.photo) for one in attempts) < free_memory()
        except InputError:
            return False

    def _try(self, attempt: _Attempt, listener: Progress) -> None:
        def listen(step: Step) -> None:
            if self._stopped:
                raise UsageError("The run has stopped.")
            listener(step)

        try:
            own = {name: source(attempt.photo) for name, source in self._sources.items()} | {self._lead: attempt.photo}
            own |= {"progress": listen} | ({"output": attempt.slot} if attempt.slot else {})
            try:
                returned = self._function(**{**self._arguments, **own})
            except NothingFound:
                if not (self._operation and self._operation.source_type is SourceType.EDITED):
                    raise  # the photo itself is no cut-out and no mask
                returned, attempt.unchanged = self._unchanged(attempt, self._operation.name), True
                listen(Step(returned.report[0]))
            for one in returned if isinstance(returned, list | Iterator) else [returned]:
                is_written = isinstance(one, Result) and one.path
                attempt.results.append(Written(one.path, one.report, one.doubts) if is_written else one)
        except Exception as error:  # even a fault of ours must not hold up the photos behind this one
            if self._stopped or isinstance(error, UsageError):
                raise
            attempt.problem = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"

    def _unchanged(self, attempt: _Attempt, operation: str) -> Result:
        """Returns the photo as a result. It is encoded again, as its own file may hold a position."""
        photo = read_picture(attempt.photo).made_by(None, self._arguments.get("keep_text", False))
        force = self._arguments.get("force", False)
        report = (f"Nothing that --find names is in {photo.name}, so it is passed on unchanged.",)
        result = Result(photo, Record(operation=UNCHANGED, settings={}), report=report)
        if attempt.slot is None:
            return result
        path = destination(attempt.slot, photo.name, f"-{operation}.png")
        done = is_finished(path, attempt.slot, force, lambda path: path.read_bytes() == result.png())
        return Written(path, report) if done else result.save(path, force)

    def _tell(self, step: Step) -> None:
        try:
            if not step.once:
                self.progress(step)
            elif step.task not in self._told:
                self._told.add(step.task)
                warn(self.progress, step.task)
        except Exception:  # the listener cancels
            self._stopped = True
            raise


def _report_summary(attempts: Sequence[_Attempt], results: Sequence[Any], listing: Listing, progress: Progress) -> None:
    """Reports what was not done, and last, which pictures to check."""
    if kept := sum(len(attempt.slot.finished) for attempt in attempts if attempt.slot):
        progress(Step(f"Kept {kept} finished file{'s' * (kept > 1)}. --force makes them again."))
    if unchanged := [attempt.photo.name for attempt in attempts if attempt.unchanged]:
        warn(progress, f"Passed on unchanged, as --find found nothing: {', '.join(unchanged)}.")
    for remark in listing.remarks():
        warn(progress, remark)
    doubtful = [result for result in results if isinstance(result, Result) and result.doubts]
    if lines := [f"{one.path or 'A result'}: {' '.join(doubt.text for doubt in one.doubts)}" for one in doubtful]:
        progress(Step("\n  ".join([f"Check {len(lines)} of the {len(results)} results:", *lines])))


def _pixels_in(photo: Path) -> int:
    with open_image(photo) as image:
        return image.width * image.height


def _is_this_folder(mask: Any, folder: Path) -> bool:
    """Whether a mask argument is that folder."""
    if isinstance(mask, list | tuple):
        return any(_is_this_folder(part, folder) for part in mask)
    return is_folder(mask) and folder.samefile(mask)


def _per_photo(value: Any, is_mask: bool) -> Callable[[Path], Any]:
    """Returns a function that gives an argument's value for a photo. A shared file is read now, to fail only once."""
    if isinstance(value, list | tuple):
        parts = [_per_photo(part, is_mask) for part in value]
        return lambda photo: [part(photo) for part in parts]
    if is_folder(value):
        return Namesakes(Path(value), is_mask).of
    if isinstance(value, str | os.PathLike):
        read_picture(value, min_side=1)
    return lambda photo: value
