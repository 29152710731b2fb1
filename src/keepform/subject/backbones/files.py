"""A backbone's files, in a folder or on the hub. The small ones come first, so that most faults show early."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import RepoCard, snapshot_download
from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError
from safetensors import SafetensorError

from keepform.errors import InputError
from keepform.files.paths import PathLike
from keepform.perception.downloads import snapshot
from keepform.perception.fetching import PIPELINE_DESCRIPTIONS, PIPELINE_FILES
from keepform.perception.quiet import quiet_loading
from keepform.progress import Progress, Step

SAMPLED_BYTES = 2**20


@dataclass(frozen=True)
class BackboneFiles:
    name: str  # a hub id, or a folder's last component: safe to put in files that users share
    folder: Path
    on_hub: bool

    @classmethod
    def find(cls, source: PathLike) -> "BackboneFiles":
        """Opens a folder, or fetches a hub model's configuration: a few kilobytes at most."""
        if Path(source).is_dir():
            return cls(Path(source).resolve().name, Path(source), on_hub=False)
        return cls(os.fspath(source), _download(os.fspath(source), PIPELINE_DESCRIPTIONS), on_hub=True)

    def fetch_weights(self) -> Path:
        if self.on_hub:
            return _download(self.name, PIPELINE_FILES, revision=self.folder.name)  # a snapshot is named by its commit
        return self.folder

    def load(self, pipeline_class: Any, progress: Progress, **options: Any) -> Any:
        """Downloads the weights if need be, and returns a diffusers pipeline that holds them."""
        progress(Step(f"Loading {self.name}"))
        folder = self.fetch_weights()
        try:
            with quiet_loading():
                return pipeline_class.from_pretrained(folder, use_safetensors=True, **options)
        except (OSError, ValueError, AttributeError, SafetensorError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise InputError(f"Cannot load --backbone {self.name} ({reason}). Download or copy it again.") from error

    def config(self, relative: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / relative).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"--backbone {self.name} has no readable {relative}. Give a whole model in diffusers' layout."
            ) from error

    def licence(self) -> dict[str, str]:
        """The licence fields of the model's own card, if it has one."""
        try:
            card = RepoCard((self.folder / "README.md").read_text("utf-8"), ignore_metadata_errors=True).data.to_dict()
        except (OSError, ValueError, yaml.YAMLError):
            return {}
        return {key: str(card[key]) for key in ("license", "license_name") if card.get(key)}

    def fingerprint(self, *parts: str) -> str:
        """Tells weights apart by eight samples of each file, without reading tens of gigabytes."""
        digest = hashlib.sha256()
        for path in sorted(path for part in parts for path in (self.folder / part).glob("*.safetensors")):
            with path.open("rb") as file:
                for eighth in range(8):
                    file.seek(path.stat().st_size * eighth // 8)
                    digest.update(file.read(SAMPLED_BYTES))
        return digest.hexdigest()


def _download(name: str, patterns: list[str], revision: str | None = None) -> Path:
    try:
        return snapshot(name, partial(snapshot_download, name, allow_patterns=patterns, revision=revision))
    except GatedRepoError as error:
        raise InputError(
            f"{name} is gated. Accept its licence at https://huggingface.co/{name}, then run `hf auth login`."
        ) from error
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise InputError(
            f"--backbone {name} is neither a folder nor a model on the hub. "
            "Check the name, or run `hf auth login` if the model is private."
        ) from error
    except Exception as error:  # the hub's client raises its transport's errors as well as its own
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot fetch {name} ({reason}). Check the connection and the free disk space, "
            "or give a folder with --backbone."
        ) from error
