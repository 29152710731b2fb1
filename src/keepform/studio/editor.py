"""From an order to a job, and from a job to a result, by the same path as the command line."""

import contextlib
import functools
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from keepform.errors import InputError
from keepform.files.masks import mask_picture, read_mask
from keepform.files.picture import Picture
from keepform.files.reading import read_picture
from keepform.operations.core import running
from keepform.operations.core.declaration import Recipe, operation_named
from keepform.operations.core.previews import preview
from keepform.operations.core.scene import Scene
from keepform.progress import Step
from keepform.studio.commands import command_for
from keepform.studio.jobs import Job, Run, Work
from keepform.studio.launch import Launch
from keepform.studio.orders import Fit, Order, Subject
from keepform.studio.workspace import Project, file_name

if TYPE_CHECKING:
    from keepform.subject import SubjectPipeline

SCENES_KEPT, BACKGROUNDS_KEPT = 3, 16
NO_BACKBONE = (
    'This needs a FLUX backbone and a GPU. In a clone of keepform, run: pip install ".[subject]" '
    "Then start the studio with --backbone black-forest-labs/FLUX.2-klein-4B."
)


class Editor:
    """Torch is imported by the first job that needs it, so that the page opens without waiting for it."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self._scene = functools.lru_cache(SCENES_KEPT)(self._open_scene)
        self._found = functools.lru_cache(SCENES_KEPT)(self._find_subject)
        self._background = functools.lru_cache(BACKGROUNDS_KEPT)(self._preview_removal)

    def plan(self, project: Project, order: Order) -> tuple[Job, Work]:
        recipe, photo = order.recipe(), project.picture(order.photo)
        if isinstance(recipe, Subject) and not self.launch.backbone:
            raise InputError(NO_BACKBONE)
        inputs = {role: project.picture(picture_id) for role, picture_id in order.inputs.items()}
        files = {role: project.path(stored) for role, stored in {"photo": photo, **inputs}.items()}
        name = file_name(f"{Path(project.picture(project.id).name).stem[:40]}-{order.operation}-{order.id[:4]}.png")
        job = Job(
            id=order.id,
            tab=order.tab,
            operation=order.operation,
            photo=photo,
            settings=recipe.model_dump(mode="json"),
            inputs=inputs,
            command=None if isinstance(recipe, Fit) else command_for(recipe, files, name, self.launch),
        )
        if isinstance(recipe, Fit):
            return job, functools.partial(self._fit, recipe, files)
        if isinstance(recipe, Subject):
            return job, functools.partial(self._render_subject, recipe, files, name)
        return job, functools.partial(self._edit, recipe, files, name)

    def _fit(self, recipe: Fit, files: dict[str, Path], run: Run) -> None:
        scene = self._scene(files["photo"])
        scene.progress = run.progress
        if "mask" not in files:
            scene.drafter.model()
            return
        with contextlib.suppress(InputError):  # only an edit that needs the background should complain
            run.preview(self._background(files["photo"], files["mask"], recipe.seed, recipe.shadow))

    def _edit(self, recipe: Recipe, files: dict[str, Path], name: str, run: Run) -> tuple[str, bytes, Picture]:

        scene = self._scene(files["photo"])
        scene.progress = run.progress
        settings, inputs = recipe.flags(), _read_inputs(scene.photo, recipe, files)
        if recipe.operation in ("move", "remove") and "mask" in files and not settings.get("copy"):
            run.preview(self._background(files["photo"], files["mask"], recipe.seed, not settings["no_shadow"]))
        if recipe.operation == "reshape":
            run.preview(preview(scene, recipe, inputs))
        if recipe.operation == "generate" and "mask" not in inputs:
            inputs |= self._found(scene)
        run.progress(Step("Rendering", 0, 1))
        result = running.run(scene, recipe, inputs)
        return name, result.png(), result.picture

    def _preview_removal(self, photo: Path, mask: Path, seed: int, shadow: bool) -> Picture:
        """The page draws a dragged object itself, so one small picture without it previews every drag."""

        scene, recipe = self._scene(photo), operation_named("remove").recipe.checked(seed=seed, shadow=shadow)
        return preview(scene, recipe, _read_inputs(scene.photo, recipe, {"mask": mask}))

    def _find_subject(self, scene: Scene) -> dict[str, Picture]:
        from keepform.operations.generate import found_inputs

        return found_inputs(scene, self.launch.segmenter)

    def _open_scene(self, photo: Path) -> Scene:

        return Scene(read_picture(photo), self.launch.fitting, device=self.launch.device)

    def _render_subject(
        self, recipe: Subject, files: dict[str, Path], name: str, run: Run
    ) -> tuple[str, bytes, Picture]:
        result = self._pipeline.generate(
            files["photo"],
            recipe.prompt,
            edges=files.get("edges"),
            edges_only=recipe.edges_only,
            seed=recipe.seed,
            progress=run.progress,
        )
        run.progress(Step(result.way))
        with tempfile.TemporaryDirectory() as folder:
            return name, result.save(Path(folder, name))[0].read_bytes(), result.picture or result.edges

    @functools.cached_property
    def _pipeline(self) -> "SubjectPipeline":
        from keepform.subject import SubjectPipeline

        launch = self.launch
        return SubjectPipeline(launch.backbone, launch.adapters, device=launch.device, quantize=launch.quantize)


def _read_inputs(photo: Picture, recipe: Recipe, files: dict[str, Path]) -> dict[str, Picture]:
    operation, roles = operation_named(recipe.operation), [role for role in files if role != "photo"]
    masks = operation.masks_among(roles)
    inputs = {role: read_picture(files[role]) for role in roles if role not in masks}
    for role in masks:
        size = operation.size_of(role, recipe, {"photo": photo, **inputs})
        inputs[role] = mask_picture(read_mask(files[role], size, invert=False))  # the page draws in white
    return inputs
