"""What is left of a draft once a part of it has been published."""

from uuid import UUID

from sqlalchemy import delete

from shared.db.tables import draft_files
from shared.jobs.commits import PART, PART_OF, paths_of
from shared.jobs.events import Kind
from shared.jobs.model import OPEN, Intent, Stage, State, Work
from shared.jobs.store import Jobs


def keep_the_rest(store: Jobs, published: Work) -> bool:
    """Take a published part out of its draft, which is tested and waits again.

    Harmless to repeat. False if there is no such draft any more.
    """
    part = set(published.options[PART].split("\n"))
    with store.changing(UUID(published.options[PART_OF])) as change:
        draft, work = change.job, change.job.work
        if draft.state is not State.WAITING or not part & set(paths_of(draft)):
            return draft.state in OPEN and not work.confirmed
        change.connection.execute(
            delete(draft_files).where(
                draft_files.c.job_id == draft.id, draft_files.c.path.in_(part)
            )
        )
        work.base = {path: blob for path, blob in work.base.items() if path not in part}
        work.entries = [entry for entry in work.entries if entry.path not in part]
        work.changes = [file for file in work.changes if file.path not in part]
        work.asked_to_hold, work.said = True, None
        if work.plan and work.page in part:
            # The new page exists now, so what is left is an edit.
            work.plan = work.entry = None
            change.set(intent=Intent.EDIT)
        change.record(Kind.NOTE, "A part was published, and the rest stays a draft")
        change.requeue(
            stage=Stage.TESTER,
            work=work.model_dump(mode="json"),
            tries=0,
            reply=None,
            stopped_at=None,
        )
    return True
