"""The agent's stage, in all its modes. Whatever happens, it ends in a draft or a reply."""

from dataclasses import replace

from services.agent_worker import claims, draft_commands, undoing
from services.agent_worker.converse import converse
from services.agent_worker.outcomes import answered
from services.agent_worker.remix_workspace import RemixWorkspace
from services.agent_worker.stories.cowrite import cowrite
from services.agent_worker.stories.game import make_game
from services.agent_worker.stories.story_workspace import StoryWorkspace
from services.agent_worker.tools.status import repo_status
from services.agent_worker.tutoring.tutor import tutor
from services.agent_worker.web.research import research
from services.agent_worker.web.search import search
from services.agent_worker.web.untrusted import HARMLESS, without_web_text
from services.agent_worker.workspace import Workspace
from shared.commands import Command
from shared.jobs.conversation import Conversation, conversation_of
from shared.jobs.model import LASTING, STORIES, Intent
from shared.jobs.notices import with_how_to_add_a_model
from shared.jobs.run import Outcome, Run
from shared.llm.calls import Model
from shared.messages import say
from shared.settings import Settings
from shared.site.mirror import Mirror


def answer(run: Run, model: Model | None, mirror: Mirror, settings: Settings) -> Outcome:
    """A mode with no code of its own goes to `converse`, with its prompt and its tools."""
    # An earlier try may have left these behind.
    run.work.agent.from_web, run.work.agent.sources = False, []
    run.work.agent.read_page_data = False
    kind = StoryWorkspace if run.job.intent in STORIES else Workspace
    kind, intent = (RemixWorkspace, Intent.EDIT) if run.work.remix else (kind, run.job.intent)
    context_tokens = model.context_tokens(run, intent) if model and intent else 0
    workspace = kind(run, mirror, settings, _conversation(run), context_tokens)

    action = run.work.understanding.action
    match workspace.intent:
        case Intent.SEARCH:
            return search(workspace, model)
        case Intent.RESEARCH:
            return research(workspace, model)
        case Intent.GIT if action in (Command.UNDO, Command.REDO):
            return undoing.undo(workspace, None, None)
        case Intent.GIT if action is Command.PUBLISH:
            return draft_commands.publish_waiting(workspace)
        case Intent.GIT if action is Command.DISCARD:
            return draft_commands.discard_waiting(workspace)
    if model is None:
        run.work.understanding.leaves |= workspace.intent.mode.lasts
        return answered(claims.with_a_note_if_private(workspace, _with_no_model(workspace)))
    if isinstance(workspace, StoryWorkspace):
        take_turn = cowrite if workspace.intent is Intent.COWRITE else make_game
        return take_turn(workspace, model)
    if workspace.intent is Intent.TUTOR:
        return tutor(workspace, model)
    return converse(workspace, model)


def _conversation(run: Run) -> Conversation:
    """As much of it as the job's mode may know."""
    conversation = conversation_of(run)
    if run.job.intent not in (*HARMLESS, Intent.RESEARCH):
        conversation = without_web_text(conversation, but=run.job)
    if run.job.intent in LASTING:
        # A request in a channel may follow others there, which have gone to threads of their own.
        own = [job for job in conversation.jobs if job.place == run.job.place]
        conversation = replace(conversation, jobs=own)
    return conversation


def _with_no_model(workspace: Workspace) -> str:
    work, intent = workspace.run.work, workspace.intent
    offer = say("no_model.stock_pages")
    if intent.mode.lasts:
        sorry = say("no_model.stories" if intent in STORIES else "no_model.lessons")
        return with_how_to_add_a_model(workspace.run, f"{sorry} {offer}")
    if intent is Intent.GIT:
        return f"{repo_status(workspace)}\n{say('no_model.git')}"
    if intent is Intent.READ:
        links = [workspace.link(path) for path in work.target.pages if path in workspace.site.tree]
        return "\n".join([say("no_model.read"), *(links or [workspace.state.url, offer])])
    if intent.mode.writes_files:
        faults = [say("no_model.found_fault", fault=work.in_words(f)) for f in work.test.reproduced]
        return with_how_to_add_a_model(
            workspace.run, "\n".join([say("no_model.edit"), *faults[:3]])
        )
    return with_how_to_add_a_model(workspace.run, f"{say('no_model.chat')} {offer}")
