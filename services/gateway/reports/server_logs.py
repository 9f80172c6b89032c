"""One Discord server's errors and figures."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Engine, FromClause, Row, and_, exists, func, select

from services.gateway.reports.endings import ending_column
from shared.access import Asker
from shared.db.tables import events, jobs, model_calls
from shared.jobs.events import Kind
from shared.jobs.lookups import near
from shared.jobs.model import State


class Stats(NamedTuple):
    # Requests, people and commits.
    totals: Row[*tuple[Any, ...]]
    # The most frequent first. A model has its calls, tokens and cost.
    by_ending: Sequence[Row[*tuple[Any, ...]]]
    by_intent: Sequence[Row[*tuple[Any, ...]]]
    by_model: Sequence[Row[*tuple[Any, ...]]]


def latest_errors(engine: Engine, asker: Asker, limit: int) -> Sequence[Row[*tuple[Any, ...]]]:
    """An error that ended its job is left out, because the failure that follows it quotes it."""
    following = events.alias("following")
    ended_the_job = exists().where(
        following.c.job_id == events.c.job_id,
        following.c.number == events.c.number + 1,
        _is_failure(following),
    )
    is_error = (events.c.kind == Kind.ERROR) & ~ended_the_job
    query = (
        select(events)
        .join(jobs)
        .where(near(asker), is_error | _is_failure(events))
        .order_by(events.c.at.desc(), events.c.number.desc())
        .limit(limit)
    )
    with engine.connect() as connection:
        return connection.execute(query).all()


def _is_failure(event: FromClause) -> ColumnElement[bool]:
    return and_(event.c.kind == Kind.STATE, event.c.data["state"].astext == State.FAILED)


def stats(engine: Engine, asker: Asker, period: timedelta) -> Stats:
    lately, calls = jobs.c.created_at > func.now() - period, model_calls.c
    counted = select(func.count()).select_from(jobs).where(near(asker), lately)
    totals = counted.add_columns(func.count(jobs.c.user_id.distinct()), func.count(jobs.c.commit))
    tokens = func.sum(calls.prompt_tokens + calls.completion_tokens)
    used = select(calls.model, func.count(), tokens, func.sum(calls.cost)).join(jobs)
    ending = ending_column(engine)
    groups = {
        ending: counted.with_only_columns(ending, func.count()),
        jobs.c.intent: counted.with_only_columns(jobs.c.intent, func.count()),
        calls.model: used.where(near(asker, overheard_too=True), lately),
    }
    ranked = (query.group_by(by).order_by(func.count().desc(), by) for by, query in groups.items())
    with engine.connect() as connection:
        return Stats(
            connection.execute(totals).one(), *(connection.execute(query).all() for query in ranked)
        )
