"""The HTTP interface that the page uses."""

import contextlib
import mimetypes
import threading
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from keepform.errors import InputError
from keepform.results.sealing import key_of
from keepform.runner import operation_named, operation_names
from keepform.studio import guard
from keepform.studio.display import media_type, shown_copy
from keepform.studio.drawings import stored_drawing
from keepform.studio.editor import Editor
from keepform.studio.exports import Format, exported, zipped
from keepform.studio.jobs import Job, News, Queue
from keepform.studio.orders import Drawing, Order
from keepform.studio.rendering import load_kernels
from keepform.studio.selector import load_models
from keepform.studio.wording import problem_of
from keepform.studio.workspace import Missing, Project, Stored, Workspace, without_folders

STATIC = Path(__file__).with_name("static")
FILE = "application/octet-stream"
PATIENCE = 0.5  # seconds that a poll may wait for news. Tabs share six connections, so none holds one for long
UNCHANGING = {"Cache-Control": "private, max-age=86400, immutable"}  # a picture's id is its content's hash


class _Page(StaticFiles):
    """The page's files. Browsers may cache all but its HTML, since their address is new at each start."""

    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        if Path(full_path).suffix != ".html":  # a stale address must be told so
            response.headers.update(UNCHANGING)
        return response


async def _body(request: Request) -> bytes:
    return await request.body()


def _project(request: Request, project_id: str) -> Project:
    return request.app.state.workspace.project(project_id)


Upload = Annotated[bytes, Depends(_body)]
InProject = Annotated[Project, Depends(_project)]


def create_app(workspace: Workspace, queue: Queue, editor: Editor) -> FastAPI:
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
            "defaults": {name: operation_named(name).recipe.defaults() for name in operation_names()},
        }

    @app.post("/api/readiness")
    def get_ready() -> None:
        """Loads what the first click and the first edit of any photo would wait for."""
        threading.Thread(target=_load_ahead, args=[editor], name="keepform-readiness").start()

    @app.post("/api/projects")
    def start_project(name: str, content: Upload) -> Stored:
        project = workspace.start(name, content)
        return project.picture(project.id)

    for router in (_projects(workspace, queue), _pictures(queue), _jobs(queue, editor)):
        app.include_router(router, prefix="/api/projects/{project_id}")
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry can say otherwise, and modules then do not load
    app.mount("/", _Page(directory=STATIC, html=True))
    return app


def _load_ahead(editor: Editor) -> None:
    with contextlib.suppress(InputError):  # a click reports the same fault
        load_models(editor.launch)
    load_kernels()


def _projects(workspace: Workspace, queue: Queue) -> APIRouter:
    router = APIRouter()

    @router.get("")
    def open_project(project: InProject) -> dict[str, Any]:
        return {"photo": project.picture(project.id), "page": project.page()}

    @router.put("/page")
    def keep_page(project: InProject, page: Annotated[dict[str, Any], Body()]) -> None:
        project.keep_page(page)

    @router.delete("")
    def delete_project(project: InProject) -> None:
        queue.forget(project)
        workspace.delete(project)

    return router


def _pictures(queue: Queue) -> APIRouter:
    router = APIRouter()

    @router.post("/pictures")
    def upload(project: InProject, name: str, content: Upload) -> Stored:
        return project.add(name, content)

    @router.post("/masks")
    def draw_mask(project: InProject, drawing: Drawing) -> Stored:
        return stored_drawing(project, drawing)

    @router.get("/zip")
    def download_all(project: InProject, picture: Annotated[list[str], Query()], format: Format) -> Response:
        pictures = [project.picture(each) for each in picture]
        return Response(zipped(project, pictures, format, queue.since(project, 0).jobs), media_type=FILE)

    @router.get("/pictures/{picture_id}")
    def download(project: InProject, picture_id: str, format: Format | None = None) -> Response:
        """Returns a picture in that format, or else its file as it is kept."""
        stored = project.picture(picture_id)
        if format is None:
            return FileResponse(project.path(stored), filename=stored.name, media_type=FILE)
        return Response(exported(project, stored, format, queue.since(project, 0).jobs), media_type=FILE)

    @router.get("/pictures/{picture_id}/{size}")
    def show(project: InProject, picture_id: str, size: Literal["small", "screen", "full"]) -> Response:
        content = shown_copy(project, project.picture(picture_id), size).read_bytes()
        return Response(content, media_type=media_type(content), headers=UNCHANGING)

    @router.post("/pictures/{picture_id}/readiness")
    def get_ready(project: InProject, picture_id: str) -> None:
        """Does what the first edit of this picture would wait for."""
        load_kernels()
        key_of(project.pixels(project.picture(picture_id)))

    return router


def _jobs(queue: Queue, editor: Editor) -> APIRouter:
    router = APIRouter(prefix="/jobs")

    @router.post("")
    def submit(project: InProject, order: Order) -> Job:
        return queue.submit(project, *editor.plan(project, order))

    @router.get("")
    def changed(project: InProject, since: int = 0, wait: bool = False) -> News:
        return queue.since(project, since, PATIENCE * wait)

    @router.post("/{job_id}/cancel")
    def cancel(project: InProject, job_id: str) -> Job:
        return queue.cancel(project, job_id)

    @router.get("/{job_id}/draft")
    def draft(project: InProject, job_id: str) -> Response:
        content = queue.draft(project, job_id)
        return Response(content, media_type=media_type(content))

    return router


def _refused(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        message = f"The request's {error.errors()[0]['loc'][-1]} is missing or malformed. Reload the page."
    else:
        message = without_folders(str(error), request.app.state.workspace.folder)
    return JSONResponse(problem_of(message).model_dump(), 404 if isinstance(error, Missing) else 400)
