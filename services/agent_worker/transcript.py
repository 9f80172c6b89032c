"""The messages of one run of the agent, kept within the model's context window."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from shared.llm.request import BYTES_PER_TOKEN, TOKENS_PER_PICTURE
from shared.llm.types import Message, ToolCall, without_thinking

BYTES_ROUND_A_MESSAGE = 30
USED_TOOLS = "(I used my tools.)"
WORTH_REMOVING = 300
REMOVED = "[Removed to save room. Read it again if you need it.]"


@dataclass
class Transcript:
    system: Message
    # Earlier messages of the conversation.
    history: list[Message]
    # The request, and the files that come with it.
    request: Message
    turns: list[Message] = field(default_factory=list)
    # How many times something that the model had read was taken away from it.
    losses: int = 0

    def messages(self) -> list[Message]:
        turns: list[Message] = []
        for turn in self.turns:
            # Retold results are kept apart so that each can be trimmed, but turns must alternate.
            if turns and turn.role == turns[-1].role == "user":
                turns[-1] = Message(role="user", content=f"{turns[-1].content}\n\n{turn.content}")
            else:
                turns.append(turn)
        return [self.system, *self.history, self.request, *turns]

    def size(self, tools: Sequence[dict[str, Any]]) -> int:
        """In tokens, roughly."""
        size = sum(message.size() + BYTES_ROUND_A_MESSAGE for message in self.messages())
        pictures = len(self.request.images) * TOKENS_PER_PICTURE
        return (size + len(json.dumps(tools))) // BYTES_PER_TOKEN + pictures

    def fit(self, tokens: int, tools: Sequence[dict[str, Any]]) -> bool:
        """Give up the least useful things first. A call and its result always stay together."""
        while self.size(tools) > tokens:
            if any(message.has_reasoning for message in self.turns):
                self._drop_reasoning()
            elif self.history:
                # Some servers insist that the first message is the person's.
                self.history = self.history[1:]
                while self.history and self.history[0].role != "user":
                    self.history = self.history[1:]
            elif self.request.images:
                self.request = self.request.without_pictures()
            elif not self._shrink_oldest():
                return False
        return True

    def _drop_reasoning(self) -> None:
        """Retell the turns as plain text, before anything else is trimmed.

        A provider may sign reasoning together with all that came before it, and refuse a tool call
        that returns without its reasoning. Turns with neither can be trimmed freely.
        """
        retold: list[Message] = []
        calls: dict[str | None, ToolCall] = {}
        for message in self.turns:
            if message.role == "assistant":
                calls = {call.id: call for call in message.tool_calls}
                text = without_thinking(message.content).strip()
                retold.append(Message(role="assistant", content=text or USED_TOOLS))
                continue
            text = message.content
            if call := calls.get(message.tool_call_id):
                shown = call.arguments if len(call.arguments) <= WORTH_REMOVING else "(long)"
                text = f"Your call of {call.name} {shown} was run. Its result:\n{text}"
                self.losses += len(call.arguments) > WORTH_REMOVING
            retold.append(Message(role="user", content=text))
        self.turns = retold

    def _shrink_oldest(self) -> bool:
        for number, message in enumerate(self.turns):
            if any(len(call.arguments) > WORTH_REMOVING for call in message.tool_calls):
                note = json.dumps({"note": "Arguments removed to save room."})
                calls = [call.model_copy(update={"arguments": note}) for call in message.tool_calls]
                self.turns[number] = message.model_copy(update={"tool_calls": calls})
            elif len(message.content) > WORTH_REMOVING:
                self.turns[number] = message.model_copy(update={"content": REMOVED})
            else:
                continue
            self.losses += 1
            return True
        files, marker, rest = self.request.content.rpartition("</file>\n")
        if not marker:
            return False
        before = files.partition("<file ")[0]
        self.request = Message(
            role="user",
            content=f"{before}[Use read_file: the files are too long to show here.]\n{rest}",
        )
        self.losses += 1
        return True
