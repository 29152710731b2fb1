"""The edits that lead from a project's photo to one of its results, as `keepform replay` takes them."""

import base64
import contextlib
from collections.abc import Mapping

from pydantic import ValidationError

from keepform.files.atomic import write_file
from keepform.results.reading import read_record
from keepform.results.record import Link, Private, Sealed, reference_to, sealed_chain
from keepform.results.sealing import key_of
from keepform.studio.jobs import Job
from keepform.studio.workspace import Project, Stored

DRAWN = ("sketch", "edges")  # the user has no file of these, so a chain holds them whole, as it does masks
MOST_DRAWN_BYTES = 2**20  # past this, one is only named: Pillow reads no more than 64 MB of a PNG's text


def chain_to(project: Project, result: Stored, makers: Mapping[str, Job]) -> Sealed | None:
    """Seals the edits that led to `result`, or returns None for a single one. `makers` are jobs by result id."""
    links: list[Link] = []
    while job := makers.get(result.id):
        pictures = {"photo": job.photo, **job.inputs}
        edited = [one for role, one in pictures.items() if role not in DRAWN]
        first = next((one for one in edited if one.id == project.id), job.photo)  # or else a dropped composite
        result = next((one for one in edited if one.id in makers), first)
        link = link_of(project, job)
        link.follows = [role for role, one in pictures.items() if one.id == result.id]
        for role in link.follows:
            link.private.inputs.pop(role, None)
        if "photo" not in link.follows:
            link.photo = reference_to(project.pixels(job.photo))
        links.insert(0, link)
    if len(links) < 2:
        return None
    return sealed_chain(links, project.pixels(result))


def link_of(project: Project, job: Job) -> Link:
    """Returns the job's opened recipe. It is cached on disk, since opening one decodes its photo."""
    path = project.folder / "links" / f"{job.id}.json"
    with contextlib.suppress(OSError, ValidationError):
        return Link.model_validate_json(path.read_bytes())
    assert job.result
    stored = read_record(project.path(job.result))
    private = stored.opened(key_of(project.pixels(job.photo))) if stored.source else Private()
    assert private
    for role in job.inputs.keys() & DRAWN:
        if len(content := project.path(job.inputs[role]).read_bytes()) <= MOST_DRAWN_BYTES:
            private.inputs.pop(role, None)
            private.masks[role] = base64.b64encode(content).decode()
    link = Link(record=stored.record.model_copy(update={"sealed": None}), private=private, follows=[])
    write_file(path, link.model_dump_json().encode(), force=True)
    return link
