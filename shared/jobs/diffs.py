"""A job's diff: its draft against the versions that the draft was made from."""

import re
from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Engine, select

from shared.db.statements import upsert
from shared.db.tables import diffs, draft_files, jobs
from shared.differences import hunks
from shared.jobs.change import load_all
from shared.jobs.forgotten import is_forgotten
from shared.jobs.model import Job
from shared.messages import say
from shared.site.changes import describe, is_binary
from shared.site.mirror import Snapshot

MAX_CHARACTERS = 1_000_000


def diff_of(engine: Engine, job: Job) -> str:
    """Kept once it has been made, because the mirror forgets a replaced file after an hour."""
    kept = select(diffs.c.text).filter_by(job_id=job.id, stopped_at=job.stopped_at)
    with engine.connect() as connection:
        if (text := connection.scalar(kept)) is not None:
            return str(text)
    text = "".join(_lines(engine, job))
    if len(text) > MAX_CHARACTERS:
        text = f"{text[:MAX_CHARACTERS]}\n# {say('diff.cut_short')}\n"
    with engine.begin() as connection:
        if not is_forgotten(connection, job.id):
            upsert(connection, diffs, job_id=job.id, stopped_at=job.stopped_at, text=text)
    return text


def heading_of(job: Job) -> str:
    """Comment lines with what a card leaves out: the commit and the line counts."""
    lines = [line.removeprefix("• ") for line in describe(job.work.draft.changes, [])]
    if job.commit:
        lines.insert(0, say("diff.commit", commit=job.commit[:7]))
    return "".join(f"# {line}\n" for line in lines)


def keep_diffs(engine: Engine, blobs: set[str], since: datetime) -> None:
    """Make the diffs that need `blobs`, which the mirror is about to forget."""
    with engine.connect() as connection:
        stopped = load_all(connection, select(jobs).where(jobs.c.stopped_at >= since))
    for job in stopped:
        if blobs.intersection(job.work.draft.base.values()):
            diff_of(engine, job)


def _lines(engine: Engine, job: Job) -> Iterator[str]:
    base = {path: blob for path, blob in job.work.draft.base.items() if blob}
    before = Snapshot(engine, base).read_all(base)
    drafted = select(draft_files).where(draft_files.c.job_id == job.id)
    with engine.connect() as connection:
        draft = {row.path: row.content for row in connection.execute(drafted)}
    if job.work.draft.base and not draft:
        yield f"# {say('diff.pruned')}\n"
    for path, content in sorted(draft.items()):
        if path.startswith("thumbs/"):
            continue
        old, new = _text(before.get(path, b"")), _text(content or b"")
        if path in base and path not in before:
            yield f"# {say('diff.earlier_version_pruned', path=path)}\n"
        elif old is None or new is None:
            what = "deleted" if content is None else "changed" if path in base else "added"
            yield "# " + say(f"diff.binary_{what}", path=path) + "\n"
        elif old != new:
            yield f"--- a/{path}\n" if path in base else "--- /dev/null\n"
            yield "+++ /dev/null\n" if content is None else f"+++ b/{path}\n"
            for line in hunks(old, new):
                yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
    for line in describe([], job.work.draft.entries):
        yield f"# {line.removeprefix('• ')}\n"


def _text(content: bytes) -> list[str] | None:
    if is_binary(content):
        return None
    return re.findall(r"[^\n]*\n|[^\n]+", content.decode(errors="replace"))
