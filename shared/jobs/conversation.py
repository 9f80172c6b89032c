"""A conversation's memory is its earlier jobs: what was said, and about which pages."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, select

from shared.access import Asker
from shared.db.engine import autocommit
from shared.db.statements import upsert
from shared.db.tables import jobs, summaries
from shared.jobs.model import LASTING, OPEN, Intent, Job, State
from shared.jobs.run import Run
from shared.jobs.store import in_conversation
from shared.moderation.blocks import blocked_ids, blocks_in_force
from shared.quotes import BLANK

RECENT_MESSAGES = 15
JOBS_RECALLED = 40
DATA_LEFT_OUT = "(An answer from what visitors entered on a page, left out here.)"
_EARLIER = (
    select(jobs)
    .where(in_conversation(bindparam("name")), jobs.c.number < bindparam("before"))
    .order_by(jobs.c.number.desc())
    .limit(JOBS_RECALLED)
)
_SUMMARY = select(summaries).where(summaries.c.conversation == bindparam("name"))


class Said(NamedTuple):
    job_number: int
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Conversation:
    # Those before the job in hand, newest first.
    jobs: list[Job]
    summary: str
    # The number of the last job that the summary covers.
    summarised: int

    def messages(self) -> tuple[list[Said], list[Said]]:
        """Older ones that the summary does not cover yet, and the recent ones. Oldest first."""
        said = []
        for job in reversed(self.jobs):
            said.append(Said(job.number, "user", job.text))
            if job.reply:
                said.append(Said(job.number, "assistant", f"{job.reply}\n{job.url or ''}".strip()))
        older = [line for line in said[:-RECENT_MESSAGES] if line.job_number > self.summarised]
        return older, said[-RECENT_MESSAGES:]

    def pages(self) -> list[str]:
        """Those recently made, changed or talked about, the latest first."""
        touched = (page_of(job) for job in self.jobs)
        return list(dict.fromkeys(page for page in touched if page))

    def waiting(self) -> list[Job]:
        return [job for job in self.jobs if job.state is State.WAITING]

    def drafts_for(self, asker: Asker | None) -> list[Job]:
        """Those that wait, without other people's suggestions, which are no step of one's own."""
        return [
            job
            for job in self.waiting()
            if not job.is_suggestion or (asker and asker.is_same(job.work.request.asker))
        ]

    def mode_job(self, name: str) -> Job | None:
        """The latest turn of the story or lesson that the conversation `name` is in, if any."""
        for job in self.jobs:
            if job.work.understanding.leaves or job.intent in (
                Intent.CREATE,
                Intent.EDIT,
                Intent.FIX,
            ):
                break
            if job.intent in LASTING and job.place == name:
                return job
        return None

    def failed_build(self, replied_to: Job | None = None) -> Job | None:
        """The work replied to, or else the latest, if it ended without the page it was to make."""
        for job in filter(None, (replied_to, *self.jobs)):
            is_unrouted = job.intent is None and job.state not in OPEN
            if is_unrouted or job.intent in (Intent.CREATE, Intent.RESEARCH):
                return None if job.commit or job.state in OPEN else job
            if page_of(job):
                return None
        return None


def page_of(job: Job) -> str | None:
    return job.work.draft.page or next(iter(job.work.target.pages), None)


def conversation_of(run: Run) -> Conversation:
    this = {"name": run.job.conversation, "before": run.job.number}
    with autocommit(run.jobs.engine) as connection:
        found = [Job.model_validate(row) for row in connection.execute(_EARLIER, this).mappings()]
        summary = connection.execute(_SUMMARY, this).first() if found else None
    # In a shared thread, a blocked member's requests would reach the model as its memory.
    others = {_user_of(job) for job in found} - {_user_of(run.job), None}
    blocked = blocked_ids(run.jobs.engine) if others else set()
    for job in found:
        if _user_of(job) in blocked:
            job.text, job.work.understanding.earlier = BLANK, []
            # The answer may repeat what was asked.
            job.reply = job.reply and BLANK
        # Any visitor can write it, and it is not for the public site.
        if job.work.agent.read_page_data and job.reply:
            job.reply = DATA_LEFT_OUT
    return Conversation(found, summary.text if summary else "", summary.covers if summary else 0)


def _user_of(job: Job) -> int | None:
    return job.work.request.asker.user_id if job.work.request.asker else None


def save_summary(run: Run, text: str, covers: int) -> None:
    """Fenced, or a stopped worker could write back the words of a member who was forgotten."""
    with run.changing() as change:
        # It may have been made before a member was blocked, and tell of their requests.
        if any(block.at > run.job.created_at for block in blocks_in_force(change.connection)):
            return
        name = run.job.conversation
        upsert(change.connection, summaries, conversation=name, text=text, covers=covers)
