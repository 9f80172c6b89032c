"""What became of a job, in a word. Its state says "done" of a refusal too."""

from enum import StrEnum

from sqlalchemy import ARRAY, Engine, Label, Uuid, any_, case, literal

from shared.db.tables import jobs
from shared.jobs.model import CHANGES_SITE, Cancellation, Intent, Stage, State
from shared.jobs.refusals import WAS_REFUSED
from shared.jobs.undone import undone_since


class Ending(StrEnum):
    """What `done` and `cancelled` are told apart into. Any other state is its own word."""

    PUBLISHED = "published"
    UNDONE = "undone"
    ANSWERED = "answered"
    # A correction that became part of a build.
    JOINED = "joined"
    NO_CHANGE = "no change"
    REFUSED = "refused"
    REPLACED = "replaced"
    DISCARDED = "discarded"
    CANCELLED = "cancelled"


ENDINGS = (*(state for state in State if state not in (State.DONE, State.CANCELLED)), *Ending)

# A "publish it" commits nothing itself: the draft that it follows does.
_FOLLOWS = jobs.c.work["agent"]["follows"].astext
_CAME_TO_NOTHING = jobs.c.intent.in_(CHANGES_SITE) & _FOLLOWS.is_(None)
_JOINED = (jobs.c.intent == Intent.CHAT) & _FOLLOWS.is_not(None)
_CANCELLATION = jobs.c.work["cancellation"].astext
_CONFIRMATION = jobs.c.work["confirmation"]
_WAITED = jobs.c.work["suggestion"].astext.is_not(None) | (
    _CONFIRMATION["hold"].astext.is_not(None) & ~_CONFIRMATION["confirmed"].as_boolean()
)
# As `Job.is_discarded`.
_DISCARDED = (
    (_CANCELLATION == Cancellation.CALLED_OFF) & (jobs.c.stage == Stage.PUBLISHER) & _WAITED
)
_HOW_CANCELLED = case(
    (_CANCELLATION == Cancellation.REPLACED, Ending.REPLACED),
    (_DISCARDED, Ending.DISCARDED),
    else_=Ending.CANCELLED,
)


def ending_column(engine: Engine) -> Label[str]:
    """Every view takes its word from here. It is for one query, since it lists what is undone."""
    undone = literal(list(undone_since(engine)), ARRAY(Uuid))
    return case(
        (jobs.c.state == State.CANCELLED, _HOW_CANCELLED),
        (jobs.c.state != State.DONE, jobs.c.state),
        (jobs.c.id == any_(undone), Ending.UNDONE),
        (jobs.c.commit.is_not(None), Ending.PUBLISHED),
        (WAS_REFUSED, Ending.REFUSED),
        (_JOINED, Ending.JOINED),
        (_CAME_TO_NOTHING, Ending.NO_CHANGE),
        else_=Ending.ANSWERED,
    ).label("ending")
