"""Ask the model for a report once, and draft its page as often as the job needs."""

import re

from services.agent_worker.outcomes import answered
from services.agent_worker.web.options import options_of
from services.agent_worker.web.page import FOLDER, Page, Report
from services.agent_worker.web.search import in_conversation
from services.agent_worker.web.sources import cite, is_cut_off
from services.agent_worker.workspace import Workspace
from shared.access import Level, refusal
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.lookups import has_earlier_research
from shared.jobs.model import Intent
from shared.jobs.parts import Caveat
from shared.jobs.permissions import refuse
from shared.jobs.run import Outcome
from shared.jobs.slugs import reserve_slug, slugify
from shared.llm.calls import Model, nothing_published
from shared.llm.errors import ModelError
from shared.llm.types import Completion
from shared.messages import is_singular, say
from shared.model_calls import saved_completion
from shared.site.paths import page_path
from shared.site.plan import Collection, Entry, EntryChange

# With no heading or source, anything shorter is a refusal or a question, not a report.
MIN_LENGTH = 600
_FENCED = re.compile(r"\s*```(?:markdown|md)\n(.*?)(?:\n```\s*)?", re.DOTALL)


def research(workspace: Workspace, model: Model | None) -> Outcome:
    run, work = workspace.run, workspace.run.work
    if refused := refusal(work.request.asker, Level.BUILD):
        return refuse(run, refused)
    options = options_of(work.request.options, work.understanding.report)
    if FOLDER in workspace.site:
        return Outcome(Result.FAILED, say("research.no_folder", folder=FOLDER))

    topic = work.agent.research_topic or run.job.request
    # `Model.ask` buys afresh after a person's retry, and a report costs too much for that.
    if saved := saved_completion(run.jobs.engine, run.job.id, "research:%"):
        completion = Completion.model_validate(saved)
    else:
        if model is None or not model.can(Intent.RESEARCH):
            return answered(say("no_model.research"))
        # A report reserves most of a person's day, so a second would only wait for the first.
        if has_earlier_research(run.jobs, run.job):
            return answered(say("research.one_at_a_time"))
        run.record(Kind.NOTE, "Researching, which can take several minutes")
        messages = in_conversation(
            workspace, Intent.RESEARCH, f"{topic}\n\n{options.instructions()}"
        )
        try:
            completion = model.ask(run, Intent.RESEARCH, messages)
        except ModelError as error:
            raise nothing_published(error) from error

    work.agent.from_web = True
    fenced = _FENCED.fullmatch(completion.text)
    text = cite(fenced[1] if fenced else completion.text, completion.citations, work.agent.sources)
    if not (
        work.agent.sources or len(text) >= MIN_LENGTH or re.search(r"^#+ ", text, re.MULTILINE)
    ):
        return answered(say("research.no_report", text=text))
    written, cut_off = run.job.created_at.date(), is_cut_off(completion)
    report = Report(text, work.agent.sources, options, completion.model, written, cut_off)
    return _draft(workspace, report)


def _draft(workspace: Workspace, report: Report) -> Outcome:
    work, page = workspace.run.work, Page(report)
    wish = f"{FOLDER.removeprefix('src/')}/{slugify(page.title) or 'report'}"
    path = page_path(reserve_slug(workspace.run, workspace.site, wish))
    html = page.html(workspace.link(path), stars="stars.js" in workspace.site)
    workspace.run.record(Kind.FILE, f"Wrote {path}", path=path)

    work.start_over()
    work.new_page.entry = Entry(
        title=page.title, description=page.summary, icon="🔎", collection=Collection.STORIES_CONTENT
    )
    fields = work.new_page.entry.model_dump(mode="json", exclude_none=True)
    work.draft.base, work.draft.entries = {path: None}, [EntryChange(path=path, fields=fields)]
    work.target.pages = []
    count = len(report.sources)
    if count:
        work.draft.said = say(
            "research.source" if is_singular(count) else "research.sources", count=count
        )
    else:
        work.draft.add_caveats(Caveat(text=say("research.no_sources")))
    if report.cut_off:
        work.draft.add_caveats(Caveat(text=say("research.cut_off")))
    return Outcome(draft={path: html.encode(errors="replace")})
