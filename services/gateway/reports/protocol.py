"""The debug protocol's entries and rules by their hits, and what each rule has caught."""

from datetime import UTC, datetime
from math import ceil
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Connection, Numeric, cast, func, select

from shared.db.tables import jobs, protocol_items, protocol_log

PER_PAGE = 20
CATCHES_SHOWN = 5
_items, _log = protocol_items.c, protocol_log.c


class Catch(NamedTuple):
    where: str
    at: datetime | None
    # None if it was in a run of `sportello debug`, or on another machine.
    job_id: UUID | None


def most_hit(connection: Connection, kind: str, counter: str, page: int) -> dict[str, Any]:
    """Those with the most hits first."""
    hits = cast(_items.body[counter].astext, Numeric)
    own_hits = hits - func.coalesce(cast(_items.body["sharedHits"].astext, Numeric), 0)
    count, all_hits = connection.execute(
        select(func.count(), func.coalesce(func.sum(own_hits), 0)).where(_items.kind == kind)
    ).one()
    last = max(1, ceil(count / PER_PAGE))
    page = min(page, last)
    query = select(protocol_items).where(_items.kind == kind).order_by(hits.desc(), _items.number)
    rows = connection.execute(query.offset((page - 1) * PER_PAGE).limit(PER_PAGE)).all()
    return {"rows": rows, "count": count, "hits": int(all_hits), "page": page, "last": last}


def catches_of(connection: Connection, rule_ids: list[str]) -> dict[str, list[Catch]]:
    rule_id = _log.body["ruleId"].astext
    rank = func.row_number().over(partition_by=rule_id, order_by=_log.number.desc())
    fired = (
        select(_log.body, rank.label("rank"))
        .where(_log.body["action"].astext == "rule_fired", rule_id.in_(rule_ids))
        .subquery()
    )
    latest = select(fired.c.body).where(fired.c.rank <= CATCHES_SHOWN).order_by(fired.c.rank)
    lines = [(line, _uuid(line["taskId"])) for line in connection.scalars(latest)]
    named = [job_id for _, job_id in lines if job_id]
    known = set(connection.scalars(select(jobs.c.id).where(jobs.c.id.in_(named))))
    catches: dict[str, list[Catch]] = {each: [] for each in rule_ids}
    for line, job_id in lines:
        catch = Catch(
            line["projectPath"], read_time(line["timestamp"]), job_id if job_id in known else None
        )
        catches[line["ruleId"]].append(catch)
    return catches


def _uuid(text: str) -> UUID | None:
    try:
        return UUID(text)
    except ValueError:
        return None


def read_time(text: str | None) -> datetime | None:
    """An imported protocol may have anything where a time belongs."""
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
