"""Tools that change the draft. Nothing reaches the site before the Tester has played it."""

from pathlib import PurePosixPath
from typing import Self

from pydantic import AliasChoices, BaseModel, Field, model_validator

from services.agent_worker.tools.base import Tool
from services.agent_worker.workspace import ToolError, Workspace
from shared.jobs.model import Intent
from shared.llm.calls import Model
from shared.llm.replies import one_line
from shared.pages.saved_data import saved_as, saving_as
from shared.pages.store import not_edited_by
from shared.prompts import prompt, section
from shared.site.edits import BadEdit, apply_edit
from shared.site.links import mend_links
from shared.site.markup import is_whole, title_of
from shared.site.metadata import BadMetadata, entries_by_path, read_collections
from shared.site.patches import apply_reply
from shared.site.paths import HUB, METADATA, THEME, is_page, may_change, thumbnail_path
from shared.site.placeholders import has_placeholder
from shared.site.plan import Collection, EntryChange

WRITABLE = (".html", ".css", ".js", ".mjs", ".json", ".svg", ".txt", ".md")
MAX_DELETIONS = 20
MAX_REPLACEMENTS = 200


class Replacement(BaseModel):
    old_string: str
    new_string: str


class EditFile(Tool):
    """Replace old_string, which must occur once, with new_string. Or make several replacements,
    all or none. Or, for a change in many places, give instructions in words."""

    name = "edit_file"
    writes = True

    path: str
    old_string: str | None = None
    new_string: str | None = None
    replacements: list[Replacement] = Field(
        [], max_length=MAX_REPLACEMENTS, validation_alias=AliasChoices("replacements", "edits")
    )
    instructions: str | None = None

    @model_validator(mode="after")
    def _says_what_to_do(self) -> Self:
        if self.old_string and self.new_string is None:
            raise ValueError('new_string is missing; to delete, give ""')
        if not (self.old_string or self.replacements or self.instructions):
            raise ValueError("give old_string and new_string, replacements, or instructions")
        return self

    def run(self, workspace: Workspace, model: Model) -> str:
        path = workspace.locate(self.path)
        workspace.check_writable(path)
        before = workspace.text(path)
        pairs = [(self.old_string, self.new_string or "")] if self.old_string else []
        pairs += [(each.old_string, each.new_string) for each in self.replacements]
        made = {(path, old.strip(), new.strip()) for old, new in pairs}
        # Making an insertion again would double it, and models do recap their edits.
        if made and made <= workspace.replaced and all(new in before for _, _, new in made):
            return "That edit has been made already."
        text = _replaced(before, pairs) if pairs else self._rewritten(before, workspace, model)
        if text == before:
            raise ToolError(f"That leaves {path} as it was.")
        workspace.write_text(path, text)
        workspace.replaced |= made
        return f"Edited {path}."

    def _rewritten(self, text: str, workspace: Workspace, model: Model) -> str:
        task = section("file", text) + section("request", workspace.run.job.request)
        task += section("instructions", self.instructions or "")
        completion = model.ask(workspace.run, Intent.EDIT, prompt("rewrite", task), None)
        if completion.truncated:
            raise ToolError("That was too much for one edit. Use old_string and new_string.")
        return apply_reply(text, completion.text)


def _replaced(text: str, pairs: list[tuple[str, str]]) -> str:
    for number, (old, new) in enumerate(pairs, 1):
        try:
            text = apply_edit(text, old, new)
        except BadEdit as error:
            which = f"Replacement {number} failed, so none was made. " if len(pairs) > 1 else ""
            raise ToolError(f"{which}{error}") from None
    return text


class WriteFile(Tool):
    """Create a file, or replace all of one that you have read."""

    name = "write_file"
    writes = True

    path: str
    content: str

    def run(self, workspace: Workspace, model: Model) -> str:
        path, text, old = workspace.locate(self.path), self.content, ""
        workspace.check_writable(path)
        if EntryChange(path=path, removed=True) in workspace.entries:
            # Deleting and writing again is a rewrite, and the page keeps its card.
            workspace.entries.remove(EntryChange(path=path, removed=True))
            for deleted in (path, thumbnail_path(PurePosixPath(path).stem)):
                workspace.draft.pop(deleted, None)
        is_new = path not in workspace.site
        if is_new and not path.endswith(WRITABLE):
            raise ToolError(f"A new file's name must end in one of {', '.join(WRITABLE)}.")
        if not is_new:
            old = workspace.text(path)
            if not workspace.has_seen_all(path):
                raise ToolError(f"You have not read all of {path}. Read it, or use edit_file.")
        if has_placeholder(text, old):
            raise ToolError(
                "The content has a placeholder. Write the whole file, or use edit_file."
            )
        if is_page(path) and (is_new or is_whole(old)) and not is_whole(text):
            raise ToolError("The page stops before </html>. Write all of it, or use edit_file.")
        if "\r\n" in old and "\r" not in text:
            text = text.replace("\n", "\r\n")
        workspace.write_text(path, text)
        if is_new and is_page(path):
            workspace.entries.append(_first_card(path, text))
        return f"Wrote {path}."


