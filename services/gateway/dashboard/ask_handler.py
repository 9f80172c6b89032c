"""Taking requests and button presses from the dashboard, one at a time in a conversation."""

import threading
from collections import deque
from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from services.gateway.capacity import WebLimits
from services.gateway.dashboard.turns import ask_name_of
from services.gateway.progress import Action
from services.gateway.proposal_buttons import settle
from shared.commands import STOPS, Command, command_in
from shared.jobs.attachments import Attachment
from shared.jobs.controls import job_to_control
from shared.jobs.lookups import active_in, job_with_key
from shared.jobs.model import Intent, Job, Work
from shared.jobs.parts import Request
from shared.jobs.store import Conflict, Jobs
from shared.jobs.suggestions import discard_draft, publish_draft
from shared.messages import say

STEERS_KEPT = 100


def is_correctable(at_work: Sequence[Intent | None]) -> bool:
    """Whether all that a conversation is doing is one build, which a correction may join."""
    return list(at_work) == [Intent.CREATE]


class AskHandler:
    def __init__(self, store: Jobs, limits: WebLimits) -> None:
        self._jobs = store
        self._limits = limits
        # Two tabs can have the same conversation open.
        self._lock = threading.Lock()
        # A typed stop or retry makes no job, so no row holds its key.
        self._steers: deque[tuple[str, UUID]] = deque(maxlen=STEERS_KEPT)

    def ask(
        self,
        conversation: str,
        text: str,
        key: str,
        on_show: UUID | None,
        files: Sequence[Attachment],
    ) -> Job:
        """`on_show` is the job whose page is in the frame, which is what "it" means.

        A key that comes again, because its answer was lost, gets the job that it made.
        """
        key = f"{conversation}:{key}"
        with self._lock:
            if made := job_with_key(self._jobs, key):
                return made
            if steered_id := dict(self._steers).get(key):
                return self._jobs.get(steered_id)
            if typed := self._typed(conversation, text):
                job = self._press(*typed, None)
                self._steers.append((key, job.id))
                return job
            at_work = [job.intent for job in active_in(self._jobs, conversation)]
            if at_work and not is_correctable(at_work):
                raise Conflict(say("web.busy"))
            self._limits.admit(text)
            # Whoever can reach the dashboard hosts the bot.
            return self._jobs.submit(
                text,
                key=key,
                conversation=conversation,
                files=files,
                work=Work(
                    request=Request(admin=True, about=on_show and self._jobs.get(on_show).id)
                ),
            )

    def press(self, action: Action, job_id: UUID, seen_at: datetime | None) -> Job:
        """The job, or the new one that an undo or an answer to a proposal is."""
        with self._lock:
            return self._press(action, self._jobs.get(job_id), seen_at)

    def _press(self, action: Action, job: Job, seen_at: datetime | None) -> Job:
        if action in (Action.STOP, Action.DISCARD):
            return discard_draft(self._jobs, job.id, None)
        if ask_name_of(job) and active_in(self._jobs, job.conversation):
            raise Conflict(say("web.busy"))
        match action:
            case Action.RETRY:
                self._limits.admit()
                return self._jobs.retry(job.id)
            case Action.PUBLISH:
                return publish_draft(self._jobs, job.id, None, seen_at=seen_at)
            case Action.ACCEPT | Action.REJECT:
                self._limits.admit()
                return settle(self._jobs, job, action)
            case Action.UNDO:
                undoing = self._jobs.undo(job.id)
                if undoing.commit:
                    raise Conflict(say("undo.done_already"))
                return undoing
        raise Conflict("A diff is looked at, not carried out.")

    def _typed(self, conversation: str, text: str) -> tuple[Action, Job] | None:
        # After Retry or Publish, the job at work need not be the latest.
        command = Command.STOP if command_in(text) in STOPS else command_in(text)
        job = job_to_control(self._jobs, command, conversation, None)
        return (Action.STOP if command is Command.STOP else Action.RETRY, job) if job else None
