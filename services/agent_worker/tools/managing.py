"""An owner's tools. Their effect is the whole answer, so code checks and writes it."""

from abc import abstractmethod
from typing import Literal

from pydantic import Field

from services.agent_worker.outcomes import answered
from services.agent_worker.tools.base import Tool
from services.agent_worker.tools.history import page_meant
from services.agent_worker.workspace import ToolError, Workspace
from shared.access import Mentioned
from shared.jobs.flow import Result
from shared.jobs.parts import Caveat, Gift, PageAction
from shared.jobs.permissions import refuse
from shared.jobs.run import Outcome
from shared.jobs.store import Conflict
from shared.llm.calls import Model
from shared.messages import say
from shared.pages.actions import check_action
from shared.pages.history import version_at
from shared.pages.managing import check_may_give, refusal_to_manage, set_access, who_may_edit
from shared.pages.model import Editing, Page
from shared.pages.titles import as_code, title_of
from shared.site.metadata import is_listed


class PageTool(Tool):
    path: str

    def run(self, workspace: Workspace, model: Model) -> str:
        try:
            workspace.outcome = self.act(workspace, page_meant(workspace, self.path))
        except Conflict as conflict:
            workspace.outcome = refuse(workspace.run, str(conflict))
        return "Done."

    @abstractmethod
    def act(self, workspace: Workspace, page: Page) -> Outcome:
        """Raises `Conflict` with what to tell the person."""


class SetPageAccess(PageTool):
    """Give only what they ask for. others: everyone may edit (open), may only suggest (suggest),
    or not even that (locked). Editors may edit in any case, and are given by their number under
    "Mentioned". To close a page, give suggest and remove_all_editors. listed: shown on the hub."""

    name = "set_page_access"

    others: Literal["open", "suggest", "locked"] | None = None
    add_editors: list[int] = Field([])
    remove_editors: list[int] = Field([])
    remove_all_editors: bool = False
    listed: bool | None = None

    def act(self, workspace: Workspace, page: Page) -> Outcome:
        run = workspace.run
        _check_manages(workspace, page)
        add, remove = (
            [_mentioned(workspace, number).user_id for number in numbers]
            for numbers in (self.add_editors, self.remove_editors)
        )
        said, action = None, PageAction(kind="list" if self.listed else "unlist", page_id=page.id)
        # Before anything is saved, so that a refusal is of the whole request.
        check_action(page, action, run.work.request.asker)
        if self.others or add or remove or self.remove_all_editors:
            with run.changing() as change:
                page = set_access(
                    change.connection,
                    page.id,
                    run.work.request.asker,
                    editing=Editing(self.others) if self.others else None,
                    add=add,
                    remove=remove,
                    remove_all=self.remove_all_editors,
                )
            rule = who_may_edit(page, workspace.settings.page_editing)
            title = as_code(title_of(run.jobs.engine, page))
            said = say("manage.access_set", page=title, rule=rule)
        if self.listed is not None and not (said and self._is_so(workspace, page)):
            run.work.draft.caveats = [Caveat(text=said)] if said else []
            return _drafted_by_code(workspace, page, action)
        if said is None:
            raise ToolError("Give at least one thing to change.")
        return answered(said)

    def _is_so(self, workspace: Workspace, page: Page) -> bool:
        return bool(page.deleted_at) or is_listed(workspace.site, page.path) == self.listed


class GivePage(PageTool):
    """Make someone else a page's owner: to is their number under "Mentioned". The person is
    asked to confirm, with a button."""

    name = "give_page"

    to: int

    def act(self, workspace: Workspace, page: Page) -> Outcome:
        work = workspace.run.work
        _check_manages(workspace, page)
        to = _mentioned(workspace, self.to)
        check_may_give(page, to, work.request.asker)
        work.agent.gift = Gift(page_id=page.id, owner_id=page.owner_id, to=to)
        title = as_code(title_of(workspace.run.jobs.engine, page))
        return answered(say("manage.confirm_gift", page=title, to=f"<@{to.user_id}>"))


class DeletePage(PageTool):
    """Delete a page and its own files. The person is asked to confirm."""

    name = "delete_page"

    def act(self, workspace: Workspace, page: Page) -> Outcome:
        _check_manages(workspace, page)
        workspace.run.work.understanding.hold = True
        return _drafted_by_code(workspace, page, PageAction(kind="delete", page_id=page.id))


class RestorePage(PageTool):
    """Put a page back to a version from page_history. With none, bring back a deleted page."""

    name = "restore_page"

    version: int | None = None

    def act(self, workspace: Workspace, page: Page) -> Outcome:
        action = PageAction(kind="restore", page_id=page.id)
        if self.version is not None or not page.deleted_at:
            if not (version := version_at(workspace.run.jobs, page.id, self.version or 0)):
                raise ToolError("Give the number of one of the versions that page_history lists.")
            action.version = version.number
        return _drafted_by_code(workspace, page, action)


def _check_manages(workspace: Workspace, page: Page) -> None:
    if why := refusal_to_manage(page, workspace.run.work.request.asker):
        raise Conflict(why)


def _mentioned(workspace: Workspace, number: int) -> Mentioned:
    """The model never sees an id, so it can name only someone whom this very request mentions."""
    mentions = workspace.run.work.request.mentions
    if not mentions:
        raise Conflict(say("manage.mention_them"))
    if not 1 <= number <= len(mentions):
        raise ToolError('Give a number from the list "Mentioned".')
    return mentions[number - 1]


def _drafted_by_code(workspace: Workspace, page: Page, action: PageAction) -> Outcome:
    work = workspace.run.work
    check_action(page, action, work.request.asker)
    work.target.pages, work.target.page_action = [page.path], action
    return Outcome(Result.UNDO)
