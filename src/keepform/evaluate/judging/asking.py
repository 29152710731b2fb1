"""Putting one question to the endpoint, and never paying for the same answer twice."""

import hashlib
import json
from dataclasses import replace
from typing import Any

from PIL import Image

from keepform.endpoints import KEY_VARIABLE, NO_KEY, check_url, describe_error, open_client
from keepform.errors import InputError
from keepform.evaluate.judging.replies import Verdict, read_completion
from keepform.evaluate.judging.rubrics import Question
from keepform.files.atomic import check_writable, write_file
from keepform.files.cache import cache_root
from keepform.files.pages import picture_url

SIDE = 1024
LABELS = {"photo": "Reference photo:", "result": "Generated image:"}
SERVICE_ERROR, REJECTED = "service error", "rejected"


class Judge:
    """A model behind a chat endpoint. Safe to share between threads. The client retries timeouts, 429 and 5xx."""

    def __init__(
        self, endpoint: str, model: str, temperature: float, max_tokens: int, retries: int, timeout: float
    ) -> None:
        self._client = open_client(endpoint, extra="evaluate", retries=retries, timeout=timeout)
        self.url, self._cache = check_url(endpoint), cache_root() / "judge"
        self._options = {"model": model, "temperature": temperature, "max_completion_tokens": max_tokens}
        self._limit_name = "max_completion_tokens"
        check_writable([self._cache / "answer.json"], force=True)

    def close(self) -> None:
        self._client.close()

    def ask(self, question: Question, photo: Image.Image, result: Image.Image, prompt: str) -> Verdict:
        """Returns the cached or a new verdict. Failures are not cached, so a second run asks only those again."""
        schema = {"name": question.key, "strict": True, "schema": question.schema()}
        request = {
            **self._options,
            "messages": [{"role": "user", "content": _content(question, {"photo": photo, "result": result}, prompt)}],
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        # An answer that fitted one limit is as good under another.
        identity = json.dumps([self.url, {**request, "max_completion_tokens": None}])
        path = self._cache / f"{hashlib.sha256(identity.encode()).hexdigest()}.json"
        try:
            return Verdict(**json.loads(path.read_bytes()), cached=True)
        except (FileNotFoundError, ValueError, TypeError):
            verdict = self._send(request, question)
        if not verdict.failure:
            write_file(path, json.dumps({"scores": verdict.scores, "reasons": verdict.reasons}).encode(), force=True)
        return verdict

    def _send(self, request: dict[str, Any], question: Question) -> Verdict:
        import openai

        name, sent = self._limit_name, dict(request)
        sent[name] = sent.pop("max_completion_tokens")
        try:
            body = self._client.chat.completions.with_raw_response.create(**sent).text
        except (openai.AuthenticationError, openai.PermissionDeniedError, openai.NotFoundError) as error:
            missing = isinstance(error, openai.NotFoundError)
            remedy = "Check --endpoint and --model." if missing else f"Put a valid key in {KEY_VARIABLE}."
            # Not chained: the client's own message may quote the key.
            raise InputError(f"{self.url} answered: {describe_error(error, self._client)}. {remedy}") from None
        except openai.APIError as error:
            kind = REJECTED if getattr(error, "status_code", None) in (400, 422) else SERVICE_ERROR
            # OpenAI's newer models take only the new name, and Mistral and older vLLM only the old one.
            if kind == REJECTED and name != "max_tokens" and name in str(error.body):
                self._limit_name = "max_tokens"
                return self._send(request, question)
            return Verdict(failure=kind, reasons=describe_error(error, self._client))
        verdict, key = read_completion(body, question), self._client.api_key
        reasons = verdict.reasons if key == NO_KEY else verdict.reasons.replace(key, "[key]")
        return replace(verdict, reasons=reasons[:300] if verdict.failure else reasons)


def _content(question: Question, images: dict[str, Image.Image], prompt: str) -> list[dict[str, Any]]:
    """Returns the one user message, since some models take no system message. It has no file name or metadata."""
    parts: list[dict[str, Any]] = [{"type": "text", "text": question.instructions()}]
    for shown in question.shows:
        if shown == "prompt":
            quoted = json.dumps(prompt, ensure_ascii=False)
            parts.append({"type": "text", "text": f"Prompt, as a JSON string: {quoted}"})
        else:
            parts.append({"type": "text", "text": LABELS[shown]})
            # Near-lossless, or the judge would rate our compression.
            parts.append({"type": "image_url", "image_url": {"url": picture_url(images[shown], SIDE, quality=98)}})
    return parts
