"""What generation returns, and how it is saved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from keepform.files.atomic import check_writable
from keepform.files.paths import PathLike
from keepform.files.picture import Picture
from keepform.files.source_type import SourceType
from keepform.results import Result
from keepform.results.record import Record


@dataclass(frozen=True)
class SubjectResult:
    picture: Picture | None  # None if only the edges were asked for
    edges: Picture  # predicted, given, or found in the picture: `way` says which
    way: str  # one sentence on what ran
    settings: dict[str, Any]
    inputs: dict[str, Picture]
    scores: dict[int, float] = field(default_factory=dict)  # by seed, when several samples competed
    report: tuple[str, ...] = ()  # a sentence on each of the photo's marks: restored, or skipped and why

    def result(self, shows: str = "picture") -> Result:
        """The "picture", if there is one, or the "edges", with what `replay` needs to make it again."""
        shows = shows if self.picture else "edges"
        return recorded(getattr(self, shows), {**self.settings, "shows": shows}, self.inputs)

    def save(self, path: PathLike, force: bool = False) -> list[Path]:
        """Writes the files of `result_paths`, each with its recipe."""
        paths = result_paths(Path(path), edges_only=self.picture is None, edges_given="edges" in self.inputs)
        check_writable(paths.values(), force)
        for shows, target in paths.items():
            self.result(shows).save(target, force)
        return list(paths.values())


def recorded(picture: Picture, settings: Mapping[str, Any], inputs: Mapping[str, Picture]) -> Result:
    folders = ["adapters"] if settings["backbone_on_hub"] else ["adapters", "backbone"]
    hidden = folders + ["request"] * ("request" in settings)
    picture = picture.made_by(SourceType.GENERATED)
    return Result(picture, Record.of(picture, "subject", settings, inputs, private_settings=hidden))


def result_paths(path: Path, edges_only: bool, edges_given: bool) -> dict[str, Path]:
    """The files to write. The edge map goes beside the picture, unless the user gave one, which may have that name."""
    if edges_only:
        return {"edges": path}
    return {"picture": path} if edges_given else {"picture": path, "edges": path.with_name(f"{path.stem}-edges.png")}
