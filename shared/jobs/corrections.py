"""A correction joins the build that is under way, so that the wrong page is never published."""

from sqlalchemy import delete, select
from sqlalchemy.dialects.postgresql import insert

from shared.db.tables import attachments
from shared.jobs.change import Change
from shared.jobs.events import Kind
from shared.jobs.flow import first_stage
from shared.jobs.model import ACTIVE, MAX_REQUEST_LENGTH, Job, Work
from shared.jobs.parts import Remix
from shared.jobs.pruning import DRAFT_TABLES
from shared.jobs.store import Jobs
from shared.messages import say


def join_build(store: Jobs, build: Job, correction: Job) -> bool:
    """Start the build again with both requests. False if it is too late. Idempotent."""
    with store.changing(build.id) as change:
        job = change.job
        if correction.id in job.work.understanding.corrections:
            return True
        text = f"{job.text}\n{correction.text}"
        if job.state not in ACTIVE or job.may_be_pushed or len(text) > MAX_REQUEST_LENGTH:
            return False
        _add_files(change, correction)
        work = _corrected(job.work, correction)
        for table in DRAFT_TABLES:
            change.connection.execute(delete(table).filter_by(job_id=job.id))
        change.record(Kind.NOTE, say("router.correction_note"))
        # The worker that has a stage of it loses its lease.
        stage = first_stage(job.intent, work)
        change.requeue(text=text, stage=stage, tries=0, work=work.model_dump(mode="json"))
    return True


def _corrected(old: Work, correction: Job) -> Work:
    said, added = old.understanding, correction.work.understanding
    said.corrections.append(correction.id)
    said.hold |= added.hold
    said.live_data |= added.live_data
    said.new_rule |= added.new_rule
    said.no_look &= added.no_look
    said.unchanged = False
    said.shares = list(dict.fromkeys([*said.shares, *added.shares]))
    said.overrides = list(dict.fromkeys([*said.overrides, *added.overrides]))
    request, its_own = old.request, correction.work.request
    if added.from_talk:
        # The correction may come from a thread, which has less of the talk than the build has.
        before = [line for line in request.context if line not in its_own.context]
        said.from_talk, request.context = True, [*before, *its_own.context]
    if its_own.replied_to and not its_own.about:
        request.context = [*request.context, its_own.replied_to]
    # A remix's target has become its copy, which is about to be made again.
    old.target.pages = [page for page in old.target.pages if page != old.draft.page]
    return Work(
        request=request,
        understanding=said,
        target=old.target,
        new_page=old.new_page.origin(),
        remix=old.remix and Remix(wants_change=True),
        review=old.review.afresh(),
        # Replies that were saved for the first request are not used again.
        retries=old.retries + 1,
    )


def _add_files(change: Change, correction: Job) -> None:
    def files_of(job: Job) -> list[dict[str, object]]:
        rows = change.connection.execute(select(attachments).filter_by(job_id=job.id))
        return [dict(row) for row in rows.mappings()]

    added, own = files_of(correction), files_of(change.job)
    names = {file["name"] for file in own}
    for file in added:
        while file["name"] in names:
            file["name"] = f"new-{file['name']}"
        names.add(file["name"])
        change.connection.execute(insert(attachments).values(file | {"job_id": change.job.id}))
