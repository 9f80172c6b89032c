"""Tools whose effect is the whole answer, so code writes the reply."""

from typing import Literal

from services.agent_worker import history
from services.agent_worker.tools.base import LOOKING, Tool
from services.agent_worker.workspace import ToolError, Workspace
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import Intent
from shared.jobs.permissions import refusal_of_intent, refuse
from shared.jobs.run import Outcome
from shared.llm.calls import Model
from shared.models import choose_model, menu_of

GIT = frozenset({Intent.GIT})


class CommitChanges(Tool):
    """Publish the draft that is waiting. Only if the person asks for that."""

    name = "commit_changes"
    modes = GIT

    def run(self, workspace: Workspace, model: Model) -> str:
        workspace.outcome = history.publish_waiting(workspace)
        return "Done."


class DiscardDraft(Tool):
    """Throw away the draft that is waiting."""

    name = "discard_draft"
    modes = GIT

    def run(self, workspace: Workspace, model: Model) -> str:
        workspace.outcome = history.discard_waiting(workspace)
        return "Done."


class UndoChange(Tool):
    """Take back one of your commits, keeping later work: the one named, or the last one to a
    path, or with neither the last one of this conversation."""

    name = "undo_change"
    modes = GIT

    commit: str | None = None
    path: str | None = None

    def run(self, workspace: Workspace, model: Model) -> str:
        path = self.path and workspace.locate(self.path)
        workspace.outcome = history.undo(workspace, self.commit, path)
        return "Done."


class SetModel(Tool):
    """Switch the model that answers from now on."""

    name = "set_model"
    modes = frozenset({Intent.CONFIG})

    model: str

    def run(self, workspace: Workspace, model: Model) -> str:
        run, asker = workspace.run, workspace.run.work.asker
        menu = menu_of(workspace.settings)
        chosen = menu.named(self.model)
        if not run.work.admin:
            workspace.outcome = refuse(run, "Only an admin can switch my model, man.")
        elif asker and asker.guild_id is None:
            workspace.outcome = refuse(run, "Each server picks its own model, man, so ask there.")
        else:
            guild_id = asker.guild_id if asker else None
            with run.changing() as change:
                choose_model(change.connection, menu, guild_id, chosen)
            reply = f"Done, man. I'm thinking with {chosen} from now on."
            workspace.outcome = Outcome(Result.ANSWERED, reply)
        return "Done."


class HandOver(Tool):
    """Pass on a request that needs other tools."""

    name = "hand_over"
    modes = LOOKING | {Intent.CHAT, Intent.GIT, Intent.CONFIG}

    intent: Literal["chat", "read", "create", "edit", "fix", "git", "config", "cowrite", "tutor"]

    def run(self, workspace: Workspace, model: Model) -> str:
        run = workspace.run
        if self.intent == run.job.intent:
            raise ToolError("That is the mode that you are in.")
        if workspace.changed:
            raise ToolError("You have changed files. Finish, and say what you could not do.")
        if refused := refusal_of_intent(run.work.asker, Intent(self.intent)):
            workspace.outcome = refuse(run, refused)
            return "Refused."
        run.record(Kind.NOTE, f"Handed over to “{self.intent}”", intent=self.intent)
        run.work.handed_over, run.work.amends, run.work.reproduced = True, None, []
        workspace.outcome = Outcome(Result.HANDED_OVER, intent=Intent(self.intent))
        return "Done."
