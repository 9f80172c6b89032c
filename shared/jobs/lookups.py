"""Questions about other jobs. Every list has the newest first."""

from collections.abc import Collection, Iterable
from typing import Any
from uuid import UUID

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    Engine,
    Text,
    Uuid,
    any_,
    func,
    literal,
    literal_column,
    or_,
    select,
    true,
)

from shared.access import Asker
from shared.db.engine import autocommit
from shared.db.tables import jobs
from shared.jobs.change import load_all
from shared.jobs.model import ACTIVE, CHANGES_SITE, OPEN, Cancellation, Intent, Job, Stage, State
from shared.jobs.store import Jobs, in_conversation
from shared.jobs.undone import is_standing

_COUNT_ACTIVE = select(func.count()).where(jobs.c.state.in_(ACTIVE), ~jobs.c.overheard)
# Spelled as in the `jobs_files` index, which is used only for the same expression.
_FILES: ColumnElement[Any] = literal_column("(work -> 'publication' -> 'files')")
_PAGE, _TITLE = (jobs.c.work["draft"][name].astext for name in ("page", "title"))


def key_of(message_id: int) -> str:
    """Of the job that a Discord message asks for."""
    return f"discord:{message_id}"


def job_with_key(store: Jobs, key: str) -> Job | None:
    return next(iter(store.find(jobs.c.key == key)), None)


def title_in_job(connection: Connection, job_id: UUID, path: str) -> str | None:
    """The title that a page had when the job tested it."""
    title = jobs.c.work["draft"]["titles"][path].astext
    return connection.scalar(select(title).where(jobs.c.id == job_id))


def jobs_with_ids(store: Jobs, ids: Collection[UUID]) -> list[Job]:
    return store.find(jobs.c.id.in_(ids))


def unfinished_among(connection: Connection, ids: Collection[UUID]) -> list[Job]:
    """Those that have no commit on record."""
    is_among = jobs.c.id == any_(literal(list(ids), ARRAY(Uuid)))
    return load_all(connection, select(jobs).where(is_among, jobs.c.commit.is_(None)))


def are_requests(engine: Engine, message_ids: Iterable[int]) -> set[int]:
    """Those of these Discord messages that have a job, and were not just overheard."""
    keys = {key_of(message_id): message_id for message_id in message_ids}
    query = select(jobs.c.key).where(jobs.c.key.in_(keys), ~jobs.c.overheard)
    with engine.connect() as connection:
        return {keys[key] for key in connection.scalars(query)}


def count_active(engine: Engine) -> int:
    with autocommit(engine) as connection:
        return connection.execute(_COUNT_ACTIVE).scalar_one()


def active_in(store: Jobs, conversation: str) -> list[Job]:
    return store.find(jobs.c.conversation == conversation, jobs.c.state.in_(ACTIVE))


def last_stopped_in(store: Jobs, conversation: str) -> Job | None:
    stopped = store.find(jobs.c.conversation == conversation, jobs.c.state.not_in(ACTIVE), limit=1)
    return next(iter(stopped), None)


def has_earlier_research(store: Jobs, job: Job) -> bool:
    """Whether the same person has asked for a report that is yet to be written."""
    asker = job.work.request.asker
    theirs = (jobs.c.user_id == (asker.user_id if asker else 0), jobs.c.number < job.number)
    unwritten = (jobs.c.state.in_(ACTIVE), jobs.c.stage.in_((Stage.TARGET, Stage.AGENT)))
    return bool(store.find(jobs.c.intent == Intent.RESEARCH, *theirs, *unwritten, limit=1))


def has_published_a_page(store: Jobs, job: Job) -> bool:
    """Whether its requester has. Requests from outside Discord are all the host's."""
    asker = job.work.request.asker
    theirs = jobs.c.user_id == (asker.user_id if asker else None)
    return bool(store.published(theirs, jobs.c.work["plan"]["title"].astext.is_not(None), limit=1))


