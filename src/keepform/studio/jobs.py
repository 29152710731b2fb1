"""The jobs of every tab. Each has a thread, and they take turns within a lane."""

import contextlib
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from keepform.errors import InputError
from keepform.files.atomic import write_file
from keepform.files.picture import Picture
from keepform.progress import Progress, Step, silent
from keepform.results import Doubt
from keepform.studio.display import Area, changed_part, encoded
from keepform.studio.orders import Outline
from keepform.studio.wording import Problem, in_page_words, problem_of
from keepform.studio.workspace import Missing, Project, Stored, without_folders

MOST_WAITING = 200
DRAFT_SECONDS = 0.7  # between live previews, at least
QUESTIONS = ("select", "transform")  # their records are kept as an edit's are, since the history refers to them
ACTIVE = ("waiting", "running")


class Cancelled(Exception):
    """Raised through the work, from its progress listener."""


class Job(BaseModel):
    id: str
    tab: str
    name: str = ""
    operation: str
    photo: Stored
    settings: dict[str, Any]
    inputs: dict[str, Stored]
    command: str | None = None  # only an edit has one
    created: float = Field(default_factory=time.time)
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    lane: str = ""
    task: str = ""
    done: int = 0
    total: int = 0
    remarks: list[str] = []  # on the models it lacked. In records of earlier releases, also its report
    report: list[str] = []  # the result's, which ends with its doubts' texts
    doubts: list[Doubt] = []
    drafts: int = 0  # live previews so far, of a fit or a sampler
    patch: Area | None = None  # where the preview is the result itself, which is still being stored
    outline: Outline | None = None  # of what a click would select
    result: Stored | None = None
    problem: Problem | None = None
    revision: int = 0


class News(BaseModel):
    jobs: list[Job]  # of one project, changed since a revision
    ahead: dict[str, Job]  # by lane, whose turn it is, in any project


class Relay:
    """The listener of a scene or an analysis that outlives its job. It passes steps to the job now in its lane."""

    listener: Progress = staticmethod(silent)

    def __call__(self, step: Step) -> None:
        self.listener(step)


class Run:
    """A job's way to tell the page how it is going. Each call raises if the job was cancelled."""

    def __init__(self, queue: "Queue", project: Project, job: Job, work: "Work") -> None:
        self.project, self.job, self._queue, self._draft_due = project, job, queue, 0.0
        self.draft: bytes | None = None  # the latest live preview, which goes when the run does
        self.thread = threading.Thread(target=queue.perform, args=[self, work], name="keepform-job")

    @contextlib.contextmanager
    def turn(self, lane: str) -> Iterator[None]:
        """Waits for the jobs that joined this lane earlier."""
        with self._queue.in_line(self.job, lane):
            self.update(state="running")
            yield

    def progress(self, step: Step) -> None:
        if not step.total:
            self.update(remarks=[*self.job.remarks, in_page_words(step.task)])
            return
        self.update(task=step.task, done=step.done, total=step.total)
        if step.preview and (started := time.monotonic()) >= self._draft_due:
            self.draft = encoded(Picture(step.preview()), 512)
            self.update(drafts=self.job.drafts + 1)
            self._draft_due = started + max(DRAFT_SECONDS, 12 * (time.monotonic() - started))  # a small share

    def show(self, before: Picture, after: Picture) -> None:
        """Lets the page draw an edit's final pixels while its PNG is encoded, which can take longer than the edit."""
        if part := changed_part(before, after):
            area, self.draft = part
            self.update(patch=area)

    def finish(self, result: Stored) -> None:
        with self._queue.changes:  # so that a job is on disk exactly if the page is told that it is done
            if (self.job.command or self.job.operation in QUESTIONS) and self.job.state in ACTIVE:
                record = self.job.model_copy(update={"state": "done", "result": result}).model_dump_json()
                write_file(self.project.folder / "jobs" / f"{self.job.id}.json", record.encode(), force=True)
            self.update(state="done", result=result)

    def update(self, **changes: Any) -> None:
        if not self._queue.change(self.job, **changes):
            raise Cancelled


Work = Callable[[Run], None]


