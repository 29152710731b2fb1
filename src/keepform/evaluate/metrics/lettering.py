"""Whether a subject's text survives in a generated picture."""

from collections.abc import Sequence

from PIL import Image

from keepform.perception.ocr import line_counts, read_text

CONFIDENT = 0.9


def legible_lines(photo: Image.Image) -> list[str]:
    """The lines that OCR reads confidently: the ground truth where nobody wrote a subject's text down."""
    return [line.text for line in read_text(photo) if line.confidence >= CONFIDENT and len(line.text.strip()) > 1]


def ocr_accuracy(expected: Sequence[str], found: Sequence[str]) -> float:
    """The share of the expected lines found exactly, in any order. Other text, such as a street sign, costs nothing."""
    wanted = line_counts(expected)
    return (wanted & line_counts(found)).total() / wanted.total()
