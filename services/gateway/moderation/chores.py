"""The gateway's repeating work for moderation and erasure. It needs no connection to Discord."""

import threading
from functools import partial

from services.gateway.moderation.announcing import write_notices
from shared.forgetting import forget_again
from shared.jobs.store import Jobs
from shared.moderation.blocks import stop_blocked_jobs
from shared.moderation.bulk_undo import advance_bulk_undos
from shared.moderation.take_downs import advance_take_downs, log_what_undos_did
from shared.periodic import repeat

# Each with the seconds between its turns. One that keeps failing holds up no other.
CHORES = {
    "Stopping blocked members' jobs": (stop_blocked_jobs, 2),
    "Taking pages down": (advance_take_downs, 1),
    "Logging reversed take-downs": (log_what_undos_did, 5),
    "Undoing a member's changes": (advance_bulk_undos, 1),
    "Writing moderation's notices": (write_notices, 1),
    "Forgetting members again after a restore": (forget_again, 10),
}


def start_chores(jobs: Jobs, stop: threading.Event) -> None:
    for name, (chore, seconds) in CHORES.items():
        repeat(name, seconds, partial(chore, jobs), stop)
