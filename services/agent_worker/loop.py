"""Ask the model, run the tools that it calls, and go on until it stops or a limit is reached."""

import json
import time
from dataclasses import dataclass

from services.agent_worker.calls import Calls
from services.agent_worker.text_calls import calls_in
from services.agent_worker.tools.base import Tool
from services.agent_worker.transcript import Transcript
from services.agent_worker.workspace import Workspace
from shared.jobs.events import Kind
from shared.jobs.model import Intent
from shared.llm.calls import Model
from shared.llm.errors import Failure, ModelError
from shared.llm.types import Completion, Message, without_thinking
from shared.messages import say

MIN_SECONDS = 600
MAX_CALLS_A_ROUND = 30
# The rest of the window is for the answer.
SHARE_FOR_INPUT = 0.75
CUT_OFF = "Your reply hit the token limit, so nothing in it was done. Make smaller edits."
LAST_ROUND = "\n[Your next reply is your last. Finish the work in it.]"


@dataclass(frozen=True)
class Ending:
    """The model's last words, or else the limit that stopped it."""

    text: str = ""
    limit: str | None = None


# After these failures, the files that were already changed still make a draft.
LIMITS = (Failure.CONTEXT_OVERFLOW, Failure.JOB_LIMIT, Failure.DAILY_LIMIT, Failure.OUT_OF_CREDIT)
OUTAGES = (Failure.RATE_LIMITED, Failure.UNAVAILABLE, Failure.UNREACHABLE, Failure.TIMEOUT)


def time_limit(model: Model) -> float:
    return max(MIN_SECONDS, 2 * model.seconds_for(Intent.EDIT))


class Loop:
    def __init__(
        self,
        workspace: Workspace,
        model: Model,
        transcript: Transcript,
        tools: dict[str, type[Tool]],
    ) -> None:
        self._workspace = workspace
        self._model = model
        self._transcript = transcript
        self._tools = tools
        self._declared = [tool.declaration() for tool in tools.values()]
        self._tokens = int(workspace.context_tokens * SHARE_FOR_INPUT)
        self._round, self._rounds = 0, workspace.settings.agent_max_rounds
        self._ends_at = time.monotonic() + time_limit(model)
        self.calls = Calls(workspace, model, tools)

    @property
    def said_beside_calls(self) -> str:
        said = (
            without_thinking(turn.content) for turn in self._transcript.turns if turn.tool_calls
        )
        return "\n".join(filter(None, said)).strip()

    def tell(self, text: str) -> None:
        self._transcript.turns.append(Message(role="user", content=text))

    def run(self) -> Ending:
        """Raises `ModelError`. It can be run again after `tell`, on the rounds that are left."""
        while self._round < self._rounds and not self._workspace.outcome:
            if time.monotonic() > self._ends_at + self._workspace.run.waited:
                return Ending(limit=say("stopped_because.time"))
            self._round += 1
            try:
                completion = self._ask()
            except ModelError as error:
                # Some models have nothing more to say once their tools have run.
                if self._workspace.changed and error.kind is Failure.EMPTY:
                    return Ending()
                if self._workspace.changed and error.kind in LIMITS:
                    return Ending(limit=say(f"stopped_because.error_{error.kind}"))
                if self._workspace.changed and error.kind in OUTAGES:
                    return Ending(limit=say("stopped_because.outage"))
                raise
            if completion.message.tool_calls:
                self._run_calls(completion.message)
            elif ending := self._read_text(completion):
                return ending
            if self.calls.go_in_circles:
                return Ending(limit=say("stopped_because.repeating"))
            if self._round == self._rounds - 1:
                self._transcript.turns[-1].content += LAST_ROUND
        return Ending(limit=say("stopped_because.rounds", rounds=self._rounds))

    def _ask(self) -> Completion:
        run, transcript = self._workspace.run, self._transcript
        while True:
            losses = transcript.losses
            if not transcript.fit(self._tokens, self._declared):
                raise ModelError(Failure.CONTEXT_OVERFLOW)
            if transcript.losses > losses:
                self.calls.forget_reading()
            try:
                return self._model.ask(
                    run,
                    self._workspace.intent,
                    transcript.messages(),
                    None,
                    self._declared,
                    round=self._round,
                    rounds=self._rounds,
                )
            except ModelError as error:
                if error.kind is Failure.CONTEXT_OVERFLOW:
                    # The window is smaller than we were told, so the same request is no use.
                    self._tokens = int(transcript.size(self._declared) * 0.7)
                elif self._declared and not transcript.turns and _cannot_call_tools(error):
                    run.record(Kind.NOTE, "This model cannot call tools, so it answers in text")
                    self._declared = []
                else:
                    raise

    def _read_text(self, completion: Completion) -> Ending | None:
        """None if the text was work rather than the last word."""
        text, targets = completion.text.strip(), self._workspace.run.work.target.pages
        if completion.dropped_calls or (completion.truncated and "edit_file" in self._tools):
            self.calls.note_lost(self._round)
            self._say("(cut off)", CUT_OFF)
            return None
        try:
            calls = calls_in(text, self._tools, next(iter(targets), None))
        except ValueError as error:
            self.calls.note_lost(self._round)
            self._say("(a call that could not be read)", str(error))
            return None
        if not calls:
            self._transcript.turns.append(completion.message)
            return Ending(say("agent.cut_off", text=text) if completion.truncated else text)
        results = "\n".join(
            self.calls.run(call, self._round, from_text=True).result for call in calls
        )
        # Blocks are a model's whole answer; asked again, it tends to send them again.
        if self._tools[calls[0].name].writes and not self.calls.failed and not self._declared:
            return Ending()
        self._say(text, f"{results}\nIf the request is now done, say so in a sentence.")
        return None

    def _say(self, assistant: str, user: str) -> None:
        self._transcript.turns.append(Message(role="assistant", content=assistant))
        self.tell(user)

    def _run_calls(self, message: Message) -> None:
        """In order, so that two edits to one file both count."""
        stored, results = [], []
        for call in message.tool_calls[:MAX_CALLS_A_ROUND]:
            if self._workspace.outcome:
                return
            arguments, result = self.calls.run(call, self._round)
            # Never the raw text: a server that meets it in the history refuses every later turn.
            folded = json.dumps(self._workspace.run.embedded.fold_in(arguments))
            stored.append(call.model_copy(update={"arguments": folded}))
            results.append(Message(role="tool", content=result, tool_call_id=call.id))
        if skipped := len(message.tool_calls) - len(stored):
            self.calls.note_lost(self._round)
            results[-1].content += f"\n[{skipped} further calls were not run.]"
        self._transcript.turns += [message.model_copy(update={"tool_calls": stored}), *results]


def _cannot_call_tools(error: ModelError) -> bool:
    refused = (Failure.BAD_REQUEST, Failure.UNKNOWN_MODEL, Failure.UNAVAILABLE)
    return error.kind in refused and any(
        word in error.detail.lower() for word in ("tool", "function")
    )
