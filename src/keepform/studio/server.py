"""Starting and stopping the studio."""

import contextlib
import html
import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict, Unpack

import uvicorn

from keepform.declarations.settings import Fitting
from keepform.errors import InputError
from keepform.files.atomic import write_file
from keepform.files.paths import PathLike
from keepform.files.reading import PictureSource, read_picture
from keepform.files.writing import png_bytes
from keepform.perception.hub import SEGMENTER
from keepform.results.owner import sealing_key
from keepform.studio.editor import Editor
from keepform.studio.guard import Guard
from keepform.studio.jobs import Queue
from keepform.studio.launch import Launch
from keepform.studio.routes import create_app
from keepform.studio.workspace import open_workspace

LOOPBACK = "127.0.0.1"


class Options(TypedDict, total=False):
    port: int  # default: any free one
    workspace: PathLike | None  # default: the platform's folder for user data
    preset: str | None
    fit_steps: int | None
    device: str | None
    segmenter: str
    backbone: PathLike | None
    adapters: PathLike | None
    quantize: str | None


@dataclass(frozen=True)
class Studio:
    url: str  # holds the key, so whoever has it can see the workspace
    workspace: Path


def serve(photo: PictureSource | None = None, *, browser: bool = True, **options: Unpack[Options]) -> None:
    """Opens the studio, on `photo` if given, and serves it until Ctrl-C."""
    with running(photo, **options) as studio, contextlib.suppress(KeyboardInterrupt):
        print(f"The studio is at {studio.url}\nYour work is kept in {studio.workspace}. Ctrl-C stops it.", flush=True)
        if browser:
            # By way of a private file: other users can read a browser's command line, and the key would be in it.
            threading.Thread(
                target=webbrowser.open, args=[(studio.workspace / "open.html").as_uri()], daemon=True
            ).start()
        while not threading.Event().wait(1):  # on Windows, Ctrl-C does not end a wait without a timeout
            pass


@contextlib.contextmanager
def running(photo: PictureSource | None = None, **options: Unpack[Options]) -> Iterator[Studio]:
    """Runs the studio in the background, for as long as the block lasts."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"Unexpected keyword arguments: {', '.join(sorted(unknown))}")
    launch, first = _launch(options), None if photo is None else _as_file(photo)
    with _listening(options.get("port", 0)) as listener, open_workspace(options.get("workspace")) as workspace:
        key, query = secrets.token_urlsafe(18), f"?photo={workspace.start(*first).id}" if first else ""
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/{key}/{query}"
        link = f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(url)}">'
        write_file(workspace.folder / "open.html", link.encode(), force=True)
        sealing_key()  # in a read-only home it is a temporary one, which the children must inherit
        queue, editor = Queue(), Editor(launch)
        app = Guard(create_app(workspace, queue, editor), key)
        config = uvicorn.Config(
            app, log_config=None, access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=2
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener]], name="keepform-http")
        thread.start()
        try:
            yield Studio(url, workspace.folder)
        finally:
            server.should_exit = True
            queue.stop()
            thread.join()
            editor.close()
            queue.join()
            (workspace.folder / "open.html").unlink(missing_ok=True)


def _launch(options: Options) -> Launch:
    if device := options.get("device"):
        from keepform.devices import pick_device

        pick_device(device)
    backbone, adapters = (_absolute(name) for name in (options.get("backbone"), options.get("adapters")))
    if not backbone and (adapters or options.get("quantize")):
        raise InputError(f"{'--adapters' if adapters else '--quantize'} needs a --backbone. Give one.")
    fitting = Fitting.checked(preset=options.get("preset"), fit_steps=options.get("fit_steps"))
    return Launch(fitting, device, options.get("segmenter", SEGMENTER), backbone, adapters, options.get("quantize"))


def _absolute(name: PathLike | None) -> str | None:
    """A hub id, or a folder spelled so that a copied command finds it from any other."""
    return None if name is None else str(Path(name).resolve() if Path(name).is_dir() else name)


def _as_file(photo: PictureSource) -> tuple[str, bytes]:
    picture = read_picture(photo)
    if isinstance(photo, str | os.PathLike):
        return picture.name, Path(photo).read_bytes()
    return f"{Path(picture.name).stem}.png", png_bytes(picture)


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise InputError(f"--port {port}: {reason}. Give another, or leave it out for any free one.") from error
