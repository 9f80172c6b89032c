"""Prompts are text modules, assembled per mode with the identity first.

They hold only what never changes, so that providers can cache them.
"""

import re
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from shared.llm.types import Message
from shared.modes import CRAFT, MODES
from shared.site.libraries import ALLOWED_HOSTS
from shared.site.plan import Share

# Each prompt's modules, which are the Markdown files in this folder.
MODULES: dict[str, tuple[str, ...]] = {
    **{intent: mode.prompt for intent, mode in MODES.items() if mode.prompt},
    "router": ("router",),
    "rewrite": ("rewrite", "blocks"),
    "summary": ("summary",),
    "architect": ("identity", "architect", "architect_limits", "scenarios", "architect_scenarios"),
    "remix": ("identity", "remix"),
    "builder": ("identity", "builder", *CRAFT, "kit"),
    "repair": ("identity", "repair", "repair_reply", "blocks", *CRAFT, "kit"),
    "repair_project": ("repair_project", "repair_reply", "blocks"),
    "generalizer": ("generalizer",),
    "review": ("review",),
    "scribe": ("identity", "scribe"),
}
_FILLED_IN = {
    "{{hosts}}": ", ".join(ALLOWED_HOSTS),
    "{{modes}}": "\n".join(f"- {intent}: {mode.chosen_when}" for intent, mode in MODES.items()),
}
_OUR_TAGS = re.compile(
    r"<(?=/?(?:request|message|facts|turns|pages|file|channel|replied_to|attached_text|pictures"
    r"|assets|original|page_data|page_text|page_script|page_now|review|tested)\b)",
    re.IGNORECASE,
)


@cache
def module(name: str) -> str:
    text = Path(__file__).with_name(f"{name}.md").read_text("utf-8")
    for placeholder, filling in _FILLED_IN.items():
        text = text.replace(placeholder, filling)
    return text.strip()


def modules_of(mode: str) -> list[tuple[str, str]]:
    """Each one's name and text."""
    return [(name, module(name)) for name in MODULES[mode]]


def sharing_modules(shares: Collection[Share]) -> list[tuple[str, str]]:
    """The parts of the kit's reference that only a page which shares those things pays for."""
    names = [f"sharing_{share}" for share in Share if share in shares]
    return [(name, module(name)) for name in ("sharing", *names) if names]


def system_prompt(mode: str, shares: Collection[Share] = ()) -> str:
    return "\n\n".join(text for _, text in [*modules_of(mode), *sharing_modules(shares)])


def prompt(
    mode: str, request: str, shares: Collection[Share] = (), also: Sequence[str] = ()
) -> list[Message]:
    """`also` names further modules."""
    system = "\n\n".join([system_prompt(mode, shares), *map(module, also)])
    return [Message(role="system", content=system), Message(role="user", content=request)]


def section(name: str, text: str) -> str:
    return f"<{name}>\n{text.strip()}\n</{name}>\n"


def quoted(name: str, text: str) -> str:
    """A section whose text cannot close it and pose as another, such as the request."""
    return section(name, _OUR_TAGS.sub("&lt;", text))
