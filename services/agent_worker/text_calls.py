"""Tool calls and edits that a model wrote as text, because it cannot call tools or forgot to."""

import json
import re
from collections.abc import Collection

from services.agent_worker.healing.arguments import heal
from services.agent_worker.healing.strings import BadArguments
from shared.llm.types import ToolCall
from shared.site.markup import page_in
from shared.site.patches import blocks_in

MAX_FILES = 30

_CONTROL_TOKEN = re.compile(
    r"</?tool_call|<[|｜][^<>\n]*tool|<function[=_ ]|<invoke |\[TOOL_CALLS\]|:tool_call>"
)
_FILE_NAME = re.compile(r"[\w./-]*\w\.(?:html|css|m?js|json|svg|txt|md)\b")


class Garbled(ValueError):
    """It was meant as a call, and cannot be read. The message never repeats what was written."""


def calls_in(text: str, tools: Collection[str], target: str | None) -> list[ToolCall]:
    """Raises `ValueError` if the text is a call that cannot be recovered."""
    if "edit_file" in tools and (edits := _edits_in(text, target)):
        return edits
    names = "|".join(map(re.escape, tools)) or r"(?!)"
    in_an_object = rf"""["'](?:name|tool)["']\s*:\s*["']({names})["']"""
    before_arguments = rf"\b({names})\b(?::\d+)?\s*+(?:<[^<>\n]*>|```\w*|\()?\s*\{{"
    written = f"{in_an_object}|{before_arguments}"
    named = list(re.finditer(written, text))
    if not named and not _CONTROL_TOKEN.search(text):
        return (
            [_call("write_file", path=target, content=page)]
            if "write_file" in tools and target and (page := page_in(text))
            else []
        )
    if len(named) == 1:
        wrapped = named[0][1] is not None
        try:
            found = heal(text if wrapped else text[named[0].end() - 1 :]).arguments
        except BadArguments:
            pass
        else:
            arguments = found.get("arguments", found.get("parameters", found))
            if isinstance(arguments, dict | str):
                raw = arguments if isinstance(arguments, str) else json.dumps(arguments)
                return [ToolCall(id="text", name=named[0][1] or named[0][2], arguments=raw)]
    raise Garbled(
        "That tool call came as text, and was not run. Call the tool properly"
        + (", or write SEARCH/REPLACE blocks." if "edit_file" in tools else ".")
    )


def _edits_in(text: str, path: str | None) -> list[ToolCall]:
    """A block is for the file named on its own line above it, or else for the same as the last."""
    by_file: dict[str, list[dict[str, str]]] = {}
    for block in blocks_in(text):
        lines = [
            line.strip(" `*:#")
            for line in block.heading.split("\n")
            if line.strip() and not line.startswith("```")
        ]
        if lines and _FILE_NAME.fullmatch(name := lines[-1].removeprefix("File: ")):
            path = name
        if path is None:
            raise Garbled("Put the file's path on the line above each SEARCH block.")
        by_file.setdefault(path, []).append({"old_string": block.old, "new_string": block.new})
    if len(by_file) > MAX_FILES:
        raise Garbled(f"Nothing was done. Edit at most {MAX_FILES} files in one reply.")
    return [_call("edit_file", path=file, replacements=pairs) for file, pairs in by_file.items()]


def _call(name: str, **arguments: object) -> ToolCall:
    return ToolCall(id="text", name=name, arguments=json.dumps(arguments))
