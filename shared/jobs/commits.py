"""Publish a waiting draft, or a part of it, under a subject that a person wrote.

A part is a job of its own. The draft stays whole until that job has pushed, so a part that fails
its test, or is stopped, costs nothing.
"""

import hashlib
import re
from collections.abc import Collection
from dataclasses import asdict
from pathlib import PurePosixPath
from uuid import UUID, uuid4

from sqlalchemy import Uuid, delete, insert, literal, select

from shared.access import Asker
from shared.db.tables import draft_files, jobs, outbox
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import OPEN, Intent, Job, Stage, State, Work
from shared.jobs.store import ACCEPTED, Change, Jobs, Recipient
from shared.jobs.writing import write
from shared.secrets import hide_keys
from shared.site.paths import is_page, thumbnail_path

MAX_SUBJECT = 200
# Keys of `Work.options`: the subject; the draft that a part came from; its paths, one a line.
SUBJECT, PART_OF, PART = "subject", "part_of", "part"
FORBIDDEN = {
    r"job-id\s*:": "“Job-Id:” is how I recognise my own commits",
    r"\[(skip (ci|actions)|(ci|actions) skip|no ci)\]|skip-checks\s*:": (
        "it would tell GitHub not to build the site"
    ),
    r"\b(close[sd]?|fix(e[sd])?|resolve[sd]?)[:\s]+(\S*#|gh-|\S+/(issues|pull)/)\d": (
        "it would close an issue on GitHub"
    ),
}


def subject_from(message: str) -> str:
    """One line. The ValueError says what is wrong with a message that cannot be one."""
    subject = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", message).split())
    if not subject:
        raise ValueError("it is blank")
    for pattern, why in FORBIDDEN.items():
        if re.search(pattern, subject, re.IGNORECASE):
            raise ValueError(why)
    return hide_keys(subject)[:MAX_SUBJECT]


def revision_of(draft: Job) -> str:
    """A draft cannot change while it waits, but the same job can wait again with another."""
    waiting_since = draft.stopped_at and draft.stopped_at.timestamp()
    return hashlib.sha256(f"{draft.id} {waiting_since}".encode()).hexdigest()[:8]


def paths_of(draft: Job) -> list[str]:
    """What a person can choose from. A thumbnail goes with its page."""
    work = draft.work
    paths = {*(change.path for change in work.changes), *(entry.path for entry in work.entries)}
    return sorted(path for path in paths if not path.startswith("thumbs/"))


def part_with(draft: Job, named: Collection[str]) -> list[str]:
    """The named paths and what cannot be parted from them; empty if that is the whole draft."""
    part = set(named)
    moves = [{entry.path, entry.moved_to} for entry in draft.work.entries if entry.moved_to]
    while joined := [ends for ends in moves if ends & part and not ends <= part]:
        part.update(*joined)
    if part >= set(paths_of(draft)):
        return []
    thumbnails = {thumbnail_path(PurePosixPath(path).stem) for path in part if is_page(path)}
    return sorted(part | (thumbnails & draft.work.base.keys()))


def publish_whole(change: Change, subject: str) -> None:
    work = change.job.work
    work.confirmed, work.options[SUBJECT] = True, subject
    change.set(work=work.model_dump(mode="json"))
    change.record(Kind.STATE, "Confirmed", state=State.QUEUED)
    change.move(Result.CONFIRMED)


def publish_part(
    change: Change, part: list[str], subject: str, asker: Asker, recipient: Recipient
) -> None:
    draft, whole, part_id = change.job, change.job.work, uuid4()
    work = Work(
        asker=asker,
        admin=whole.admin,
        options={SUBJECT: subject, PART_OF: str(draft.id), PART: "\n".join(part)},
        # What was asked for outright still overrides a house rule.
        earlier=[draft.request],
        targets=[path for path in part if is_page(path)],
        base={path: blob for path, blob in whole.base.items() if path in part},
        entries=[entry for entry in whole.entries if entry.path in part],
        stock=whole.stock,
        # The person confirmed the reason that the draft waited for, and no new one.
        asked_to_hold=whole.asked_to_hold,
        amends=whole.amends,
        hold=whole.hold,
        confirmed=True,
    )
    connection = change.connection
    connection.execute(
        insert(jobs).values(
            id=part_id,
            key=f"discord:{recipient.request_id}",
            conversation=draft.conversation,
            text=f"Publish only {', '.join(part)}",
            intent=Intent.EDIT,
            user_id=asker.user_id,
            guild_id=asker.guild_id,
            state=State.QUEUED,
            stage=Stage.TESTER,
            work=work.model_dump(mode="json"),
        )
    )
    files = select(literal(part_id, Uuid), draft_files.c.path, draft_files.c.content).where(
        draft_files.c.job_id == draft.id, draft_files.c.path.in_(part)
    )
    connection.execute(insert(draft_files).from_select(["job_id", "path", "content"], files))
    connection.execute(insert(outbox).values(job_id=part_id, **asdict(recipient)))
    write(connection, part_id, {}, ACCEPTED)
    change.to_send.append((Stage.TESTER, part_id))


def keep_the_rest(store: Jobs, published: Work) -> bool:
    """Take a published part out of its draft, which is tested and waits again.

    Harmless to repeat. False if there is no such draft any more.
    """
    part = set(published.options[PART].split("\n"))
    with store.changing(UUID(published.options[PART_OF])) as change:
        draft, work = change.job, change.job.work
        if draft.state is not State.WAITING or not part & set(paths_of(draft)):
            return draft.state in OPEN and not work.confirmed
        change.connection.execute(
            delete(draft_files).where(
                draft_files.c.job_id == draft.id, draft_files.c.path.in_(part)
            )
        )
        work.base = {path: blob for path, blob in work.base.items() if path not in part}
        work.entries = [entry for entry in work.entries if entry.path not in part]
        work.changes = [file for file in work.changes if file.path not in part]
        work.asked_to_hold, work.said = True, None
        if work.plan and work.page in part:
            # The new page exists now, so what is left is an edit.
            work.plan = work.entry = None
            change.set(intent=Intent.EDIT)
        change.record(Kind.NOTE, "A part was published, and the rest stays a draft")
        change.requeue(
            stage=Stage.TESTER,
            work=work.model_dump(mode="json"),
            tries=0,
            reply=None,
            stopped_at=None,
        )
    return True
