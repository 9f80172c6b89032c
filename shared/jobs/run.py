"""What a stage is handed, and what it hands back."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from shared.background import Interrupted
from shared.db.engine import autocommit
from shared.embedded_data import EmbeddedData
from shared.jobs.change import Change
from shared.jobs.events import Kind, NewEvent
from shared.jobs.flow import Result
from shared.jobs.model import Intent, Job, State, Work
from shared.jobs.store import Jobs
from shared.messages import say
from shared.site.mirror import Draft, Mirror, SiteState
from shared.site.plan import Plan


class StageFailed(Exception):
    """Ends the job. The message is the reply, so it says what happened and what to try."""


@dataclass(frozen=True)
class Published:
    commit: str
    url: str
    # GitHub Pages has still to build the commit.
    awaits_pages: bool


@dataclass(frozen=True)
class Outcome:
    """Saved in one transaction with the job's `work` and its move to the next stage."""

    result: Result = Result.OK
    # Shown only if the job stops here.
    reply: str | None = None
    intent: Intent | None = None
    # Replaces the whole draft.
    draft: Draft | None = None
    screenshot: bytes | None = None
    published: Published | None = None
    # Logged if the job goes on.
    note: NewEvent | None = None
    # Further writes, which happen only if the stage's result is saved.
    also: Callable[[Connection], None] | None = None


@dataclass(eq=False)
class Run:
    """One attempt at one stage."""

    jobs: Jobs
    job: Job
    # Set when the job is cancelled, the lease is lost, time is up or the worker is stopping.
    stop: threading.Event = field(default_factory=threading.Event)
    # Seconds spent waiting for room under a spending cap, by which its deadlines are extended.
    waited: float = 0
    # Later calls try these last.
    stalled_models: set[str] = field(default_factory=set)
    # The base64 that its prompts have markers for.
    embedded: EmbeddedData = field(default_factory=EmbeddedData)

    @property
    def work(self) -> Work:
        """A stage changes this in place."""
        return self.job.work

    @property
    def plan(self) -> Plan:
        assert self.work.plan, "the Architect runs first"
        return self.work.plan

    @property
    def slug(self) -> str:
        assert self.work.new_page.slug, "the Builder runs first"
        return self.work.new_page.slug

    @contextmanager
    def changing(self) -> Iterator[Change]:
        """Change the job, unless it has been cancelled or given to another worker."""
        with self.jobs.changing(self.job.id) as change:
            if change.job.state is not State.RUNNING or change.job.attempt != self.job.attempt:
                raise Interrupted
            yield change

    @contextmanager
    def writing(self) -> Iterator[Change]:
        """As `changing`, but much cheaper, for a change that is one write."""
        with autocommit(self.jobs.engine) as connection:
            change = Change(connection, self.job, held_at=self.job.attempt)
            yield change
        self.jobs.send_on(change)

    def record(self, kind: Kind, message: str, **data: Any) -> None:
        with self.writing() as change:
            change.record(kind, message, **data)

    def stream(self, text: str) -> None:
        with self.writing() as change:
            change.set(streamed=text)

    def amended(self) -> Job | None:
        """The job whose draft this one builds on, while that waits and has met no conflict."""
        job = self.jobs.get(self.work.target.amends) if self.work.target.amends else None
        return (
            job
            if job and job.state is State.WAITING and not self.work.publication.conflicts
            else None
        )

    def site(self, mirror: Mirror) -> SiteState:
        """The site's newest state, waiting for it on a first start."""
        for _ in range(120):
            if state := mirror.state():
                return state
            if self.stop.wait(0.5):
                raise Interrupted
        raise StageFailed(say("job.no_repository"))
