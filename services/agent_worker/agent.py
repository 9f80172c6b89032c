"""The agent's stage, in all its modes. Whatever happens, it ends in a draft or a reply."""

from dataclasses import replace

from services.agent_worker import briefing, history, truth
from services.agent_worker.loop import Ending, Loop
from services.agent_worker.stories.cowrite import cowrite
from services.agent_worker.stories.game import make_game
from services.agent_worker.stories.table import Table
from services.agent_worker.summary import summary_of
from services.agent_worker.tools import tools_for
from services.agent_worker.tools.base import CHANGING
from services.agent_worker.tools.reading import repo_status
from services.agent_worker.transcript import Transcript
from services.agent_worker.tutoring.tutor import tutor
from services.agent_worker.web.distrust import HARMLESS, without_web_text
from services.agent_worker.web.research import research
from services.agent_worker.web.search import search, with_sources
from services.agent_worker.workspace import Workspace
from shared.jobs.conversation import conversation_of
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import LASTING, STORIES, Intent
from shared.jobs.run import Outcome, Run, StageFailed
from shared.llm.calls import Model
from shared.llm.errors import ModelError
from shared.settings import Settings
from shared.site.mirror import Mirror
from shared.site.stock import HOW_TO_ADD_A_MODEL, OFFER

NOTHING_CHANGED = "Nothing changed, man."
NOT_SO = (
    "No file has changed. Make the change now, or begin your reply with NO CHANGE: and say why not."
)
MAX_WORDS_SHOWN = 600


def answer(run: Run, model: Model | None, mirror: Mirror, settings: Settings) -> Outcome:
    mode = run.job.intent
    assert mode, "the router runs first"
    if mode in LASTING and model is None:
        run.work.leaves = True
        what = "give lessons" if mode is Intent.TUTOR else "write with you"
        return _answer(f"Sorry, man, I need a model to {what}. {OFFER}\n{HOW_TO_ADD_A_MODEL}")

    # An earlier try may have left these behind.
    run.work.from_web, run.work.sources = False, []
    conversation = conversation_of(run)
    if mode not in (*HARMLESS, Intent.RESEARCH):
        conversation = without_web_text(conversation, but=run.job)
    if mode in LASTING:
        # A request in a channel may follow others there, which have gone to threads of their own.
        own = [job for job in conversation.jobs if job.place == run.job.place]
        conversation = replace(conversation, jobs=own)
    if model and mode in STORIES:
        take_turn = cowrite if mode is Intent.COWRITE else make_game
        return take_turn(Table(run, mirror, settings, conversation), model)
    workspace = Workspace(run, mirror, settings, conversation)
    if model and mode is Intent.TUTOR:
        return tutor(workspace, model)
    if mode is Intent.SEARCH:
        return search(workspace, model)
    if mode is Intent.RESEARCH:
        return research(workspace, model)
    if mode is Intent.GIT and (outcome := history.without_a_model(workspace)):
        return outcome
    if model is None:
        return _answer(_with_no_model(workspace, mode))

    loop = _loop_for(workspace, model, mode)
    try:
        ending = loop.run()
    except ModelError as error:
        upshot = " Nothing changed." if mode in CHANGING else ""
        raise StageFailed(f"Bummer, man. {error}{upshot}") from error
    if workspace.outcome:
        return workspace.outcome
    return (
        _after_changing(workspace, loop, ending)
        if mode in CHANGING
        else _after_talking(workspace, ending)
    )


def _loop_for(workspace: Workspace, model: Model, mode: Intent) -> Loop:
    work = workspace.run.work
    tools = tools_for(mode, routed_surely=work.routed_surely)
    if tools and work.handed_over:
        del tools["hand_over"]
    # The summary is kept, and every mode reads it.
    summary = summary_of(workspace.run, without_web_text(workspace.conversation), model)
    transcript = Transcript(
        briefing.system_message(workspace, mode),
        briefing.history(workspace),
        briefing.request_message(workspace, model, mode, summary),
    )
    return Loop(workspace, model, transcript, tools)


