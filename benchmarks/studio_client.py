"""The requests of the studio's page, by which `operations.py` times it."""

import json
import secrets
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

POLL_SECONDS = 0.05


class Page:
    """What the studio's page sends about one photo."""

    def __init__(self, url: str) -> None:
        base, _, self.photo = url.partition("?photo=")
        self.url, self.opener = f"{base}api/projects/{self.photo}", build_opener(ProxyHandler({}))

    def send(self, path: str, body: dict[str, Any] | bytes | None = None) -> bytes:
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        with self.opener.open(Request(self.url + path, data, {"Content-Type": "application/json"})) as response:
            return response.read()

    def upload(self, path: Path) -> str:
        return json.loads(self.send(f"/pictures?name={quote(path.name)}", path.read_bytes()))["id"]

    def submit(self, operation: str, inputs: dict[str, str], on: str | None = None, **settings: Any) -> str:
        order = {"id": secrets.token_hex(8), "tab": "0" * 16, "photo": on or self.photo, "inputs": inputs}
        return json.loads(self.send("/jobs", order | {"operation": operation, "settings": settings}))["id"]

    def run(self, operation: str, inputs: dict[str, str], on: str | None = None, **settings: Any) -> str | None:
        """The result's id."""
        job_id, revision = self.submit(operation, inputs, on, **settings), 0
        while True:
            for job in json.loads(self.send(f"/jobs?since={revision}&wait=true"))["jobs"]:
                revision = max(revision, job["revision"])
                if job["id"] == job_id and job["problem"]:
                    raise SystemExit(job["problem"]["error"])
                if job["id"] == job_id and job["state"] == "done":
                    return job["result"] and job["result"]["id"]
            time.sleep(POLL_SECONDS)
