"""A maker behind an OpenAI-compatible images endpoint."""

import base64
import io
import itertools
import json
import time
from collections.abc import Callable, Mapping
from typing import Any, Literal

from PIL import Image

from keepform.dataset.makers import NotMade, Size
from keepform.endpoints import KEY_VARIABLE, check_url, describe_error, is_local, is_openai, open_client
from keepform.errors import InputError
from keepform.files.reading import FORMATS

RETRIES, LONGEST_WAIT = 4, 60
BUSY = (429, 500, 502, 503)  # not 408 or 504: behind a timeout, the picture may have been made and charged for
REFUSALS = (400, 413, 422, 451)
OWN_FIELDS = ("model", "prompt", "image", "n", "stream")


class Endpoint:
    """An `ImageMaker` and a `ViewMaker` that asks a service.

    `options` are added to each request: None leaves a field out, and `seed="auto"` sends each picture's own seed,
    which OpenAI's API has no field for. `route` is where a photo goes: to /images/edits as an upload, or to
    /images/generations as a data URL, as Seedream 4 takes it. `flag` names the URL in messages.
    """

    def __init__(
        self,
        url: str,
        model: str,
        options: Mapping[str, Any] | None = None,
        *,
        route: Literal["edits", "generations"] = "edits",
        key_variable: str = KEY_VARIABLE,
        timeout: float = 600,
        flag: str = "The endpoint",
    ) -> None:
        self.url = check_url(url, flag, key_variable)
        self.model, self.options, self.route = model, dict(options or {}), route
        self.key_variable, self.flag = key_variable, flag
        if route not in ("edits", "generations"):
            raise InputError(f"The route {route!r} is neither 'edits' nor 'generations'.")
        if taken := [name for name in self.options if name in OWN_FIELDS]:
            raise InputError(f"The option {taken[0]} is one that keepform sets itself. Leave it out.")
        # The client's own retries would repeat a request that timed out, and pay for it again.
        self._client = open_client(url, flag=flag, key_variable=key_variable, timeout=timeout, retries=0)

    @property
    def identity(self) -> str:
        """The model and its options, without the address or the form of the reply, which change no picture."""
        options = {name: value for name, value in self.options.items() if name != "response_format"}
        return json.dumps(["endpoint", self.model, options], sort_keys=True)

    def draw(self, prompt: str, size: Size, seed: int) -> Image.Image:
        return self._ask(self._client.images.with_raw_response.generate, prompt, self._fields(size, seed))

    def redraw(self, photo: Image.Image, prompt: str, size: Size, seed: int) -> Image.Image:
        photo.save(png := io.BytesIO(), "PNG")
        images, fields = self._client.images.with_raw_response, self._fields(size, seed)
        if self.route == "edits":
            return self._ask(images.edit, prompt, fields, image=("photo.png", png.getvalue(), "image/png"))
        fields["image"] = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
        return self._ask(images.generate, prompt, fields)

    def _fields(self, size: Size, seed: int) -> dict[str, Any]:
        # OpenAI's models always answer in base64, and do not take the field that asks for it.
        reply = None if is_openai(self.url) else "b64_json"
        fields = {"size": f"{size[0]}x{size[1]}", "response_format": reply, **self.options}
        if fields.get("seed") == "auto":
            fields["seed"] = seed
        return {name: value for name, value in fields.items() if value is not None}

    def _ask(self, call: Callable[..., Any], prompt: str, fields: dict[str, Any], **upload: Any) -> Image.Image:
        import openai

        for attempt in itertools.count():
            try:
                reply = call(model=self.model, prompt=prompt, extra_body=fields, **upload)
                break
            except openai.APIConnectionError as error:
                raise NotMade(f"{self.url} did not answer: {describe_error(error, self._client)}") from None
            except openai.APIStatusError as error:
                if error.status_code not in BUSY or attempt == RETRIES:
                    raise self._explained(error.status_code, describe_error(error, self._client)) from None
                asked = error.response.headers.get("retry-after", "")
                time.sleep(min(int(asked) if asked.isdecimal() else 2**attempt, LONGEST_WAIT))
        return self._picture(reply.content)

    def _explained(self, status: int, message: str) -> Exception:
        if status in REFUSALS or status in BUSY or status == 408 or status >= 500:
            return NotMade(message, refused=status in REFUSALS)
        if status in (401, 402, 403):
            remedy = f"Check the key in {self.key_variable}, and the account's credit."
        else:
            remedy = "Check the model's name, and that the URL is the base one, which usually ends in /v1."
        return InputError(f"{self.flag} {self.url} answered {status} ({message}). {remedy}")

    def _picture(self, reply: bytes) -> Image.Image:
        try:
            item = json.loads(reply)["data"][0]
            data = base64.b64decode(item["b64_json"]) if item.get("b64_json") else self._download(item["url"])
            image = Image.open(io.BytesIO(data), formats=FORMATS)
            image.load()
        except InputError:
            raise
        except (LookupError, TypeError, AttributeError, ValueError, OSError, SyntaxError) as error:
            raise NotMade(f"The reply from {self.url} holds no readable picture.") from error
        return image

    def _download(self, link: str) -> bytes:
        """Fetches a reply's link. It can point anywhere, so this is done only on request, and without the key."""
        import openai

        if not link.startswith(("http://", "https://")):
            raise ValueError("not a web link")
        if self.options.get("response_format") != "url":
            raise InputError(
                f"{self.flag} {self.url} answers with links instead of pictures. "
                "To let keepform follow them, add the option response_format=url."
            )
        with openai.DefaultHttpxClient(timeout=self._client.timeout, trust_env=not is_local(link)) as web:
            for attempt in range(RETRIES):  # the picture is paid for by now
                time.sleep(2**attempt // 2)
                try:
                    return web.get(link).raise_for_status().content
                except Exception as error:  # the client's transport, and so its errors, differ between its versions
                    reason = type(error).__name__  # its message would hold the signed link
        raise NotMade(f"The picture's link could not be fetched ({reason}).")
