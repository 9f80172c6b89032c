"""Publishing or discarding a waiting draft, and choosing which change to undo."""

import re
from uuid import UUID

from services.agent_worker.outcomes import answered
from services.agent_worker.workspace import Workspace
from shared.access import Level, refusal, refusal_to_steer
from shared.jobs.flow import Result
from shared.jobs.model import Job
from shared.jobs.permissions import refuse
from shared.jobs.run import Outcome
from shared.jobs.store import Conflict

MIN_HASH = 6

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
    asker = workspace.run.work.asker
    # Having asked for the draft is not enough for someone who has since lost the role.
    if refused := refusal(asker, Level.BUILD) or refusal_to_steer(asker, draft.work.asker):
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
    """The commit that is named, or else the change replied to, or else the latest.

    Saying "undo" again goes further back, rather than undoing the undo.
    """
    run = workspace.run
    path = path or (run.work.targets[0] if run.work.named else None)
    published, draft = run.jobs.published(), _waiting(workspace)
    undone = _undone(published)

    if commit and len(commit) >= MIN_HASH:
        job = next((j for j in published if (j.commit or "").startswith(commit.lower())), None)
    elif run.work.about and not path:
        job = run.jobs.get(run.work.about)
        if draft and not job.commit:
            return discard_waiting(workspace)
    else:
        standing = [job for job in published if not job.work.undoes and job.id not in undone]
        job = _latest(workspace, standing, path)
        is_newer = draft and (job is None or job.number < draft.number)
        if draft and is_newer and (not path or draft.is_about([path])):
            return discard_waiting(workspace)

    if job is None or not job.commit:
        return answered("I can't find a change of mine to undo there, man, so nothing changed.")
    if job.id in undone:
        return answered("That one's been undone already, man, so nothing changed.")
    if refused := refusal(run.work.asker, Level.BUILD):
        return refuse(run, refused)
    if refused := refusal_to_steer(run.work.asker, job.work.asker):
        return refuse(run, f"{refused} You can tell me what to change on the page instead.")
    run.work.undoes = job.id
    return Outcome(Result.UNDO)


def _undone(published: list[Job]) -> set[UUID]:
    """`published` has the newest first. An undo that was itself undone does not count."""
    undone = set()
    for job in published:
        if job.work.undoes and job.id not in undone:
            undone.add(job.work.undoes)
    return undone


def _latest(workspace: Workspace, jobs: list[Job], path: str | None) -> Job | None:
    """Of those that changed `path` or, without one, of those in this conversation."""
    if path:
        return next((job for job in jobs if path in (*job.work.files, job.work.page)), None)
    # A build's thread inherits the request that it was opened for.
    inherited = {job.id for job in workspace.conversation.jobs}
    here = workspace.run.job.conversation
    return next((job for job in jobs if job.id in inherited or job.conversation == here), None)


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
