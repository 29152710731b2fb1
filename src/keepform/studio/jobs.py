"""The queue. Jobs run one at a time on one thread, because scene work sets torch's thread count."""

import contextlib
import itertools
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from keepform.errors import InputError
from keepform.files.picture import Picture
from keepform.progress import Step
from keepform.studio.display import encoded
from keepform.studio.workspace import Missing, Project, Stored, write_file

MOST_WAITING = 200
DRAFT_SECONDS = 0.7  # between live previews, at least
ACTIVE = ("waiting", "running")


class Cancelled(Exception):
    """Raised through the work, from its progress listener."""


class Job(BaseModel):
    id: str
    tab: str
    operation: str
    photo: Stored
    settings: dict[str, Any]
    inputs: dict[str, Stored]
    command: str | None = None
    created: float = Field(default_factory=time.time)
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    task: str = ""
    done: int = 0
    total: int = 0
    remarks: list[str] = []
    drafts: int = 0  # live previews so far, of a fit or a sampler
    previewed: bool = False  # whether the quick version of the edit is there
    result: Stored | None = None
    error: str | None = None
    revision: int = 0


class Run:
    """A job's way to tell the page how it is going. Each call raises if the job was cancelled."""

    def __init__(self, queue: "Queue", project: Project, job: Job) -> None:
        self.project, self.job, self._queue, self._draft_due = project, job, queue, 0.0

    def progress(self, step: Step) -> None:
        if not step.total:
            self.update(remarks=[*self.job.remarks, step.task])
            return
        self.update(task=step.task, done=step.done, total=step.total)
        if step.preview and (started := time.monotonic()) >= self._draft_due:
            self._queue.glimpses[self.job.id, "draft"] = encoded(Picture(step.preview()), 512)
            self.update(drafts=self.job.drafts + 1)
            self._draft_due = started + max(DRAFT_SECONDS, 12 * (time.monotonic() - started))  # a small share

    def preview(self, picture: Picture) -> None:
        self._queue.glimpses[self.job.id, "preview"] = encoded(picture)
        self.update(previewed=True)

    def update(self, **changes: Any) -> None:
        if not self._queue.change(self.job, **changes):
            raise Cancelled


Work = Callable[[Run], tuple[str, bytes, Picture] | None]  # a result's name, file and pixels


class Queue:
    def __init__(self) -> None:
        self.glimpses: dict[tuple[str, str], bytes] = {}  # by job and kind
        self._jobs: dict[str, dict[str, Job]] = {}  # by project and id
        self._lock, self._revisions = threading.RLock(), itertools.count(1)
        self._worker = ThreadPoolExecutor(1, "keepform-studio")

    def submit(self, project: Project, job: Job, work: Work) -> Job:
        with self._lock:
            jobs = self._of(project)
            if job.id in jobs:
                raise InputError("That job was already sent. Try the edit again.")
            if sum(other.state in ACTIVE for other in jobs.values()) >= MOST_WAITING:
                raise InputError(f"{MOST_WAITING} edits are already waiting. Let them finish, or cancel them.")
            jobs[job.id] = job
            self.change(job)
            self._worker.submit(self._run, Run(self, project, job), work)
            return job.model_copy()

    def since(self, project: Project, revision: int) -> list[Job]:
        with self._lock:
            return [job.model_copy() for job in self._of(project).values() if job.revision > revision]

    def cancel(self, project: Project, job_id: str) -> Job:
        """Takes effect here at once; the work stops at its next step. A finished job stays as it is."""
        with self._lock:
            if (job := self._of(project).get(job_id)) is None:
                raise Missing("There is no such job.")
            self.change(job, state="cancelled")
            return job.model_copy()

    def change(self, job: Job, **changes: Any) -> bool:
        """False if the job has ended, and so cannot change."""
        with self._lock:
            if job.state not in ACTIVE:
                return False
            for name, value in (changes | {"revision": next(self._revisions)}).items():
                setattr(job, name, value)
            return True

    def forget(self, project: Project) -> None:
        with self._lock:
            for job in self._jobs.pop(project.id, {}).values():
                self.change(job, state="cancelled")

    def close(self) -> None:
        with self._lock:
            for jobs in self._jobs.values():
                for job in jobs.values():
                    self.change(job, state="cancelled")
        self._worker.shutdown()

    def _run(self, run: Run, work: Work) -> None:
        try:
            run.update(state="running")
            made = work(run)
            run.update()
            result = run.project.add(*made) if made else None
            with self._lock:  # so that a job is on disk exactly if the page is told that it is done
                if result and run.job.state in ACTIVE:
                    record = run.job.model_copy(update={"state": "done", "result": result}).model_dump_json()
                    write_file(run.project.folder / "jobs" / f"{run.job.id}.json", record.encode())
                run.update(state="done", result=result)
        except Cancelled:
            pass
        except InputError as error:
            self.change(run.job, state="failed", error=run.project.without_folders(str(error)))
        except Exception as error:  # one faulty job must not stall the rest
            logging.getLogger(__name__).exception("%s failed", run.job.operation)
            self.change(run.job, state="failed", error=f"{type(error).__name__}: {error}. The terminal has details.")

    def _of(self, project: Project) -> dict[str, Job]:
        if project.id not in self._jobs:
            jobs = self._jobs[project.id] = {}
            for path in project.folder.glob("jobs/*.json"):
                with contextlib.suppress(ValidationError):  # a damaged record costs its own result only
                    job = Job.model_validate_json(path.read_bytes())
                    jobs[job.id] = job.model_copy(update={"revision": next(self._revisions)})
        return self._jobs[project.id]
