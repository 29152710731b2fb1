"""Running any recipe: the one path that single files, folders, `replay` and the studio share."""

import contextlib
import importlib
import itertools
import os
import pkgutil
from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from keepform import operations
from keepform.declarations.operation import Needs, Operation, Outcome, Prepared
from keepform.declarations.settings import Fitting, Recipe
from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.files.source_type import SourceType
from keepform.perception.analysis.models import DEFAULTS
from keepform.perception.hub import Unavailable, public_name
from keepform.progress import Step
from keepform.results import Result
from keepform.results.reading import is_whole, read_record
from keepform.results.record import Record, Reference
from keepform.scene.scene import Scene


def operation_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(operations.__path__) if not module.ispkg]


def operation_named(name: str) -> Operation:
    """Imports its module on first use, so that an edit waits only for the libraries that it needs."""
    if name not in operation_names():
        raise InputError(f"There is no operation {name!r}. Use one of: {', '.join(operation_names())}.")
    return importlib.import_module(f"{operations.__name__}.{name}").OPERATION


class Runner:
    """Runs one operation on a photo and its other `inputs`, by role. Masks come from `files.masks.mask_picture`."""

    def __init__(
        self, operation: Operation, scene: Scene, inputs: Mapping[str, Picture] | None = None, keep_text: bool = False
    ) -> None:
        self.operation, self.scene, self._inputs, self._keep_text = operation, scene, inputs or {}, keep_text
        self._pictures, self._masks = {"photo": scene.photo, **self._inputs}, operation.masks_among(self._inputs)
        self._direct = None if scene.preset.detail else operation.direct
        self._last: tuple[Recipe, Prepared] | None = None

    def outcome(self, recipe: Recipe) -> Outcome:
        return self._prepared(recipe.shared()).render(recipe)

    def run(self, recipe: Recipe) -> Result:
        """Returns the picture with its metadata, its report, and the record from which it can be made again."""
        outcome, given, (settings, folders) = self.outcome(recipe), self.scene.given, _recorded_settings(recipe)
        source_type = outcome.source_type or (SourceType.AI_EDITED if self._direct else self.operation.source_type)
        # Every result draws on the photo, even one that takes its other metadata from another input.
        metadata = outcome.picture.metadata.crediting(self.scene.photo.metadata)
        picture = replace(outcome.picture, metadata=metadata).made_by(source_type, self._keep_text)
        record = Record.of(
            picture,
            recipe.operation,
            settings,
            self._pictures,
            masks=self._masks,
            private_settings=folders,
            fitting=self._fitting(),
            model=Reference(name=given.path.name if given.path else "model", sha256=given.digest) if given else None,
            analysis=self.scene.analyst.ran if self._needs(recipe).analysis else None,
        )
        remarks = dict.fromkeys(line for one in self._pictures.values() for line in one.metadata.remarks)
        report = (*remarks, *record.remarks(), *outcome.report, *(doubt.text for doubt in outcome.doubts))
        return Result(picture, record, report=report, doubts=tuple(outcome.doubts))

    def each(
        self, recipes: Sequence[Recipe], finish: Callable[[Recipe, Result], Result]
    ) -> Generator[Result, None, None]:
        """Yields the results in order, and makes several at once where the operation allows it. `finish` saves one."""
        for shared, group in itertools.groupby(recipes, Recipe.shared):
            prepared, batch = self._prepared(shared), list(group)
            if prepared.task:
                self.scene.progress(Step(prepared.task, 0, len(batch)))
            # torch's thread count belongs to the process, so it is set around all the workers.
            shares_torch = prepared.workers > 1 and self._needs(shared).fit
            with self.scene.drafter.threads() if shares_torch else contextlib.nullcontext():
                results = _in_order(lambda recipe: finish(recipe, self.run(recipe)), batch, prepared.workers)
                with contextlib.closing(results):
                    for done, result in enumerate(results, 1):
                        if prepared.task:
                            self.scene.progress(Step(prepared.task, done, len(batch)))
                        yield result

    def made(self, recipe: Recipe, path: Path) -> bool:
        """Whether the PNG's record says that `run` made it from this recipe. Its pixels are not decoded."""
        record = (stored := read_record(path)).record
        if not (is_whole(path) and (private := stored.made_from(self._pictures, self._keep_text))):
            return False
        return (
            (record.operation, record.settings | private.settings) == (recipe.operation, _recorded_settings(recipe)[0])
            and Fitting.checked(**record.fitting).model_dump() == self._fitting()
            and (record.analysis is None or self._would_analyse_with(record.analysis | private.analysis))
        )

    def _would_analyse_with(self, models: Mapping[str, str]) -> bool:
        """Whether this run would use these models. One that was lacking must still be out of reach."""
        models = {role: name for role, name in models.items() if role in DEFAULTS}  # a record may name a retired one
        lacked = self.scene.models.keys() - models.keys()
        return (
            models.items() <= self.scene.models.items()
            and bool(models) == bool(self.scene.models)
            and not any(map(self.scene.analyst.model, lacked))
        )

    def _needs(self, recipe: Recipe) -> Needs:
        return Needs(fit=True) if self._direct else self.operation.needs_of(recipe, self._inputs)

    def _prepared(self, shared: Recipe) -> Prepared:
        if self._last is None or self._last[0] != shared:
            self._require(self._needs(shared).roles)
            inputs = {**self._inputs, **{role: self._inputs[role].pixels[..., 0] > 0 for role in self._masks}}
            if function := self._direct or self.operation.function:
                self._last = shared, Prepared(lambda recipe: function(self.scene, recipe, **inputs))
            else:
                assert self.operation.prepare
                self._last = shared, self.operation.prepare(self.scene, shared, **inputs)
        return self._last[1]

    def _require(self, roles: Sequence[str]) -> None:
        for role in roles:
            if (name := self.scene.models.get(role)) and not self.scene.analyst.model(role):
                raise Unavailable(
                    f"The {role} {name} cannot be fetched, and without it {self.operation.name} could cut or repeat "
                    "people. Run `keepform cache fetch analysis` while online, or give --no-analysis to go on anyway."
                )

    def _fitting(self) -> dict[str, Any]:
        given = self.scene.given
        return (Fitting.checked(preset=given.preset.name) if given else self.scene.fitting).model_dump()


def _in_order(
    make: Callable[[Recipe], Result], recipes: Sequence[Recipe], workers: int
) -> Generator[Result, None, None]:
    """Yields `make` of each recipe. Unlike `Executor.map`, starts only a few ahead, which bounds memory."""
    if workers == 1:
        yield from map(make, recipes)
        return
    running, waiting, pool = deque[Future[Result]](), iter(recipes), ThreadPoolExecutor(workers)
    try:
        for _ in recipes:  # twice the workers, so that none waits for a slower one
            running.extend(pool.submit(make, one) for one in itertools.islice(waiting, 2 * workers - len(running)))
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _recorded_settings(recipe: Recipe) -> tuple[dict[str, Any], dict[str, str]]:
    """Returns the settings as a record holds them, and those among them that name a local folder."""
    settings = recipe.model_dump(mode="json")
    folders = {"text_model": public_name(model)} if os.path.isdir(model := settings.get("text_model", "")) else {}
    return settings | folders, folders
