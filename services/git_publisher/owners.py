"""The one gate for changes to other people's pages, and the notices that tell their owners."""

from collections.abc import Callable, Iterable
from functools import partial

from sqlalchemy import Connection

from shared import notices
from shared.jobs.flow import Result
from shared.jobs.model import Cancellation, Job
from shared.jobs.parts import Suggestion
from shared.jobs.permissions import refuse, refuse_closed_page
from shared.jobs.run import Outcome, Run
from shared.jobs.waiting import suggestion_reply
from shared.messages import say
from shared.moderation.blocks import blocked_ids
from shared.pages.consent import NO_PAGE, consent_for
from shared.pages.model import Editing, Page
from shared.pages.store import pages_with_ids
from shared.pages.titles import quoted_title
from shared.site.mirror import Snapshot


def held_for_owners(run: Run, site: Snapshot, default: Editing) -> Outcome | None:
    """None if the draft may be published. Every draft passes here, however it came about."""
    work, asker = run.work, run.work.request.asker
    blocked = blocked_ids(run.jobs.engine)
    if asker and asker.user_id in blocked:
        work.cancellation = Cancellation.BLOCKED
        work.confirmation.lapse()
        return Outcome(Result.CANCELLED, say("cancelled.blocked"))
    consent = consent_for(work, site, default)
    work.publication.pages = [page.id for page in consent.changed]
    # Another member's page may load the person's own script, or link to the page that they rename.
    is_partly_own = any(page.is_managed_by(asker) for page in consent.changed)
    if consent.closed and is_partly_own:
        title = quoted_title(site.engine, consent.closed)
        return refuse(run, say("suggestion.closed_too", page=title))
    if consent.closed:
        return refuse_closed_page(run, consent.closed)
    if not consent.needed:
        return None
    # A blocked owner cannot answer, so the admins are asked.
    needed = [
        page.model_copy(update={"owner_id": None}) if page.owner_id in blocked else page
        for page in consent.needed
    ]
    # While one owner's yes stands, the others have been asked about this very draft.
    offers = (work.suggestion.offers if work.suggestion else 0) + (not work.confirmation.accepted)
    work.suggestion = Suggestion(
        pages=[page.id for page in needed],
        owners=list(dict.fromkeys(page.owner_id for page in needed)),
        offers=offers,
    )
    reply = suggestion_reply(work, needed, is_partly_own=is_partly_own)
    return Outcome(Result.SUGGESTED, reply, also=partial(_tell, job=run.job, pages=needed))


def telling_owners(job: Job) -> Callable[[Connection], None]:
    """Of a published change. An owner who was asked about it has that notice edited instead."""

    def tell(connection: Connection) -> None:
        if not job.work.request.moderating:
            pages = pages_with_ids(connection, job.work.publication.pages)
            _tell(connection, job, [page for page in pages if page.owner_id])

    return tell


def _tell(connection: Connection, job: Job, pages: Iterable[Page]) -> None:
    asker, suggestion = job.work.request.asker, job.work.suggestion
    for page in pages:
        if asker is None or asker.user_id != page.owner_id:
            notice = notices.Notice(
                key=f"job:{job.id}:{suggestion.offers if suggestion else 0}:{page.owner_id}",
                user_id=page.owner_id,
                guild_id=page.guild_id or (asker.guild_id if asker else None),
                sender_id=asker.user_id if asker else None,
                page_id=None if page.id == NO_PAGE else page.id,
                job_id=job.id,
            )
            notices.post(connection, notice)
