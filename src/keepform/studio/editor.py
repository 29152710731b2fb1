"""From an order to a job, and the lane in which each kind of job takes its turn."""

import contextlib
import functools
from pathlib import Path

from keepform.errors import InputError
from keepform.files.writing import png_bytes
from keepform.operations.core.declaration import Recipe
from keepform.operations.core.materials import map_role
from keepform.progress import Step
from keepform.studio import rendering, selector
from keepform.studio.chains import link_of
from keepform.studio.child import Child
from keepform.studio.commands import command_for
from keepform.studio.display import keep_screen_copy
from keepform.studio.drawings import stored_drawing, stored_mask
from keepform.studio.fetching import Fetcher
from keepform.studio.jobs import Job, Run, Work
from keepform.studio.launch import Launch
from keepform.studio.orders import Background, Look, Order, Select, Subject
from keepform.studio.rendering import Files, NeedsFit, Rendered
from keepform.studio.workspace import Project, file_name, opaque_part

ANALYSED = ("outpaint", "reframe", "restore")  # these need pretrained models and no fit, as most tiles do
ALWAYS_NETWORK = ("generate", "subject")  # any other operation is first tried without one
NO_BACKBONE = "This needs a FLUX backbone and a GPU. The Subject tool's panel says how to add one."


class Editor:
    """Quick edits, clicks, edits that analyse and those that fit have a lane each, so that none waits for another."""

    def __init__(self, launch: Launch) -> None:
        self.launch, self._fetcher = launch, Fetcher(launch)
        self._segmenter, self._analysis, self._network = Child(), Child(), Child()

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
        if isinstance(recipe, Look):
            return job, functools.partial(self._look, recipe, files)
        if isinstance(recipe, Select):
            return job, functools.partial(self._select, recipe, files)
        if isinstance(recipe, Background):
            return job, functools.partial(self._background, recipe, files)
        name = file_name(
            f"{Path(project.picture(project.id).name).stem[:40]}-{order.operation}-{order.id[:2]}{order.id[-2:]}.png"
        )
        job.command = command_for(recipe, files, name, launch)
        if (layer := getattr(recipe, "layer", 0)) and (source := inputs.get(map_role(layer - 1))):
            name = f"{Path(name).stem}-{Path(source.name).stem}.png"  # as the command names it
        return job, functools.partial(self._edit, launch, recipe, files, name)

    def close(self) -> None:
        for child in (self._segmenter, self._analysis, self._network):
            child.close()

    def _look(self, recipe: Look, files: Files, run: Run) -> None:
        self._fetcher.fetch(recipe, run)
        with run.turn("clicks"):
            run.update(things=self._segmenter.call(selector.look, self.launch, files["photo"], progress=run.progress))

    def _select(self, recipe: Select, files: Files, run: Run) -> None:
        automatic = not recipe.point and not recipe.box
        mask = opaque_part(run.project.pixels(run.job.photo)) if automatic else None
        if mask is None:
            self._fetcher.fetch(recipe, run)
            with run.turn("clicks"):
                run.progress(Step("Finding the object", 0, 1))
                arguments = self.launch, files["photo"], recipe, files.get("mask")
                mask = self._segmenter.call(selector.select, *arguments, progress=run.progress)
        run.finish(stored_mask(run.project, mask))

    def _background(self, recipe: Background, files: Files, run: Run) -> None:
        with run.turn("edits"):
            picture = rendering.background(recipe, files)
        run.finish(run.project.add("background.png", png_bytes(picture), picture))

    def _edit(self, launch: Launch, recipe: Recipe, files: Files, name: str, run: Run) -> None:
        self._fetcher.fetch(recipe, run)
        project, rendered = run.project, self._render(launch, recipe, files, run)
        run.update()  # a cancelled job stores nothing
        result = project.add(name, rendered.png, rendered.picture)
        keep_screen_copy(project, result, rendered.screen)
        run.finish(result)
        link_of(project, run.job)  # while its photo is still decoded
        project.pixels(result)  # the next edit starts from it

    def _render(self, launch: Launch, recipe: Recipe, files: Files, run: Run) -> Rendered:
        arguments = launch, recipe, files
        if recipe.operation not in ANALYSED + ALWAYS_NETWORK:
            with contextlib.suppress(NeedsFit), run.turn("edits"):
                return rendering.render_unfitted(*arguments, run)
        if recipe.operation not in ALWAYS_NETWORK or getattr(recipe, "tile", None):
            with run.turn("analysis"):
                if rendered := self._analysis.call(rendering.render_analysed, *arguments, progress=run.progress):
                    return rendered
        with run.turn("network"):
            return self._network.call(rendering.render_with_network, *arguments, progress=run.progress)