class Queue:
    def __init__(self) -> None:
        self.changes = threading.Condition()  # guards all of the below, and is notified of every change
        self._jobs: dict[str, dict[str, Job]] = {}  # by project and id
        self._lanes: dict[str, list[Job]] = defaultdict(list)
        self._runs: list[Run] = []  # whose threads have not ended
        self._revision, self._stopping = 0, False

    def submit(self, project: Project, job: Job, work: Work) -> Job:
        """Starts a job on its own thread, unless it was sent before."""
        with self.changes:
            if job.id not in (jobs := self._of(project)):
                if self._stopping:
                    raise InputError("The studio is stopping.")
                if len(self._runs) >= MOST_WAITING:
                    raise InputError(f"{MOST_WAITING} edits are already waiting. Let them finish, or cancel them.")
                jobs[job.id] = job
                self.change(job)
                self._runs.append(run := Run(self, project, job, work))
                run.thread.start()
            return jobs[job.id].model_copy()

    def since(self, project: Project, revision: int, patience: float = 0) -> News:
        """Returns the jobs that changed after a revision, waiting up to `patience` seconds for one."""
        with self.changes:
            jobs = self._of(project).values()
            self.changes.wait_for(lambda: self._stopping or any(job.revision > revision for job in jobs), patience)
            if self._stopping:  # told that its jobs are cancelled, the page would take them out of its history
                return News(jobs=[], ahead={})
            return News(
                jobs=[job.model_copy() for job in jobs if job.revision > revision],
                ahead={lane: line[0].model_copy() for lane, line in self._lanes.items() if line},
            )

    def draft(self, project: Project, job_id: str) -> bytes:
        with self.changes:
            for run in self._runs:
                if (run.project.id, run.job.id) == (project.id, job_id) and run.draft:
                    return run.draft
        raise Missing("That job has no live preview.")

    def cancel(self, project: Project, job_id: str) -> Job:
        """Marks a job as cancelled. Its work stops at its next step. A finished job stays as it is."""
        with self.changes:
            if (job := self._of(project).get(job_id)) is None:
                raise Missing("There is no such job.")
            self.change(job, state="cancelled")
            return job.model_copy()

    def change(self, job: Job, **changes: Any) -> bool:
        """Updates a job and wakes the waiting polls. Returns False, and changes nothing, if the job has ended."""
        with self.changes:
            if job.state not in ACTIVE:
                return False
            self._revision += 1
            for name, value in (changes | {"revision": self._revision}).items():
                setattr(job, name, value)
            self.changes.notify_all()
            return True

    @contextlib.contextmanager
    def in_line(self, job: Job, lane: str) -> Iterator[None]:
        """Joins a lane, and waits until the job is first in it or has ended."""
        with self.changes:
            (line := self._lanes[lane]).append(job)
            self.change(job, state="waiting", lane=lane, task="")
            self.changes.wait_for(lambda: line[0] is job or job.state not in ACTIVE)
        try:
            yield
        finally:
            with self.changes:
                line.remove(job)
                self.changes.notify_all()

    def perform(self, run: Run, work: Work) -> None:
        try:
            work(run)
            self.change(run.job, state="done")
        except Cancelled:
            pass
        except InputError as error:
            message = without_folders(str(error), run.project.folder.parent)
            self.change(run.job, state="failed", problem=problem_of(message))
        except Exception as error:  # one faulty job must not stall the rest
            logging.getLogger(__name__).exception("%s failed", run.job.operation)
            message = f"{type(error).__name__}: {error}. The terminal has details."
            self.change(run.job, state="failed", problem=Problem(error=message))
        finally:
            with self.changes:
                self._runs.remove(run)

    def forget(self, project: Project) -> None:
        """Cancels a project's jobs, and returns once nothing can write to its folder."""
        with self.changes:
            for job in self._jobs.pop(project.id, {}).values():
                self.change(job, state="cancelled")
        self.join(project)

    def stop(self) -> None:
        with self.changes:
            self._stopping = True
            for run in self._runs:
                self.change(run.job, state="cancelled")
            self.changes.notify_all()

    def join(self, project: Project | None = None) -> None:
        with self.changes:
            threads = [run.thread for run in self._runs if project is None or run.project.id == project.id]
        for thread in threads:
            thread.join()

    def _of(self, project: Project) -> dict[str, Job]:
        if project.id not in self._jobs:
            jobs = self._jobs[project.id] = {}
            self._revision += 1
            for path in project.folder.glob("jobs/*.json"):
                with contextlib.suppress(ValidationError):  # a damaged record costs its own result only
                    job = Job.model_validate_json(path.read_bytes())
                    jobs[job.id] = job.model_copy(update={"revision": self._revision})
        return self._jobs[project.id]
