"""From a name to a backbone."""

from keepform.errors import InputError
from keepform.files.paths import PathLike
from keepform.subject.backbones.base import Backbone
from keepform.subject.backbones.files import BackboneFiles
from keepform.subject.backbones.flux1 import Flux1, Kontext
from keepform.subject.backbones.flux2 import Klein

DEFAULT = "black-forest-labs/FLUX.2-klein-4B"
DEFAULT_FOR_TRAINING = "black-forest-labs/FLUX.2-klein-base-4B"  # training would undo the other's distillation

BY_PIPELINE: dict[str, type[Flux1] | type[Klein]] = {
    "Flux2KleinPipeline": Klein,
    "FluxPipeline": Flux1,
    "FluxKontextPipeline": Kontext,
}

BackboneSource = PathLike | Backbone


def open_backbone(source: BackboneSource) -> Backbone:
    """Reads the configuration of a hub id or a folder, and none of its weights."""
    if isinstance(source, Backbone):
        return source
    files = BackboneFiles.find(source)
    pipeline = str(files.config("model_index.json").get("_class_name"))
    if pipeline not in BY_PIPELINE:
        raise InputError(
            f"--backbone {files.name} is a {pipeline}. Use FLUX.2 klein, FLUX.1-dev or FLUX.1-Kontext-dev."
        )
    return BY_PIPELINE[pipeline](files)
