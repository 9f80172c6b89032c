"""Tools with which a change keeps a page's scenarios true, and a fix offers its proof."""

from pydantic import Field

from services.agent_worker.tools.base import Tool
from services.agent_worker.workspace import ToolError, Workspace
from shared.jobs.events import Kind
from shared.jobs.model import Intent
from shared.llm.calls import Model
from shared.pages.scenarios import MAX_KEPT, scenarios_at
from shared.prompts import module, section
from shared.site.acceptance import ScenarioChange, split_steps, steps_in
from shared.site.paths import is_page
from shared.site.references import pages_loading
from shared.site.scenario_briefs import numbered

# For a change to a script that many pages load.
MAX_PAGES_SHOWN = 3


class SetScenario(Tool):
    """Add a scenario to a page. With `replaces`, a number, replace that one, or with no steps
    drop it."""

    name = "set_scenario"

    path: str
    steps: str = ""
    replaces: int | None = Field(None, ge=0)

    def run(self, workspace: Workspace, model: Model) -> str:
        path, asker = workspace.locate(self.path), workspace.run.work.request.asker
        workspace.require(path)
        workspace.check_writable(path)
        if not is_page(path):
            raise ToolError(f"{path} is not a page. Name the page that loads it.")
        # Numbers stay as the model was shown them, whatever it has dropped since.
        listed = workspace.scenarios_listed.setdefault(path, _scenarios_of(workspace, path))
        if not (self.steps or self.replaces) or (self.replaces or 0) > len(listed):
            raise ToolError(f"Give steps, or a number from these:\n{numbered(listed) or 'none'}")
        changes = []
        if self.replaces:
            changes.append(ScenarioChange(path=path, steps=listed[self.replaces - 1], dropped=True))
        elif len(_scenarios_of(workspace, path)) >= MAX_KEPT:
            raise ToolError(f"A page keeps {MAX_KEPT} scenarios at most. Replace one.")
        if self.steps:
            steps, by = _runnable(self.steps), asker.user_id if asker else None
            is_proof = workspace.intent is Intent.FIX
            changes.append(ScenarioChange(path=path, steps=steps, by=by, is_proof=is_proof))
            listed.append(steps)
        workspace.scenarios += changes
        for change in changes:
            did = "Dropped" if change.dropped else "Added"
            workspace.run.record(Kind.NOTE, f"{did} a scenario of {path}: {change.steps}")
        return f"That is scenario {len(listed)}. It runs later." if self.steps else "Dropped."


class NameFault(Tool):
    """Say that a browser finding, counted from 1, is the very thing the person complains of."""

    name = "name_fault"

    finding: int

    def run(self, workspace: Workspace, model: Model) -> str:
        test = workspace.run.work.test
        if not 1 <= self.finding <= len(test.reproduced):
            raise ToolError(f"There are {len(test.reproduced)} browser findings.")
        test.complained_of = test.reproduced[self.finding - 1]
        return "Noted."


def needless_tools(workspace: Workspace) -> set[str]:
    """Each tool is paid for in every call."""
    is_fix = workspace.intent is Intent.FIX
    may_set = is_fix or _adds_a_rule(workspace)
    needed = {
        SetScenario.name: may_set or bool(workspace.intent.mode.writes_files and _shown(workspace)),
        NameFault.name: is_fix and bool(workspace.run.work.test.reproduced),
    }
    return {name for name, is_needed in needed.items() if not is_needed}


def about_scenarios(workspace: Workspace) -> str:
    """A part of the request's message, for the pages that it is about."""
    # Nobody asked for a revision of a new page, so it has to keep to its plan's.
    if workspace.run.work.plan and not workspace.run.work.remix:
        return ""
    shown = _shown(workspace)
    lists = [f"{path} has to pass:\n{numbered(scenarios)}" for path, scenarios in shown.items()]
    if _adds_a_rule(workspace):
        return section("scenarios", "\n".join([module("scenarios"), *lists, module("new_rule")]))
    advice = "Only where the request changes a rule, label or field in one, call set_scenario."
    return section("scenarios", "\n".join([*lists, advice])) if shown else ""


def _adds_a_rule(workspace: Workspace) -> bool:
    return workspace.intent is Intent.EDIT and workspace.run.work.understanding.new_rule


def _shown(workspace: Workspace) -> dict[str, list[str]]:
    targets = workspace.run.work.target.pages[:1]
    users = pages_loading(workspace.site, targets) if targets and not is_page(targets[0]) else {}
    paths = [*filter(is_page, targets), *sorted(user for each in users.values() for user in each)]
    found = ((path, _scenarios_of(workspace, path)) for path in paths)
    return dict([(path, scenarios) for path, scenarios in found if scenarios][:MAX_PAGES_SHOWN])


def _scenarios_of(workspace: Workspace, path: str) -> list[str]:
    work = workspace.run.work
    so_far = {"entries": workspace.entries, "scenarios": workspace.scenarios}
    work = work.model_copy(update={"draft": work.draft.model_copy(update=so_far)})
    with workspace.run.jobs.engine.connect() as connection:
        return scenarios_at(connection, work, path)


def _runnable(written: str) -> str:
    steps = [step.words for step in steps_in(written)]
    if len(steps) < len(split_steps(written)) or not steps:
        raise ToolError(
            f"Of those steps, only this can be run: {'; '.join(steps) or 'nothing'}\n"
            f"End with an expectation, and keep to these forms.\n{module('scenarios')}"
        )
    return "; ".join(steps)
