"""One call of a public function on one photo: from its arguments to a recipe, a selection, and written results."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from keepform.api.outputs import Output, check_pictures_writable, destination, is_finished, resumes
from keepform.api.selection import Selection
from keepform.declarations.flags import flag_of
from keepform.declarations.operation import Operation
from keepform.declarations.settings import Fitting, Recipe
from keepform.files.masks import mask_picture, read_mask
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture
from keepform.perception.analysis.models import chosen_models
from keepform.perception.prompts import Box, Point
from keepform.progress import Progress, Step, silent
from keepform.results.result import Doubt, Result, Written
from keepform.runner import Runner
from keepform.scene.scene import ModelSource, Scene


class Options(TypedDict, total=False):
    output: Output | None  # a file if it has a suffix, else a folder. Without it nothing is written
    force: bool
    keep_text: bool  # the photo's caption and other tools' text
    preset: str | None
    fit_steps: int | None
    model: "ModelSource | None"
    analysis: bool | None  # False runs no pretrained model to see what is in the photo
    detector: str | None  # a hub id or a folder, as for every role of the analysis
    encoder: str | None
    segmenter: str | None
    foreground: str | None
    namer: str | None
    device: str | None
    progress: Progress


class Selecting(Options, total=False):
    """The further options of a function that takes a `mask` of an object."""

    points: Sequence[Point]  # on the object
    exclude: Sequence[Point]  # not on it
    box: Box | None  # around it
    invert: bool | None  # True selects the rest. False takes a doubtful mask's white
    grow: float  # in pixels, negative to shrink


def flattened(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a public function's `locals()` with its `options` among them. Refuses unknown ones."""
    options, known = arguments.get("options", {}), Selecting if "mask" in arguments else Options
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"Unexpected keyword arguments: {', '.join(sorted(unknown))}")
    return {name: value for name, value in {**arguments, **options}.items() if name != "options"}


def selection_of(arguments: Mapping[str, Any]) -> Selection:
    given = {field.name: arguments[field.name] for field in fields(Selection) if arguments.get(field.name) is not None}
    return Selection(**given, alone=bool(arguments.get("exact_mask")))


def open_scene(arguments: Mapping[str, Any]) -> Scene:
    fitting = Fitting.checked(preset=arguments.get("preset"), fit_steps=arguments.get("fit_steps"))
    chosen = chosen_models(arguments.get("analysis"))
    models = {role: os.fspath(arguments.get(role) or name) for role, name in chosen.items()}
    photo, progress = read_picture(arguments["photo"]), arguments.get("progress") or silent
    return Scene(photo, fitting, arguments.get("model"), arguments.get("device"), progress, models)


class Call:
    """A call with these `arguments`, the function's `locals()`. Those named after the recipe's fields are settings."""

    def __init__(self, operation: Operation, arguments: Mapping[str, Any]) -> None:
        self.operation, self._arguments = operation, flattened(arguments)
        self.output: Output | None = self._arguments.get("output")
        self.force: bool = self._arguments.get("force", False)
        self.selection = selection_of(self._arguments)
        self.scene = open_scene(self._arguments)
        self._report, self._doubts = list[str](), list[Doubt]()  # on the selection
        self._output_checked = False

    def recipe(self, **settings: Any) -> Any:
        """Returns the checked recipe. `settings` take the place of the arguments of those names."""
        kind, given = self.operation.recipe, {}
        for name, field in kind.model_fields.items():
            if name in self._arguments:
                given[name] = self._arguments[name]
            elif field.default is True and (opposite := flag_of(kind, name).name) in self._arguments:
                given[name] = not self._arguments[opposite]
        return kind.checked(**given | settings)

    def selected(self, selection: Selection | None = None, required: bool = False) -> dict[str, Picture]:
        """Returns the selection in the photo as the input "mask", or no input if nothing is selected."""
        selection = self.selection if selection is None else selection
        self._check_output_once()
        return self.selected_in(self.scene.photo, selection) if selection.is_given(required) else {}

    def selected_in(self, picture: Picture, selection: Selection | None = None) -> dict[str, Picture]:
        """Returns the selection in any picture as the input "mask". With nothing selected, everything in front."""
        self._check_output_once()
        scene, selection = self.scene, self.selection if selection is None else selection
        if picture is not scene.photo:
            scene = Scene(picture, device=scene.device, progress=scene.progress, analysis=scene.models)
        mask, remarks = selection.pick(scene, erases=self.operation.name in ("move", "remove"))
        self._report += [one for one in remarks if isinstance(one, str)]
        self._doubts += [one for one in remarks if isinstance(one, Doubt)]
        return {"mask": mask_picture(mask)}

    def mask_from(
        self, role: str, source: PictureSource | bool | None, size: tuple[int, int] | None = None
    ) -> dict[str, Picture]:
        """Returns a mask file as the input `role`, or no input if none is given."""
        if source is None or isinstance(source, bool):
            return {}
        photo, flag = self.scene.photo, f"--{self.operation.input(role).flag}"
        return {role: mask_picture(read_mask(source, size or photo.size, photo, flag=flag))}

    def paths(self, named: Picture | None = None) -> list[Path]:
        """Returns where a single result goes, if anywhere. In a folder it is called after `named` (the photo)."""
        name = (named or self.scene.photo).name
        return [] if self.output is None else [destination(self.output, name, f"-{self.operation.name}.png")]

    def check_output(self, paths: list[Path], like: Picture | None = None, size: tuple[int, int] | None = None) -> None:
        """Refuses files that are taken, or cannot hold a picture of `size` with the channels of `like` (the photo)."""
        self._output_checked = True
        check_pictures_writable(paths, like or self.scene.photo, size, self.force or resumes(self.output, self.force))

    def one(
        self, recipe: Recipe, inputs: Mapping[str, Picture], like: Picture | None = None, named: Picture | None = None
    ) -> Result:
        """Makes one picture, and writes it if asked to. `like` and `named` are as in `check_output` and `paths`."""
        self.check_output(paths := self.paths(named), like, getattr(recipe, "size", None))
        [result] = self.each([recipe], paths, inputs)
        return result

    def each(self, recipes: Sequence[Recipe], paths: Sequence[Path], inputs: Mapping[str, Picture]) -> Iterator[Result]:
        """Yields each recipe's result, written to its path if there are `paths`. Finished ones are not made again."""
        runner = Runner(self.operation, self.scene, inputs, self._arguments.get("keep_text", False))
        where = dict(zip(recipes, paths, strict=False))
        done = {
            recipe
            for recipe, path in where.items()
            if is_finished(path, self.output, self.force, partial(runner.made, recipe))
        }

        def finish(recipe: Recipe, result: Result) -> Result:
            report = (*self._report, *(doubt.text for doubt in self._doubts), *result.report)
            result = replace(result, report=report, doubts=(*self._doubts, *result.doubts))
            return result.save(where[recipe], self.force) if where else result

        made = runner.each([recipe for recipe in recipes if recipe not in done], finish)
        told: set[str] = set()
        with closing(made):
            for recipe in recipes:
                result = Written(where[recipe]) if recipe in done else next(made)
                for line in result.report:
                    if line not in told:
                        told.add(line)
                        self.scene.progress(Step(line))
                yield result

    def _check_output_once(self) -> None:
        """A taken output is refused before a selection fetches and runs its models."""
        if not self._output_checked:
            self.check_output(self.paths(), Picture(self.scene.photo.pixels[:1, :1, :1]))
