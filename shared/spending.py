"""What has been spent on models, and the caps on it. A day is a day in UTC."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import Connection, Engine, Executable, bindparam, func, select

from shared.access import Asker
from shared.db.tables import jobs, model_calls
from shared.jobs.model import Job
from shared.settings import Settings

_calls = model_calls.c
_TOTALS = select(
    func.sum(_calls.cost),
    func.sum(_calls.prompt_tokens + _calls.completion_tokens).filter(_calls.cost.is_(None)),
    func.count(),
).select_from(model_calls.outerjoin(jobs))
_TODAY = _TOTALS.where(_calls.at >= func.date_trunc("day", func.now(), "UTC"))
_SERVER_TODAY = _TODAY.where(jobs.c.guild_id.is_not_distinct_from(bindparam("guild")))
_PERSON_TODAY = _TODAY.where(jobs.c.user_id == bindparam("user"))
_ONE_TRY = _TOTALS.where(
    _calls.job_id == bindparam("job"), _calls.key.endswith(bindparam("ending"))
)


@dataclass(frozen=True)
class Spend:
    # As the cap counts them: reported prices, plus `unpriced_tokens` by TOKENS_PER_DOLLAR.
    dollars: float
    cap: float
    calls: int
    unpriced_tokens: int


@dataclass(frozen=True)
class Usage:
    # None for whoever hosts the bot.
    person: Spend | None
    # With no server: the API, the command line and direct messages together.
    server: Spend


def usage_today(engine: Engine, settings: Settings, asker: Asker | None) -> Usage:
    with engine.connect() as connection:
        return _usage_today(connection, settings, asker)


def cost_of(engine: Engine, job_id: UUID) -> float | None:
    """Reported prices only, over all of the job's tries. None if no call had one."""
    with engine.connect() as connection:
        cost = connection.scalar(select(func.sum(_calls.cost)).where(_calls.job_id == job_id))
    return None if cost is None else float(cost)


def spent_on_try(connection: Connection, settings: Settings, job: Job) -> float:
    """Since the last retry, which is a person's decision to spend again."""
    this_try = {"job": job.id, "ending": f":{job.work.retries}"}
    return _spend(connection, settings, settings.job_max_cost, _ONE_TRY, **this_try).dollars


def job_refusal(settings: Settings, spent: float, *, research: bool) -> str | None:
    cap = settings.research_max_cost if research else settings.job_max_cost
    if not _reached(spent, cap):
        return None
    return (
        f"This request has reached its spending limit of {in_dollars(cap)}. "
        "It lifts at once for a retry, or for a new and smaller request."
    )


def daily_refusal(
    connection: Connection, settings: Settings, asker: Asker | None, *, spared: float = 0
) -> str | None:
    """`spared` dollars are not held against the person, though they are against the server."""
    usage = _usage_today(connection, settings, asker)
    if usage.person and _reached(usage.person.dollars - spared, usage.person.cap):
        spend, who = usage.person, "You've reached your"
    elif _reached(usage.server.dollars, usage.server.cap):
        on_a_server = asker is not None and asker.guild_id is not None
        spend, who = (
            usage.server,
            "This server has reached its" if on_a_server else "I've reached my",
        )
    else:
        return None
    rate = f"; {settings.tokens_per_dollar:,} tokens count as $1" if spend.unpriced_tokens else ""
    now = datetime.now(UTC)
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
    return (
        f"{who} spending limit for the day ({in_dollars(spend.cap)}{rate}). "
        f"It lifts at midnight UTC, in {in_words(midnight - now)}."
    )


def in_dollars(amount: float) -> str:
    return f"${amount:,.2f}".removesuffix(".00") if amount >= 0.01 else f"${amount:.6f}".rstrip("0")


def in_words(wait: timedelta) -> str:
    """Rounded up, so that whoever waits as long is not refused again."""
    seconds = max(1, math.ceil(wait.total_seconds()))
    if seconds <= 90:
        return _count(seconds, "second")
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    return " ".join(_count(n, unit) for n, unit in ((hours, "hour"), (minutes, "minute")) if n)


def _count(number: int, unit: str) -> str:
    return f"{number} {unit}{'' if number == 1 else 's'}"


def _reached(spent: float, cap: float) -> bool:
    # Ten prices of 0.1 add up to a hair under 1.
    return round(spent, 9) >= cap


def _usage_today(connection: Connection, settings: Settings, asker: Asker | None) -> Usage:
    guild = asker.guild_id if asker else None
    server = _spend(connection, settings, settings.daily_max_cost, _SERVER_TODAY, guild=guild)
    if asker is None:
        return Usage(None, server)
    cap = settings.person_daily_max_cost
    return Usage(_spend(connection, settings, cap, _PERSON_TODAY, user=asker.user_id), server)


def _spend(
    connection: Connection, settings: Settings, cap: float, which: Executable, **values: object
) -> Spend:
    priced, tokens, calls = connection.execute(which, values).one()
    tokens = int(tokens or 0)
    return Spend((priced or 0) + tokens / settings.tokens_per_dollar, cap, calls, tokens)
