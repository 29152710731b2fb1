"""How well a sample keeps the photo's subject, for --best-of."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from PIL import Image

from keepform.perception.features import ImageEncoder
from keepform.perception.hub import ENCODER
from keepform.perception.ocr import comparable, read_text

LEGIBLE = 0.8  # OCR's confidence; under it, lines are mostly texture taken for letters


class Likeness:
    """DINO's cosine with the photo, plus the share of the photo's lettering that can still be read."""

    def __init__(self, photo: Image.Image, encoder: str = ENCODER) -> None:
        self._lettering = _legible_lines(photo)
        self._encoder = ImageEncoder(encoder, "cpu")  # the backbone has planned on all of the GPU's memory
        self._features = self._encoder.embed([photo])[0]

    def __call__(self, sample: Image.Image) -> float:
        cosine = float(self._encoder.embed([sample])[0] @ self._features)
        return cosine + (lettering_kept(self._lettering, _legible_lines(sample)) if self._lettering else 0)


def lettering_kept(wanted: Sequence[str], found: Sequence[str]) -> float:
    """From 0 to 1: the mean of each wanted line's closest match, weighted by length. Other text costs nothing."""
    closest = (max((SequenceMatcher(None, line, other).ratio() for other in found), default=0) for line in wanted)
    return sum(len(line) * ratio for line, ratio in zip(wanted, closest, strict=True)) / sum(map(len, wanted))


def _legible_lines(image: Image.Image) -> list[str]:
    return [text for line in read_text(image) if line.confidence >= LEGIBLE and (text := comparable(line.text))]
