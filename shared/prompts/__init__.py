"""Prompts are text modules, assembled per role.

The system message holds only what never changes, so that providers can cache it.
"""

from functools import cache
from pathlib import Path

from shared.llm.presets import Role
from shared.llm.types import Message
from shared.site.libraries import ALLOWED_HOSTS

MODULES: dict[Role, tuple[str, ...]] = {
    "router": ("router",),
    "chat": ("identity", "chat"),
    "architect": ("identity", "architect"),
    "builder": ("builder", "page_rules", "kit"),
    "repair": ("repair", "page_rules", "kit"),
    "scribe": ("identity", "scribe"),
}


@cache
def system_prompt(role: Role) -> str:
    texts = (Path(__file__).with_name(f"{name}.md").read_text("utf-8") for name in MODULES[role])
    return "\n".join(texts).replace("{{hosts}}", ", ".join(ALLOWED_HOSTS)).strip()


def prompt(role: Role, request: str) -> list[Message]:
    return [
        Message(role="system", content=system_prompt(role)),
        Message(role="user", content=request),
    ]


def section(name: str, text: str) -> str:
    return f"<{name}>\n{text.strip()}\n</{name}>\n"
