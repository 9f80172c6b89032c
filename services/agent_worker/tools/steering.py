"""Tools whose effect is the whole answer, so code writes the reply."""

from typing import Literal

from services.agent_worker import history
from services.agent_worker.tools.base import LOOKING, Tool
from services.agent_worker.workspace import ToolError, Workspace
from shared.db.facts import remember
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import Intent
from shared.jobs.run import Outcome
from shared.llm.calls import Model
from shared.llm.presets import CHOSEN_FACT, named_models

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
        models, wish = named_models(workspace.settings), self.model.strip().lower()
        chosen = next(
            (id_ for name, id_ in models.items() if wish in (name.lower(), id_.lower())), None
        )
        if chosen is None:
            raise ToolError(f"The models are: {', '.join(models)}.")
        reply = "Only an admin can switch my model, man, so nothing changed."
        if workspace.run.work.admin:
            with workspace.run.changing() as change:
                remember(
                    change.connection, CHOSEN_FACT, {"id": chosen, "instead_of": model.default}
                )
            reply = f"Done, man. I'm thinking with {chosen} from now on."
        workspace.outcome = Outcome(Result.ANSWERED, reply)
        return "Done."


class HandOver(Tool):
    """Pass on a request that needs other tools."""

    name = "hand_over"
    modes = LOOKING | {Intent.CHAT, Intent.GIT, Intent.CONFIG}

    intent: Literal["chat", "read", "create", "edit", "fix", "git", "config"]

    def run(self, workspace: Workspace, model: Model) -> str:
        run = workspace.run
        if self.intent == run.job.intent:
            raise ToolError("That is the mode that you are in.")
        if workspace.changed:
            raise ToolError("You have changed files. Finish, and say what you could not do.")
        run.record(Kind.NOTE, f"Handed over to “{self.intent}”", intent=self.intent)
        run.work.handed_over, run.work.amends, run.work.reproduced = True, None, []
        workspace.outcome = Outcome(Result.HANDED_OVER, intent=Intent(self.intent))
        return "Done."
