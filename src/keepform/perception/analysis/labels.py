"""The names of things: COCO's classes (Lin et al., 2014), four of our own, and the words that users give for them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from keepform.errors import UsageError

LETTERING, OBJECT = "lettering", "object"  # the second is any thing without a name
WIRE = "wire"
LANDFORM = "landform"  # a rock or a mountain that stands out

ANIMALS = {"bear", "bird", "cat", "cow", "dog", "elephant", "giraffe", "horse", "sheep", "zebra"}
VEHICLES = {"airplane", "bicycle", "boat", "bus", "car", "motorcycle", "train", "truck"}
CARRIED = {"backpack", "book", "bottle", "cell phone", "cup", "handbag", "suitcase", "tie", "umbrella", "wine glass"}
CARRIED |= {
    "baseball bat",
    "baseball glove",
    "frisbee",
    "skateboard",
    "skis",
    "snowboard",
    "surfboard",
    "tennis racket",
}
CARRIED |= {"bowl", "fork", "kite", "knife", "laptop", "remote", "spoon"}
RIDDEN = {"bicycle", "horse", "motorcycle"}
FURNITURE = {"bed", "bench", "chair", "couch", "dining table"}
FIGURES = {"person"} | ANIMALS | VEHICLES  # a second one, or half of one, is always noticed

WORDS = {"people": {"person"}, "animal": ANIMALS, "vehicle": VEHICLES, "text": {LETTERING}, "product": {OBJECT}}
WORDS |= {"rock": {LANDFORM}, "mountain": {LANDFORM}, "cable": {WIRE}, "power line": {WIRE}}


def labels_meant_by(word: str) -> set[str]:
    """In any case, and in the singular or the plural."""
    word = word.strip().casefold()
    forms = {word, word.removesuffix("s"), word.removesuffix("es")}
    return forms.union(*(WORDS.get(form, ()) for form in forms))


def split_labels(words: str | Sequence[str]) -> list[str]:
    """The different words of one text or several, which commas part."""
    parts = ",".join([words] if isinstance(words, str) else words).split(",")
    if not (found := list(dict.fromkeys(filter(None, (" ".join(part.casefold().split()) for part in parts))))):
        raise UsageError("--find names nothing. Give a noun, such as person.")
    return found


def listing(labels: Iterable[str]) -> str:
    return ", ".join(f"{label} ({count})" for label, count in Counter(labels).most_common())
