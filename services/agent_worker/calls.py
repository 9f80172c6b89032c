"""Run the tools that a model calls, and keep track of its repeats and its failed changes."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError

from services.agent_worker.healing.arguments import heal
from services.agent_worker.tools.base import Tool
from services.agent_worker.workspace import ToolError, Workspace, faults_in
from shared.jobs.events import Kind
from shared.llm.calls import Model
from shared.llm.types import ToolCall

REPEATED = (
    "You made this very call before, and nothing has changed since. Do something else, or answer."
)


class Called(NamedTuple):
    # Healed, or empty if they could not be.
    arguments: dict[str, Any]
    # What to tell the model.
    result: str


class _Fingerprint(NamedTuple):
    tool: str
    arguments: str


class Calls:
    def __init__(self, workspace: Workspace, model: Model, tools: Mapping[str, type[Tool]]) -> None:
        self._workspace = workspace
        self._model = model
        self._tools = tools
        # How often each call has been made since anything happened that could change its result.
        self._made: Counter[_Fingerprint] = Counter()
        self._written: set[_Fingerprint] = set()
        # Each file's name, or "" if unknown, with the round in which a change to it failed.
        self._failures: dict[str, int] = {}

    @property
    def failed(self) -> set[str]:
        """The files on which a change failed and was not tried again."""
        return set(self._failures)

    @property
    def go_in_circles(self) -> bool:
        """The model has repeated a call, been told so, and repeated it again."""
        return max(self._made.values(), default=0) > 2

    def run(self, call: ToolCall, in_round: int, *, from_text: bool = False) -> Called:
        """Whatever is wrong with the call becomes its result, for the model to correct."""
        tool = self._tools.get(call.name)
        arguments: dict[str, Any] = {}
        repairs: tuple[str, ...] = ()
        done = repeated = False
        try:
            if tool is None:
                raise ToolError(f"There is no such tool here. You have: {', '.join(self._tools)}.")
            arguments, repairs = heal(call.arguments)
            fingerprint = _Fingerprint(tool.name, json.dumps(arguments, sort_keys=True))
            self._made[fingerprint] += 1
            if repeated := self._made[fingerprint] > 1:
                raise ToolError(REPEATED)
            result = tool.model_validate(arguments).run(self._workspace, self._model)
        except ValidationError as error:
            result = f"Error: wrong arguments. {faults_in(error)}"
        except ValueError as error:
            result = f"Error: {error}"
        else:
            done = True
            self._note_success(tool, fingerprint)
        if tool and tool.writes and not repeated:
            self._note_write(arguments, in_round, done=done)

        self._workspace.run.record(
            Kind.TOOL_CALL,
            f"{call.name[:40]}: {result.partition(chr(10))[0][:200]}",
            tool=call.name[:40],
            arguments={key: str(value)[:500] for key, value in list(arguments.items())[:10]},
            ok=done,
            healed=list(repairs),
            from_text=from_text,
            round=in_round,
        )
        return Called(arguments, result)

    def note_lost(self, in_round: int) -> None:
        """Something that the model sent was never run, and it may have been a change."""
        self._failures[""] = in_round

    def forget_reading(self) -> None:
        """What was read has been taken out of the context, and may be read again."""
        self._workspace.seen.clear()
        self._allow_again("read_file")

    def _note_success(self, tool: type[Tool], fingerprint: _Fingerprint) -> None:
        if tool.name == "read_file":
            # A rewrite may have been refused for want of this read.
            self._allow_again("write_file")
        if tool.writes:
            self._written.add(fingerprint)
            # The files are different now, so looking again, or trying again, is no repeat.
            self._made = Counter({c: n for c, n in self._made.items() if c in self._written})

    def _note_write(self, arguments: dict[str, Any], in_round: int, *, done: bool) -> None:
        path = str(arguments.get("path") or arguments.get("old_path") or "")
        name = path.rpartition("/")[2][:80]
        if not done:
            self._failures[name] = in_round
            return
        # Only a later round can be a correction: within one, the model has not seen the error.
        for corrected in (name, ""):
            if self._failures.get(corrected, in_round) < in_round:
                del self._failures[corrected]

    def _allow_again(self, tool: str) -> None:
        self._made = Counter({call: n for call, n in self._made.items() if call.tool != tool})
