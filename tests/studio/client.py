"""The studio's HTTP interface, as the page uses it."""

import http.client
import json
import secrets
import time
from types import SimpleNamespace
from urllib.parse import quote, urlsplit

from tests.studio import drawing

PATIENCE = 300  # seconds: only a hang reaches it, even when kernels must first compile


class Client:
    def __init__(self, studio):
        self.address = urlsplit(studio.url)

    def send(self, method, path, body=None, headers=None):
        headers = {"Content-Type": "application/json"} if isinstance(body, dict) else headers or {}
        connection = http.client.HTTPConnection(self.address.netloc, timeout=PATIENCE)
        path = path if path.startswith("/") else self.address.path + path
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        response = connection.getresponse()
        content = response.read()
        connection.close()
        parsed = json.loads(content) if response.getheader("Content-Type") == "application/json" else None
        return SimpleNamespace(status=response.status, content=content, json=parsed, headers=response.headers)

    def start(self, name, image=None):
        reply = self.send("POST", f"api/projects?name={quote(name)}", drawing.png(image or drawing.photo()))
        return Project(self, reply.json["id"])


class Project:
    def __init__(self, client, photo_id):
        self.client, self.id = client, photo_id

    def send(self, method, path, body=None):
        return self.client.send(method, f"api/projects/{self.id}{path}", body)

    def upload(self, name, image):
        return self.send("POST", f"/pictures?name={quote(name)}", drawing.png(image)).json["id"]

    def order(self, operation, settings, **images):
        inputs = {role: self.upload(f"{role}.png", image) for role, image in images.items()}
        order = {"id": secrets.token_hex(8), "tab": "0" * 16, "photo": self.id}
        return self.send("POST", "/jobs", order | {"operation": operation, "settings": settings, "inputs": inputs})

    def settled(self):
        """Every job, oldest first, once none is waiting or running."""
        for _ in range(PATIENCE * 20):
            jobs = self.send("GET", "/jobs").json
            if not any(job["state"] in ("waiting", "running") for job in jobs):
                return sorted(jobs, key=lambda job: job["created"])
            time.sleep(0.05)
        raise AssertionError(f"A job is stuck: {jobs}")

    def run(self, operation, settings, **images):
        reply = self.order(operation, settings, **images)
        assert reply.status == 200, reply.json
        return next(job for job in self.settled() if job["id"] == reply.json["id"])

    def file(self, picture):
        return self.send("GET", f"/pictures/{picture['id']}").content