def near(asker: Asker, *, overheard_too: bool = False) -> ColumnElement[bool]:
    """The jobs of the person's server, or in a direct message their own direct ones."""
    if asker.guild_id is None:
        return jobs.c.guild_id.is_(None) & (jobs.c.user_id == asker.user_id)
    here = jobs.c.guild_id == asker.guild_id
    return here if overheard_too else here & ~jobs.c.overheard


def open_jobs_near(store: Jobs, asker: Asker) -> list[Job]:
    return store.find(near(asker), jobs.c.state.in_(OPEN))


def drafts_near(store: Jobs, asker: Asker) -> list[Job]:
    return store.find(near(asker), jobs.c.state == State.WAITING)


def suggestions_for(store: Jobs, page_id: UUID) -> list[Job]:
    waits_for_it = jobs.c.work["suggestion"]["pages"].contains([str(page_id)])
    found = store.find(jobs.c.state == State.WAITING, waits_for_it)
    return [job for job in found if job.is_suggestion]


def last_published(store: Jobs, *where: ColumnElement[bool], standing: bool = False) -> Job | None:
    """However old. A standing one is no undo, and has not been undone."""
    found = store.published(*where, is_standing(store) if standing else true(), limit=1)
    return next(iter(found), None)


def asked_by(asker: Asker) -> ColumnElement[bool]:
    return jobs.c.user_id == asker.user_id


def with_commit(start: str) -> ColumnElement[bool]:
    return jobs.c.commit.startswith(start.lower(), autoescape=True)


def changing(path: str) -> ColumnElement[bool]:
    return or_(_FILES.bool_op("?")(literal(path, Text)), literal(path) == _PAGE)


def changing_what_is_called(name: str) -> ColumnElement[bool]:
    """A page's title, or a file's path or name, with or without `.html`, in any case."""

    def fits(path: ColumnElement[Any]) -> ColumnElement[bool]:
        whole = func.lower(literal("/", Text) + path, type_=Text)
        endings = (f"/{name.lower()}{suffix}" for suffix in ("", ".html"))
        is_ours = whole.like("/src/%") | whole.like("%.html")
        return is_ours & or_(*(whole.endswith(ending, autoescape=True) for ending in endings))

    file = func.jsonb_array_elements_text(_FILES).column_valued()
    has_title = func.lower(_TITLE) == func.lower(name)
    return has_title | fits(_PAGE) | select(file).where(fits(file)).exists()


def pages_with_changes(store: Jobs, asker: Asker) -> list[str]:
    """Those with a standing change near a person."""
    file = func.jsonb_array_elements_text(_FILES.op("||")(func.jsonb_build_array(_PAGE)))
    changes = select(file.label("path"), jobs.c.stopped_at).where(
        jobs.c.commit.is_not(None), near(asker), is_standing(store)
    )
    path, at = changes.subquery().c
    query = select(path).where(path.ilike("%.htm%")).group_by(path).order_by(func.max(at).desc())
    with store.engine.connect() as connection:
        return list(connection.scalars(query))


def last_try_came_to_nothing(
    store: Jobs, conversation: str, *, after: Job, before: Job | None = None
) -> bool:
    """Whether the latest request for a change there ended with no commit and no draft."""
    is_a_try = jobs.c.intent.in_(CHANGES_SITE - {Intent.GIT}) | jobs.c.commit.is_not(None)
    is_unread = jobs.c.intent.is_(None) & (jobs.c.state == State.FAILED)
    between = (jobs.c.number > after.number) & (jobs.c.number < before.number if before else true())
    for job in store.find(in_conversation(conversation), is_a_try | is_unread, between, limit=1):
        # Someone who has discarded their draft knows that it is gone.
        is_discarded = (
            job.work.cancellation is Cancellation.CALLED_OFF and job.stage is Stage.PUBLISHER
        )
        return not (job.commit or job.state in OPEN or is_discarded)
    return False


def earlier_versions(store: Jobs, job: Job) -> list[Job]:
    """Those with its intent, in the conversation of its story."""
    return store.published(in_conversation(job.place), jobs.c.intent == job.intent)


def changes_to(store: Jobs, path: str, limit: int) -> list[Job]:
    return store.published(_FILES.bool_op("?")(literal(path, Text)), limit=limit)
