"""Who may talk to the studio: this user, from the studio's own page."""

import html
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BYTES = 256 * 2**20
WRONG_KEY = "The studio has a new address at each start. Open the one in its terminal, and your work will be there."
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Refuses requests without the secret key that starts each address, since loopback is open to every user.

    A cookie would not do, since browsers send it to every port of a host.
    """

    def __init__(self, app: ASGIApp, key: str) -> None:
        self.app, self.key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        if refusal := self._refusal(scope):
            await _answer(scope, *refusal)(scope, receive, send_with_headers)
        else:
            await self.app({**scope, "root_path": f"/{self.key}"}, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        # Any port passes, so that `ssh -L` can forward the studio to another.
        if (host := headers.get("host", "")).partition(":")[0] not in ("127.0.0.1", "localhost"):
            return 403, "The studio answers only at 127.0.0.1 or localhost."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "The studio answers only its own page."
        if not secrets.compare_digest(scope["path"][1:].partition("/")[0].encode(errors="replace"), self.key.encode()):
            return 403, WRONG_KEY
        if "transfer-encoding" in headers:
            return 411, "Uploads must state their length."
        if int(headers.get("content-length", 0)) > MOST_BYTES:
            return 413, f"The upload is past the limit of {MOST_BYTES // 2**20} MB. Scale it down first."
        return None


def _answer(scope: Scope, status: int, message: str) -> Response:
    """Words a refusal: as a page for a person who opened the address, and as JSON for a script."""
    if "text/html" not in Headers(scope=scope).get("accept", ""):
        return JSONResponse({"error": message}, status)
    head = '<!doctype html><meta name="color-scheme" content="dark"><title>keepform studio</title>'
    return HTMLResponse(f"{head}<h1>This address does not open the studio</h1><p>{html.escape(message)}</p>", status)
