"""Ask the model, run the tools that it calls, and go on until it stops or a limit is reached."""

import json
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any, cast

from pydantic import ValidationError

from services.agent_worker.healing import heal
from services.agent_worker.text_calls import calls_in
from services.agent_worker.tools.base import Tool
from services.agent_worker.tools.steering import HandOver
from services.agent_worker.tools.web import DeepResearch
from services.agent_worker.transcript import Transcript
from services.agent_worker.web import distrust
from services.agent_worker.workspace import Workspace
from shared.jobs.events import Kind
from shared.jobs.model import Intent
from shared.llm.calls import Model
from shared.llm.errors import Failure, ModelError
from shared.llm.types import Completion, Message, ToolCall, without_thinking
from shared.presets import Role

MIN_SECONDS = 600
MAX_CALLS_A_ROUND = 30
# The rest of the window is for the answer.
SHARE_FOR_INPUT = 0.75
WRITING = (
    *("edit_file", "write_file", "move_file", "delete_file", "update_page"),
    *("save_parts", "delete_parts", "save_game", "remove_from_game"),
)
CUT_OFF = "Your reply hit the token limit, so nothing in it was done. Make smaller edits."
REPEATED = (
    "You made this very call before, and nothing has changed since. Do something else, or answer."
)
LAST_ROUND = "\n[Your next reply is your last. Finish the work in it.]"


@dataclass(frozen=True)
class Ending:
    """The model's last words, or else the limit that stopped it."""

    text: str = ""
    limit: str | None = None


