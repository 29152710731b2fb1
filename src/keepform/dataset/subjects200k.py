"""Subjects200K (Tan et al., 2024): parquet rows that hold two views of a subject side by side."""

import hashlib
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

from keepform.dataset.digests import hashed_path
from keepform.errors import InputError
from keepform.files.pairs import Pair
from keepform.files.reading import FORMATS, read_picture
from keepform.files.source_type import SourceType
from keepform.files.writing import write_picture

REPOSITORY = "Yuanshi/Subjects200K"
RATINGS = ("compositeStructure", "objectConsistency", "imageQuality")
Box = tuple[int, int, int, int]


def hub_names(repository: str) -> list[str]:
    from huggingface_hub import list_repo_files

    with _fetching(repository):
        names = sorted(name for name in list_repo_files(repository, repo_type="dataset") if name.endswith(".parquet"))
    if not names:
        raise InputError(f"The data set {repository} holds no parquet files.")
    return names


def hub_file(repository: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download

    with _fetching(repository):
        return Path(hf_hub_download(repository, name, repo_type="dataset"))


def check_parquet(path: Path) -> None:
    import pyarrow.parquet

    with _reading(path):
        schema = pyarrow.parquet.read_schema(path)
    for column, parts in (("image", ["bytes"]), ("description", ["description_0", "description_1"])):
        held = getattr(schema.field(column).type, "names", []) if column in schema.names else []
        if missing := [part for part in parts if part not in held]:
            raise InputError(
                f"{path} has no column {column}.{missing[0]}. Give parquet files laid out like {REPOSITORY}."
            )


def parquet_pairs(
    files: Iterable[Path], images: Path, suffix: str, min_quality: int, skipped: Counter[str]
) -> Iterator[Pair]:
    """Cuts each row's two views into `images`, and pairs them both ways, each with its target's description."""
    for row in (row for path in files for row in _rows(path)):
        ratings, description = row.get("quality_assessment") or {}, row["description"] or {}
        prompts = [(description.get(f"description_{side}") or "").strip() for side in (0, 1)]
        if any((ratings.get(name) or 0) < min_quality for name in RATINGS):
            skipped["low_quality" if any(ratings.get(name) is not None for name in RATINGS) else "unrated"] += 1
        elif not all(prompts) or description.get("description_valid") is False:
            skipped["no_description"] += 1
        elif not (views := _cut((row["image"] or {}).get("bytes") or b"", images, suffix)):
            skipped["unreadable"] += 1
        else:
            yield Pair(views[0], views[1], prompts[1])
            yield Pair(views[1], views[0], prompts[0])


def view_boxes(width: int, height: int) -> tuple[Box, Box] | None:
    """The two squares inside their padding. Their side is a multiple of 64, and the rest of the height is padding."""
    side = height // 64 * 64
    pad = (height - side) // 2
    if not side or not 2 * (side + pad) <= width <= 2 * height:
        return None
    return (pad, pad, pad + side, pad + side), (width - pad - side, pad, width - pad, pad + side)


def _cut(data: bytes, images: Path, suffix: str) -> list[Path]:
    """Saves a row's two views, or returns [] if it has none. Names are hashes, so that an import can resume."""
    name = hashlib.sha256(data).hexdigest()[:32]
    paths = [hashed_path(images, f"{name}-{side}{suffix}") for side in (0, 1)]
    if all(path.exists() for path in paths):
        return paths
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS).convert("RGB")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return []
    if not (boxes := view_boxes(*image.size)):
        return []
    for path, box in zip(paths, boxes, strict=True):
        if not path.exists():
            write_picture(read_picture(image.crop(box)).made_by(SourceType.GENERATED), path)
    return paths


def _rows(path: Path) -> Iterator[dict[str, Any]]:
    import pyarrow.parquet

    check_parquet(path)
    # Without a buffer size, pyarrow holds a whole row group's pictures at once.
    with _reading(path), pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        for batch in file.iter_batches(batch_size=32):
            yield from batch.to_pylist()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(
            f"{path} is not a whole parquet file ({error}). Download it again; after `git clone`, run `git lfs pull`."
        ) from error


@contextmanager
def _fetching(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client raises its transport's errors as well as its own
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot fetch the data set {repository} ({reason}). Check the name, or give its parquet files' folder."
        ) from error
