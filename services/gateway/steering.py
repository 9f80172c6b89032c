"""Stop and Retry, typed instead of pressed; Accept and Reject, pressed instead of typed."""

from typing import Literal

from sqlalchemy import select

from services.gateway.progress import Action
from services.gateway.words import RETRY, STOP
from shared.access import Asker, Level
from shared.db.tables import jobs
from shared.jobs.model import ACTIVE, Intent, Job, State, Work
from shared.jobs.store import Conflict, Jobs, Recipient, in_conversation

SETTLED = "That proposal has been settled or replaced, man. Have a look at the latest one."


def settle(
    store: Jobs,
    job: Job,
    action: Action,
    asker: Asker | None = None,
    recipient: Recipient | None = None,
) -> Job:
    """The job that answers a story's proposal. Any of the writers may."""
    if not job.work.proposes:
        raise Conflict(SETTLED)
    return store.submit(
        action.title(),
        key=f"discord:{recipient.request_id}" if recipient else None,
        conversation=job.place,
        intent=Intent.COWRITE,
        recipient=recipient,
        work=Work(
            asker=asker,
            admin=asker is None or asker.level is Level.ADMIN,
            about=job.id,
            options={"pressed": action},
        ),
    )


def steered(
    store: Jobs, text: str, conversation: str, asker: Asker | None
) -> tuple[Literal["stop", "retry"], Job] | None:
    """What the words ask for, if the person's latest job here is in a state for it."""
    if not (STOP.fullmatch(text) or RETRY.fullmatch(text)):
        return None
    own = select(jobs.c.id).where(
        in_conversation(conversation), jobs.c.user_id == (asker.user_id if asker else None)
    )
    with store.engine.connect() as connection:
        job_id = connection.scalar(own.order_by(jobs.c.number.desc()).limit(1))
    if job_id is None:
        return None
    job = store.get(job_id)
    if STOP.fullmatch(text):
        return ("stop", job) if job.state in ACTIVE else None
    return ("retry", job) if job.state in (State.FAILED, State.CANCELLED) else None
