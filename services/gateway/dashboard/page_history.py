"""What has been done to a page: by jobs, and by people's own pushes."""

import contextlib
import itertools
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from services.gateway.reports.figures import OPERATOR, person
from shared.jobs.lookups import changes_to
from shared.jobs.model import Job
from shared.jobs.store import Jobs
from shared.jobs.undone import undone_since
from shared.pages import history as versions
from shared.pages.model import Page
from shared.site.mirror import Commit
from shared.site.paths import is_page

SHOWN = 40


class PastChange(NamedTuple):
    at: datetime
    commit: str
    what: str
    who: str
    # None for a commit that someone pushed themselves.
    job: Job | None = None
    undone: bool = False
    # The version's place in its page's history, and its number if it can be restored.
    place: int | None = None
    version: int | None = None

    @property
    def added_a_page(self) -> bool:
        changes = self.job.work.draft.changes if self.job else []
        return any(is_page(file.path) and file.exists and not file.existed for file in changes)


def history_of_page(
    store: Jobs, log: list[Commit], page: Page, start: int | None
) -> list[PastChange]:
    """Newest first. It follows moves, and has changes to the files that the page loads."""
    steps, history = versions.history_of(store, page.id, SHOWN, start), []
    undone = _undone(store, [step.job for step in steps if step.job])
    for step in steps:
        version = step.version
        if step.job:
            past = _by_job(step.job, undone)
        elif commit := _pushed(log, version.commit, version.path):
            past = PastChange(version.at, commit.hash, commit.subject, commit.author)
        else:
            past = PastChange(version.at, version.commit, step.what.capitalize(), "Someone")
        number = version.number if version.exists else None
        history.append(past._replace(place=step.place, version=number))
    return history


def history_of_file(store: Jobs, log: list[Commit], path: str) -> list[PastChange]:
    """Newest first. For the hub, which is nobody's page and has no versions."""
    published = changes_to(store, path, SHOWN)
    undone = _undone(store, published)
    history = [_by_job(job, undone) for job in published]
    ours = [change.commit for change in history]
    for commit in log:
        if path in commit.files and not any(full.startswith(commit.hash) for full in ours):
            # Git allows dates that Python does not.
            with contextlib.suppress(ValueError):
                at = datetime.strptime(commit.date, "%Y-%m-%d %H:%M:%S %z")
                history.append(PastChange(at, commit.hash, commit.subject, commit.author))
    return sorted(history, key=lambda change: change.at, reverse=True)[:SHOWN]


def owner_name(page: Page) -> str:
    return person(page.owner_id, page.owner_name) if page.owner_id else "The admins"


def _undone(store: Jobs, published: list[Job]) -> set[UUID]:
    return undone_since(store.engine, min(job.number for job in published)) if published else set()


def _by_job(job: Job, undone: set[UUID]) -> PastChange:
    asker, at = job.work.request.asker, job.stopped_at or job.created_at
    who = person(asker.user_id, asker.name) if asker else OPERATOR
    return PastChange(at, job.commit or "", job.text, who, job, job.id in undone)


def _pushed(log: list[Commit], head: str, path: str) -> Commit | None:
    """A version has the head at which it was seen, and the push may be some commits before that."""
    since = list(itertools.dropwhile(lambda commit: not head.startswith(commit.hash), log))
    # A migrated page's first version is the parent of a commit.
    return next((commit for commit in since[head.endswith("^") :] if path in commit.files), None)
