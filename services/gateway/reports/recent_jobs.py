"""What the limits on a person and on a channel are measured against."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, Engine, Row, func, select

from shared.access import Asker
from shared.db.tables import jobs
from shared.jobs.model import Stage, State
from shared.jobs.refusals import WAS_REFUSED

_IS_OWN_REQUEST = ~jobs.c.overheard & ~jobs.c.work.contains({"request": {"moderating": True}})


def request_times(connection: Connection, asker: Asker, since: datetime) -> list[datetime]:
    """Oldest first."""
    at = jobs.c.created_at
    query = select(at).where(jobs.c.user_id == asker.user_id, at > since, _IS_OWN_REQUEST)
    return list(connection.scalars(query.order_by(at)))


def outcomes(connection: Connection, asker: Asker, since: datetime) -> Sequence[Row[str, datetime]]:
    """The state and time of each job that stopped, oldest first, unless refused or cancelled."""
    return connection.execute(
        select(jobs.c.state, jobs.c.stopped_at)
        .where(
            jobs.c.user_id == asker.user_id,
            jobs.c.state.in_((State.DONE, State.WAITING, State.FAILED)),
            jobs.c.stopped_at > since,
            # An undo that ends here was declined: it would lose later work, or needs an admin.
            jobs.c.stage != Stage.REVERT,
            ~WAS_REFUSED,
            _IS_OWN_REQUEST,
        )
        .order_by(jobs.c.stopped_at)
    ).all()


def overheard_counts(engine: Engine, asker: Asker, channel_id: int) -> Row[int, int, int]:
    """In the channel within a minute and within a day, and on its server within a day."""
    # A conversation is named "discord:CHANNEL", or "discord:CHANNEL:PERSON".
    here = func.split_part(jobs.c.conversation, ":", 2) == str(channel_id)
    just_now = jobs.c.created_at > func.now() - timedelta(minutes=1)
    query = select(
        func.count().filter(here, just_now), func.count().filter(here), func.count()
    ).where(
        jobs.c.overheard,
        jobs.c.guild_id == asker.guild_id,
        jobs.c.created_at > func.now() - timedelta(days=1),
    )
    with engine.connect() as connection:
        return connection.execute(query).one()
