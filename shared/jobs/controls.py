"""Which job a typed "stop" or "try again" is for."""

from shared.access import Asker
from shared.commands import CONTROLLED_STATES, Command
from shared.db.tables import jobs
from shared.jobs.model import ACTIVE, Job
from shared.jobs.store import Jobs, in_conversation


def job_to_control(
    store: Jobs,
    command: Command | None,
    conversation: str,
    asker: Asker | None,
    before: Job | None = None,
) -> Job | None:
    """For "stop", the person's latest running job. Otherwise their latest, if its state fits.

    Whoever says "try again" after a discard wants another attempt, and not the same draft.
    """
    if command not in CONTROLLED_STATES:
        return None
    own = [in_conversation(conversation), jobs.c.user_id == (asker.user_id if asker else None)]
    if before:
        own.append(jobs.c.number < before.number)
    if command is Command.STOP:
        own.append(jobs.c.state.in_(ACTIVE))
    job = next(iter(store.find(*own, limit=1)), None)
    return job if job and job.state in CONTROLLED_STATES[command] and not job.is_discarded else None
