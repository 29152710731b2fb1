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
from keepform.progress import Step
from keepform.recipes import Generate, Move, Recipe, Remove, Reshape, is_mask
from keepform.studio.commands import command_for
from keepform.studio.jobs import Job, Run, Work
from keepform.studio.launch import Launch
from keepform.studio.orders import Fit, Order, Subject
from keepform.studio.workspace import Project, file_name

if TYPE_CHECKING:
    from keepform.scene.scene import Scene
    from keepform.subject import SubjectPipeline

SCENES_KEPT, BACKGROUNDS_KEPT = 3, 16
NO_BACKBONE = (
    'This needs a FLUX backbone and a GPU. In a clone of keepform, run: pip install ".[subject]" '
    "Then start the studio with --backbone black-forest-labs/FLUX.2-klein-4B."
)


class Editor:
    """Torch is imported by the first job, so that the page opens without waiting for it."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self._scene = functools.lru_cache(SCENES_KEPT)(self._open_scene)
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
        scene.model(read_mask(files["mask"], scene.photo.size, invert=False) if "mask" in files else None)
        if "mask" in files:
            with contextlib.suppress(InputError):  # only an edit that needs the background should complain
                run.preview(self._background(files["photo"], files["mask"], recipe.seed, recipe.shadow))

    def _edit(self, recipe: Recipe, files: dict[str, Path], name: str, run: Run) -> tuple[str, bytes, Picture]:
        from keepform.scene import operations, previews
        from keepform.scene.edits.generate import found_inputs

        scene = self._scene(files["photo"])
        scene.progress = run.progress
        if isinstance(recipe, Remove) or (isinstance(recipe, Move) and not recipe.objects[0].stay):
            run.preview(self._background(files["photo"], files["mask"], recipe.seed, recipe.shadow))
        inputs = _read_inputs(scene.photo, recipe, files)
        if isinstance(recipe, Generate) and "mask" not in inputs:
            inputs |= found_inputs(scene, self.launch.segmenter)
        if isinstance(recipe, Reshape):
            run.preview(previews.preview(scene, recipe, inputs))
        run.progress(Step("Rendering", 0, 1))
        result = operations.run(scene, recipe, inputs)
        return name, result.png(), result.picture

    def _preview_removal(self, photo: Path, mask: Path, seed: int, shadow: bool) -> Picture:
        """The page draws a dragged object itself, so one small picture without it previews every drag."""
        from keepform.scene.previews import preview

        scene, recipe = self._scene(photo), Remove(seed=seed, shadow=shadow)
        return preview(scene, recipe, _read_inputs(scene.photo, recipe, {"mask": mask}))

    def _open_scene(self, photo: Path) -> "Scene":
        from keepform.scene.scene import Scene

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
    """In the order in which the commands record them, since the record is part of the file."""
    inputs = {role: read_picture(path) for role, path in files.items() if role != "photo" and not is_mask(role)}
    masked = inputs.get("subject") or inputs.get("composite") or photo
    for role in ("outline", "region", "mask"):
        if role in files:
            size = (role == "region" and getattr(recipe, "size", None)) or masked.size
            inputs[role] = mask_picture(read_mask(files[role], size, invert=False))  # the page draws in white
    return inputs
