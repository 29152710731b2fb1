"""One call a picture. To make several from one loaded backbone, use `SubjectPipeline`."""

from typing import Any

from keepform.errors import InputError
from keepform.files.paths import PathLike
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture
from keepform.progress import Progress, silent
from keepform.subject.backbones import BackboneSource
from keepform.subject.pipeline import SubjectPipeline
from keepform.subject.request import check_prompt
from keepform.subject.results import SubjectResult

RECORDED: dict[str, Any] = {
    "prompt": str,
    "size": list,
    "seed": int,
    "steps": int,
    "guidance": int | float,
    "direct": bool,
    "restore": bool,
    "shows": str,
    "backbone": str | None,
    "backbone_on_hub": bool,
    "adapters": str | None,
    "adapter_sha256": dict,
    "precision": str,
    "quantize": str | None,
}


def generate(
    photo: PictureSource | None,
    prompt: str,
    *,
    backbone: BackboneSource | None = None,
    adapters: PathLike | None = None,
    edges: PictureSource | None = None,
    device: str | None = None,
    precision: str | None = None,
    quantize: str | None = None,
    offload: str = "auto",
    **options: Any,
) -> SubjectResult:
    """Renders the photo's subject in the prompt's scene. `options` are those of `SubjectPipeline.generate`."""
    check_prompt(prompt)
    photo, edges = (None if source is None else read_picture(source) for source in (photo, edges))
    pipeline = SubjectPipeline(
        backbone, adapters, device=device, precision=precision, quantize=quantize, offload=offload
    )
    return pipeline.generate(photo, prompt, edges=edges, **options)


def replay(
    settings: dict[str, Any],
    inputs: dict[str, Picture],
    *,
    backbone: BackboneSource | None = None,
    adapters: PathLike | None = None,
    device: str | None = None,
    progress: Progress = silent,
) -> Picture:
    """Makes a saved picture or edge map again. `inputs` holds the recipe's "photo" and "edges", where it has them."""
    wrong = [key for key, kind in RECORDED.items() if key not in settings or not isinstance(settings[key], kind)]
    if wrong or len(settings["size"]) != 2 or not all(isinstance(side, int) for side in settings["size"]):
        raise InputError(f"The recipe's {', '.join(wrong) or 'size'} is missing or damaged. Use the original file.")
    if backbone is None and not settings["backbone_on_hub"]:
        raise InputError(
            f"This was made with a backbone folder{_named(settings['backbone'])}. Give it with --backbone."
        )
    recorded = settings["adapter_sha256"]
    if recorded and adapters is None:
        raise InputError(f"This was made with adapters{_named(settings['adapters'])}. Give them with --adapters.")
    pipeline = SubjectPipeline(
        backbone or settings["backbone"],
        adapters if recorded else None,
        device=device,
        precision=settings["precision"],
        quantize=settings["quantize"],
    )
    # Only the adapters that ran: a stage trained since then would change the route.
    pipeline.adapters = {stage: adapter for stage, adapter in pipeline.adapters.items() if stage in recorded}
    if {stage: adapter.digest for stage, adapter in pipeline.adapters.items()} != recorded:
        raise InputError(f"--adapters {adapters} are not the ones that made this picture. Give the originals.")
    result = pipeline.generate(
        inputs.get("photo"),
        settings["prompt"],
        edges=inputs.get("edges"),
        edges_only=settings["shows"] == "edges" and "edges" not in inputs,
        size=(settings["size"][0], settings["size"][1]),
        progress=progress,
        **{key: settings[key] for key in ("direct", "restore", "seed", "steps", "guidance")},
    )
    return result.edges if settings["shows"] == "edges" or result.picture is None else result.picture


def _named(folder: str | None) -> str:
    """Returns " named FOLDER" for a message, if the recipe's sealed part gave the name."""
    return f" named {folder}" if folder else ""
