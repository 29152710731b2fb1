"""The lettering in a picture, in English and Chinese, read by the models that ship inside RapidOCR."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from threading import Lock
from typing import Any

from PIL import Image, ImageOps

from keepform.perception.runtime import thread_count

LONGEST_SHAPE = 2  # the long side over the short
LONE_CHARACTER = 0.9  # below this confidence it is usually a window, an eye or a shadow
_one_at_a_time = Lock()  # the engine keeps state between its steps


@dataclass(frozen=True)
class Line:
    text: str
    confidence: float  # from 0 to 1: the mean over the line's characters
    corners: tuple[tuple[float, float], ...] = field(default=(), compare=False)  # of its box, as (x, y)


def read_text(image: Image.Image) -> list[Line]:
    """The lines found, roughly from top to bottom. Doubtful ones are included, unless they are one character."""
    return [line for line in find_text(image) if len(comparable(line.text)) > 1 or line.confidence >= LONE_CHARACTER]


def find_text(image: Image.Image) -> list[Line]:
    """Every line that the detector proposes, however doubtful."""
    image = image.convert("RGB")
    # The engine scales the short side up to 736 px, however long the other is, so strips are padded first.
    padding = max(0, image.height // LONGEST_SHAPE - image.width), max(0, image.width // LONGEST_SHAPE - image.height)
    image = ImageOps.expand(image, (0, 0, *padding), "white")
    with _one_at_a_time:
        result = _engine()(image)
    texts, scores = getattr(result, "txts", None) or (), getattr(result, "scores", None) or ()
    boxes = [tuple(map(tuple, box.tolist())) for box in result.boxes] if texts else []
    return [Line(text, float(score), box) for text, score, box in zip(texts, scores, boxes, strict=False)]


def line_counts(lines: Iterable[Line | str]) -> Counter[str]:
    """The lines as a multiset of their `comparable` forms."""
    return Counter(filter(None, (comparable(line if isinstance(line, str) else line.text) for line in lines)))


def comparable(text: str) -> str:
    """Without spaces and full-width forms, which OCR picks by chance. Case, accents and punctuation all count."""
    return "".join(unicodedata.normalize("NFKC", text).split())


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.text_score": 0.0,  # by default it hides the illegible lines that callers look for
            "EngineConfig.onnxruntime.intra_op_num_threads": thread_count(),
        }
    )
