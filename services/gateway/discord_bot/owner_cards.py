"""What an owner is shown of someone else's job on their page. It never quotes the request."""

from services.gateway.discord_bot.cards import Card, is_public
from services.gateway.discord_bot.controls import Control, controls_for
from services.gateway.discord_bot.splitting import shorten
from services.gateway.discord_bot.text import escaped, inert, plain
from services.gateway.progress import Action, preview_link
from shared.jobs.model import ACTIVE, Cancellation, Job, State
from shared.jobs.parts import HoldReason
from shared.jobs.store import Jobs
from shared.jobs.waiting import why_held
from shared.messages import say
from shared.notices import Notice
from shared.pages.store import pages_with_ids
from shared.pages.titles import title_of
from shared.settings import Settings
from shared.site.summary import name_of

# Reasons for a hold that say nothing about the change itself.
ROUTINE = (HoldReason.ASKED, HoldReason.UNREAD, HoldReason.AMENDS, HoldReason.REVIEW)
MAX_LENGTH = 1_500


def owner_card(jobs: Jobs, settings: Settings, notice: Notice) -> Card:
    assert notice.job_id
    job = jobs.get(notice.job_id)
    if notice.private:
        return _unsafe_card(jobs, job, notice)
    work, asker = job.work, job.work.request.asker
    with jobs.engine.connect() as connection:
        pages = pages_with_ids(connection, [notice.page_id] if notice.page_id else [])
    path = pages[0].path if pages else work.draft.page or next(iter(work.draft.base), "")
    who = f"<@{asker.user_id}>" if asker else say("owner_notice.the_host")
    title = work.draft.title if path == work.draft.page else None
    page = plain(title or (title_of(jobs.engine, pages[0]) if pages else name_of(path, {})))
    heading = say(f"owner_notice.{_news(job, notice)}", who=who, page=page)

    controls: tuple[Control, ...]
    if job.commit:
        controls = (Control(Action.DIFF, job.id), Control(Action.UNDO, job.id))
    elif _waits_for(job, notice):
        approve = Control(Action.APPROVE, job.id, job.stopped_at)
        controls = (Control(Action.DIFF, job.id), approve, Control(Action.DECLINE, job.id))
    else:
        return Card(heading)
    url, picture = job.url or preview_link(job, jobs.bus, settings), jobs.screenshot(job.id)
    return Card(
        shorten("\n".join([heading, *map(escaped, details_for_owner(job))]), "…", MAX_LENGTH),
        attached=(("screenshot.jpg", picture),) if picture else (),
        controls=controls,
        link=url if url and is_public(url) else None,
    )


def _unsafe_card(jobs: Jobs, job: Job, notice: Notice) -> Card:
    """For the admins. Such a page has no preview, so they get its picture and its diff."""
    who, page = f"<@{notice.sender_id}>", inert(job.work.draft.title or say("card.untitled"))
    if job.state is not State.WAITING:
        news = "published" if job.commit else "under_way" if job.state in ACTIVE else "dropped"
        return Card(say(f"unsafe_notice.{news}", who=who, page=page))
    why, picture = inert(job.work.review.unsafe or "", MAX_LENGTH), jobs.screenshot(job.id)
    return Card(
        say("review.notice", who=who, page=page, why=why),
        attached=(("SPOILER_screenshot.jpg", picture),) if picture else (),
        controls=controls_for(job),
    )


def details_for_owner(job: Job) -> list[str]:
    """Lines that are yet to be escaped."""
    draft, hold = job.work.draft, job.work.confirmation.hold
    details = [*filter(None, [draft.said]), *draft.summary(published=bool(job.commit))]
    if hold and hold.reason not in ROUTINE and not job.commit:
        details.insert(0, say("suggestion.careful", why=why_held(hold, draft.titles)))
    return details


def _waits_for(job: Job, notice: Notice) -> bool:
    suggestion = job.work.suggestion
    return job.is_suggestion and suggestion is not None and notice.user_id in suggestion.owners


def _news(job: Job, notice: Notice) -> str:
    if job.commit:
        return "changed"
    if _waits_for(job, notice):
        return "suggests" if notice.user_id else "suggests_to_admins"
    if job.is_suggestion:
        return "waits_for_others"
    if job.state in (*ACTIVE, State.WAITING):
        return "under_way"
    if job.state is State.FAILED:
        return "failed"
    return "declined" if job.work.cancellation is Cancellation.DECLINED else "dropped"
