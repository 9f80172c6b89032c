"""What the stages of a remix, and its button, need to know of the original."""

from uuid import UUID

from sqlalchemy import Connection

from shared.db.tables import jobs
from shared.jobs.model import OPEN, Job, State
from shared.jobs.permissions import refuse
from shared.jobs.run import Outcome, Run
from shared.jobs.store import Jobs
from shared.messages import say
from shared.pages.model import Page
from shared.pages.store import page_at, pages_changed_by, pages_with_ids, versions_of


def original_of(run: Run) -> Page | None:
    """Its row as it is now. None if the job makes no remix."""
    if not (page_id := run.work.new_page.remix_of):
        return None
    with run.jobs.engine.connect() as connection:
        return next(iter(pages_with_ids(connection, [page_id])), None)


def page_shown_by(connection: Connection, job: Job) -> Page | None:
    """The page on a job's card, wherever it is now. Its path may be another page's by then."""
    work = job.work
    path = work.draft.page or next(iter(work.target.pages), "")
    path = next((entry.path for entry in work.draft.entries if entry.moved_to == path), path)
    known = [work.target.locked] if work.target.locked else work.publication.pages
    pages = pages_changed_by(connection, job.id) or pages_with_ids(connection, known)

    def has_been_there(page: Page) -> bool:
        return path in (page.path, *(each.path for each in versions_of(connection, page.id)))

    return next(filter(has_been_there, pages), None) or page_at(connection, path)


def why_not_remixable(page: Page | None) -> str | None:
    if page and page.taken_down:
        return say("remix.taken_down")
    return say("remix.gone") if page is None or page.deleted_at else None


def refusal_if_taken_down(run: Run) -> Outcome | None:
    """For a copy that has been made. It may outlive an original that its owner has deleted."""
    page = original_of(run)
    why = why_not_remixable(page) if page and page.taken_down else None
    return refuse(run, why) if why else None


def draft_to_take_over(run: Run) -> tuple[Job | None, dict[str, bytes | None]]:
    """The suggestion that the remix replaces, and its files, unless those have been pruned."""
    replaced = run.work.new_page.instead_of
    # Pruning empties both. A draft that failed its test is not worth having.
    if replaced and (job := run.jobs.get(replaced)).state is not State.FAILED:
        draft = run.jobs.draft(replaced)
        if draft or job.work.draft.entries:
            return job, draft
    return None, {}


def has_a_remix(store: Jobs, suggestion_id: UUID) -> bool:
    """Whether one is under way, waiting or published in the suggestion's place."""
    replaces = jobs.c.work["new_page"]["instead_of"].astext == str(suggestion_id)
    return bool(store.find(replaces, jobs.c.state.in_(OPEN) | jobs.c.commit.is_not(None), limit=1))
