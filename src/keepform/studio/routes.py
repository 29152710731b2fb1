"""The HTTP interface that the page uses."""

import contextlib
import json
import mimetypes
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from keepform.errors import InputError
from keepform.files.masks import marked
from keepform.files.reading import read_picture
from keepform.files.writing import png_bytes
from keepform.studio import guard
from keepform.studio.display import media_type, shown_copy
from keepform.studio.editor import Editor
from keepform.studio.jobs import Job, Queue
from keepform.studio.orders import Order, Prompt
from keepform.studio.selector import Selector
from keepform.studio.workspace import Missing, Project, Stored, Workspace, write_file

STATIC = Path(__file__).with_name("static")
MASK_NAME = "mask.png"  # as the page names those that it draws
UNCHANGING = {"Cache-Control": "private, max-age=86400, immutable"}  # a picture's id is its content's hash


async def _body(request: Request) -> bytes:
    return await request.body()


def _project(request: Request, project_id: str) -> Project:
    return request.app.state.workspace.project(project_id)


Upload = Annotated[bytes, Depends(_body)]
InProject = Annotated[Project, Depends(_project)]


def create_app(workspace: Workspace, queue: Queue, editor: Editor, selector: Selector) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.workspace = workspace
    app.add_exception_handler(InputError, _refused)
    app.add_exception_handler(RequestValidationError, _refused)

    @app.get("/api/studio")
    def describe() -> dict[str, Any]:
        launch = editor.launch
        return {
            "photos": workspace.photos(),
            "mostBytes": guard.MOST_BYTES,
            "backbone": bool(launch.backbone),
            "adapters": bool(launch.adapters),
        }

    @app.post("/api/projects")
    def start_project(name: str, content: Upload) -> Stored:
        project = workspace.start(name, content)
        return project.picture(project.id)

    for router in (_projects(workspace, queue), _pictures(selector), _jobs(queue, editor)):
        app.include_router(router, prefix="/api/projects/{project_id}")
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry can say otherwise, and modules then do not load
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


def _projects(workspace: Workspace, queue: Queue) -> APIRouter:
    router = APIRouter()

    @router.get("")
    def open_project(project: InProject) -> dict[str, Any]:
        page = None
        with contextlib.suppress(FileNotFoundError, ValueError):
            page = json.loads(project.page.read_bytes())
        return {"photo": project.picture(project.id), "page": page}

    @router.put("/page")
    def keep_page(project: InProject, page: Annotated[dict[str, Any], Body()]) -> None:
        write_file(project.page, json.dumps(page).encode())

    @router.delete("")
    def delete_project(project: InProject) -> None:
        queue.forget(project)
        workspace.delete(project)

    return router


def _pictures(selector: Selector) -> APIRouter:
    router = APIRouter(prefix="/pictures")

    @router.post("")
    def upload(project: InProject, name: str, content: Upload) -> Stored:
        return _add_mask(project, content) if name == MASK_NAME else project.add(name, content)

    @router.get("/{picture_id}")
    def download(project: InProject, picture_id: str) -> FileResponse:
        stored = project.picture(picture_id)
        return FileResponse(project.path(stored), filename=stored.name, media_type="application/octet-stream")

    @router.get("/{picture_id}/{size}")
    def show(project: InProject, picture_id: str, size: Literal["small", "screen", "full"]) -> Response:
        content = shown_copy(project, project.picture(picture_id), size).read_bytes()
        return Response(content, media_type=media_type(content), headers=UNCHANGING)

    @router.post("/{picture_id}/embedding")
    def embed(project: InProject, picture_id: str) -> None:
        selector.select(project.path(project.picture(picture_id)), None)

    @router.post("/{picture_id}/selection")
    def select(project: InProject, picture_id: str, prompt: Prompt) -> Stored:
        return _add_mask(project, selector.select(project.path(project.picture(picture_id)), prompt))

    return router


def _add_mask(project: Project, content: bytes) -> Stored:
    """Marked where it needs to be, so that a copied command reads it as the studio does."""
    stored = project.add(MASK_NAME, content)
    picture = read_picture(project.path(stored))
    if (certain := marked(picture)) is picture:
        return stored
    return project.add(MASK_NAME, png_bytes(certain, generated=False), certain)


def _jobs(queue: Queue, editor: Editor) -> APIRouter:
    router = APIRouter(prefix="/jobs")

    @router.post("")
    def submit(project: InProject, order: Order) -> Job:
        return queue.submit(project, *editor.plan(project, order))

    @router.get("")
    def changed(project: InProject, since: int = 0) -> list[Job]:
        return queue.since(project, since)

    @router.post("/{job_id}/cancel")
    def cancel(project: InProject, job_id: str) -> Job:
        return queue.cancel(project, job_id)

    @router.get("/{job_id}/{kind}")
    def glimpse(project: InProject, job_id: str, kind: Literal["draft", "preview"]) -> Response:
        if (content := queue.glimpses.get((job_id, kind))) is None:
            raise Missing(f"That job has no {kind}.")
        return Response(content, media_type=media_type(content))

    return router


def _refused(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        return JSONResponse(
            {"error": f"The request's {problem['loc'][-1]} is missing or malformed. Reload the page."}, 400
        )
    return JSONResponse({"error": str(error)}, 404 if isinstance(error, Missing) else 400)
