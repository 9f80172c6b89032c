"""The fixed words around a story, in the writer's language where `wording.toml` has it."""

import re
import tomllib
from functools import cache
from pathlib import Path

Wording = dict[str, str]


def wording_for(language: str, message: str = "") -> Wording:
    """Until the story has a language, the message's commonest words decide."""
    known, words = _languages(), re.findall(r"\w+", message.casefold())
    code = language.partition("-")[0] or max(
        known, key=lambda code: sum(word in known[code]["common"].split() for word in words)
    )
    return known.get(code, known["en"])


def as_settled(reply: str) -> str:
    """A proposal's reply, no longer asking for an answer. It only ever gets shorter."""
    for say in _languages().values():
        reply = reply.replace(say["proposal"], say["old_proposal"])
        for asking in ("decide", "decide_last"):
            reply = reply.replace(say[asking], "")
    return reply.rstrip()


@cache
def _languages() -> dict[str, Wording]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
