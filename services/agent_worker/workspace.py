"""The site as the agent's tools see it: one commit, the job's draft, and the bounds on both."""

import re
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import unquote

from pydantic import ValidationError
from rapidfuzz import fuzz, process

from shared.embedded_data import folded_length, stray_marker
from shared.jobs.conversation import Conversation
from shared.jobs.events import Kind
from shared.jobs.model import Intent
from shared.jobs.run import Outcome, Run
from shared.llm.request_context import files_for
from shared.pages.saved_data import with_own_data
from shared.pages.scenarios import handed_on
from shared.settings import Settings
from shared.site.assets import assets_of, used_in
from shared.site.limits import too_large
from shared.site.mirror import Draft, Mirror, SiteState, Snapshot
from shared.site.paths import HUB, INVENTORY, METADATA, THEME, is_page, is_private, link, may_change

# Outside `src/`, these may be read: pages load them, or they describe the pages.
READABLE = (
    HUB,
    THEME,
    METADATA,
    INVENTORY,
    "stars.js",
    "page-kit.css",
    "page-kit.js",
    "page-sound.js",
)
MAX_PATH_LENGTH = 200
MAX_FAULTS_NAMED = 20


class ToolError(ValueError):
    """The message goes to the model, and says what to correct."""


def faults_in(error: ValidationError) -> str:
    """For the model: the first of them, each with the field that it is in."""
    first = error.errors()[:MAX_FAULTS_NAMED]
    return "; ".join(f"{'.'.join(map(str, f['loc']))}: {f['msg']}".lstrip(": ") for f in first)


