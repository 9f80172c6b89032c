"""The job table: accepting, reading and moving jobs. Every change is sent on after its commit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import (
    ColumnElement,
    Engine,
    bindparam,
    delete,
    or_,
    select,
)
from sqlalchemy.dialects.postgresql import insert

from shared.access import Asker, Level
from shared.db.engine import autocommit, new_pool, open_database
from shared.db.tables import (
    attachments,
    clips,
    draft_files,
    handouts,
    jobs,
    outbox,
    screenshots,
)
from shared.errors import SetupError
from shared.jobs.attachments import Attachment
from shared.jobs.bus import Bus
from shared.jobs.change import Change, load, load_all
from shared.jobs.events import Event, Kind, NewEvent, events_after
from shared.jobs.flow import Result, first_stage
from shared.jobs.forgotten import is_forgotten
from shared.jobs.languages import language_of_conversation, language_of_member
from shared.jobs.model import ACTIVE, OPEN, Cancellation, Intent, Job, Stage, State, Work
from shared.jobs.parts import Confirmation, Hold, HoldReason, Repair, Request, Target
from shared.jobs.writing import given_as, logged, told_values
from shared.messages import current_language, say
from shared.secrets import Secrets
from shared.settings import Settings

ACCEPTED = NewEvent(Kind.STATE, "Accepted", {"state": State.QUEUED})

_GIVEN = (
    *("id", "key", "conversation", "text", "intent"),
    *("user_id", "guild_id", "stage", "work", "overheard"),
)
_ACCEPT = logged(
    insert(jobs)
    .values(state=State.QUEUED, last_event=1, **{name: given_as(name) for name in _GIVEN})
    .on_conflict_do_nothing()
)
_ATTACHMENTS = select(attachments).where(attachments.c.job_id == bindparam("job")).order_by("name")


class Conflict(Exception):
    """The job is in no state for what was asked. The message is for the person who asked."""


@dataclass(frozen=True)
class Recipient:
    """Where in Discord a job is answered."""

    channel_id: int
    request_id: int
    user_id: int


class Jobs:
    def __init__(
        self,
        engine: Engine,
        bus: Bus,
        for_leases: Engine | None = None,
        secrets: Secrets | None = None,
        requests_per_minute: int = Settings.model_fields["requests_per_minute"].default,
    ) -> None:
        self.engine = engine
        # Apart, so that no rush of stages can keep a heartbeat waiting for a connection.
        self.for_leases = for_leases or engine
        self.bus = bus
        self.secrets = secrets or Secrets()
        # One person's limit, which an overheard job meets only when it turns out to be a request.
        self.requests_per_minute = requests_per_minute

    def submit(
        self,
        text: str,
        *,
        key: str | None = None,
        conversation: str | None = None,
        intent: Intent | None = None,
        recipient: Recipient | None = None,
        work: Work | None = None,
        files: Sequence[Attachment] = (),
        overheard: bool = False,
    ) -> Job:
        """Accept a request. A key seen before returns the job that it made then."""
        job_id = uuid4()
        text, work, files = _without_secrets(self.secrets, text, work or Work(), files)
        key = key or f"job:{job_id}"
        work.request.language = self._last_language(work.request.asker, conversation)
        row = {
            "id": job_id,
            "key": key,
            "conversation": conversation or f"job:{job_id}",
            "text": text,
            "intent": intent,
            "user_id": work.request.asker and work.request.asker.user_id,
            "guild_id": work.request.asker and work.request.asker.guild_id,
            "stage": first_stage(intent, work),
            "overheard": overheard,
            "work": work.model_dump(mode="json"),
        }
        values = {f"new_{name}": value for name, value in row.items()} | told_values(ACCEPTED)
        in_one_statement = not (recipient or files)
        with autocommit(self.engine) if in_one_statement else self.engine.begin() as connection:
            if not (stored := connection.execute(_ACCEPT, values).mappings().first()):
                return load_all(connection, select(jobs).where(jobs.c.key == key))[0]
            if recipient:
                connection.execute(insert(outbox), {"job_id": job_id, **asdict(recipient)})
            for file in files:
                connection.execute(insert(attachments), {"job_id": job_id, **asdict(file)})
        job = Job.model_validate(stored)
        self.bus.announce(job.id)
        self.bus.send(job.stage.service, job.id)
        return job

    def _last_language(self, asker: Asker | None, conversation: str | None) -> str:
        """Or else the one in use, which the gateway takes from the interaction or the server."""
        if not (asker or conversation):
            return current_language()
        with autocommit(self.engine) as connection:
            if asker:
                return language_of_member(connection, asker.user_id) or current_language()
            return language_of_conversation(connection, conversation) or current_language()

    def free_key(self, key: str) -> None:
        """Drop the job with this key if it is only overheard, so that a request can have it."""
        with autocommit(self.engine) as connection:
            found = connection.scalar(select(jobs.c.id).where(jobs.c.key == key, jobs.c.overheard))
        if found:
            with self.changing(found) as change:
                if change.job.overheard:
                    change.move(Result.IGNORED)
                    change.set(key=f"job:{found}")

    def get(self, job_id: UUID) -> Job:
        with autocommit(self.engine) as connection:
            return load(connection, job_id)

    def find(self, *where: ColumnElement[bool], limit: int | None = None) -> list[Job]:
        """Newest first. For this package; others use `shared.jobs.lookups`."""
        query = select(jobs).where(*where).order_by(jobs.c.number.desc())
        with self.engine.connect() as connection:
            return load_all(connection, query.limit(limit))

    def published(self, *where: ColumnElement[bool], limit: int | None = None) -> list[Job]:
        """From every conversation, the latest commit first."""
        query = select(jobs).where(jobs.c.commit.is_not(None), *where)
        with self.engine.connect() as connection:
            return load_all(connection, query.order_by(jobs.c.stopped_at.desc()).limit(limit))

    def events(self, job_id: UUID, after: int = 0) -> list[Event]:
        with autocommit(self.engine) as connection:
            return events_after(connection, job_id, after)

    def draft(self, job_id: UUID) -> dict[str, bytes | None]:
        query = select(draft_files).where(draft_files.c.job_id == job_id)
        with self.engine.connect() as connection:
            return {row.path: row.content for row in connection.execute(query)}

    def attachments(self, job_id: UUID) -> list[Attachment]:
        with autocommit(self.engine) as connection:
            rows = connection.execute(_ATTACHMENTS, {"job": job_id})
            return [Attachment(row.name, row.kind, row.content) for row in rows]

    def clip(self, job_id: UUID) -> bytes | None:
        return self._file(clips.c.gif, job_id)

    def screenshot(self, job_id: UUID) -> bytes | None:
        return self._file(screenshots.c.jpeg, job_id)

    def handout(self, job_id: UUID) -> bytes | None:
        return self._file(handouts.c.content, job_id)

    def _file(self, column: ColumnElement[bytes], job_id: UUID) -> bytes | None:
        with self.engine.connect() as connection:
            return connection.scalar(select(column).filter_by(job_id=job_id))

    @contextmanager
    def changing(self, job_id: UUID) -> Iterator[Change]:
        """Lock a job's row. Claims, results and cancelling all compete for this one lock."""
        with self.engine.begin() as connection:
            change = Change(connection, load(connection, job_id, lock=True))
            yield change
        self.send_on(change)

    def send_on(self, change: Change) -> None:
        self.bus.announce(change.job.id)
        for stage, queued_id in change.to_send:
            self.bus.send(stage.service, queued_id)

    def cancel(self, job_id: UUID) -> Job:
        with self.changing(job_id) as change:
            job = change.job
            if job.state in OPEN and job.may_be_pushed:
                raise Conflict(say("conflict.being_published"))
            if change.job.state in OPEN:
                change.cancel(Cancellation.CALLED_OFF)
            elif change.job.state is not State.CANCELLED:
                raise Conflict(say("conflict.has_ended", state=change.job.state.in_words))
        return change.job

    def hold(self, job_id: UUID) -> None:
        """Make a job that is under way wait for its person. Its stage starts again, because the
        worker that has it would save the job's work without the hold."""
        with self.changing(job_id) as change:
            job, work = change.job, change.job.work
            if job.commit or job.may_be_pushed:
                raise Conflict(say("conflict.too_late_to_hold"))
            if job.state not in ACTIVE:
                return
            work.understanding.hold = True
            work.confirmation = Confirmation(hold=Hold(reason=HoldReason.ASKED))
            stage = Stage.TESTER if job.stage is Stage.PUBLISHER else job.stage
            change.requeue(stage=stage, tries=0, work=work.model_dump(mode="json"))

    def confirm(self, job_id: UUID, *, seen_at: datetime | None = None) -> Job:
        """`seen_at` is the `stopped_at` of the draft that the person was looking at."""
        with self.changing(job_id) as change:
            if change.job.state is not State.WAITING:
                refusal = say("conflict.not_waiting", state=change.job.state.in_words)
                why = change.job.reply if change.job.state is State.CANCELLED else ""
                raise Conflict(f"{refusal} {why}".strip())
            if seen_at and seen_at != change.job.stopped_at:
                raise Conflict(say("conflict.draft_changed"))
            if change.job.is_suggestion:
                raise Conflict(say("suggestion.owner_only"))
            change.confirm()
        return change.job

    def retry(self, job_id: UUID) -> Job:
        """Pick a stopped job up again, keeping whatever it had finished."""
        with self.changing(job_id) as change:
            if change.job.state not in (State.FAILED, State.CANCELLED):
                raise Conflict(say("conflict.nothing_to_retry", state=change.job.state.in_words))
            if is_forgotten(change.connection, job_id):
                raise Conflict(say("forget.no_retry"))
            _retry(change)
        return change.job

    def undo(
        self,
        job_id: UUID,
        *,
        asker: Asker | None = None,
        recipient: Recipient | None = None,
        conversation: str | None = None,
    ) -> Job:
        """The job that takes this one's commit back. Asking twice gives the same one.

        An undo that is done or under way already keeps its first asker and recipient.
        """
        job = self.get(job_id)
        if not job.commit:
            raise Conflict(say("undo.not_published"))
        while undone := self._undone_by(job):
            # If the undo was itself undone, that brought the change back, and is what has to go.
            if (redone := self._undone_by(undone)) is None:
                return undone
            job = redone
        admin, key = asker is None or asker.level is Level.ADMIN, f"undo:{job.id}"
        for earlier in self.find(jobs.c.key == key):
            with self.changing(earlier.id) as change:
                offered = change.job.work.suggestion if change.job.is_suggestion else None
                if offered and (admin or (asker and asker.user_id in offered.owners)):
                    # Someone else has suggested the same, and this person need not ask.
                    change.cancel(Cancellation.REPLACED)
                if change.job.state in OPEN or change.job.commit:
                    continue
                if change.job.may_be_pushed:
                    # Only that job can find its commit.
                    _retry(change)
                else:
                    # It came to nothing, and stays its own asker's.
                    change.set(key=f"job:{earlier.id}")
        return self.submit(
            f"Undo commit {job.commit:.7}",
            key=key,
            conversation=conversation or job.conversation,
            intent=Intent.GIT,
            recipient=recipient,
            work=Work(target=Target(undoes=job.id), request=Request(asker=asker, admin=admin)),
        )

    def _undone_by(self, job: Job) -> Job | None:
        undoes = jobs.c.work["target"]["undoes"].astext == str(job.id)
        return next(iter(self.published(undoes, limit=1)), None)


