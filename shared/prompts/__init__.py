"""Prompts are text modules, assembled per mode with the identity first.

They hold only what never changes, so that providers can cache them.
"""

from functools import cache
from pathlib import Path

from shared.llm.types import Message
from shared.site.libraries import ALLOWED_HOSTS

_CRAFT = ("design_system", "mobile_patterns", "page_structure")
_CHANGING = ("identity", "repository", "context", "files", *_CRAFT)
MODULES = {
    "router": ("router",),
    "chat": ("identity", "capabilities", "chat"),
    "read": ("identity", "repository", "context", "exploration", "read"),
    "edit": _CHANGING,
    "fix": (*_CHANGING, "fix"),
    "git": ("identity", "repository", "context", "git"),
    "config": ("identity", "config"),
    "cowrite": ("identity", "cowrite"),
    "game": ("identity", "game"),
    "tutor": ("identity", "tutor"),
    "meaning_writer": ("meaning_writer",),
    "meaning_learner": ("meaning_learner",),
    "search": ("search",),
    "research": ("research",),
    "rewrite": ("rewrite", "blocks"),
    "summary": ("summary",),
    "architect": ("identity", "architect"),
    "builder": ("identity", "builder", *_CRAFT, "kit"),
    "repair": ("identity", "repair", "repair_reply", "blocks", *_CRAFT, "kit"),
    "repair_project": ("repair_project", "repair_reply", "blocks"),
    "generalizer": ("generalizer",),
    "scribe": ("identity", "scribe"),
}


@cache
def module(name: str) -> str:
    text = Path(__file__).with_name(f"{name}.md").read_text("utf-8")
    return text.replace("{{hosts}}", ", ".join(ALLOWED_HOSTS)).strip()


def modules_of(mode: str) -> list[tuple[str, str]]:
    """Each one's name and text."""
    return [(name, module(name)) for name in MODULES[mode]]


def system_prompt(mode: str) -> str:
    return "\n\n".join(text for _, text in modules_of(mode))


def prompt(mode: str, request: str) -> list[Message]:
    return [
        Message(role="system", content=system_prompt(mode)),
        Message(role="user", content=request),
    ]


def section(name: str, text: str) -> str:
    return f"<{name}>\n{text.strip()}\n</{name}>\n"
