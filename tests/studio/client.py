"""The studio's HTTP interface, as the page uses it."""

import http.client
import json
import secrets
import time
from types import SimpleNamespace
from urllib.parse import quote, urlsplit

from tests.studio import drawing

PATIENCE = 300  # seconds: only a hang reaches it, even when kernels must first compile


def until(found):
    for _ in range(PATIENCE * 20):
        if value := found():
            return value
        time.sleep(0.05)
    raise AssertionError("It never happened.")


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

    def order(self, operation, settings, on=None, **given):
        """Each input is an image to upload, a picture's id or a drawing."""
        inputs = {
            role: one if isinstance(one, str | dict) else self.upload(f"{role}.png", one) for role, one in given.items()
        }
        order = {"id": secrets.token_hex(8), "tab": "0" * 16, "name": operation.title(), "photo": on or self.id}
        return self.send("POST", "/jobs", order | {"operation": operation, "settings": settings, "inputs": inputs})

    def jobs(self):
        return sorted(self.send("GET", "/jobs").json["jobs"], key=lambda job: job["created"])

    def settled(self):
        """Every job, oldest first, once none is waiting or running."""
        until(lambda: not any(job["state"] in ("waiting", "running") for job in self.jobs()))
        return self.jobs()

    def job(self, reply, test=lambda job: job["state"] not in ("waiting", "running")):
        """The job that a reply describes, once it passes the test."""
        assert reply.status == 200, reply.json
        return until(lambda: next((job for job in self.jobs() if job["id"] == reply.json["id"] and test(job)), None))

    def run(self, operation, settings, on=None, **given):
        return self.job(self.order(operation, settings, on, **given))

    def file(self, picture, format=None):
        return self.send("GET", f"/pictures/{picture['id']}" + (f"?format={format}" if format else "")).content
