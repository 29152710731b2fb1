"""What became of each candidate pair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from keepform.files.pairs import relative_name
from keepform.perception.ocr import Line

# The keys are written to files, and so are fixed.
REASONS = {
    "no_text": "No text found",
    "illegible": "Text not read with confidence",
    "different_text": "Text differs between the views",
    "same_picture": "Both views are the same file",
    "unreadable": "Picture file damaged",
    "refused": "Request refused by the maker",
    "failed": "Maker failed",
}
NOT_MADE = ("refused", "failed")
VERDICT_KEYS = ("reason", "detail", "source_text", "target_text")


@dataclass(frozen=True)
class Verdict:
    """Why a pair is rejected, and the text read in it. With no `reason`, the pair is kept."""

    reason: str | None = None
    detail: str = ""
    source_text: Sequence[Line] = ()
    target_text: Sequence[Line] = ()


@dataclass(frozen=True)
class Outcome:
    """A pair and its verdict. A picture that was never made is None."""

    source: Path | None
    target: Path | None
    prompt: str
    verdict: Verdict = Verdict()
    notes: Mapping[str, Any] = field(default_factory=dict)

    def row(self, folder: Path) -> dict[str, Any]:
        """Returns a row for a pair file in `folder`, with the verdict in place of any earlier one."""
        return {
            "source": self.source and relative_name(self.source, folder),
            "target": self.target and relative_name(self.target, folder),
            "prompt": self.prompt,
            **self.notes,
            "reason": self.verdict.reason,
            "detail": self.verdict.detail,
            "source_text": [vars(line) for line in self.verdict.source_text],
            "target_text": [vars(line) for line in self.verdict.target_text],
        }
