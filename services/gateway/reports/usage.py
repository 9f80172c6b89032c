"""What was asked and spent over a period, by day, by model and by person."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Connection, Date, Row, cast, func, select, tuple_

from services.gateway.reports.figures import (
    OPERATOR,
    midnight,
    person,
    pick_up_seconds,
    spend,
)
from shared.db.tables import jobs, model_calls
from shared.jobs.events import Kind
from shared.jobs.model import OPEN
from shared.jobs.tallies import count_events

ROWS = 8
JOBS_TIMED = 200
COUNTED = (Kind.ERROR, Kind.TOOL_CALL, Kind.HALLUCINATION, Kind.STATE, Kind.DEPLOYMENT)
_calls = model_calls.c


@dataclass
class Share:
    """What a day, a model or a person accounts for."""

    name: str = ""
    jobs: int = 0
    tokens: int = 0
    cost: float = 0

    def add(self, spent: Row[Any]) -> None:
        self.tokens += int(spent.prompt_tokens + spent.completion_tokens)
        self.cost += spent.cost


def usage_over(connection: Connection, period: list[date]) -> dict[str, Any]:
    since = period[0]
    days = {day: Share(f"{day.day} {day:%b}") for day in period}
    outcomes: defaultdict[date, Counter[str]] = defaultdict(Counter)
    people: defaultdict[int | None, Share] = defaultdict(Share)
    models: defaultdict[str, Share] = defaultdict(Share)
    total, unpriced = Share(), 0

    def on(day: date) -> date:
        # PostgreSQL's clock may be past midnight before ours is.
        return min(day, period[-1])

    lately = (jobs.c.created_at >= midnight(since)) & ~jobs.c.overheard
    each = select(_day(jobs.c.created_at), jobs.c.state, jobs.c.user_id).where(lately).subquery()
    # One pass over the jobs for both. A row with no day is a person's.
    both = func.grouping_sets(tuple_(each.c.day, each.c.state), each.c.user_id)
    for day, state, user_id, count in connection.execute(select(each, func.count()).group_by(both)):
        if day is None:
            people[user_id].jobs = count
            continue
        outcomes[on(day)]["open" if state in OPEN else state] += count
        days[on(day)].jobs += count
        total.jobs += count
    for row in connection.execute(spend(since, _day(_calls.at), _calls.model)):
        for share in (days[on(row.day)], models[row.model], total):
            share.add(row)
        unpriced += row.unpriced

    served = select(_calls.model, _calls.job_id).where(_calls.at >= midnight(since))
    pairs = served.group_by(_calls.model, _calls.job_id).subquery()
    per_model = select(pairs.c.model, func.count(pairs.c.job_id)).group_by(pairs.c.model)
    for model, count in connection.execute(per_model):
        models[model].name, models[model].jobs = model, count
    for row in connection.execute(spend(since, jobs.c.user_id).outerjoin_from(model_calls, jobs)):
        people[row.user_id].add(row)
    for user_id in sorted(people, key=lambda each: _weight(people[each]), reverse=True)[:ROWS]:
        people[user_id].name = _name(connection, user_id)

    return {
        "total": total,
        "unpriced": unpriced,
        "by_day": [(days[day], outcomes[day]) for day in period],
        "by_model": _largest(list(models.values())),
        "by_person": _largest(list(people.values())),
        "counts": count_events(connection, since, COUNTED),
        "pick_up": pick_up_seconds(connection, JOBS_TIMED),
    }


def _day(moment: ColumnElement[Any]) -> ColumnElement[date]:
    return cast(func.timezone("UTC", moment), Date).label("day")


def _name(connection: Connection, user_id: int | None) -> str:
    """The one that came with their latest request."""
    if user_id is None:
        return OPERATOR
    latest = select(func.max(jobs.c.number)).where(jobs.c.user_id == user_id, ~jobs.c.overheard)
    name = select(jobs.c.work["request"]["asker"]["name"].astext).where(
        jobs.c.number == latest.correlate(None).scalar_subquery()
    )
    return person(user_id, connection.scalar(name))


def _weight(share: Share) -> tuple[float, int, int]:
    return share.cost, share.tokens, share.jobs


def _largest(shares: list[Share]) -> list[Share]:
    """And one that stands for all the rest."""
    shares.sort(key=_weight, reverse=True)
    if rest := shares[ROWS:]:
        jobs, tokens = sum(s.jobs for s in rest), sum(s.tokens for s in rest)
        shares[ROWS:] = [Share(f"{len(rest)} more", jobs, tokens, sum(s.cost for s in rest))]
    return shares
