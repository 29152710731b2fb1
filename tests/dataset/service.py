"""A loopback stand-in for an images endpoint, which records what it is asked and can be told to misbehave."""

import base64
import hashlib
import io
import json
import threading
from dataclasses import dataclass
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image


@dataclass
class Request:
    path: str
    headers: dict
    fields: dict


def png(image):
    image.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def picture_reply(image):
    return 200, {"data": [{"b64_json": base64.b64encode(png(image)).decode()}]}


def plain_picture(request):
    """A colour that stands for the request, so that equal requests, and only those, get equal pictures."""
    colour = hashlib.sha256(repr(sorted(request.fields.items())).encode()).digest()[:3]
    return picture_reply(Image.new("RGB", (32, 32), tuple(colour)))


class Service:
    """`answer` takes a Request and gives (status, body) or (status, body, headers), or None to hang up."""

    def __init__(self):
        self.requests, self.answer = [], plain_picture
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                service.requests.append(request := Request(self.path, headers, _fields(headers, body)))
                if (answer := service.answer(request)) is None:
                    return
                status, reply, *more = answer
                data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                self.send_response(status)
                for name, value in {"Content-Type": "application/json", "Retry-After": "0", **dict(*more)}.items():
                    self.send_header(name, value)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/v1"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    @property
    def flags(self):
        return ["--image-endpoint", self.url, "--image-model", "painter", *self.view_flags]

    @property
    def view_flags(self):
        return ["--view-endpoint", self.url, "--view-model", "turner"]


def _fields(headers, body):
    if not headers.get("content-type", "").startswith("multipart"):
        return json.loads(body or "{}")
    form = message_from_bytes(f"Content-Type: {headers['content-type']}\r\n\r\n".encode() + body)
    parts = {part.get_param("name", header="content-disposition"): part for part in form.get_payload()}
    values = {name: part.get_payload(decode=True) for name, part in parts.items()}
    return {name: value if parts[name].get_filename() else value.decode() for name, value in values.items()}
