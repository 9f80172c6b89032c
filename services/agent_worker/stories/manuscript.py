"""A story laid out for reading: its chapters, and its export as Markdown."""

import re
from collections.abc import Iterator

from services.agent_worker.stories import outline
from services.agent_worker.stories.parts import WRITTEN, Act, Parts, of_kind, root_of, scenes_in
from services.agent_worker.stories.wording import Wording


def paragraphs(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def markdown_of(parts: Parts, say: Wording) -> str:
    """The text that has been written, and then the plan behind it."""
    return "\n\n".join(_blocks(parts, say)) + "\n"


def _blocks(parts: Parts, say: Wording) -> Iterator[str]:
    root = root_of(parts)
    yield f"# {_plain(root.title) or say['empty']}"
    yield from map(_plain, paragraphs(root.logline))
    for act_id, act in of_kind(parts, Act).items():
        yield f"## {_plain(act.title) or act.number}"
        for scene in scenes_in(parts, act_id).values():
            yield f"### {_plain(scene.title) or scene.number}"
            yield from map(_plain, paragraphs(scene.text) or [say["empty"]])
    yield f"---\n\n## {say['notes']}"
    for part in (part for kind in WRITTEN for part in of_kind(parts, kind).values()):
        yield f"### {_plain(outline.heading(part, parts, say))}"
        lines = [line.removeprefix("• ") for line in outline.fields(part, parts, say)]
        planned = lines[:-1] if part.kind == "scene" else lines
        yield "\n".join(f"- {_plain(' '.join(line.split()))}" for line in planned)


def _plain(text: str) -> str:
    """Emphasis with asterisks stays, as it does on the page."""
    text = re.sub(r"[\\`<\[_&~]|^[#>+=|-]|^\*(?= )", r"\\\g<0>", text)
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)
