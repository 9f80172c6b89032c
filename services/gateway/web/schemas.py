"""What the API accepts and returns."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, BaseModel, Field

from services.gateway.progress import preview_link
from services.gateway.reports.job_lists import usage_and_deployment
from shared.jobs.model import MAX_REQUEST_LENGTH, Deployment, Intent, Job, Stage, State
from shared.jobs.store import Jobs
from shared.settings import Settings
from shared.site.findings import Finding


def _says_something(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain a NUL character")
    if not text.strip():
        raise ValueError("must not be blank")
    return text


Said = Annotated[
    str,
    Field(json_schema_extra={"pattern": r"^[\s\x1c-\x1f\x85]*[^\s\x00\x1c-\x1f\x85][^\x00]*$"}),
]
Name = Annotated[Said, Field(max_length=200), AfterValidator(_says_something)]


class NewJob(BaseModel):
    text: Annotated[Said, Field(max_length=MAX_REQUEST_LENGTH), AfterValidator(_says_something)]
    conversation: Name | None = Field(
        None, description="Its jobs share a memory, and change the site in order"
    )
    reply_to: UUID | None = Field(None, description="The job that the text answers")
    intent: Intent | None = Field(None, description="Skips routing")
    key: Name | None = Field(None, description="Repeating a key returns the same job")


class UsageView(BaseModel):
    calls: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None = Field(description="US dollars; null if no call reported a price")


class JobView(BaseModel):
    id: UUID
    state: State
    stage: Stage
    intent: Intent | None
    reply: str | None
    url: str | None
    commit: str | None
    files: list[str]
    findings: list[Finding]
    score: int | None = Field(description="Out of 100; null until its page has been played")
    grade: float | None = Field(description="Out of 10; null unless its page was reviewed")
    unmet: list[str] = Field(description="Wishes that the review found its page not to meet")
    usage: UsageView
    deployment: Deployment | None = Field(description="Null unless it was pushed to GitHub")
    preview_url: str | None = Field(description="Null unless it is waiting")
    follows: UUID | None = Field(description="The job that this one confirmed, or joined")
    proposes: bool = Field(description="Its reply is a story's proposal, which can be confirmed")
    handout: str | None = Field(description="The name of the file that comes with its reply")
    last_event: int = Field(description="The number of its latest event")
    created_at: datetime


def view_of(job: Job, jobs: Jobs, settings: Settings) -> JobView:
    usage = UsageView(calls=0, prompt_tokens=0, completion_tokens=0, cost=None)
    deployment, reply = None, job.reply
    # A job that no worker has had yet has neither.
    if job.attempt:
        found = usage_and_deployment(jobs.engine, job.id)
        usage = UsageView.model_validate(found)
        if found["status"] and job.commit:
            deployment, reply = found["status"], found["reply"]
    preview_url = preview_link(job, jobs.bus, settings)
    return JobView(
        id=job.id,
        state=job.state,
        stage=job.stage,
        intent=job.intent,
        reply="\n".join(filter(None, (reply, job.url or preview_url))) or None,
        url=job.url,
        commit=job.commit,
        files=job.work.publication.files,
        findings=job.work.test.findings,
        score=job.work.test.score,
        grade=job.work.review.verdict.grade if job.work.review.verdict else None,
        unmet=job.work.unmet,
        usage=usage,
        deployment=deployment,
        preview_url=preview_url,
        follows=job.work.agent.follows,
        proposes=job.work.story.proposes,
        handout=job.work.agent.handout,
        last_event=job.last_event,
        created_at=job.created_at,
    )
