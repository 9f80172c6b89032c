"""Revise a new page for what the Reviewer found. Whatever goes wrong, the best version stands."""

from services.agent_worker import briefing
from services.agent_worker.loop import Loop
from services.agent_worker.remix_workspace import REMIX_TOOLS, RemixWorkspace
from services.agent_worker.tools import tools_for
from services.agent_worker.tools.base import Tool
from services.agent_worker.web.untrusted import without_web_text
from services.agent_worker.workspace import Workspace
from shared.jobs.conversation import conversation_of
from shared.jobs.events import Kind, NewEvent
from shared.jobs.model import Intent
from shared.jobs.parts import Version
from shared.jobs.revisions import is_last_try, try_revision
from shared.jobs.run import Outcome, Run
from shared.jobs.views import views_of
from shared.llm.calls import Model
from shared.llm.errors import ModelError
from shared.llm.types import Message
from shared.prompts import module, quoted, section
from shared.prompts.limits import limits_of
from shared.settings import Settings
from shared.site.markup import add_page_metadata
from shared.site.mirror import Mirror
from shared.site.paths import page_path
from shared.site.scenario_briefs import for_the_builder
from shared.site.sharing import with_kit_version
from shared.site.views import captions


def revise(run: Run, model: Model | None, mirror: Mirror, settings: Settings) -> Outcome:
    run.work.review.revisions += 1
    if model is None or is_last_try(run):
        return _no_revision("it could not be begun")
    conversation = without_web_text(conversation_of(run), but=run.job)
    context_tokens = model.context_tokens(run, Intent.EDIT)
    # As with a remix, the job's own draft is all that can be changed.
    workspace = RemixWorkspace(run, mirror, settings, conversation, context_tokens)
    page, targets = page_path(run.slug), run.work.target.pages
    # The briefing and the loop work on the target, which a new page does not otherwise have.
    run.work.target.pages = [page]
    try:
        _edit(workspace, model)
    except ModelError as error:
        return _no_revision(str(error))
    finally:
        run.work.target.pages = targets
    if not (workspace.changed and (html := workspace.draft[page])):
        return _no_revision("the model changed nothing")
    # A page that was written again whole may have lost its link-preview tags.
    text = add_page_metadata(html.decode(errors="replace"), run.plan, run.slug, workspace.state.url)
    return try_revision(run, workspace.draft | {page: with_kit_version(text.encode())})


def _edit(workspace: Workspace, model: Model) -> None:
    transcript = briefing.transcript_for(workspace, model)
    transcript.request = _with_the_review(workspace.run, model, transcript.request)
    Loop(workspace, model, transcript, revision_tools()).run()


def revision_tools() -> dict[str, type[Tool]]:
    return {name: tool for name, tool in tools_for(Intent.EDIT).items() if name in REMIX_TOOLS}


def _with_the_review(run: Run, model: Model, request: Message) -> Message:
    review = run.work.review
    assert review.verdict, "the Reviewer runs first"
    lines = [f"- Wish not met: {wish}" for wish in review.verdict.unmet]
    lines += [f"- {problem}" for problem in review.verdict.problems]
    if review.last_failure:
        lines.append(f"An earlier revision was dropped, because {review.last_failure}")
    # After a dropped revision, the stored views may be of that one.
    can_show = review.version is Version.BEST and model.sees(run, Intent.EDIT)
    views = views_of(run.jobs.engine, run.job.id) if can_show else []
    parts = [
        request.content,
        limits_of(run.plan),
        for_the_builder(run.plan),
        section("page_now", captions(views)) if views else "",
        quoted("review", "\n".join(lines)),
        module("revise"),
    ]
    return Message(role="user", content="".join(parts), images=[view.data_url for view in views])


def _no_revision(why: str) -> Outcome:
    return Outcome(note=NewEvent(Kind.NOTE, f"No revision was made: {why}", {}))
