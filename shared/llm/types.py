"""What is said to a model and what comes back. All of it can be stored as JSON."""

import json
from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel, Field

from shared.embedded_data import EmbeddedData
from shared.jobs.parts import Source

PICTURES_LEFT_OUT = "\n[The pictures were left out. Never guess what they show.]"


class ToolCall(BaseModel):
    id: str
    name: str
    # As the model wrote it, which is not always valid JSON.
    arguments: str
    # Gemini's own endpoint signs each call here and wants the signature back.
    extra_content: dict[str, Any] | None = None


class Message(BaseModel):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    # As data: URLs, for a model that can see or from one that can draw.
    images: list[str] = Field(default_factory=list)
    tool_calls: list[ToolCall] = Field(default_factory=list)
    tool_call_id: str | None = None
    # Thinking models refuse the next turn unless their reasoning returns under the name it came
    # with. None means that the field never came; an empty value did come, and goes back.
    reasoning: str | None = None
    reasoning_content: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None

    @property
    def has_reasoning(self) -> bool:
        return bool(self.reasoning or self.reasoning_content or self.reasoning_details)

    def size(self) -> int:
        """Bytes of text, as sent. Reasoning counts once, though it can arrive under two names."""
        details = json.dumps(self.reasoning_details, ensure_ascii=False)
        thoughts = details if self.reasoning_details else self.reasoning or self.reasoning_content
        calls = (call.name + call.arguments for call in self.tool_calls)
        return len(
            EmbeddedData()
            .fold("".join([self.content, thoughts or "", *calls]))
            .encode(errors="replace")
        )

    def without_pictures(self) -> "Message":
        blind = {"images": [], "content": self.content + PICTURES_LEFT_OUT}
        return self.model_copy(update=blind) if self.images else self

    def reworded(self, change: Callable[[str], str]) -> "Message":
        """With `change` made to its text and its calls. Reasoning is signed, so it stays."""
        calls = [c.model_copy(update={"arguments": change(c.arguments)}) for c in self.tool_calls]
        return self.model_copy(update={"content": change(self.content), "tool_calls": calls})


class Usage(BaseModel):
    """Cached tokens are part of the prompt's count, and reasoning tokens of the completion's."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    # US dollars. None means that the server named no price, which is not the same as free.
    cost: float | None = None
    # The server sent no bill, so the tokens or the cost are our own figures.
    estimated: bool = False


class Completion(BaseModel):
    message: Message
    # The one that answered, which may be a fallback.
    model: str
    finish_reason: str | None = None
    usage: Usage = Field(default_factory=Usage)
    citations: list[Source] = Field(default_factory=list)
    # The tools that a truncated reply was calling. The calls themselves are left out of the
    # message, because arguments that were cut short can still look whole.
    dropped_calls: list[str] = Field(default_factory=list)

    @property
    def text(self) -> str:
        return without_thinking(self.message.content)

    @property
    def reasoned(self) -> bool:
        thought = self.usage.reasoning_tokens or self.message.has_reasoning
        return bool(thought) or self.text != self.message.content

    @property
    def is_empty(self) -> bool:
        message = self.message
        return not (self.text.strip() or message.tool_calls or message.images or self.dropped_calls)

    @property
    def truncated(self) -> bool:
        return self.finish_reason == "length"


def without_thinking(content: str) -> str:
    """Drop a leading <think> block. One that never closes leaves nothing."""
    # Some chat templates put the opening tag in the prompt, so only the closing one comes back.
    opened_in_prompt = "<think>" not in content and "\n</think>\n" in content
    if not (opened_in_prompt or content.lstrip().startswith("<think>")):
        return content
    return content.partition("</think>")[2].lstrip()
