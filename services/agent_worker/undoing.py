"""Which change an undo takes back, and which one "bring it back" restores."""

from services.agent_worker import draft_commands
from services.agent_worker.outcomes import answered
from services.agent_worker.workspace import Workspace
from shared.access import Level, refusal
from shared.commands import Command
from shared.jobs.flow import Result
from shared.jobs.lookups import changing, last_published, last_try_came_to_nothing, with_commit
from shared.jobs.model import Job, State
from shared.jobs.permissions import refuse
from shared.jobs.run import Outcome
from shared.jobs.store import in_conversation
from shared.jobs.undone import last_in_chain, origin_of, undone_since
from shared.messages import say
from shared.pages.titles import as_code

MIN_HASH = 6


def undo(workspace: Workspace, commit: str | None, path: str | None) -> Outcome:
    """The commit that is named, or else the change replied to, or else the latest.

    Saying "undo" again goes further back, rather than undoing the undo.
    """
    run = workspace.run
    path = path or (run.work.target.pages[0] if run.work.target.named else None)
    draft = draft_commands.waiting_draft(workspace)
    if draft and draft not in workspace.conversation.drafts_for(run.work.request.asker):
        draft = None

    if commit and len(commit) >= MIN_HASH:
        job = last_published(run.jobs, with_commit(commit)) if commit.isalnum() else None
    elif outcome := _second_thoughts(workspace, path):
        return outcome
    elif run.work.request.about and not path:
        job = run.jobs.get(run.work.request.about)
        if draft and not job.commit:
            return _undo_waiting(workspace, draft)
    else:
        job = _latest(workspace, path, standing=True)
        is_newer = draft and (job is None or job.number < draft.number)
        if draft and is_newer and (not path or draft.is_about([path])):
            return _undo_waiting(workspace, draft)
        if job and not path and _has_to_ask(workspace, job):
            run.work.agent.offers_undo = job.id
            title = job.work.draft.title
            page = as_code(title) if title else say("command.the_site")
            return answered(say("undo.after_failure", page=page))

    if job is None or not job.commit:
        return answered(say("undo.nothing_found"))
    if job.id in undone_since(run.jobs.engine, job.number):
        return answered(say("undo.done_already"))
    return _take_back(workspace, job)


def _undo_waiting(workspace: Workspace, draft: Job) -> Outcome:
    work = workspace.run.work
    if work.request.about != draft.id and _has_to_ask(workspace, draft):
        work.agent.offers_undo = draft.id
        return answered(say("draft.undo_after_failure"))
    return draft_commands.undo_waiting(workspace)


def _has_to_ask(workspace: Workspace, older: Job) -> bool:
    """After a request that came to nothing, "undo" most likely means that one."""
    run, asker = workspace.run, workspace.run.work.request.asker
    own = (
        j for j in workspace.conversation.jobs if not asker or asker.is_same(j.work.request.asker)
    )
    was_asked = (last := next(own, None)) and last.work.agent.offers_undo == older.id
    return not was_asked and last_try_came_to_nothing(
        run.jobs, run.job.conversation, after=older, before=run.job
    )


def _second_thoughts(workspace: Workspace, path: str | None) -> Outcome | None:
    """After an undo or a discard, only the explicit command "undo" goes on to an older change."""
    run, last = workspace.run, _last_step(workspace, path)
    action = run.work.understanding.action
    wants_it_back = action is Command.REDO
    if (
        wants_it_back
        and not (run.work.request.about or run.work.target.named)
        and _undo_fell_through(workspace)
    ):
        return answered(say("undo.not_undone"))
    if wants_it_back and (discarded := _just_discarded(workspace, last)):
        return draft_commands.restore(workspace, discarded)
    if last is None or last.state is State.WAITING:
        return None
    if not last.commit:
        return (
            answered(say("undo.not_kept"))
            if wants_it_back and not last.work.target.undoes
            else None
        )
    if not last.work.target.undoes:
        return None
    _, is_back = origin_of(run.jobs, last)
    if wants_it_back:
        return answered(say("undo.back_already")) if is_back else _take_back(workspace, last)
    is_unclear = not (action is Command.UNDO or run.work.request.about or run.work.target.named)
    return answered(say("undo.which_way")) if is_unclear and not is_back else None


def _just_discarded(workspace: Workspace, last: Job | None) -> Job | None:
    """The draft or the amendment that the last step dropped."""
    if last and last.state is State.WAITING:
        amending = (job for job in workspace.conversation.jobs if job.work.target.amends == last.id)
        last = next(amending, None)
    return last if last and last.is_discarded else None


def _undo_fell_through(workspace: Workspace) -> bool:
    """Whether the conversation's latest undo made no commit, and nothing else has since."""
    tries = (job for job in workspace.conversation.jobs if job.work.target.undoes or job.commit)
    latest = next(tries, None)
    return bool(latest and latest.work.target.undoes and not latest.commit)


def _last_step(workspace: Workspace, path: str | None) -> Job | None:
    """The latest commit or draft, of the job replied to or the page if there is one."""
    run = workspace.run
    if run.work.request.about and not path:
        last = last_in_chain(run.jobs, run.jobs.get(run.work.request.about))
        if last.commit:
            return last
    drafts = [
        job
        for job in workspace.conversation.jobs
        if job.state in (State.WAITING, State.CANCELLED) and not job.only_talks
        if not path or job.is_about([path])
    ]
    steps = filter(None, [_latest(workspace, path), *drafts])
    return max(steps, key=lambda job: job.stopped_at or job.created_at, default=None)


def _take_back(workspace: Workspace, job: Job) -> Outcome:
    run = workspace.run
    if refused := refusal(run.work.request.asker, Level.BUILD):
        return refuse(run, refused)
    run.work.target.undoes = job.id
    return Outcome(Result.UNDO)


def _latest(workspace: Workspace, path: str | None, *, standing: bool = False) -> Job | None:
    """Of those that changed `path` or, without one, of those in this conversation."""
    run = workspace.run
    where = changing(path) if path else in_conversation(run.job.conversation)
    return last_published(run.jobs, where, standing=standing)
