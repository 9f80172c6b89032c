"""Which commits have to be reverted to take back all that a member changed since some time."""

from collections import defaultdict
from collections.abc import Container
from datetime import datetime
from typing import Literal
from uuid import UUID

from shared.jobs.by_member import published_by
from shared.jobs.lookups import jobs_with_ids
from shared.jobs.model import Job
from shared.jobs.store import Jobs
from shared.jobs.undone import origin_of, published_undos
from shared.pages.store import pages_changed_by
from shared.site.mirror import Mirror
from shared.site.paths import INVENTORY, METADATA, is_page

Verb = Literal["made", "changed", "deleted", "undid"]


def changes_to_undo(store: Jobs, user_id: int, since: datetime) -> list[Job]:
    """Newest first.

    A change and its undos switch one thing on and off, so at most the latest of them is reverted.
    Otherwise, undoing a member's own undo would publish their change again.
    """
    theirs = {job.id: job for job in published_by(store, user_id, since)}
    switches: dict[UUID, list[tuple[Job, bool]]] = defaultdict(list)
    undos = jobs_with_ids(store, [undo_id for undo_id, _ in published_undos(store.engine)])
    everyones = theirs | {job.id: job for job in undos}
    for job in sorted(everyones.values(), key=published_at):
        origin, in_place = origin_of(store, job)
        switches[origin.id].append((job, in_place))

    found = []
    for origin_id, history in switches.items():
        as_others_left_it = [True, *(in_place for job, in_place in history if job.id not in theirs)]
        should_stand = origin_id not in theirs and as_others_left_it[-1]
        latest, stands = history[-1]
        if stands != should_stand:
            found.append(latest)
    return sorted(_with_traces(store, found, theirs), key=published_at, reverse=True)


def _with_traces(store: Jobs, changes: list[Job], theirs: Container[UUID]) -> list[Job]:
    """Without those to pages that they made and that are gone, which an undo would republish."""
    mirror = Mirror(store.engine)
    files = mirror.at(state.head).tree.keys() if (state := mirror.state()) else set()

    def has_left_nothing(job: Job) -> bool:
        if (set(job.work.publication.files) - {METADATA, INVENTORY}) & files:
            return False
        with store.engine.connect() as connection:
            pages = pages_changed_by(connection, job.id)
        return bool(pages) and all(page.deleted_at and page.job_id in theirs for page in pages)

    return [job for job in changes if not has_left_nothing(job)]


def published_at(job: Job) -> datetime:
    return job.stopped_at or job.created_at


def summary_of(job: Job) -> tuple[Verb, str]:
    """What it did, and to which file. The request is not quoted, because it may be private."""
    draft = job.work.draft
    files = [file for file in draft.changes if not file.path.startswith("thumbs/")]
    pages = [file for file in files if is_page(file.path)]
    named = [*(file.path for file in pages), draft.page, *(entry.path for entry in draft.entries)]
    path = next(filter(None, [*named, *job.work.publication.files]), job.commit or "")
    if job.work.target.undoes:
        return "undid", path
    if len(pages) == 1 and pages[0].exists != pages[0].existed:
        return "made" if pages[0].exists else "deleted", path
    return "changed", path
