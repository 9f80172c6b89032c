"""A remix's workspace: it begins with the copy, and nothing but the copy can be changed."""

from services.agent_worker.workspace import ToolError, Workspace
from shared.jobs.conversation import Conversation
from shared.jobs.model import Intent
from shared.jobs.run import Run
from shared.settings import Settings
from shared.site.mirror import Draft, Mirror
from shared.site.paths import page_path

# Those that read, and those that write only through `Workspace.write`.
REMIX_TOOLS = (
    *("list_files", "file_exists", "search_files", "read_file", "read_guide"),
    *("edit_file", "write_file", "delete_file"),
)


class RemixWorkspace(Workspace):
    def __init__(
        self,
        run: Run,
        mirror: Mirror,
        settings: Settings,
        conversation: Conversation,
        context_tokens: int,
    ) -> None:
        super().__init__(run, mirror, settings, conversation, context_tokens)
        # In place: `site` lies over this very dictionary.
        self.draft.update(run.jobs.draft(run.job.id))
        self.base = dict.fromkeys(self.draft)
        self.caveats = [*run.work.draft.caveats, *self.caveats]
        self._inherited = (dict(self.draft), [])

    @property
    def intent(self) -> Intent:
        return Intent.EDIT

    def check_writable(self, path: str) -> None:
        page, folder = page_path(self.run.slug), f"src/{self.run.slug}/"
        if path != page and not path.startswith(folder):
            raise ToolError(f"{path} is no part of the copy. Change {page}, or files in {folder}.")
        super().check_writable(path)

    def write(self, changes: Draft) -> None:
        for path in changes:
            self.check_writable(path)
        if changes.get(page_path(self.run.slug), b"") is None:
            raise ToolError("The copy itself cannot be deleted. Change it.")
        super().write(changes)
        # The site never had them, so there is nothing to delete.
        for path in (path for path, content in changes.items() if content is None):
            del self.draft[path], self.base[path]

    @property
    def changed(self) -> bool:
        return self.draft != self._inherited[0]
