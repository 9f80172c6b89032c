"""Publishing, discarding or restoring a draft."""

from services.agent_worker.outcomes import answered
from services.agent_worker.workspace import Workspace
from shared.access import Level, refusal
from shared.jobs.model import Cancellation, Job
from shared.jobs.permissions import refusal_to_discard, refuse
from shared.jobs.run import Outcome
from shared.jobs.store import Conflict
from shared.jobs.suggestions import NotAllowed, discard_draft, publish_draft
from shared.messages import say


def publish_waiting(workspace: Workspace) -> Outcome:
    if draft := waiting_draft(workspace):
        return publish(workspace, draft)
    return answered(say("draft.none_to_publish"))


def publish(workspace: Workspace, draft: Job) -> Outcome:
    run = workspace.run
    if run.work.understanding.hold:
        return answered(say("draft.still_held"))
    if draft.stopped_at and draft.stopped_at > run.job.created_at:
        return answered(say("draft.not_seen_yet"))
    try:
        publish_draft(run.jobs, draft.id, run.work.request.asker, seen_at=draft.stopped_at)
    except NotAllowed as refused:
        return refuse(run, str(refused))
    except Conflict as conflict:
        return answered(str(conflict))
    run.work.agent.follows = draft.id
    return answered(say("suggestion.accepted" if draft.is_suggestion else "draft.confirmed"))


def discard_waiting(workspace: Workspace) -> Outcome:
    if draft := waiting_draft(workspace):
        return discard(workspace, draft)
    return answered(say("draft.none_to_discard"))


def discard(workspace: Workspace, draft: Job) -> Outcome:
    run = workspace.run
    try:
        ended = discard_draft(run.jobs, draft.id, run.work.request.asker)
    except NotAllowed as refused:
        return refuse(run, str(refused))
    except Conflict as conflict:
        return answered(str(conflict))
    is_declined = ended.work.cancellation is Cancellation.DECLINED
    return answered(say("suggestion.declined" if is_declined else "draft.discarded"))


def undo_waiting(workspace: Workspace) -> Outcome:
    """Take back a draft's last amendment. One that has none is discarded."""
    run, draft = workspace.run, waiting_draft(workspace)
    earlier = draft and draft.work.target.amends and run.jobs.get(draft.work.target.amends)
    if not (draft and earlier and earlier.work.cancellation is Cancellation.REPLACED):
        return discard_waiting(workspace)
    discarded = discard(workspace, draft)
    if not run.jobs.get(draft.id).is_dropped_draft:
        return discarded
    return _wait_again(workspace, earlier, say("draft.amendment_undone"))


def restore(workspace: Workspace, draft: Job) -> Outcome:
    asker = workspace.run.work.request.asker
    if refused := refusal_to_discard(asker, draft) or refusal(asker, Level.BUILD):
        return refuse(workspace.run, refused)
    return _wait_again(workspace, draft, say("draft.restored"))


def _wait_again(workspace: Workspace, draft: Job, reply: str) -> Outcome:
    try:
        workspace.run.jobs.retry(draft.id)
    except Conflict as conflict:
        return answered(str(conflict))
    workspace.run.work.agent.follows = draft.id
    return answered(reply)


def waiting_draft(workspace: Workspace) -> Job | None:
    """The draft for the page that was named or replied to, and only otherwise the latest."""
    work, waiting = workspace.run.work, workspace.conversation.waiting()
    # An owner answers a suggestion from their own conversation, by replying to it.
    about = workspace.run.jobs.get(work.request.about) if work.request.about else None
    waiting += [about] if about and about.is_suggestion else []
    if work.target.named or work.request.about:
        waiting = [
            job
            for job in waiting
            if job.is_about(work.target.pages)
            or (job.id == work.request.about and not work.target.named)
        ]
    if asker := work.request.asker:
        # In a shared thread, "it" is the draft replied to, or else the person's own.
        waiting.sort(
            key=lambda job: (
                job.id != work.request.about,
                not asker.is_same(job.work.request.asker),
            )
        )
    return next(iter(waiting), None)
