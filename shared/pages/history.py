"""A page's versions as people see them: numbered from its first, with who asked for each.

It quotes no request, which may have been made in private.
"""

from typing import NamedTuple
from uuid import UUID

from shared.jobs.lookups import jobs_with_ids
from shared.jobs.model import Job
from shared.jobs.store import Jobs
from shared.messages import say
from shared.pages.model import Page, Version
from shared.pages.store import versions_of
from shared.pages.titles import titles_now
from shared.site.summary import name_of

FILES_NAMED = 3


class Step(NamedTuple):
    # 1 for the page's first version.
    place: int
    version: Version
    # None for a push by hand.
    job: Job | None
    what: str

    @property
    def who(self) -> str:
        if self.job is None:
            return say("history.by_hand")
        asker = self.job.work.request.asker
        return (asker.name or say("history.a_member")) if asker else say("history.the_host")


def history_of(store: Jobs, page_id: UUID, count: int, start: int | None = None) -> list[Step]:
    """Newest first, from the place `start` if it is given."""
    with store.engine.connect() as connection:
        versions = versions_of(connection, page_id)[::-1]
    shown = list(enumerate(versions, 1))[:start][-count:]
    jobs = {job.id: job for job in jobs_with_ids(store, {v.job_id for _, v in shown if v.job_id})}
    steps = []
    for place, version in reversed(shown):
        job = jobs.get(version.job_id) if version.job_id else None
        before = versions[place - 2] if place > 1 else None
        steps.append(Step(place, version, job, _what(store, version, before, job)))
    return steps


def version_at(store: Jobs, page_id: UUID, place: int) -> Version | None:
    with store.engine.connect() as connection:
        versions = versions_of(connection, page_id)
    return versions[-place] if 1 <= place <= len(versions) else None


def owner_of(page: Page) -> str:
    return (page.owner_name or say("history.a_member")) if page.owner_id else say("history.admins")


def _what(store: Jobs, version: Version, before: Version | None, job: Job | None) -> str:
    if before is None:
        return say("history.made" if job else "history.found")
    if not version.exists:
        return say("history.removed")
    if not before.exists:
        return say("history.brought_back")
    if before.path != version.path:
        return say("history.moved")
    if job is None:
        return say("history.changed_by_hand")
    target = job.work.target
    if target.undoes:
        return say("history.undid")
    if target.page_action:
        return say(f"history_action.{target.page_action.kind}")
    if not (files := [path for path in job.work.publication.files if path.startswith("src/")]):
        return say("history.card")
    # An erased job has no titles.
    titles = job.work.draft.titles or titles_now(store.engine)
    names = list(dict.fromkeys(name_of(path, titles) for path in files))
    more = "…" if names[FILES_NAMED:] else ""
    return say("history.changed", files=", ".join(names[:FILES_NAMED]) + more)