def _first_card(path: str, html: str) -> EntryChange:
    fields = {
        "title": one_line(title_of(html), 80) or PurePosixPath(path).stem,
        "description": "",
        "icon": "📄",
        "collection": Collection.UNSORTED.value,
    }
    return EntryChange(path=path, fields=fields)


class DeleteFile(Tool):
    """Delete a file. The person is asked to confirm."""

    name = "delete_file"
    writes = True

    path: str

    def run(self, workspace: Workspace, model: Model) -> str:
        path = _existing_in_src(workspace, self.path)
        deleted = [name for name, content in workspace.draft.items() if content is None]
        if sum(name.startswith("src/") for name in deleted) >= MAX_DELETIONS:
            raise ToolError(f"One request may delete {MAX_DELETIONS} files at most.")
        gone, thumbnail = [path], thumbnail_path(PurePosixPath(path).stem)
        if is_page(path) and path.count("/") == 1 and thumbnail in workspace.site:
            gone.append(thumbnail)
        workspace.write(dict.fromkeys(gone))
        if is_page(path):
            workspace.entries.append(EntryChange(path=path, removed=True))
        users = list(workspace.site.mentioning(path))
        if is_page(path):
            asker, default = workspace.run.work.request.asker, workspace.settings.page_editing
            others = not_edited_by(workspace.site.engine, users, asker, default)
            users = [user for user in users if user not in others]
        return f"Deleted {path} in the draft, pending the person's word." + (
            f" Mend the links to it in: {', '.join(users[:10])}" if users else ""
        )


class MoveFile(Tool):
    """Rename a file. Links and its hub entry follow."""

    name = "move_file"
    writes = True

    old_path: str
    new_path: str

    def run(self, workspace: Workspace, model: Model) -> str:
        old, new = _existing_in_src(workspace, self.old_path), workspace.locate(self.new_path)
        if new in workspace.site:
            raise ToolError(f"{new} exists already.")
        if not new.startswith("src/") or PurePosixPath(new).suffix != PurePosixPath(old).suffix:
            raise ToolError("The new path must be in src/, and keep the file's extension.")
        workspace.check_writable(new)

        existing = set(workspace.site.paths())

        def relinked(content: bytes, was: str, will_be: str) -> bytes:
            if b"\0" in content:
                return content
            content = mend_links(content, (was, will_be), (old, new), existing)
            return content.replace(workspace.link(old).encode(), workspace.link(new).encode())

        mended = {
            holder: after
            for holder, before in workspace.site.mentioning(old).items()
            # Mending the hub's link is part of a move, whoever asked for it.
            if may_change(holder, admin=True)
            and (after := relinked(before, holder, holder)) != before
        }
        content = workspace.content(old)
        moved = relinked(content, old, new)
        if is_page(old):
            moved = saving_as(moved, new, saved_as(content, old))
        workspace.write({**mended, new: moved, old: None})
        workspace.seen[new] = 0
        workspace.entries.append(EntryChange(path=old, moved_to=new))
        links = f" Mended links in {', '.join(mended)}." if mended else ""
        return f"Moved {old} to {new}.{links}"


class UpdatePage(Tool):
    """Change a page's card on the hub, not the page itself."""

    name = "update_page"
    writes = True

    path: str
    title: str | None = None
    icon: str | None = None
    collection: str | None = None
    description: str | None = None

    def run(self, workspace: Workspace, model: Model) -> str:
        path = _existing_in_src(workspace, self.path)
        if not is_page(path):
            raise ToolError(f"{path} is not a page.")
        metadata = workspace.site.read(METADATA) or b""
        try:
            collections, entry = read_collections(metadata), entries_by_path(metadata).get(path, {})
        except BadMetadata as error:
            raise ToolError(f"{error}. The site's owner has to mend it.") from None
        for change in workspace.entries:
            entry |= change.fields if change.path == path else {}
        if self.collection and self.collection not in collections:
            raise ToolError(f"The collections are: {', '.join(collections)}.")
        limits = {"title": 80, "icon": 16, "collection": 80, "description": 200}
        given = {field: one_line(getattr(self, field), limit) for field, limit in limits.items()}
        fields = {
            field: value for field, value in given.items() if value and value != entry.get(field)
        }
        if not fields:
            raise ToolError("That changes nothing: the card is already that way.")
        workspace.entries.append(EntryChange(path=path, fields=fields))
        return f"Changed the {', '.join(fields)} on the card of {path}."


def _existing_in_src(workspace: Workspace, given: str) -> str:
    path = workspace.locate(given)
    if path in (HUB, THEME) or not path.startswith("src/"):
        raise ToolError(f"{path} belongs to the site itself. This works only on files in src/.")
    workspace.require(path)
    return path
