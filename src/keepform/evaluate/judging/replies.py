"""Which replies count. Anything short of a whole answer within range is a failure, never a guess."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from keepform.evaluate.judging.rubrics import Question

FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)  # from servers that ignore the schema


@dataclass(frozen=True)
class Verdict:
    """Either `scores` with the judge's `reasons`, or the kind of `failure` with its details in `reasons`."""

    scores: dict[str, int] = field(default_factory=dict)
    reasons: str = ""
    failure: str | None = None
    cached: bool = False


def read_completion(body: str, question: Question) -> Verdict:
    """Reads the verdict from a chat completion's text, which the client does not validate."""
    try:
        choice = json.loads(body)["choices"][0]
        ending, content, refusal = choice.get("finish_reason"), *map(choice["message"].get, ("content", "refusal"))
    except (ValueError, LookupError, TypeError, AttributeError):
        return Verdict(failure="malformed", reasons="The reply is not a chat completion. Check --endpoint.")
    if refusal or ending == "content_filter":
        return Verdict(failure="refused", reasons=str(refusal or "The service's content filter stopped it."))
    if ending == "length":
        return Verdict(failure="cut off", reasons="The reply reached its limit. Raise --max-tokens.")
    text = str(content or "").strip()
    try:
        answer = json.loads(match[1] if (match := FENCED.fullmatch(text)) else text)
    except ValueError:
        return Verdict(failure="malformed", reasons=f"The reply is not JSON: {text}")
    return _read_answer(answer, question)


def _read_answer(answer: Any, question: Question) -> Verdict:
    keys = question.schema()["required"]
    if not isinstance(answer, dict) or not answer.keys() >= set(keys):
        return Verdict(failure="malformed", reasons=f"The reply does not hold all of: {', '.join(keys)}.")
    if not all(isinstance(answer[key], str) for key in ("description", "reasoning")):
        return Verdict(failure="malformed", reasons="The reply's description or reasoning is not text.")
    for scale in question.scales:
        score = answer[scale.key]
        if type(score) not in (int, float) or score not in range(scale.top + 1):  # not isinstance: True is no score
            reasons = f"{scale.key} is {json.dumps(score)}, not a whole number from 0 to {scale.top}."
            return Verdict(failure="out of range", reasons=reasons)
    scores = {scale.key: int(answer[scale.key]) for scale in question.scales}
    return Verdict(scores, f"{answer['description']} {answer['reasoning']}")