class Workspace:
    def __init__(
        self,
        run: Run,
        mirror: Mirror,
        settings: Settings,
        conversation: Conversation,
        context_tokens: int,
    ) -> None:
        self.run = run
        self.mirror = mirror
        self.settings = settings
        self.conversation = conversation
        # The model's window, which prompts and tool results have to fit.
        self.context_tokens = context_tokens
        amended = run.amended()
        self.draft = run.jobs.draft(amended.id) if amended else {}
        self.base = amended.work.draft.base if amended else {}
        self.entries = amended.work.draft.entries if amended else []
        self.caveats = amended.work.draft.caveats if amended else []
        # What the draft does to scenarios, and each page's as they were numbered for the model.
        own = list(run.work.draft.scenarios) if run.work.plan else []
        self.scenarios = handed_on(amended.work) if amended else own
        self.scenarios_listed: dict[str, list[str]] = {}
        # Replacements that were made: path, old text, new text.
        self.replaced: set[tuple[str, str, str]] = set()
        self._inherited = (dict(self.draft), list(self.entries))
        # How much of each file, from its start, the model has before it.
        self.seen: dict[str, int] = {}
        self.attached = files_for(run, conversation)
        self._assets = {
            path: content
            for path, content in assets_of(self.attached).items()
            if path not in self.site
        }
        # Set by a tool whose effect is the whole answer.
        self.outcome: Outcome | None = None

    @property
    def intent(self) -> Intent:
        assert self.run.job.intent, "the router runs first"
        return self.run.job.intent

    @cached_property
    def state(self) -> SiteState:
        """Pinned when it is first wanted, which in small talk is never."""
        return self.run.site(self.mirror)

    @cached_property
    def site(self) -> Snapshot:
        return self.mirror.at(self.state.head, self.draft)

    @property
    def changed(self) -> bool:
        draft, entries = self._inherited
        before = self.mirror.at(self.state.head, draft)
        differs = (
            p
            for p, new in self.draft.items()
            if (new is None) == (p in before) or new != before.read(p)
        )
        return self.entries != entries or any(differs)

    def link(self, path: str) -> str:
        return link(self.state.url, path)

    def locate(self, given: str) -> str:
        """The site path that a model means, which need not exist."""
        path = given.strip()
        if path.startswith(self.state.url):
            path = unquote(re.split("[?#]", path.removeprefix(self.state.url))[0])
        path = re.sub(r"^(\./|/)+", "", path).rstrip("/")
        parts = path.split("/")
        if (
            len(path) > MAX_PATH_LENGTH
            or "" in parts
            or re.search(r"[\x00-\x1f\\:\ud800-\udfff]", path)
        ):
            raise ToolError("That is not a path. Use one such as src/snake.html.")
        if (
            len(parts) == 1
            and path not in (*READABLE, "src", "CNAME")
            and PurePosixPath(path).suffix
        ):
            path = f"src/{path}"
        if links := {path, *map(str, PurePosixPath(path).parents)} & set(self.state.symlinks):
            raise ToolError(f"{path} is out of bounds: {min(links)} is a symlink or a submodule.")
        if is_private(path) or not (path.split("/")[0] == "src" or path in READABLE):
            raise ToolError(f"{path} is out of bounds. Pages and their files are in src/.")
        return path

    def visible(self) -> list[str]:
        inside = (p for p in self.site.paths() if p.startswith("src/") or p in READABLE)
        return [path for path in inside if not is_private(path) and path not in self.state.symlinks]

    def require(self, path: str) -> None:
        if path not in self.site:
            if path in self._assets:
                raise ToolError(f"{path} is attached, and is added once a page refers to it.")
            near = process.extract(
                path, self.visible(), scorer=fuzz.ratio, limit=3, score_cutoff=70
            )
            hint = f" Did you mean {' or '.join(name for name, _, _ in near)}?" if near else ""
            raise ToolError(f"{path} does not exist.{hint}")

    def content(self, path: str) -> bytes:
        self.require(path)
        if (content := self.site.read(path)) is None:
            raise ToolError(f"{path} is too large to open.")
        return content

    def text(self, path: str) -> str:
        try:
            return self.content(path).decode()
        except UnicodeDecodeError:
            raise ToolError(f"{path} is not UTF-8 text, and changing it would damage it.") from None

    def show(self, path: str, offset: int, size: int) -> str:
        """For the model: `size` characters from `offset`, saying what is left."""
        content = self.content(path)
        if b"\0" in content:
            raise ToolError(f"{path} is not a text file.")
        text = self.run.embedded.fold(content.decode(errors="replace"))
        if offset and offset >= len(text):
            raise ToolError(f"{path} has only {len(text)} characters.")
        end = min(offset + size, len(text))
        if end < len(text):
            end = text.rfind("\n", offset + size // 2, end) + 1 or end
        if offset <= self.seen.get(path, 0):
            self.seen[path] = max(end, self.seen.get(path, 0))
        rest = f"[{len(text) - end} more characters: read_file with offset {end}.]\n"
        part = f' from="{offset}"' if offset else ""
        shown = f'<file path="{path}"{part}>\n{text[offset:end]}\n</file>\n'
        return shown + rest if end < len(text) else shown

    def check_writable(self, path: str) -> None:
        if not may_change(path, admin=self.run.work.request.admin):
            who = "Only an admin may change" if path in (HUB, THEME) else "You may not change"
            raise ToolError(f"{who} {path}. For a title, icon or collection, use update_page.")
        if path not in self.site:
            for other in self.site.paths():
                if (
                    other.lower() == path.lower()
                    or other.startswith(f"{path}/")
                    or path.startswith(f"{other}/")
                ):
                    raise ToolError(f"{path} clashes with {other}. Choose another name.")

    def write(self, changes: Draft) -> None:
        """Into the draft, all or none. None deletes. The caller has checked the paths."""
        after = {**self.draft, **changes}
        used = used_in(after, self._assets)
        if why := too_large(after | used):
            raise ToolError(
                f"Nothing was written, because {why}. Do it with less, or stop and tell the person."
            )
        for path, content in changes.items():
            self.base.setdefault(path, self.site.tree.get(path))
            self.draft[path] = content
            did = "Deleted" if content is None else "Changed"
            self.run.record(Kind.FILE, f"{did} {path}", path=path)
        self._keep_assets(used)

    def _keep_assets(self, used: dict[str, bytes]) -> None:
        """An attached file is in the draft for as long as a page refers to it."""
        for path in self._assets:
            if path in used:
                self.base[path], self.draft[path] = None, used[path]
            elif path in self.draft:
                del self.base[path], self.draft[path]

    def write_text(self, path: str, text: str) -> None:
        before = self.site.read(path)
        if why := stray_marker(text, (before or b"").decode(errors="replace")):
            raise ToolError(f"Nothing was written. {why}")
        knew_it_all = path not in self.site or self.has_seen_all(path)
        content = text.encode(errors="replace")
        if is_page(path):
            content = with_own_data(self.run, content, path, before)
        self.write({path: content})
        self.seen[path] = folded_length(content.decode()) if knew_it_all else 0

    def has_seen_all(self, path: str) -> bool:
        return self.seen.get(path, 0) >= folded_length(self.text(path))
