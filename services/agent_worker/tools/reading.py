"""Tools that look at the site's files."""

import re

from pydantic import AliasChoices, Field, field_validator

from services.agent_worker.tools.base import Tool
from services.agent_worker.workspace import ToolError, Workspace
from shared.llm.calls import Model
from shared.site.metadata import list_pages

FILES_A_PAGE = 200
MAX_MATCHES = 40
MAX_PATHS = 8
MAX_PATTERN = 500
SEARCHABLE = (".html", ".htm", ".css", ".js", ".mjs", ".json", ".svg", ".txt", ".md")


class ListFiles(Tool):
    """List the site's files and page titles."""

    name = "list_files"

    offset: int = Field(0, ge=0)

    def run(self, workspace: Workspace, model: Model) -> str:
        pages = {page.path: page for page in list_pages(workspace.site)}
        paths, end = workspace.visible(), self.offset + FILES_A_PAGE
        lines = [f"{len(pages)} pages, {len(paths)} files."]
        for path in paths[self.offset : end]:
            page = pages.get(path)
            about = (
                f" | {page.title} | {page.entry.get('collection', '')}"
                if page and page.title
                else ""
            )
            lines.append(path + about)
        if end < len(paths):
            lines.append(f"[{len(paths) - end} more: call again with offset {end}.]")
        return "\n".join(lines)


class FileExists(Tool):
    """Check a path."""

    name = "file_exists"

    path: str

    def run(self, workspace: Workspace, model: Model) -> str:
        path = workspace.locate(self.path)
        try:
            workspace.require(path)
        except ToolError as missing:
            return str(missing)
        return f"{path} exists: {workspace.link(path)}"


class SearchFiles(Tool):
    """Find plain text in all files, or one. | separates alternatives."""

    name = "search_files"

    pattern: str = Field(min_length=1, max_length=MAX_PATTERN)
    path: str | None = None

    def run(self, workspace: Workspace, model: Model) -> str:
        within = workspace.locate(self.path) if self.path and self.path.strip("./") else ""
        paths = [p for p in workspace.visible() if p.endswith(SEARCHABLE)]
        paths = [p for p in paths if not within or p == within or p.startswith(f"{within}/")]
        # Escaped, because a model's own regular expression could run for ever.
        wanted = [re.escape(part) for part in self.pattern.split("|") if part.strip()]
        pattern = re.compile("|".join(wanted) or "(?!)", re.IGNORECASE)
        hits: dict[str, list[str]] = {}
        for path, content in workspace.site.read_all(paths).items():
            text = workspace.run.embedded.fold(content.decode(errors="replace"))
            for number, line in enumerate(text.split("\n"), 1):
                if found := pattern.search(line):
                    excerpt = line[max(found.start() - 60, 0) : found.start() + 140].strip()
                    hits.setdefault(path, []).append(f"{path}:{number}: {excerpt}")
        if not hits:
            return "No match. The pattern is plain text, not a regular expression."
        share, total = max(MAX_MATCHES // len(hits), 1), sum(map(len, hits.values()))
        shown = [line for lines in hits.values() for line in lines[:share]][:MAX_MATCHES]
        note = f"[{total} matches in {len(hits)} files; {len(shown)} shown.]"
        return "\n".join([*shown, note])


class ReadFile(Tool):
    """Read files. Long ones come in parts."""

    name = "read_file"

    paths: list[str] = Field(
        min_length=1, max_length=MAX_PATHS, validation_alias=AliasChoices("paths", "path")
    )
    offset: int = Field(0, ge=0)

    @field_validator("paths", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    def run(self, workspace: Workspace, model: Model) -> str:
        # A quarter of the context window, shared among them.
        size = workspace.context_tokens // len(self.paths)
        parts = []
        for given in self.paths:
            try:
                parts.append(workspace.show(workspace.locate(given), self.offset, size))
            except ToolError as error:
                parts.append(f"Error: {error}")
        return "\n".join(parts)
