"""One transaction on one job's row: how a job moves, and whom that wakes."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from sqlalchemy import (
    Connection,
    Select,
    bindparam,
    delete,
    func,
    or_,
    select,
)

from shared import notices
from shared.db.tables import (
    jobs,
    slugs,
)
from shared.jobs import order, overhearing
from shared.jobs.events import Kind, NewEvent
from shared.jobs.flow import NOT_TAKEN_UP, Result, next_step
from shared.jobs.model import ACTIVE, IN_ORDER, OPEN, Cancellation, Job, Stage, State
from shared.jobs.writing import THE_JOB, constant, write
from shared.messages import say, speaking

_NOW, _THIS_MOMENT = func.now(), func.clock_timestamp()
_READ = select(jobs).where(THE_JOB)
_LOCK = _READ.with_for_update(key_share=True)
_ITS_KEY = select(jobs.c.key).where(THE_JOB).correlate(None).scalar_subquery()
_WAITING_THEIR_TURN = (
    select(jobs.c.conversation, jobs.c.stage, jobs.c.id)
    .where(
        or_(jobs.c.conversation == bindparam("name"), jobs.c.conversation == _ITS_KEY),
        jobs.c.state == constant(State.QUEUED),
        jobs.c.intent.in_([constant(intent) for intent in sorted(IN_ORDER)]),
        ~THE_JOB,
    )
    .order_by(jobs.c.number.desc())
)


class NoSuchJob(LookupError):
    pass


@dataclass
class Change:
    """A transaction on one job, and the stages to queue once it has committed."""

    connection: Connection
    job: Job
    # If set, a write raises `Interrupted` unless the job is still running under this attempt.
    held_at: int | None = None
    to_send: list[tuple[Stage, UUID]] = field(default_factory=list)

    def record(self, kind: Kind, message: str, **data: Any) -> None:
        self.set(NewEvent(kind, message, data))

    def set(self, told: NewEvent | None = None, **values: Any) -> None:
        self.job = write(self.connection, self.job.id, values, told, held_at=self.held_at)

    def requeue(self, told: NewEvent | None = None, **values: Any) -> None:
        self.set(told, state=State.QUEUED, lease_until=None, streamed=None, sent_at=_NOW, **values)
        self.to_send.append((self.job.stage, self.job.id))

    def move(
        self, result: Result, reply: str | None = None, note: NewEvent | None = None, **values: Any
    ) -> None:
        """Take the job where `next_step` says. The reply counts if it stops, or else the note."""
        job = self.job
        if job.overheard:
            if result in NOT_TAKEN_UP:
                self._drop()
                return
            values["overheard"] = False
            overhearing.reveal_events(self.connection, job.id)
        state, stage = next_step(job.stage, result, job.intent, job.work)
        values |= {"stage": stage, "publishing": False}
        if state is State.QUEUED:
            place = order.take_a_place(self.connection, job, stage)
            self.requeue(note, tries=0, reply=None, stopped_at=None, **values, **place)
            if place and (news := order.news_of_waiting(self.connection, job.id)):
                self.set(news)
        else:
            failed_at = {"stage": stage} if state is State.FAILED else {}
            if job.work.understanding.stop_too_late:
                reply = f"{reply or ''}\n{say('router.stop_too_late')}".strip()
            self.set(
                NewEvent(Kind.STATE, reply or state, {"state": state, **failed_at}),
                state=state,
                lease_until=None,
                streamed=None,
                reply=reply,
                stopped_at=_THIS_MOMENT,
                **values,
                **order.OUT_OF_LINE,
            )
            self.to_send += order.waiting_for(self.connection, job.line) if job.line else []
        if job.work.review.unsafe and state is State.WAITING:
            self._tell_the_admins()
        if job.work.suggestion or job.work.review.unsafe:
            notices.refresh(self.connection, job.id)
        if job.work.target.amends and (state is State.WAITING or job.commit):
            self._replace(job.work.target.amends)
        if job.work.new_page.instead_of and job.commit:
            self._replace(job.work.new_page.instead_of, Cancellation.REMIXED)
        if state not in OPEN and not job.only_talks:
            self.connection.execute(delete(slugs).where(slugs.c.job_id == job.id))
        if (state not in ACTIVE and not job.only_talks) or job.stage is Stage.ROUTER:
            self._wake_next_in_conversation()

    def confirm(self) -> None:
        self.job.work.confirmation.confirmed = True
        self.set(work=self.job.work.model_dump(mode="json"))
        self.record(Kind.STATE, "Confirmed", state=State.QUEUED)
        self.move(Result.CONFIRMED)

    def _tell_the_admins(self) -> None:
        """Without an asker the job is the host's own, who has its reply."""
        if asker := self.job.work.request.asker:
            notice = notices.Notice(
                key=f"unsafe:{self.job.id}",
                user_id=None,
                guild_id=asker.guild_id,
                sender_id=asker.user_id,
                job_id=self.job.id,
                private=True,
            )
            notices.post(self.connection, notice)

    def _drop(self) -> None:
        overhearing.erase(self.connection, self.job.id)
        self.set(state=State.DONE, lease_until=None, streamed=None, stopped_at=_THIS_MOMENT)
        self._wake_next_in_conversation()

    def cancel(self, why: Cancellation, *, by: UUID | None = None) -> None:
        self.job.work.cancellation = why
        self.job.work.confirmation.accepted = []
        with speaking(self.job.work.language):
            reply = say("cancelled.replaced_by" if by else f"cancelled.{why}", job=by)
            if why is Cancellation.DECLINED and self.job.can_become_a_remix:
                reply += " " + say("suggestion.remix_is_open")
        self.move(Result.CANCELLED, reply, work=self.job.work.model_dump(mode="json"))

    def _replace(self, amended_id: UUID, why: Cancellation = Cancellation.REPLACED) -> None:
        """So a confirmation names the revision that it saw: the old job's id confirms nothing."""
        amended = Change(self.connection, load(self.connection, amended_id, lock=True))
        if amended.job.state is State.WAITING:
            # Only the host has a use for a job's id.
            is_named = why is Cancellation.REPLACED and not amended.job.work.request.asker
            amended.cancel(why, by=self.job.id if is_named else None)

    def _wake_next_in_conversation(self) -> None:
        """In the job's own, and in the thread that was opened from its request."""
        following = self.connection.execute(
            _WAITING_THEIR_TURN, {"job": self.job.id, "name": self.job.conversation}
        )
        oldest = {row.conversation: (Stage(row.stage), row.id) for row in following}
        self.to_send += oldest.values()


def load(connection: Connection, job_id: UUID, *, lock: bool = False) -> Job:
    found = connection.execute(_LOCK if lock else _READ, {"job": job_id}).mappings().first()
    if found is None:
        raise NoSuchJob(job_id)
    return Job.model_validate(found)


def load_all(connection: Connection, query: Select[Any]) -> list[Job]:
    return [Job.model_validate(row) for row in connection.execute(query).mappings()]
