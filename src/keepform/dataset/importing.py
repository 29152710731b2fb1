"""`keepform dataset import`."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from keepform.dataset import subjects200k
from keepform.dataset.folders import files_by_folder, folder_pairs
from keepform.dataset.outputs import Outputs, Summary
from keepform.errors import InputError, require_extra
from keepform.files.atomic import check_writable
from keepform.files.pairs import writing_pairs
from keepform.files.paths import PathLike
from keepform.files.reading import SUFFIXES
from keepform.progress import Progress, counted, silent

HUB_PREFIX = "hf:"
VIEWS, MIN_QUALITY = 4, 5


def import_pairs(
    source: PathLike,
    output: PathLike,
    count: int | None = None,
    *,
    min_quality: int = MIN_QUALITY,
    jpeg: bool = False,
    caption: str | None = None,
    views: int = VIEWS,
    force: bool = False,
    progress: Progress = silent,
) -> Summary:
    """Writes a pair file of at most `count` pairs.

    `source` is "subjects200k" or "hf:OWNER/NAME" for the hub, a parquet file or a folder of them, or a folder of
    views of one subject, or of such folders. `min_quality` and `jpeg` apply to parquet, `caption` and `views` to views.
    """
    for flag, value in (("-n", count), ("--views", views)):
        if value is not None and value < 1:
            raise InputError(f"{flag} {value} must be at least 1.")
    outputs, path = Outputs(output), Path(source)
    check_writable([outputs.pairs], force)
    skipped: Counter[str] = Counter()
    if (files := _parquet_files(source, progress)) is None:
        pairs = folder_pairs(path, caption, views, skipped)
        remedy = "Put at least two pictures of each subject in a folder of its own."
    else:
        pairs = subjects200k.parquet_pairs(files, outputs.images, ".jpg" if jpeg else ".png", min_quality, skipped)
        remedy = "--min-quality 0 also takes unrated rows and those of low quality."
    kept = 0
    with writing_pairs(outputs.pairs, force) as add:
        for pair in islice(pairs, count):
            add(pair)
            kept += 1
        if not kept:
            reasons = ", ".join(f"{number} {reason}" for reason, number in skipped.most_common())
            raise InputError(f"{source} gave no pairs{f' (skipped: {reasons})' if reasons else ''}. {remedy}")
    return Summary(outputs.pairs, kept, dict(skipped.most_common()))


def _parquet_files(source: PathLike, progress: Progress) -> Iterator[Path] | None:
    """The source's parquet files, or None for a folder of views. Hub files are downloaded as they are reached."""
    path, name = Path(source), str(source)
    files = [file for found in files_by_folder(path, {".parquet"}) for file in found] if path.is_dir() else [path]
    if not files:
        return None
    if path.suffix.lower() in SUFFIXES and path.is_file():
        raise InputError(f"{source} is one picture. Give the folder that holds the subject's views.")
    known = name.lower() in ("subjects200k", subjects200k.REPOSITORY.lower())
    if not path.exists() and not known and not name.startswith(HUB_PREFIX):
        raise InputError(f"{source} does not exist. Give a folder, a parquet file, subjects200k or hf:OWNER/NAME.")
    require_extra("dataset", "pyarrow", needed_by="Reading parquet")
    if path.exists():
        for file in files:
            subjects200k.check_parquet(file)
        return counted(files, "Importing", progress)
    repository = subjects200k.REPOSITORY if known else name.removeprefix(HUB_PREFIX)
    names = counted(subjects200k.hub_names(repository), "Importing", progress)
    return (subjects200k.hub_file(repository, name) for name in names)
