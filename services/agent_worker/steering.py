"""Publishing or discarding a waiting draft, and choosing which change to undo."""

import re

from services.agent_worker.outcomes import answered
from services.agent_worker.workspace import Workspace
from shared.access import Level, refusal, refusal_to_steer
from shared.jobs.flow import Result
from shared.jobs.model import Job
from shared.jobs.permissions import refuse
from shared.jobs.run import Outcome
from shared.jobs.status import published_jobs
from shared.jobs.store import Conflict

_PLEASE = (
    r"\W*(?:(?:yes|yeah|ok|okay|please|pls)\W+)*(?:{})"
    r"(?: (?:it|that|the draft))?(?: now| please| pls)?[\s.!]*"
)
_PUBLISH = re.compile(_PLEASE.format("publish|ship|confirm|yes|go ahead"), re.IGNORECASE)
_DISCARD = re.compile(_PLEASE.format("discard|scrap|cancel"), re.IGNORECASE)


def without_a_model(workspace: Workspace) -> Outcome | None:
    """The exact words that replies suggest need no model, so none can get them wrong."""
    text = workspace.run.job.text
    if workspace.run.work.bare_undo:
        return undo(workspace, None, None)
    if workspace.run.work.earlier:
        return None
    if _PUBLISH.fullmatch(text):
        return publish_waiting(workspace)
    return discard_waiting(workspace) if _DISCARD.fullmatch(text) else None


def publish_waiting(workspace: Workspace) -> Outcome:
    draft = _waiting(workspace)
    if draft is None:
        return answered("No such draft is waiting, man, so there's nothing to publish.")
    if refused := _refusal_to_change(workspace, draft):
        return refuse(workspace.run, refused)
    return publish(workspace, draft)


def publish(workspace: Workspace, draft: Job) -> Outcome:
    if draft.stopped_at and draft.stopped_at > workspace.run.job.created_at:
        return answered(
            "That draft wasn't ready when you wrote, man, so I haven't published it. "
            "Have a look, then tell me again."
        )
    try:
        workspace.run.jobs.confirm(draft.id)
    except Conflict as conflict:
        return answered(str(conflict))
    workspace.run.work.follows = draft.id
    return answered("Right on. The draft is on its way to the site.")


def discard_waiting(workspace: Workspace) -> Outcome:
    draft = _waiting(workspace)
    if draft is None:
        return answered("No such draft is waiting, man, so nothing changed.")
    if refused := refusal_to_steer(workspace.run.work.asker, draft.work.asker):
        return refuse(workspace.run, refused)
    return discard(workspace, draft)


def discard(workspace: Workspace, draft: Job) -> Outcome:
    try:
        workspace.run.jobs.cancel(draft.id)
    except Conflict as conflict:
        return answered(str(conflict))
    return answered("The draft is gone, man. The site is as it was.")


def undo(workspace: Workspace, commit: str | None, path: str | None) -> Outcome:
    """Saying "undo" again goes further back, rather than undoing the undo."""
    run = workspace.run
    path = path or (run.work.targets[0] if run.work.named else None)
    published = published_jobs(run.jobs)
    undone: set[object] = set()
    for job in published:
        if job.id not in undone:
            undone.add(job.work.undoes)

    if commit and len(commit) >= 6:
        candidates = [job for job in published if (job.commit or "").startswith(commit.lower())]
    elif run.work.about and not path:
        replied_to = run.jobs.get(run.work.about)
        if not replied_to.commit and _waiting(workspace):
            return discard_waiting(workspace)
        candidates = [replied_to] if replied_to.commit else []
    else:
        if path:
            candidates = [job for job in published if path in (*job.work.files, job.work.page)]
        else:
            # A build's thread inherits the request that it was opened for.
            here = {job.id for job in workspace.conversation.jobs}
            candidates = [
                job
                for job in published
                if job.id in here or job.conversation == run.job.conversation
            ]
        candidates = [job for job in candidates if not job.work.undoes and job.id not in undone]
        draft = _waiting(workspace)
        is_latest = draft and all(job.number < draft.number for job in candidates[:1])
        if draft and is_latest and (not path or draft.is_about([path])):
            return discard_waiting(workspace)

    if not candidates:
        return answered("I can't find a change of mine to undo there, man, so nothing changed.")
    if candidates[0].id in undone:
        return answered("That one's been undone already, man, so nothing changed.")
    if refused := _refusal_to_change(workspace, candidates[0]):
        return refuse(run, refused)
    run.work.undoes = candidates[0].id
    return Outcome(Result.UNDO)


def _refusal_to_change(workspace: Workspace, job: Job) -> str | None:
    """Having asked for the job is not enough for someone who has since lost the role."""
    asker = workspace.run.work.asker
    return refusal(asker, Level.BUILD) or refusal_to_steer(asker, job.work.asker)


def _waiting(workspace: Workspace) -> Job | None:
    """The draft for the page that was named or replied to, and only otherwise the latest."""
    work, waiting = workspace.run.work, workspace.conversation.waiting()
    if work.named or work.about:
        waiting = [
            job
            for job in waiting
            if job.is_about(work.targets) or (job.id == work.about and not work.named)
        ]
    if asker := work.asker:
        # In a shared thread, "it" is the draft replied to, or else the person's own.
        waiting.sort(key=lambda job: (job.id != work.about, not asker.is_same(job.work.asker)))
    return next(iter(waiting), None)
