"""Drop what other people said around a request, once the job has no more use for it."""

import re
from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import Connection, Engine, delete, func, select, update

from shared.db.tables import attachments, jobs
from shared.jobs.attachments import JOBS_BACK
from shared.jobs.change import load, load_all
from shared.jobs.model import OPEN, Job, State
from shared.jobs.pseudonyms import FORUM_TITLE
from shared.jobs.redacting import following, redact
from shared.model_calls import forget_words, rewrite_words
from shared.quotes import BLANK, Quotes

# Time for a retry, and for "now put that picture on a page".
KEPT_FOR = timedelta(hours=1)
DROP_SECONDS = 60
BATCH = 50
# For the model, on a retry. A colon would make a speaker's name of what comes before it.
NO_LONGER_KEPT = (
    "[The messages that the request replies or refers to are no longer kept. If it needs them, do "
    "not guess, but decline and ask the person to send it again.]"
)
_SECTIONS = re.compile(r"(<(channel|replied_to)>\n).*?(\n</\2>)", re.DOTALL)


def drop_old_context(engine: Engine) -> None:
    """A draft that waits has not ended: it is made again from the same context after a conflict."""
    ended = jobs.c.state.not_in(OPEN) & (jobs.c.stopped_at < func.now() - KEPT_FOR)
    due = (
        select(jobs)
        .where(jobs.c.keeps_context, ended)
        .with_for_update(skip_locked=True, key_share=True)
    )
    while True:
        with engine.begin() as connection:
            found = load_all(connection, due.limit(BATCH))
            for job in found:
                request = job.work.request
                if request.context or request.replied_to or request.mentions:
                    # Read again, because dropping an earlier job's may have changed it.
                    drop_context(connection, load(connection, job.id))
            these = jobs.c.id.in_([job.id for job in found])
            connection.execute(update(jobs).where(these).values(keeps_context=False))
        if len(found) < BATCH:
            return


def drop_context(connection: Connection, job: Job) -> None:
    """The caller holds the job's lock."""
    request = job.work.request
    lines = [line for line in request.context if not line.startswith(FORUM_TITLE)]
    # The message of a job is no bystander's, and stays in that job.
    lines += [request.replied_to] if request.replied_to and not request.about else []
    files = drop_files(connection, job)
    quotes = Quotes.of([*(line.partition(": ")[2] for line in lines), *files], exact=lines)
    is_material = job.work.understanding.from_talk or (request.replied_to and not request.about)
    may_need_it = is_material and job.state is not State.DONE
    request.context, request.replied_to = [], NO_LONGER_KEPT if may_need_it else None
    request.mentions, job.work.agent.gift = [], None
    rewrite_words(connection, job.id, _without_sections, may_resume=job.state is not State.DONE)
    redact(connection, job, quotes)


def drop_files(connection: Connection, job: Job, senders: Collection[int] = ()) -> list[str]:
    """Those that came from `senders`, or else from anyone but the asker. Returns their text."""
    sender = attachments.c.sender_id
    whose = sender.in_(senders) if senders else sender.is_not(None)
    borrowed = delete(attachments).filter_by(job_id=job.id).where(whose)
    files = connection.execute(borrowed.returning(attachments.c.kind, attachments.c.content)).all()
    texts = [content.decode() for kind, content in files if kind == "text"]
    if files:
        # The next requests may have been given them too. A description of a picture is no quote.
        heirs = following(connection, job, JOBS_BACK)
        forget_words(connection, [job.id, *(heir.id for heir in heirs)])
        ended = (jobs.c.id.in_([heir.id for heir in heirs]), jobs.c.state.not_in(OPEN))
        locked = select(jobs).where(*ended).with_for_update(skip_locked=True, key_share=True)
        for heir in load_all(connection, locked):
            redact(connection, heir, Quotes.of(texts))
    return texts


def _without_sections(words: object) -> object:
    match words:
        case {"messages": list(messages), **rest}:
            return {"messages": list(map(_without_sections, messages)), **rest}
        case {"role": "user", "content": str(content), **rest}:
            return {"role": "user", "content": _SECTIONS.sub(rf"\1{BLANK}\3", content), **rest}
    return words
