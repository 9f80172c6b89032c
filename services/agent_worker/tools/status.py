"""Tools that say how the repository and its drafts stand."""

from pydantic import AliasChoices, Field

from services.agent_worker.tools.base import Tool
from services.agent_worker.workspace import Workspace
from shared.jobs.deployments import deployment_of
from shared.llm.calls import Model
from shared.messages import say
from shared.site.changes import describe


class GetRepoStatus(Tool):
    """The branch, the site's address, waiting drafts, and how the last change here went."""

    name = "get_repo_status"

    def run(self, workspace: Workspace, model: Model) -> str:
        return repo_status(workspace)


def repo_status(workspace: Workspace) -> str:
    state, conversation = workspace.state, workspace.conversation
    lines = [say("repo_status.head", branch=state.branch, commit=state.head[:7], url=state.url)]
    for job in conversation.waiting():
        lines += [
            say("repo_status.draft_waits"),
            *describe(job.work.draft.changes, job.work.draft.entries),
        ]
    if not conversation.waiting():
        lines.append(say("repo_status.no_draft"))
    if last := next(
        (job for job in conversation.jobs if job.work.draft.base or job.work.draft.entries), None
    ):
        upshot = (
            say("repo_status.pushed", commit=last.commit[:7])
            if last.commit
            else say("repo_status.not_published", state=last.state.in_words)
        )
        pages = deployment_of(workspace.run.jobs.engine, last.id)
        lines.append(f"{upshot} {say('repo_status.pages', status=pages)}" if pages else upshot)
    return "\n".join(lines)


class GitLog(Tool):
    """Recent commits, to the site or to one file."""

    name = "git_log"

    path: str | None = Field(None, validation_alias=AliasChoices("path", "file"))
    count: int = Field(10, ge=1)

    def run(self, workspace: Workspace, model: Model) -> str:
        path, log = self.path and workspace.locate(self.path), workspace.mirror.log()
        lines = [
            f"{commit.hash} {commit.date} {commit.author}: {commit.subject} "
            f"[{', '.join(commit.files[:5])}]"
            for commit in log
            if not path or path in commit.files
        ]
        return "\n".join(lines[: min(self.count, 30)]) or f"None in the last {len(log)} commits."
