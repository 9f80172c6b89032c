"""Publish a part of a waiting draft, and keep the rest.

A part is a job of its own. The draft stays whole until that job has pushed, so a part that fails
its test, or is stopped, costs nothing.
"""

import hashlib
from collections.abc import Collection
from dataclasses import asdict
from pathlib import PurePosixPath
from uuid import uuid4

from sqlalchemy import Uuid, delete, insert, literal, select

from shared.access import Asker
from shared.db.tables import draft_files, jobs, outbox
from shared.jobs.change import Change
from shared.jobs.commits import paths_of
from shared.jobs.events import Kind
from shared.jobs.model import OPEN, Intent, Job, Stage, State, Work
from shared.jobs.parts import (
    Confirmation,
    Draft,
    PartOfDraft,
    Publication,
    Request,
    Target,
)
from shared.jobs.store import ACCEPTED, Jobs, Recipient
from shared.jobs.understanding import Understanding
from shared.jobs.writing import write
from shared.pages.scenarios import handed_on
from shared.site.paths import is_page, thumbnail_path


def revision_of(draft: Job) -> str:
    """A draft cannot change while it waits, but the same job can wait again with another."""
    waiting_since = draft.stopped_at and draft.stopped_at.timestamp()
    return hashlib.sha256(f"{draft.id} {waiting_since}".encode()).hexdigest()[:8]


def part_with(draft: Job, named: Collection[str]) -> list[str]:
    """The named paths and what cannot be parted from them; empty if that is the whole draft."""
    part = set(named)
    moves = [{entry.path, entry.moved_to} for entry in draft.work.draft.entries if entry.moved_to]
    while joined := [ends for ends in moves if ends & part and not ends <= part]:
        part.update(*joined)
    if part >= set(paths_of(draft)):
        return []
    thumbnails = {thumbnail_path(PurePosixPath(path).stem) for path in part if is_page(path)}
    return sorted(part | (thumbnails & draft.work.draft.base.keys()))


def publish_part(
    change: Change, part: list[str], subject: str, asker: Asker, recipient: Recipient
) -> None:
    draft, whole, part_id = change.job, change.job.work, uuid4()
    work = Work(
        request=Request(asker=asker, admin=whole.request.admin),
        # What was asked for outright still overrides a house rule.
        understanding=Understanding(earlier=[draft.request], hold=whole.understanding.hold),
        target=Target(pages=[path for path in part if is_page(path)], amends=whole.target.amends),
        new_page=whole.new_page.origin().model_copy(update={"stock": whole.new_page.stock}),
        draft=Draft(
            base={path: blob for path, blob in whole.draft.base.items() if path in part},
            entries=[entry for entry in whole.draft.entries if entry.path in part],
            scenarios=handed_on(whole),
        ),
        # The person confirmed the reason that the draft waited for, and no new one.
        confirmation=Confirmation(hold=whole.confirmation.hold, confirmed=True),
        publication=Publication(subject=subject, part=PartOfDraft(job_id=draft.id, paths=part)),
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


def keep_the_rest(store: Jobs, published: PartOfDraft) -> bool:
    """Take a published part out of its draft, which is tested and waits again.

    Harmless to repeat. False if there is no such draft any more.
    """
    part = set(published.paths)
    with store.changing(published.job_id) as change:
        draft, work = change.job, change.job.work
        if draft.state is not State.WAITING or not part & set(paths_of(draft)):
            return draft.state in OPEN and not work.confirmation.confirmed
        change.connection.execute(
            delete(draft_files).where(
                draft_files.c.job_id == draft.id, draft_files.c.path.in_(part)
            )
        )
        work.draft.base = {path: blob for path, blob in work.draft.base.items() if path not in part}
        work.draft.entries = [entry for entry in work.draft.entries if entry.path not in part]
        work.draft.changes = [file for file in work.draft.changes if file.path not in part]
        work.understanding.hold, work.draft.said = True, None
        if work.plan and work.draft.page in part:
            # The new page exists now, so what is left is an edit.
            work.plan = work.remix = work.new_page.entry = None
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
