"""The ordinary way to answer: run the loop, and check the model's claims against the draft."""

from services.agent_worker import briefing, claims
from services.agent_worker.loop import Ending, Loop
from services.agent_worker.outcomes import answered
from services.agent_worker.remix_workspace import REMIX_TOOLS
from services.agent_worker.tools import tools_for
from services.agent_worker.tools.proving import SetScenario, needless_tools
from services.agent_worker.web.search import with_sources
from services.agent_worker.workspace import Workspace
from shared.jobs.events import Kind
from shared.jobs.parts import Caveat
from shared.jobs.run import Outcome, Run, StageFailed
from shared.jobs.understanding import Basis
from shared.llm.calls import Model
from shared.llm.errors import ModelError
from shared.messages import say
from shared.pages.files import files_leaving_with
from shared.pages.store import pages_at
from shared.pages.titles import names_in
from shared.site.paths import is_page
from shared.site.sharing import with_kit_version

NOT_SO = (
    "No file has changed. Make the change now, or begin your reply with NO CHANGE: and say why not."
)
MAX_WORDS_SHOWN = 600


def converse(workspace: Workspace, model: Model) -> Outcome:
    work, writes = workspace.run.work, workspace.intent.mode.writes_files
    basis = work.understanding.basis
    tools = tools_for(workspace.intent, exact_words=basis is Basis.COMMAND)
    # What could not be read must not reach a mode that publishes at once.
    if work.agent.handed_over or basis is Basis.UNREAD:
        tools.pop("hand_over", None)
    if work.remix:
        tools = {
            name: tool for name, tool in tools.items() if name in (*REMIX_TOOLS, SetScenario.name)
        }
    for name in needless_tools(workspace):
        tools.pop(name, None)
    loop = Loop(workspace, model, briefing.transcript_for(workspace, model), tools)
    try:
        ending = loop.run()
    except ModelError as error:
        reply = say("model.failed_nothing_changed" if writes else "model.failed", error=error)
        raise StageFailed(reply) from error
    if workspace.outcome:
        return workspace.outcome
    return _after_writing(workspace, loop, ending) if writes else _after_talking(workspace, ending)


def _after_writing(workspace: Workspace, loop: Loop, ending: Ending) -> Outcome:
    """A model that has neither changed a file nor said why not gets one more chance."""
    if not workspace.changed and not ending.limit and claims.owned_up(ending.text) is None:
        _caught(workspace.run, ending.text)
        loop.tell(NOT_SO)
        try:
            ending = loop.run()
        except ModelError as error:
            raise StageFailed(say("agent.only_talked_then_failed", error=error)) from error
        if workspace.outcome:
            return workspace.outcome
    if workspace.changed:
        return _draft(workspace, ending, loop.calls.failed)
    return answered(_why_nothing_changed(workspace, ending))


def _draft(workspace: Workspace, ending: Ending, failed: set[str]) -> Outcome:
    """The model's own words go with it only if all of its work went through."""
    work = workspace.run.work
    _remove_orphans(workspace)
    for path, content in workspace.draft.items():
        if content and is_page(path):
            workspace.draft[path] = with_kit_version(content)
    work.start_over()
    work.draft.base, work.draft.entries = workspace.base, workspace.entries
    work.draft.scenarios = workspace.scenarios
    work.draft.add_caveats(*(caveat for caveat in workspace.caveats if caveat.incomplete))
    if work.publication.conflicts:
        work.draft.add_caveats(Caveat(text=say("agent.made_again")))
    if ending.limit:
        text = say("agent.stopped_partway", limit=ending.limit)
        work.draft.add_caveats(Caveat(text=text, incomplete=True))
    elif failed:
        names = names_in(workspace.site, sorted(filter(None, failed))) or say("agent.unnamed_file")
        text = say("agent.edit_failed", names=names)
        work.draft.add_caveats(Caveat(text=text, incomplete=True))
    elif len(ending.text) <= MAX_WORDS_SHOWN and not claims.ADMISSION.match(ending.text):
        work.draft.said = claims.without_site_links(workspace, ending.text)
    return Outcome(draft=workspace.draft)


def _remove_orphans(workspace: Workspace) -> None:
    """A deleted page takes its own files along. Only now is it known which others load them."""
    if removed := [entry.path for entry in workspace.entries if entry.removed]:
        with workspace.run.jobs.engine.connect() as connection:
            pages = pages_at(connection, removed).values()
        for page in pages:
            for path in files_leaving_with(workspace.site, page.id, page.path):
                if path not in workspace.draft:
                    workspace.base[path], workspace.draft[path] = workspace.site.tree[path], None


def _why_nothing_changed(workspace: Workspace, ending: Ending) -> str:
    work, reason = workspace.run.work, claims.owned_up(ending.text)
    if ending.limit:
        reason = say("agent.stopped", limit=ending.limit)
    elif reason is None:
        reason = say("agent.only_talked")
    verdict = say("remix.not_made" if work.remix else "agent.nothing_changed")
    lines = [f"{verdict} {claims.with_true_links(workspace, reason)}".strip()]
    faults = dict.fromkeys(map(work.in_words, work.test.reproduced[:3]))
    lines += [say("agent.still_broken", fault=fault) for fault in faults]
    return "\n".join(lines)


def _after_talking(workspace: Workspace, ending: Ending) -> Outcome:
    if ending.limit:
        return answered(say("agent.no_answer_at_limit", limit=ending.limit))
    if not ending.text:
        return answered(say("agent.no_answer"))
    text = claims.with_disclaimer(workspace, claims.with_true_links(workspace, ending.text))
    return answered(with_sources(workspace, text) if workspace.run.work.agent.from_web else text)


def _caught(run: Run, text: str) -> None:
    run.record(
        Kind.HALLUCINATION, "The model answered as if it had changed something", said=text[:1_000]
    )
