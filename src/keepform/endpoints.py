"""OpenAI-compatible services. There is no default host: nothing is sent anywhere that the user did not name."""

import ipaddress
import os
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from keepform.errors import InputError, require_extra

if TYPE_CHECKING:
    from openai import OpenAI

KEY_VARIABLE = "KEEPFORM_API_KEY"
NO_KEY = "no-key"  # local servers want none, but the client insists on one
OPENAI_HOST = "api.openai.com"


def open_client(
    url: str,
    *,
    flag: str = "--endpoint",
    key_variable: str = KEY_VARIABLE,
    extra: str = "dataset",
    timeout: float = 300,
    retries: int = 4,
) -> "OpenAI":
    """The official client for `url`, with the key in `key_variable`.

    What the environment holds for OpenAI (its key, organisation and extra headers) goes to OpenAI's own host only.
    """
    require_extra(extra, "openai", needed_by=flag)
    import openai

    url = check_url(url, flag, key_variable)
    key = os.environ.get(key_variable, "").strip()
    if is_openai(url) and not key:
        key_variable = "OPENAI_API_KEY"
        key = os.environ.get(key_variable, "").strip()
    if not (key.isascii() and key.isprintable()):  # the transport's own error would quote it
        raise InputError(f"{key_variable} holds a line break or a character that no key has. Copy the key again.")

    headers: dict[str, Any] = {}
    if not is_openai(url):
        custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")]
        headers = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *filter(None, custom)], openai.omit)
        headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
    return openai.OpenAI(
        base_url=url,
        api_key=key or NO_KEY,
        default_headers={**headers, "Authorization": f"Bearer {key or NO_KEY}"},
        timeout=timeout,
        max_retries=retries,
        # A redirect would send the user's pictures on to a host they did not name.
        http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_local(url)),
    )


def check_url(url: str, flag: str = "--endpoint", key_variable: str = KEY_VARIABLE) -> str:
    """Returns the base URL. Refuses one with a password or a query, so that it is safe to record."""
    example = "Give the service's base URL, like http://localhost:8000/v1."
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError as error:
        raise InputError(f"{flag} is not a URL. {example}") from error
    if not valid:
        raise InputError(f"{flag} is not an http or https URL. {example}")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(f"{flag} holds a password or a query. Leave it out, and put the key in {key_variable}.")
    return parts.geturl().rstrip("/")


def is_local(url: str) -> bool:
    """Whether `url` is on this machine, so that its requests must not leave through the environment's proxy."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return f".{host}".endswith(".localhost")


def is_openai(url: str) -> bool:
    """Whether `url` is OpenAI's own API, or one of its regional hosts, over TLS."""
    parts = urlsplit(url)
    return parts.scheme == "https" and f".{parts.hostname}".endswith(f".{OPENAI_HOST}")


def describe_error(error: Exception, client: "OpenAI") -> str:
    """Returns the error as one line without the key, which some services echo in their refusals."""
    text = str(error) if client.api_key == NO_KEY else str(error).replace(client.api_key, "[key]")
    return " ".join(text.split())[:300]
