"""What generation returns, and how it is saved."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from keepform.files.atomic import check_writable
from keepform.files.picture import Picture
from keepform.files.writing import write_picture

RECIPE_FORMAT = 1


@dataclass(frozen=True)
class SubjectResult:
    picture: Picture | None  # None if only the edges were asked for
    edges: Picture  # predicted, given, or found in the picture: `way` says which
    way: str  # one sentence on what ran
    settings: dict[str, Any]
    inputs: dict[str, Picture]
    scores: dict[int, float] = field(default_factory=dict)  # by seed, when several samples competed

    def recipe(self, shows: str = "picture") -> dict[str, Any]:
        """What `replay` needs to make the picture, or the edge map, again."""
        return {
            "format": RECIPE_FORMAT,
            "operation": "subject",
            "settings": {**self.settings, "shows": shows},
            "inputs": {role: {"name": given.name, "sha256": given.digest} for role, given in self.inputs.items()},
        }

    def save(self, path: str | os.PathLike[str], force: bool = False) -> list[Path]:
        """Writes the files of `result_paths`, each with its recipe."""
        paths = result_paths(Path(path), edges_only=self.picture is None, edges_given="edges" in self.inputs)
        check_writable(paths.values(), force)
        for shows, target in paths.items():
            text = {"keepform": json.dumps(self.recipe(shows))}
            write_picture(getattr(self, shows), target, text=text, force=force)
        return list(paths.values())


def result_paths(path: Path, edges_only: bool, edges_given: bool) -> dict[str, Path]:
    """The edge map goes beside the picture, unless the user gave it: theirs may well have that very name."""
    if edges_only:
        return {"edges": path}
    return {"picture": path} if edges_given else {"picture": path, "edges": path.with_name(f"{path.stem}-edges.png")}
