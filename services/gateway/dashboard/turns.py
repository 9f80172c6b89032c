"""A job as a turn of a conversation: what there is to show of it, and to press."""

import re
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import Connection, select

from services.gateway.dashboard.shell import Shell
from services.gateway.progress import Action, actions_for, steps_of, time_taken
from services.gateway.streaming import answer_so_far
from shared.db.tables import events, jobs
from shared.jobs.events import Event, Kind
from shared.jobs.model import ACTIVE, CHANGES_SITE, Intent, Job, Stage, State
from shared.jobs.store import REPLACED
from shared.site.paths import link
from shared.spending import cost_of

ASK_NAME = r"^ask-[0-9a-f]{16}$"
MOST_STEPS = 200


@dataclass(frozen=True)
class Turn:
    job: Job
    steps: list[Stage]
    # The beginning of a chat answer.
    so_far: str
    actions: tuple[Action, ...]
    # Where its page can be played at once.
    plays_at: str | None
    seconds: float
    resumed_at: datetime
    cost: float | None
    routed: bool
    undone: bool
    replaced: bool


def conversation_named(name: str) -> str:
    """As the API names it, so that `sportello ask --conversation` can join in."""
    return f"api:{name}"


def ask_name_of(job: Job) -> str | None:
    """None unless the job belongs to a conversation of the Ask view."""
    name = job.conversation.removeprefix("api:")
    return name if re.fullmatch(ASK_NAME, name) else None


def turn_of(shell: Shell, job: Job, site: str, *, undone: bool) -> Turn:
    engine = shell.jobs.engine
    query = select(events).where(
        events.c.job_id == job.id,
        events.c.number <= job.last_event,
        events.c.kind.in_((Kind.STAGE, Kind.STATE)),
    )
    with engine.connect() as connection:
        rows = connection.execute(query.order_by(events.c.number.desc()).limit(MOST_STEPS))
        moves = [Event.model_validate(row) for row in rows.mappings()][::-1]
    seconds, resumed_at = time_taken(job, moves)
    cancelled = job.state is State.CANCELLED
    replaced = cancelled and (job.reply or "").startswith(REPLACED)
    actions = (Action.RETRY,) if cancelled and not replaced else actions_for(job)
    has_steps = job.intent in CHANGES_SITE or job.intent is Intent.SEARCH
    return Turn(
        job=job,
        steps=steps_of(job, moves) if has_steps else [],
        so_far=answer_so_far(engine, job),
        actions=tuple(action for action in actions if not (undone and action is Action.UNDO)),
        plays_at=None if undone else _plays_at(shell, job, site),
        seconds=seconds,
        resumed_at=resumed_at,
        cost=None if job.state in ACTIVE else cost_of(engine, job.id),
        routed=Stage.ROUTER in (job.stage, *(move.data.get("stage") for move in moves)),
        undone=undone,
        replaced=replaced,
    )


def undone_among(connection: Connection, since: int) -> set[UUID]:
    """Which jobs from number `since` on were taken back, by an undo that itself still stands."""
    undoes = jobs.c.work["undoes"].astext
    query = select(jobs.c.id, undoes).where(
        jobs.c.intent == Intent.GIT,
        jobs.c.number > since,
        jobs.c.commit.is_not(None),
        undoes.is_not(None),
    )
    undone: set[UUID] = set()
    for undoing, target in connection.execute(query.order_by(jobs.c.number.desc())):
        if undoing not in undone:
            undone.add(UUID(target))
    return undone


def _plays_at(shell: Shell, job: Job, site: str) -> str | None:
    page = job.work.page
    if job.state is State.WAITING:
        return link(site, f".preview/{job.id}/{page}") if page else None
    if not (job.commit and (state := shell.mirror.state())):
        return None
    if page is None:
        return f"{site}/"
    return link(site, page) if page in shell.mirror.at(state.head) else None