def open_jobs(settings: Settings) -> Jobs:
    if not (settings.database_url and settings.redis_url):
        raise SetupError(
            "A service on its own needs DATABASE_URL and REDIS_URL. "
            "`sportello up` brings servers of its own."
        )
    engine = open_database(settings.database_url, for_a_service=True)
    for_leases = new_pool(settings.database_url, for_a_service=True)
    bus = Bus(settings.redis_url)
    return Jobs(engine, bus, for_leases, Secrets.of(settings), settings.requests_per_minute)


def in_conversation(name: str | ColumnElement[Any]) -> ColumnElement[bool]:
    """As `Job.is_in`."""
    return or_(jobs.c.conversation == name, jobs.c.key == name) & ~jobs.c.overheard


def _without_secrets(
    secrets: Secrets, text: str, work: Work, files: Sequence[Attachment]
) -> tuple[str, Work, list[Attachment]]:
    """People paste keys, and attach their `.env`. What is never stored can reach no page."""
    hide, request = secrets.hide, work.request.model_copy()
    request.context = [hide(line) for line in request.context]
    request.replied_to = request.replied_to and hide(request.replied_to)
    request.options = {name: hide(value) for name, value in request.options.items()}
    attached = [
        replace(file, content=hide(file.content.decode()).encode()) if file.kind == "text" else file
        for file in files
    ]
    return hide(text), work.model_copy(update={"request": request}), attached


def _retry(change: Change) -> None:
    job = change.job
    change.record(Kind.STATE, "Trying again", state=State.QUEUED, retried=True)
    change.move(Result.RETRIED)
    work = job.work
    work.repair = Repair(tried=work.repair.tried)
    work.publication.returns = work.publication.conflicts = 0
    work.cancellation = None
    work.retries += 1
    change.set(work=work.model_dump(mode="json"))
    if change.job.stage is Stage.BUILDER:
        change.connection.execute(delete(draft_files).where(draft_files.c.job_id == job.id))
