"""What there is to tell about a job that has stopped, beside its reply."""

from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlsplit
from uuid import UUID

from sqlalchemy import Connection, select
from sqlalchemy.dialects.postgresql import insert

from services.gateway.discord_bot.controls import PlayButton
from services.gateway.play.pages import is_playable
from services.gateway.progress import preview_link, time_taken
from shared.db.tables import public_site_notices
from shared.jobs.diffs import diff_of
from shared.jobs.model import Job, State
from shared.jobs.notices import is_news
from shared.jobs.remixes import page_shown_by
from shared.jobs.store import Jobs
from shared.pages.store import pages_with_ids
from shared.play.address import public_address
from shared.settings import Settings
from shared.site.mirror import state_of
from shared.site.paths import link
from shared.spending import cost_of


@dataclass(frozen=True)
class Result:
    url: str | None
    picture: bytes | None
    # Its name and content.
    handout: tuple[str, bytes] | None
    # Without the time that it waited for a person.
    seconds: float
    # When it was asked for, or last retried or confirmed.
    resumed_at: datetime
    cost: float | None
    # Its requester has published nothing before that they were told is public.
    first_publish: bool
    # Of the page that it is a remix of, while that is on the site.
    original_url: str | None = None
    # For a published page that shares something, while members can reach the play server.
    play: PlayButton | None = None
    # Its requester has not lately been told what Play is for, or why there is no public link.
    explains_play: bool = True
    explains_address: bool = True


def result_of(jobs: Jobs, settings: Settings, job: Job, user_id: int) -> Result:
    url = job.url or preview_link(job, jobs.bus, settings)
    if job.commit or job.state is State.WAITING:
        # Made now, while the mirror still has the files that it replaces.
        diff_of(jobs.engine, job)
    with jobs.engine.connect() as connection:
        told_with = connection.scalar(
            select(public_site_notices.c.job_id).filter_by(user_id=user_id)
        )
        original_url = _link_to(connection, job.work.new_page.remix_of)
    seconds, resumed_at = time_taken(job, jobs.events(job.id))
    name = job.work.agent.handout
    play = _play_button(jobs, settings, job)
    address = f"{'site' if job.url else 'preview'} at {urlsplit(url or '').hostname}"
    return Result(
        url=url,
        picture=(jobs.clip(job.id) or jobs.screenshot(job.id)) if url else None,
        handout=(name, content) if name and (content := jobs.handout(job.id)) else None,
        seconds=seconds,
        resumed_at=resumed_at,
        cost=cost_of(jobs.engine, job.id),
        first_publish=bool(job.commit) and told_with in (None, job.id),
        original_url=original_url,
        play=play,
        explains_play=play is not None and is_news(jobs, job, "play"),
        explains_address=url is not None and is_news(jobs, job, address),
    )


def _play_button(jobs: Jobs, settings: Settings, job: Job) -> PlayButton | None:
    if not (job.commit and job.url and public_address(jobs.bus, settings)):
        return None
    with jobs.engine.connect() as connection:
        page = page_shown_by(connection, job)
    return PlayButton.of(page.id) if page and is_playable(jobs.engine, page) else None


def _link_to(connection: Connection, page_id: UUID | None) -> str | None:
    for page in pages_with_ids(connection, [page_id] if page_id else []):
        if not page.deleted_at and (site := state_of(connection)):
            return link(site.url, page.path)
    return None


def note_told(jobs: Jobs, job: Job, user_id: int) -> None:
    """With the job's id, so that later edits of its card keep the notice."""
    row = insert(public_site_notices).values(user_id=user_id, job_id=job.id)
    with jobs.engine.begin() as connection:
        connection.execute(row.on_conflict_do_nothing())
