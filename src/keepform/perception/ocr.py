"""The lettering in a picture, in English and Chinese, read by the models that ship inside RapidOCR."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from PIL import Image

from keepform.errors import require_extra


@dataclass(frozen=True)
class Line:
    text: str
    confidence: float  # from 0 to 1: the mean over the line's characters


def read_text(image: Image.Image) -> list[Line]:
    """Every line found, however doubtful, roughly from top to bottom."""
    result = _engine()(image.convert("RGB"))
    texts, scores = getattr(result, "txts", None) or (), getattr(result, "scores", None) or ()
    return [Line(text, float(score)) for text, score in zip(texts, scores, strict=False)]


def same_text(first: Iterable[Line | str], second: Iterable[Line | str]) -> bool:
    """Whether both hold the same lines, as often, in any order."""
    return line_counts(first) == line_counts(second)


def line_counts(lines: Iterable[Line | str]) -> Counter[str]:
    """The lines as a multiset of their `comparable` forms."""
    return Counter(filter(None, (comparable(line if isinstance(line, str) else line.text) for line in lines)))


def comparable(text: str) -> str:
    """Without spaces and full-width forms, which OCR picks by chance. Case, accents and punctuation all count."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def require_ocr() -> None:
    require_extra("dataset", "rapidocr", "onnxruntime", needed_by="Reading text")


@cache
def _engine() -> Any:
    require_ocr()
    from rapidocr import RapidOCR

    threads = os.environ.get("OMP_NUM_THREADS", "")  # onnxruntime ignores it, and launchers share out cores by it
    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.text_score": 0.0,  # by default it hides the illegible lines that callers look for
            "EngineConfig.onnxruntime.intra_op_num_threads": int(threads) if threads.isdecimal() else -1,
        }
    )
