"""Counts of events by what they say. Pruning keeps them, so that no count ever falls."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from uuid import UUID

from sqlalchemy import Connection, Date, case, cast, delete, func, select, union_all
from sqlalchemy.dialects.postgresql import insert

from shared.db.tables import event_tallies, events
from shared.jobs.events import Kind
from shared.jobs.overhearing import OF_A_REQUEST

COUNTED = (Kind.STATE, Kind.TOOL_CALL, Kind.HALLUCINATION, Kind.ERROR, Kind.DEPLOYMENT)

_data = events.c.data
_label = func.coalesce(
    case(
        {
            # "failed tester": a failure has the stage that it came to.
            Kind.STATE: func.concat_ws(" ", _data["state"].astext, _data["stage"].astext),
            Kind.DEPLOYMENT: _data["status"].astext,
            Kind.ERROR: func.coalesce(_data["failure"].astext, _data["stage"].astext + "_stopped"),
            Kind.TOOL_CALL: case(
                (_data["ok"].astext == "false", "failed"),
                (_data["healed"].astext != "[]", "healed"),
                else_="ok",
            ),
        },
        value=events.c.kind,
    ),
    "other",
).label("label")


def count_events(
    connection: Connection, since: date = date.min, kinds: Sequence[Kind] = COUNTED
) -> dict[Kind, Counter[str]]:
    """In one statement, so that an event is counted once although it is being pruned.

    A job that failed, and a commit that Pages could not build, also count as errors.
    """
    stored = select(events.c.kind, _label, func.count().label("count")).where(
        events.c.kind.in_(kinds), events.c.at >= datetime.combine(since, time(), UTC), OF_A_REQUEST
    )
    tallies = event_tallies.c
    pruned = select(tallies.kind, tallies.label, func.sum(tallies.count)).where(
        tallies.kind.in_(kinds), tallies.day >= since
    )
    both = union_all(stored.group_by("kind", "label"), pruned.group_by("kind", "label"))
    counts: defaultdict[Kind, Counter[str]] = defaultdict(Counter)
    for kind, label, count in connection.execute(both):
        label, _, stage = label.partition(" ")
        counts[Kind(kind)][label] += int(count)
        if stage or (kind, label) == (Kind.DEPLOYMENT, "failed"):
            counts[Kind.ERROR][f"{stage or 'pages_build'}_failed"] += int(count)
    return counts


def tally_and_delete(connection: Connection, job_ids: Sequence[UUID]) -> None:
    """The caller holds the jobs' locks, so they get no new event meanwhile."""
    theirs = events.c.job_id.in_(job_ids)
    day = cast(func.timezone("UTC", events.c.at), Date).label("day")
    counted = (
        select(day, events.c.kind, _label, func.count())
        .where(theirs, events.c.kind.in_(COUNTED))
        .group_by("day", "kind", "label")
        # Two pruners then take the rows' locks in the same order.
        .order_by("day", "kind", "label")
    )
    rows = insert(event_tallies).from_select(["day", "kind", "label", "count"], counted)
    connection.execute(
        rows.on_conflict_do_update(
            index_elements=["day", "kind", "label"],
            set_={"count": event_tallies.c.count + rows.excluded.count},
        )
    )
    connection.execute(delete(events).where(theirs))
