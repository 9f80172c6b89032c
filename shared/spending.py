"""What has been spent on models, and the caps on it. A day is a day in UTC."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from uuid import UUID

from babel.units import format_unit
from sqlalchemy import (
    Connection,
    Double,
    Engine,
    Executable,
    bindparam,
    cast,
    func,
    literal_column,
    select,
    true,
    union_all,
)

from shared.access import Asker
from shared.db.tables import jobs, model_calls, reservations
from shared.jobs.model import Intent, Job
from shared.messages import current_language, say
from shared.settings import Settings


class Cap(Enum):
    JOB = auto()
    PERSON = auto()
    SERVER = auto()


_calls, _held, _zero = model_calls.c, reservations.c, literal_column("0", Double)
_tokens = _calls.prompt_tokens + _calls.completion_tokens
_is_today = _calls.at >= func.date_trunc("day", func.now(), "UTC")
_TODAY = (
    select(func.sum(_calls.cost), func.sum(_tokens).filter(_calls.cost.is_(None)), func.count())
    .select_from(model_calls.outerjoin(jobs))
    .where(_is_today)
)
_SERVER_TODAY = _TODAY.where(jobs.c.guild_id.is_not_distinct_from(bindparam("guild")))
_PERSON_TODAY = _TODAY.where(jobs.c.user_id == bindparam("user"))

# One statement, so that a call that settles meanwhile is counted exactly once.
_charges = union_all(
    select(
        _calls.job_id,
        _calls.key,
        _is_today.label("today"),
        func.coalesce(_calls.cost, cast(_tokens, Double) / bindparam("rate")).label("spent"),
        _calls.cost.is_(None).label("unpriced"),
        _calls.overrun,
        _zero.label("reserved"),
    ).where(_is_today | (_calls.job_id == bindparam("job"))),
    select(_held.job_id, _held.key, true(), _zero, ~true(), _zero, _held.dollars),
).subquery()
_charge = _charges.c
# Those that take longest to lift come first, since the first that refuses is the one named.
_UNDER = {
    Cap.PERSON: _charge.today & (jobs.c.user_id == bindparam("user")),
    Cap.SERVER: _charge.today & jobs.c.guild_id.is_not_distinct_from(bindparam("guild")),
    # Since the last retry, which is a person's decision to spend again.
    Cap.JOB: (_charge.job_id == bindparam("job")) & _charge.key.endswith(bindparam("try")),
}
_of_the_role = func.split_part(_charge.key, ":", 1) == bindparam("role")
_BALANCES = select(
    *(
        total.label(f"{cap.name}_{name}")
        for cap, under in _UNDER.items()
        for name, total in {
            "spent": func.sum(_charge.spent).filter(under),
            "unpriced": func.bool_or(_charge.unpriced).filter(under),
            "reserved": func.sum(_charge.reserved).filter(under),
            "overrun": func.max(_charge.overrun).filter(under, _of_the_role),
            "running": func.count().filter(under, _of_the_role, _charge.reserved > 0),
        }.items()
    )
).select_from(_charges.outerjoin(jobs, jobs.c.id == _charge.job_id))


@dataclass(frozen=True)
class Balance:
    """How one cap stands, in dollars."""

    cap: Cap
    # What has not been spent.
    left: float
    # For calls that are under way.
    reserved: float
    # The most that a call of the same role has cost beyond what its tokens explain. The next is
    # expected to do so too: a server can charge fees that no catalogue lists.
    overrun: float
    # What to say if a call does not fit.
    refusal: str

    @property
    def free(self) -> float:
        return self.left - self.reserved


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
    """Reported and estimated prices, over all of the job's tries. None if no call had one."""
    with engine.connect() as connection:
        cost = connection.scalar(select(func.sum(_calls.cost)).where(_calls.job_id == job_id))
    return None if cost is None else float(cost)


def balances(
    connection: Connection, settings: Settings, job: Job | None, role: str
) -> list[Balance]:
    """Of each cap that a call for `job` comes under."""
    asker = job.work.request.asker if job else None
    values = {
        "job": job.id if job else None,
        "try": f":{job.work.retries if job else 0}",
        "user": asker.user_id if asker else None,
        "guild": asker.guild_id if asker else None,
        "role": role,
        "rate": settings.tokens_per_dollar,
    }
    totals = connection.execute(_BALANCES, values).mappings().one()
    research = Intent.RESEARCH in (role, job and job.intent)
    limits = {
        Cap.JOB: job and (settings.research_max_cost if research else settings.job_max_cost),
        Cap.PERSON: asker and settings.person_daily_max_cost,
        Cap.SERVER: settings.daily_max_cost,
    }
    found = []
    for cap in _UNDER:
        names = ("spent", "unpriced", "reserved", "overrun", "running")
        spent, unpriced, reserved, overrun, running = (
            totals[f"{cap.name}_{n}"] or 0 for n in names
        )
        if limit := limits[cap]:
            refusal = _refusal(settings, cap, asker, limit, spent, unpriced=bool(unpriced))
            found.append(
                Balance(cap, limit - spent, reserved + running * overrun, overrun, refusal)
            )
    return found


def daily_refusal(connection: Connection, settings: Settings, asker: Asker | None) -> str | None:
    """Why no request of theirs can be taken today, if none can."""
    usage = _usage_today(connection, settings, asker)
    for cap, spend in ((Cap.PERSON, usage.person), (Cap.SERVER, usage.server)):
        # Rounded, because ten floats of 0.1 add up to just under 1.
        if spend and round(spend.dollars, 9) >= spend.cap:
            unpriced = bool(spend.unpriced_tokens)
            return _refusal(settings, cap, asker, spend.cap, spend.dollars, unpriced=unpriced)
    return None


def _refusal(
    settings: Settings, cap: Cap, asker: Asker | None, limit: float, spent: float, *, unpriced: bool
) -> str:
    # A call is refused for what it may cost, so a good part of the limit can be left.
    how = "near" if limit - spent > limit / 20 else "reached"
    left, amount = in_dollars(limit - spent), in_dollars(limit)
    if cap is Cap.JOB:
        return say(f"request_limit.{how}", left=left, limit=amount)
    whose = "person" if cap is Cap.PERSON else "server" if asker and asker.guild_id else "host"
    if unpriced:
        amount = say("spending.limit_with_rate", limit=amount, tokens=settings.tokens_per_dollar)
    now = datetime.now(UTC)
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
    return say(f"daily_limit.{whose}_{how}", left=left, limit=amount, wait=in_words(midnight - now))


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
    return format_unit(number, f"duration-{unit}", locale=current_language())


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