def time_limit(model: Model) -> float:
    return max(MIN_SECONDS, 2 * model.seconds_for("edit"))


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
        self._tokens = int(workspace.settings.llm_context_tokens * SHARE_FOR_INPUT)
        self._rounds_left = workspace.settings.agent_max_rounds
        self._ends_at = time.monotonic() + time_limit(model)
        self._made: Counter[str] = Counter()
        self._written: set[str] = set()
        # Each file's name, with the rounds that were left when a change to it failed.
        self._failures: dict[str, int] = {}

    @property
    def failed(self) -> set[str]:
        """The files on which a change failed and was not tried again."""
        return set(self._failures)

    @property
    def said_beside_calls(self) -> str:
        said = (
            without_thinking(turn.content) for turn in self._transcript.turns if turn.tool_calls
        )
        return "\n".join(filter(None, said)).strip()

    @property
    def _round(self) -> int:
        return self._workspace.settings.agent_max_rounds - self._rounds_left

    def tell(self, text: str) -> None:
        self._transcript.turns.append(Message(role="user", content=text))

    def run(self) -> Ending:
        """Raises `ModelError`. It can be run again after `tell`, on the rounds that are left."""
        while self._rounds_left and not self._workspace.outcome:
            if time.monotonic() > self._ends_at:
                return Ending(limit="I ran out of time")
            self._rounds_left -= 1
            try:
                completion = self._ask()
            except ModelError as error:
                # Some models have nothing more to say once their tools have run.
                if error.kind is Failure.EMPTY and self._workspace.changed:
                    return Ending()
                # What has been paid for is kept, as it is when the rounds run out.
                capped = error.kind in (Failure.JOB_LIMIT, Failure.DAILY_LIMIT)
                if capped and self._workspace.changed:
                    whose = "request's" if error.kind is Failure.JOB_LIMIT else "day's"
                    lifts = (
                        "" if error.kind is Failure.JOB_LIMIT else ", which lifts at midnight UTC"
                    )
                    return Ending(limit=f"I reached the {whose} spending limit{lifts}")
                raise
            if completion.message.tool_calls:
                self._run_calls(completion.message)
            elif ending := self._read_text(completion):
                return ending
            if max(self._made.values(), default=0) > 2:
                return Ending(limit="the model kept repeating itself")
            if self._rounds_left == 1:
                self._transcript.turns[-1].content += LAST_ROUND
        rounds = self._workspace.settings.agent_max_rounds
        return Ending(limit=f"I reached my limit of {rounds} steps")

    def _ask(self) -> Completion:
        run, transcript = self._workspace.run, self._transcript
        while True:
            losses = transcript.losses
            if not transcript.fit(self._tokens, self._declared):
                raise ModelError(Failure.CONTEXT_OVERFLOW)
            if transcript.losses > losses:
                self._forget()
            try:
                role = cast(Role, str(run.job.intent))
                return self._model.ask(
                    run,
                    role,
                    transcript.messages(),
                    None,
                    self._declared,
                    round=self._round,
                    rounds=self._workspace.settings.agent_max_rounds,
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
        text, targets = completion.text.strip(), self._workspace.run.work.targets
        if completion.dropped_calls or (completion.truncated and "edit_file" in self._tools):
            self._say("(cut off)", CUT_OFF)
            return None
        try:
            calls = calls_in(text, self._tools, next(iter(targets), None))
        except ValueError as error:
            self._say("(a call that could not be read)", str(error))
            return None
        if not calls:
            self._transcript.turns.append(completion.message)
            return Ending(f"{text}… (cut off there)" if completion.truncated else text)
        results = "\n".join(self._run_call(call, from_text=True)[1] for call in calls)
        # Blocks are a model's whole answer; asked again, it tends to send them again.
        if calls[0].name in WRITING and not self.failed and not self._declared:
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
            arguments, result = self._run_call(call)
            # Never the raw text: a server that meets it in the history refuses every later turn.
            stored.append(call.model_copy(update={"arguments": json.dumps(arguments)}))
            results.append(Message(role="tool", content=result, tool_call_id=call.id))
        if skipped := len(message.tool_calls) - len(stored):
            results[-1].content += f"\n[{skipped} further calls were not run.]"
        self._transcript.turns += [message.model_copy(update={"tool_calls": stored}), *results]

    def _run_call(self, call: ToolCall, *, from_text: bool = False) -> tuple[dict[str, Any], str]:
        arguments: dict[str, Any] = {}
        repairs: tuple[str, ...] = ()
        done, repeated, fingerprint = False, False, ""
        try:
            if call.name not in self._tools:
                raise ValueError(f"There is no such tool here. You have: {', '.join(self._tools)}.")
            arguments, repairs = heal(call.arguments)
            fingerprint = json.dumps([call.name, arguments], sort_keys=True)
            self._made[fingerprint] += 1
            if repeated := self._made[fingerprint] > 1:
                raise ValueError(REPEATED)
            tool = self._tools[call.name].model_validate(arguments)
            if (intent := _started_by(tool)) and not distrust.may_start(self._workspace, intent):
                raise ValueError(distrust.NO_SAY)
            result, done = tool.run(self._workspace, self._model), True
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, f['loc']))}: {f['msg']}".lstrip(": ") for f in error.errors()
            )
            result = f"Error: wrong arguments. {'; '.join(faults)}"
        except ValueError as error:
            result = f"Error: {error}"

        if call.name == "read_file" and done:
            # A rewrite that was refused for want of this read may now be sent again.
            self._made = Counter(
                {key: n for key, n in self._made.items() if "write_file" not in key[:14]}
            )
        if call.name in WRITING and not repeated:
            self._note_write(arguments, fingerprint if done else None)
        self._workspace.run.record(
            Kind.TOOL_CALL,
            f"{call.name[:40]}: {result.partition(chr(10))[0][:200]}",
            tool=call.name[:40],
            arguments={key: str(value)[:500] for key, value in list(arguments.items())[:10]},
            ok=done,
            healed=list(repairs),
            from_text=from_text,
            round=self._round,
        )
        return arguments, result

    def _note_write(self, arguments: dict[str, Any], succeeded: str | None) -> None:
        name = str(arguments.get("path") or arguments.get("old_path") or "").rpartition("/")[2]
        if not succeeded:
            self._failures[name[:80]] = self._rounds_left
            return
        # Only a later round can be a correction: within one, the model has not seen the error.
        for corrected in (name, ""):
            if self._failures.get(corrected, 0) > self._rounds_left:
                del self._failures[corrected]
        self._written.add(succeeded)
        # The files are different now, so looking again, or trying again, is no repeat.
        self._made = Counter({key: n for key, n in self._made.items() if key in self._written})

    def _forget(self) -> None:
        """What was read has been taken out of the context, and may be read again."""
        self._workspace.seen.clear()
        self._made = Counter(
            {key: n for key, n in self._made.items() if "read_file" not in key[:14]}
        )


def _started_by(tool: Tool) -> Intent | None:
    if isinstance(tool, HandOver):
        return Intent(tool.intent)
    return Intent.RESEARCH if isinstance(tool, DeepResearch) else None


def _cannot_call_tools(error: ModelError) -> bool:
    refused = (Failure.BAD_REQUEST, Failure.UNKNOWN_MODEL, Failure.UNAVAILABLE)
    return error.kind in refused and any(
        word in error.detail.lower() for word in ("tool", "function")
    )
