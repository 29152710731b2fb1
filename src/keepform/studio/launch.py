"""What the studio was started with. Every job runs under it, and every copied command repeats it."""

from dataclasses import dataclass, replace

from keepform.declarations.settings import Fitting, Recipe
from keepform.runner import operation_named, operation_names
from keepform.structdiff.presets import PRESETS


@dataclass(frozen=True)
class Launch:
    fitting: Fitting
    device: str | None
    segmenter: str
    backbone: str | None
    adapters: str | None
    quantize: str | None

    def for_edit(self, recipe: Recipe) -> tuple["Launch", Recipe]:
        """Returns the launch and the recipe under which an edit keeps its picture's full size.

        Some presets give the network's own small picture, which would shrink every later edit. At those, a plain
        variation is built at the photo's size, and all else runs as at the default preset.
        """
        operation = operation_named(recipe.operation) if recipe.operation in operation_names() else None
        if PRESETS[self.fitting.preset].detail and operation and (operation.direct or operation.needs_of().fit):
            return self, recipe
        if recipe.operation == "generate" and not any(getattr(recipe, name) for name in ("tile", "text")):
            return self, recipe.model_copy(update={"full_size": True})
        return replace(self, fitting=Fitting()), recipe
