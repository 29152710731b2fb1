"""The names of things: COCO's classes (Lin et al., 2014), three of our own, and the words that users give for them."""

from collections import Counter
from collections.abc import Iterable

LETTERING, OBJECT = "lettering", "object"  # the second is whatever stands out and has no name
LANDFORM = "landform"  # a rock or a mountain that stands out

ANIMALS = {"bear", "bird", "cat", "cow", "dog", "elephant", "giraffe", "horse", "sheep", "zebra"}
VEHICLES = {"airplane", "bicycle", "boat", "bus", "car", "motorcycle", "train", "truck"}
CARRIED = {"backpack", "cell phone", "handbag", "suitcase", "tie"}
FIGURES = {"person"} | ANIMALS | VEHICLES  # a second one, or half of one, is always noticed

_WORDS = {"people": {"person"}, "animal": ANIMALS, "vehicle": VEHICLES, "text": {LETTERING}, "product": {OBJECT}}
_WORDS |= {"rock": {LANDFORM}, "mountain": {LANDFORM}}


def labels_meant_by(word: str) -> set[str]:
    """In any case, and in the singular or the plural."""
    word = word.strip().casefold()
    forms = {word, word.removesuffix("s"), word.removesuffix("es")}
    return forms.union(*(_WORDS.get(form, ()) for form in forms))


def listing(labels: Iterable[str]) -> str:
    return ", ".join(f"{label} ({count})" for label, count in Counter(labels).most_common())
