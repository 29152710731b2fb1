"""The OCR filter: a pair is kept only if its text is there, legible, and the same in both views."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from keepform.dataset.damage import DamagedPicture, read_whole
from keepform.dataset.digests import file_digest, hashed_path
from keepform.dataset.outcomes import Verdict
from keepform.errors import InputError
from keepform.files.atomic import write_file
from keepform.perception.ocr import Line, comparable, line_counts, read_text

CONFIDENCE = 0.9


def compare_lettering(source: Sequence[Line], target: Sequence[Line], confidence: float = CONFIDENCE) -> Verdict:
    for role, lines in (("source", source), ("target", target)):
        if fault := _fault(role, lines, confidence):
            return Verdict(*fault, source, target)
    first, second = line_counts(source), line_counts(target)
    if first == second:
        return Verdict(None, "", source, target)
    as_read = {comparable(line.text): line.text for line in (*source, *target)}
    differences = [
        f"Only the {role} reads {', '.join(_quoted(as_read[text]) for text in only.elements())}."
        for role, only in (("source", first - second), ("target", second - first))
        if only
    ]
    return Verdict("different_text", " ".join(differences), source, target)


class LetteringCheck:
    """Judges picture files. Readings are kept in `folder` by content, so a rerun reads nothing twice."""

    def __init__(self, folder: Path, confidence: float) -> None:
        if not 0 <= confidence <= 1:
            raise InputError(f"--confidence {confidence} is outside 0 to 1. The default is {CONFIDENCE}.")
        self.folder, self.confidence = folder / f"rapidocr-{version('rapidocr')}", confidence

    def pair(self, source: Path, target: Path) -> Verdict:
        try:
            if file_digest(source) == file_digest(target):  # it would pass, and teach the model to copy
                return Verdict("same_picture", "The source and the target are copies of one file.")
            return compare_lettering(self._read(source), self._read(target), self.confidence)
        except DamagedPicture as error:
            return Verdict("unreadable", str(error))

    def alone(self, picture: Path, role: str) -> Verdict:
        """Whether any pair with this picture could pass, which is worth knowing before paying for its views."""
        try:
            lines = self._read(picture)
        except DamagedPicture as error:
            return Verdict("unreadable", str(error))
        reason, detail = _fault(role, lines, self.confidence) or (None, "")
        return Verdict(reason, detail, *((lines, ()) if role == "source" else ((), lines)))

    def _read(self, picture: Path) -> list[Line]:
        path = hashed_path(self.folder, f"{file_digest(picture)}.json")
        try:
            return [Line(*line) for line in json.loads(path.read_bytes())]
        except (OSError, ValueError, TypeError):  # not read yet, or its record is damaged
            lines = read_text(read_whole(picture))
        write_file(path, json.dumps([[line.text, line.confidence] for line in lines]).encode(), force=True)
        return lines


def _fault(role: str, lines: Sequence[Line], confidence: float) -> tuple[str, str] | None:
    if not line_counts(lines):
        return "no_text", f"The {role} shows no text."
    worst = min(lines, key=lambda line: line.confidence)
    if worst.confidence < confidence:
        return "illegible", f"The {role} reads {_quoted(worst.text)} at {worst.confidence:.3f}, below {confidence:g}."
    return None


def _quoted(text: str) -> str:
    return f"\u201c{text}\u201d"