def _after_changing(workspace: Workspace, loop: Loop, ending: Ending) -> Outcome:
    run, work = workspace.run, workspace.run.work
    if not workspace.changed and not ending.limit and truth.owned_up(ending.text) is None:
        _caught(run, ending.text)
        loop.tell(NOT_SO)
        try:
            ending = loop.run()
        except ModelError as error:
            return _answer(f"{NOTHING_CHANGED} The model answered without touching a file. {error}")
        if workspace.outcome:
            return workspace.outcome

    if not workspace.changed:
        reason = truth.owned_up(ending.text)
        if ending.limit:
            reason = f"I stopped because {ending.limit}. Try asking for less at once."
        elif reason is None:
            reason = (
                "The model answered without touching a file. Try saying exactly what to change."
            )
        faults = [f"• still broken: {finding}" for finding in work.reproduced[:3]]
        return _answer(
            "\n".join(
                [f"{NOTHING_CHANGED} {truth.with_true_links(workspace, reason)}".strip(), *faults]
            )
        )

    work.start_over()
    work.base, work.entries = workspace.base, workspace.entries
    work.caveats = [caveat for caveat in workspace.caveats if "may be missing" in caveat]
    if work.conflicts:
        work.caveats.append(
            "Someone else changed the page meanwhile, so I made this again on theirs."
        )
    if ending.limit:
        work.caveats.append(f"I stopped because {ending.limit}, so part of it may be missing.")
    elif loop.failed:
        names = ", ".join(sorted(name for name in loop.failed if name)) or "a file"
        work.caveats.append(f"One of my changes to {names} failed, so part of it may be missing.")
    elif len(ending.text) <= MAX_WORDS_SHOWN and not truth.ADMISSION.match(ending.text):
        work.said = truth.without_links(ending.text)
    return Outcome(draft=workspace.draft)


def _after_talking(workspace: Workspace, ending: Ending) -> Outcome:
    if ending.limit or not ending.text:
        why = (
            f"I stopped because {ending.limit}"
            if ending.limit
            else "The model came back with nothing"
        )
        return _answer(f"I've got no answer, man. {why}. Nothing changed.")
    if workspace.run.work.from_web:
        return _after_searching(workspace, ending.text)
    if truth.is_false_claim(workspace, ending.text):
        _caught(workspace.run, ending.text)
        return _answer(
            f"{NOTHING_CHANGED} I didn't take that as a request to change the site. "
            "If it was one, tell me which page and what to do."
        )
    text = truth.with_true_links(workspace, ending.text)
    return _answer(f"{text}\n{truth.DISCLAIMER}" if truth.needs_a_disclaimer(workspace) else text)


def _after_searching(workspace: Workspace, text: str) -> Outcome:
    """News is full of things that are live or were updated, so such words do not sink it."""
    if truth.is_false_claim(workspace, text) or truth.needs_a_disclaimer(workspace):
        text += f"\n{truth.DISCLAIMER}"
    return _answer(with_sources(workspace, truth.with_true_links(workspace, text)))


def _with_no_model(workspace: Workspace, mode: Intent) -> str:
    work = workspace.run.work
    if mode is Intent.GIT:
        known = "I understand “undo”, “publish it” and “discard it”."
        return f"{repo_status(workspace)}\nNothing changed. {known}"
    if mode is Intent.READ:
        links = [workspace.link(path) for path in work.targets if path in workspace.site.tree]
        return "\n".join(
            ["With no model, all I can do is point, man:", *(links or [workspace.state.url, OFFER])]
        )
    if mode in CHANGING:
        faults = "".join(f"\n• I did find this: {finding}" for finding in work.reproduced[:3])
        return f"{NOTHING_CHANGED} I need a model to change a page.{faults}\n{HOW_TO_ADD_A_MODEL}"
    return (
        "Hey, man. Doc Sportello. I've got no model to think with, so I'm not much for "
        f"conversation. {OFFER}\n{HOW_TO_ADD_A_MODEL}"
    )


def _caught(run: Run, text: str) -> None:
    run.record(
        Kind.HALLUCINATION, "The model answered as if it had changed something", said=text[:1_000]
    )


def _answer(reply: str) -> Outcome:
    return Outcome(Result.ANSWERED, reply)
