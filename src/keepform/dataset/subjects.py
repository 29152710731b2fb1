"""What a build starts from: prompts, photos, or the sources of a pair file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from keepform.dataset.prompts import caption_of
from keepform.files.namesakes import list_folder
from keepform.files.pairs import Pair, read_pairs
from keepform.files.reading import check_headers
from keepform.progress import Progress, warn


@dataclass(frozen=True, slots=True)
class Subject:
    """One object to make views of. With no `photo`, it is first drawn from `prompt`."""

    prompt: str
    photo: Path | None = None
    take: int = 0  # how often this prompt came before, so that a repeat gets another seed
    pairs: Sequence[Pair] = ()  # the imported pairs whose source is `photo`


def from_prompts(prompts: Iterable[str]) -> list[Subject]:
    takes: Counter[str] = Counter()
    subjects = []
    for prompt in prompts:
        subjects.append(Subject(prompt, take=takes[prompt]))
        takes[prompt] += 1
    return subjects


def from_photos(path: Path, caption: str, progress: Progress) -> list[Subject]:
    photos = [path]
    if path.is_dir():
        listing = list_folder(path, "dataset")
        photos = list(listing.photos.values())
        others = {file: why for file, why in listing.left_out.items() if file.suffix != ".txt"}  # not the captions
        for remark in replace(listing, left_out=others).remarks():
            warn(progress, remark)
    check_headers(photos)
    return [Subject(caption_of(photo, caption), photo) for photo in photos]


def from_pairs(path: Path) -> list[Subject]:
    by_source = defaultdict(list)
    for pair in read_pairs(path):
        by_source[pair.source].append(pair)
    return [Subject(pairs[0].prompt, source, pairs=pairs) for source, pairs in by_source.items()]
