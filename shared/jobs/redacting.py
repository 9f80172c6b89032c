"""Take someone else's words out of a job, and leave the job's own."""

from collections.abc import Sequence
from functools import partial
from uuid import UUID

from sqlalchemy import ARRAY, Connection, Uuid, any_, delete, literal, select, update

from shared.db.tables import best_files, events, handouts, jobs, page_views, summaries
from shared.jobs.change import load_all
from shared.jobs.conversation import JOBS_RECALLED
from shared.jobs.model import Job, State
from shared.model_calls import rewrite_words
from shared.quotes import Quotes
from shared.site.findings import Finding

# Keys whose values code reads, in events, calls and the parts of a job.
_NOT_WORDS = frozenset(
    {"state", "stage", "intent", "role", "model", "key", "failure", "status", "finish_reason"}
    | {"tool", "tools", "code", "severity", "path", "targets", "file", "help"}
    | {"slug", "content_type", "pattern", "collection", "gap"}
)


def redact(connection: Connection, job: Job, quotes: Quotes) -> None:
    """The caller holds the job's lock. `job.work` is saved, with any changes made to it."""
    own = _sparing_its_own(quotes, job)
    _redact_work(job, own)
    reply = job.reply and own.blank(job.reply)
    values = {"work": job.work.model_dump(mode="json"), "reply": reply}
    connection.execute(update(jobs).filter_by(id=job.id).values(values))
    _redact_events(connection, job, own)
    _redact_export(connection, job, own)
    # They may be of a version that was never published, and only a retry has a use for them.
    for table in (page_views, best_files) if job.state is State.DONE else ():
        connection.execute(delete(table).filter_by(job_id=job.id))
    redact_calls(connection, job, quotes)
    if reply != job.reply:
        _redact_memory(connection, job, own)


def quoting(connection: Connection, among: Sequence[Job], quotes: Quotes) -> set[UUID]:
    """Those that `redact` may change, their model calls aside. Far cheaper than trying each."""

    def has_any(*values: object) -> bool:
        return bool(quotes.blank_in(list(values), _NOT_WORDS) != list(values))

    found = {
        job.id
        for job in among
        if job.work.agent.handout
        or has_any(job.reply, job.work.model_dump(mode="json", exclude_defaults=True))
    }
    rest = literal([job.id for job in among if job.id not in found], ARRAY(Uuid))
    logged = select(events.c.job_id, events.c.message, events.c.data)
    rows = connection.execute(
        logged.where(events.c.job_id == any_(rest)).execution_options(yield_per=1_000)
    )
    return found | {job_id for job_id, message, data in rows if has_any(message, data)}


def _sparing_its_own(quotes: Quotes, job: Job) -> Quotes:
    asker, entry = job.work.request.asker, job.work.new_page.entry
    title = entry.title if entry else job.work.draft.title
    return quotes.sparing(job.text, asker.name if asker else "", title or "")


def _redact_work(job: Job, quotes: Quotes) -> None:
    work = job.work
    request, draft, story, agent = work.request, work.draft, work.story, work.agent
    request.context = [quotes.blank(line) for line in request.context]
    request.replied_to = quotes.blank_in(request.replied_to)
    work.understanding.earlier = quotes.blank_in(work.understanding.earlier)
    draft.said, story.settled_reply = quotes.blank_in([draft.said, story.settled_reply])
    draft.caveats = [c.model_copy(update={"text": quotes.blank(c.text)}) for c in draft.caveats]
    work.review = work.review.model_validate(quotes.blank_in(work.review.model_dump(), {"version"}))
    if hold := work.confirmation.hold:
        work.confirmation.hold = hold.model_copy(update={"subject": quotes.blank(hold.subject)})
    work.test.remarks = quotes.blank_in(work.test.remarks)
    if work.plan:
        work.plan.left_out = quotes.blank_in(work.plan.left_out)
    if work.lesson:
        lesson = quotes.blank_in(work.lesson.model_dump(), {"help"})
        work.lesson = work.lesson.model_validate(lesson)
    # Until then a retry builds from them.
    if job.state is State.DONE:
        agent.research_topic = quotes.blank_in(agent.research_topic)
        if work.plan:
            work.plan.features = quotes.blank_in(work.plan.features)
            work.plan.acceptance = quotes.blank_in(work.plan.acceptance)
            work.plan.state = quotes.blank(work.plan.state)
        work.test.controls_used = quotes.blank_in(work.test.controls_used)
        work.test.findings = [
            Finding.model_validate(quotes.blank_in(finding.model_dump(mode="json"), _NOT_WORDS))
            for finding in work.test.findings
        ]
        draft.scenarios = [
            change.model_copy(update={"steps": quotes.blank(change.steps)})
            for change in draft.scenarios
        ]


def _redact_events(connection: Connection, job: Job, quotes: Quotes) -> None:
    for event in connection.execute(select(events).filter_by(job_id=job.id)).all():
        message, data = quotes.blank(event.message), quotes.blank_in(event.data, _NOT_WORDS)
        if (message, data) != (event.message, event.data):
            this = update(events).filter_by(job_id=job.id, number=event.number)
            connection.execute(this.values(message=message, data=data))


def _redact_export(connection: Connection, job: Job, quotes: Quotes) -> None:
    if not (job.work.agent.handout or "").endswith(".md"):
        return
    if content := connection.scalar(select(handouts.c.content).filter_by(job_id=job.id)):
        blanked = quotes.blank(content.decode()).encode()
        connection.execute(update(handouts).filter_by(job_id=job.id).values(content=blanked))


def _redact_memory(connection: Connection, job: Job, quotes: Quotes) -> None:
    """A reply goes on into its conversation's summary, and into the prompts of later jobs."""
    places = summaries.c.conversation.in_([job.conversation, job.key])
    for name, text, _ in connection.execute(select(summaries).where(places)).all():
        this = update(summaries).filter_by(conversation=name)
        connection.execute(this.values(text=quotes.blank(text)))
    for later in following(connection, job, JOBS_RECALLED):
        redact_calls(connection, later, quotes)


def redact_calls(connection: Connection, job: Job, quotes: Quotes) -> None:
    blank = partial(_sparing_its_own(quotes, job).blank_in, keep=_NOT_WORDS)
    rewrite_words(connection, job.id, blank, may_resume=job.state is not State.DONE)


def following(connection: Connection, job: Job, limit: int) -> list[Job]:
    """The next jobs in its conversation, and in the thread that was opened from it."""
    later = (jobs.c.conversation.in_([job.conversation, job.key]), jobs.c.number > job.number)
    query = select(jobs).where(*later, ~jobs.c.overheard).order_by(jobs.c.number)
    return load_all(connection, query.limit(limit))
