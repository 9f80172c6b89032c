"""Stop and Retry, typed instead of pressed."""

import re
from typing import Literal

from sqlalchemy import select

from shared.access import Asker
from shared.db.tables import jobs
from shared.jobs.model import ACTIVE, Job, State
from shared.jobs.store import Jobs, in_conversation

_WORDS = (
    r"\W*(?:(?:ok|okay|no|wait|please|pls)\W+)*(?:{})(?: (?:it|that|this))?(?: please| pls)?\W*"
)
STOP = re.compile(_WORDS.format("stop|cancel|abort|never ?mind"), re.IGNORECASE)
RETRY = re.compile(_WORDS.format("retry|try (?:it |that )?again"), re.IGNORECASE)
# The workers carry these out with no model, so no spending cap stands in their way.
FREE = re.compile(_WORDS.format("undo|publish|discard"), re.IGNORECASE)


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
