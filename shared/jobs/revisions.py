"""Keep a new page's best version while a revision is on trial, and decide whether to try another.

A version that comes back is tested again. So the screenshot, the findings and all else that the
Tester records are always those of the page that is published.
"""

from datetime import UTC, datetime, timedelta
from functools import partial
from uuid import UUID

from sqlalchemy import Connection, delete, insert, select

from shared.db.tables import best_files
from shared.jobs.events import Kind, NewEvent
from shared.jobs.flow import Result
from shared.jobs.parts import Review, Version
from shared.jobs.run import Outcome, Run
from shared.jobs.runner import MAX_TRIES
from shared.site.mirror import Draft

GOOD_GRADE = 8
MAX_REVISIONS = 2
# After the first review. Someone is waiting for a page that already works.
NO_REVISION_AFTER = timedelta(minutes=10)


def is_last_try(run: Run) -> bool:
    """The stage keeps dying. Work that a page can do without is skipped, or the job would fail."""
    return run.job.tries >= MAX_TRIES


def next_result(review: Review) -> Result:
    verdict = review.verdict
    is_wanting = verdict and verdict.grade < GOOD_GRADE and (verdict.unmet or verdict.problems)
    is_late = review.began_at and datetime.now(UTC) - review.began_at > NO_REVISION_AFTER
    may_revise = review.revisions < MAX_REVISIONS and not (is_late or review.unsafe)
    return Result.BELOW_GRADE if is_wanting and may_revise else Result.OK


def try_revision(run: Run, revision: Draft) -> Outcome:
    run.work.review.version = Version.REVISION
    best = run.jobs.draft(run.job.id)
    return Outcome(draft=revision, also=partial(_keep, job_id=run.job.id, files=best))


def drop_revision(run: Run, why: str, *, may_try_again: bool = True) -> Outcome:
    review = run.work.review
    review.version, review.is_due, review.last_failure = Version.RESTORED, False, why
    with run.jobs.engine.connect() as connection:
        rows = connection.execute(select(best_files).filter_by(job_id=run.job.id))
        best = {row.path: row.content for row in rows}
    return Outcome(
        next_result(review) if may_try_again else Result.OK,
        draft=best,
        note=NewEvent(Kind.NOTE, f"The revision was dropped: {why}", {}),
    )


def _keep(connection: Connection, job_id: UUID, files: Draft) -> None:
    connection.execute(delete(best_files).filter_by(job_id=job_id))
    for path, content in files.items():
        connection.execute(insert(best_files).values(job_id=job_id, path=path, content=content))
