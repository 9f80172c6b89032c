"""The body of a chat request, amended where a server turns part of it down."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from shared.llm.errors import Failure, ModelError
from shared.llm.types import Completion, Message

Json = dict[str, Any]

ROOM_TO_REASON = 2048
_CACHED_ON_REQUEST = ("anthropic/", "~anthropic/", "qwen/", "deepseek/deepseek-v3.2")


@dataclass
class Request:
    """What to send. Each amendment can be made only once, which bounds the resending."""

    models: list[str]
    messages: Sequence[Message]
    openrouter: bool
    max_tokens: int | None
    temperature: float | None
    tools: Sequence[Json]
    session: str | None
    quick: bool
    draws: bool = False
    # What the model has rejected, shared between calls so that it is found out only once.
    quirks: set[str] = field(default_factory=set)
    _sent: Json = field(default_factory=dict)
    _made_room: bool = False

    def body(self) -> Json:
        messages = [_wire(message) for message in self.messages]
        limit = "max_completion_tokens" if "max_tokens" in self.quirks else "max_tokens"
        body: Json = {
            "model": self.models[0],
            "messages": messages,
            "stream": True,
            "temperature": self.temperature,
            "tools": list(self.tools) or None,
            "modalities": ["image", "text"] if self.draws else None,
            limit: self.max_tokens,
        }
        if self.openrouter:
            body["models"] = self.models if len(self.models) > 1 else None
            body["session_id"] = self.session[:256] if self.session else None
            if self.quick and "mandatory reasoning" not in self.quirks:
                body["reasoning"] = {"enabled": False}
            elif self.quick or self._made_room:
                body["reasoning"] = {"effort": "low"}
            if any(model.startswith(_CACHED_ON_REQUEST) for model in self.models):
                _mark_for_caching(messages, continued=bool(self.tools))
        else:
            body["stream_options"] = {"include_usage": True}
        self._sent = {k: v for k, v in body.items() if v is not None and k not in self.quirks}
        return self._sent

    def amend(self, error: ModelError) -> bool:
        """Change what the server objected to, if we can do without it."""
        words = {word.rstrip(".:") for word in re.findall(r"[\w~/.:-]+", error.detail)}
        if error.kind is Failure.UNKNOWN_MODEL:
            # One retired name makes OpenRouter reject the whole list.
            known = [model for model in self.models if model not in words]
            if 0 < len(known) < len(self.models):
                self.models = known
                return True
        if error.kind is Failure.BAD_REQUEST and (quirk := self._quirk_in(error.detail.lower())):
            self.quirks.add(quirk)
            return True
        if (
            error.kind in (Failure.BAD_REQUEST, Failure.CONTEXT_OVERFLOW)
            and self.max_tokens is not None
            and re.search(r"max_\w*tokens|in the (completion|output)|output tokens", error.detail)
        ):
            # The limit is more than the server can give; without one it gives all that it can.
            self.max_tokens = None
            return True
        return False

    def make_room(self) -> bool:
        """After reasoning used up the token limit, ask for less of it and allow more tokens."""
        if self._made_room:
            return False
        self._made_room = True
        sent = self._sent
        if self.max_tokens is not None:
            self.max_tokens = with_room(self.max_tokens)
        return self.body() != sent

    def _quirk_in(self, complaint: str) -> str | None:
        if "max_tokens" in self._sent and re.search(r"use .?max_completion_tokens", complaint):
            return "max_tokens"
        if self._sent.get("reasoning") == {"enabled": False} and "reasoning" in complaint:
            return "mandatory reasoning"
        for name in ("temperature", "stream_options"):
            if name in self._sent and name in complaint:
                return name
        return None


def lost_to_reasoning(completion: Completion, max_tokens: int | None) -> bool:
    """Whether reasoning left too little of the token limit for the answer."""
    small = max_tokens is not None and max_tokens < ROOM_TO_REASON // 2
    return completion.truncated and (completion.is_empty or (small and completion.reasoned))


def with_room(max_tokens: int) -> int:
    return max_tokens + max(max_tokens, ROOM_TO_REASON)


def _wire(message: Message) -> Json:
    wire = message.model_dump(exclude={"tool_calls", "images"}, exclude_none=True)
    if message.images:
        pictures = [{"type": "image_url", "image_url": {"url": url}} for url in message.images]
        wire["content"] = [{"type": "text", "text": message.content}, *pictures]
    if message.tool_calls:
        wire["tool_calls"] = [
            {"type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            | call.model_dump(include={"id", "extra_content"}, exclude_none=True)
            for call in message.tool_calls
        ]
    return wire


def _mark_for_caching(messages: list[Json], *, continued: bool) -> None:
    """Writing to the cache costs extra, so the newest message is marked only in a tool loop."""
    marked = [message for message in messages[:1] if message["role"] == "system"]
    if continued and messages and messages[-1]["role"] in ("user", "tool"):
        marked.append(messages[-1])
    for message in marked:
        if (text := message["content"]) and isinstance(text, str):
            part = {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}
            message["content"] = [part]
