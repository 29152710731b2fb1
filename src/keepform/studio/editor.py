"""From an order to a job, and the lane in which each kind of job takes its turn."""

import functools
import re
from dataclasses import replace
from pathlib import Path

from keepform.api.selection import own_cut_out
from keepform.declarations.operation import Needs, numbered
from keepform.declarations.settings import Recipe
from keepform.errors import InputError
from keepform.files.writing import png_bytes
from keepform.operations.outpaint import Outpaint
from keepform.progress import Step
from keepform.results import Doubt
from keepform.runner import operation_named
from keepform.studio import rendering, selector
from keepform.studio.chains import link_of
from keepform.studio.child import Child
from keepform.studio.commands import command_for
from keepform.studio.display import keep_screen_copy
from keepform.studio.drawings import stored_drawing, stored_mask, transformed_mask
from keepform.studio.fetching import Fetcher, needs_of
from keepform.studio.jobs import Job, Run, Work
from keepform.studio.launch import Launch
from keepform.studio.orders import Background, Look, Order, Select, Subject, Transform
from keepform.studio.rendering import Files, Rendered
from keepform.studio.wording import in_page_words
from keepform.studio.workspace import Project, file_name

DISPUTED = "The models disagree on a part of the subject. Check its selection."
NO_BACKBONE = "This needs a FLUX backbone and a GPU. The Subject tool's panel says how to add one."


class Editor:
    """Plans and runs jobs. Quick edits, clicks, analyses and fits have a lane each, so none waits for another."""

    def __init__(self, launch: Launch) -> None:
        self.launch, self._fetcher = launch, Fetcher(launch)
        self._analysis, self._network = Child(), Child()

    def plan(self, project: Project, order: Order) -> tuple[Job, Work]:
        (launch, recipe), photo = self.launch.for_edit(order.recipe()), project.picture(order.photo)
        if isinstance(recipe, Subject) and not self.launch.backbone:
            raise InputError(NO_BACKBONE)
        inputs = {
            role: project.picture(given) if isinstance(given, str) else stored_drawing(project, given)
            for role, given in order.inputs.items()
        }
        files = {role: project.path(stored) for role, stored in {"photo": photo, **inputs}.items()}
        job = Job(
            **order.model_dump(include={"id", "tab", "name", "operation"}),
            photo=photo,
            settings=recipe.model_dump(mode="json"),
            inputs=inputs,
        )
        if isinstance(recipe, Select):
            return job, functools.partial(self._select, recipe, files)
        if isinstance(recipe, Look):
            return job, functools.partial(self._look, recipe, files)
        if isinstance(recipe, Transform):
            return job, lambda run: run.finish(transformed_mask(project, photo, recipe, inputs))
        if isinstance(recipe, Background):
            return job, functools.partial(self._background, recipe, files)
        job.command = command_for(recipe, files, _output_name(job), launch)
        return job, functools.partial(self._edit, launch, recipe, files)

    def close(self) -> None:
        for child in (self._analysis, self._network):
            child.close()

    def _look(self, recipe: Look, files: Files, run: Run) -> None:
        self._fetcher.fetch(needs_of(recipe, files, self.launch), run)
        with run.turn("clicks"):
            run.update(outline=selector.look(self.launch, files["photo"], recipe, run.progress))

    def _select(self, recipe: Select, files: Files, run: Run) -> None:
        automatic = not (recipe.point or recipe.box or recipe.find)
        if automatic and (mask := own_cut_out(run.project.pixels(run.job.photo))) is not None:
            return run.finish(stored_mask(run.project, mask))
        self._fetcher.fetch(needs_of(recipe, files, self.launch), run)
        if recipe.find:
            with run.turn("clicks"):
                namers = selector.namers_for(self.launch, files["photo"], recipe.find, run.progress)
            self._fetcher.fetch(Needs(models=namers), run)
        with run.turn("clicks"):
            run.progress(Step("Finding the object", 0, 1))
            selected = selector.select(self.launch, files["photo"], recipe, files.get("mask"), run.progress)
        if selected.doubt:
            left, top, right, bottom = selected.doubt
            run.update(report=[DISPUTED], doubts=[Doubt(DISPUTED, (left, top, right, bottom))])
        run.finish(stored_mask(run.project, selected.mask))

    def _background(self, recipe: Background, files: Files, run: Run) -> None:
        with run.turn("edits"):
            picture = rendering.background(recipe, files)
        run.finish(run.project.add("background.png", png_bytes(picture), picture))

    def _edit(self, launch: Launch, recipe: Recipe, files: Files, run: Run) -> None:
        self._fetcher.fetch(needs := needs_of(recipe, files, launch), run)
        if isinstance(recipe, Outpaint) and recipe.at is None:
            with run.turn("clicks"):
                at = rendering.corner_on(launch, recipe.size, files["photo"], run.progress)
            recipe = recipe.model_copy(update={"at": at})
            command = command_for(recipe, files, _output_name(run.job), launch)
            run.update(settings=recipe.model_dump(mode="json"), command=command)
        project, rendered = run.project, self._render(launch, recipe, files, needs, run)
        # A cancelled job stops here, and stores nothing.
        run.update(
            report=[in_page_words(line) for line in rendered.report],
            doubts=[replace(doubt, text=in_page_words(doubt.text)) for doubt in rendered.doubts],
        )
        result = project.add(_result_name(run.job), rendered.png, rendered.picture, origin=_origin(run.job))
        keep_screen_copy(project, result, rendered.screen)
        run.finish(result)
        link_of(project, run.job)  # while its photo is still decoded
        project.pixels(result)  # the next edit starts from it

    def _render(self, launch: Launch, recipe: Recipe, files: Files, needs: Needs, run: Run) -> Rendered:
        is_quick = needs == Needs() and not operation_named(recipe.operation).prepare
        # A fill that avoids bystanders only reads the analysis that its click has left in the cache.
        if is_quick or getattr(recipe, "avoid_things", False):
            with run.turn("edits"):
                return rendering.render_unfitted(launch, recipe, files, run)
        lane, child = ("network", self._network) if needs.fit else ("analysis", self._analysis)
        with run.turn(lane):
            return child.call(rendering.render_in_child, launch, recipe, files, progress=run.progress)


def _origin(job: Job) -> str:
    edited = job.inputs.get("picture") or job.inputs.get("content") or job.photo
    return edited.origin or edited.name


def _output_name(job: Job) -> str:
    """Returns the -o of a job's command: the photo's name, the page's word for the edit, and a part of the job's id."""
    word = "tile" if job.settings.get("tile") and job.operation == "generate" else job.name or job.operation
    word = re.sub(r"[^a-z0-9]+", "-", word.lower().replace(":", "x")).strip("-")
    return file_name(f"{Path(_origin(job)).stem[:40]}-{word}-{job.id[:2]}{job.id[-2:]}.png")


def _result_name(job: Job) -> str:
    """Returns the name under which the command writes the job's picture, which for a tile's map ends as the map's."""
    name = _output_name(job)
    if (layer := job.settings.get("layer")) and (source := job.inputs.get(numbered("map", layer - 1))):
        return f"{Path(name).stem}-{Path(source.name).stem}.png"
    return name
