"""The queue alone, with work that waits for the test."""

import itertools
import threading

import pytest

from keepform.files.reading import read_picture
from keepform.progress import Step
from keepform.studio.jobs import Job, Queue
from keepform.studio.workspace import Workspace
from tests.studio import drawing
from tests.studio.client import PATIENCE


@pytest.fixture
def line(tmp_path):
    class Line:
        queue, ids = Queue(), itertools.count()
        project = Workspace(tmp_path).start("disc.png", drawing.png(drawing.photo()))

        def add(self, work):
            photo = self.project.picture(self.project.id)
            job = Job(id=f"{next(self.ids):016x}", tab="", operation="test", photo=photo, settings={}, inputs={})
            return self.queue.submit(self.project, job, work).id

        def states(self):
            """Of the jobs so far, once the worker is past them."""
            reached = threading.Event()
            self.add(lambda run: reached.set())
            assert reached.wait(PATIENCE)
            return [job.state for job in self.queue.since(self.project, 0)][:-1]

    yield Line()
    Line.queue.close()


def result(run):
    return "result.png", drawing.png(drawing.disc()), read_picture(drawing.disc())


@pytest.mark.parametrize("reports", [True, False])
def test_cancelled_work_stops_at_its_next_step_and_leaves_no_result(line, reports):
    started, cancelled, ran = threading.Event(), threading.Event(), []

    def slow(run):
        started.set()
        cancelled.wait(PATIENCE)
        if reports:
            run.progress(Step("Rendering", 1, 2))
            ran.append("past the step")
        return result(run)

    running, waiting, kept = line.add(slow), line.add(ran.append), line.add(result)
    started.wait(PATIENCE)
    for job in (running, waiting):
        line.queue.cancel(line.project, job)
    cancelled.set()
    assert line.states() == ["cancelled", "cancelled", "done"]
    assert ran == []
    assert [path.stem for path in line.project.folder.glob("jobs/*")] == [kept]
    assert line.queue.cancel(line.project, kept).state == "done"


def test_a_fault_in_one_job_does_not_stall_the_next(line):
    line.add(lambda run: 1 / 0)
    line.add(result)
    assert line.states() == ["failed", "done"]
