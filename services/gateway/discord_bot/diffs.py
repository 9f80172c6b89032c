"""A job's diff: its draft against the versions that the draft was made from."""

import difflib
import re
from collections.abc import Iterator

from shared.db.facts import recall, remember
from shared.jobs.model import Job
from shared.jobs.store import Jobs
from shared.site.changes import describe
from shared.site.mirror import Snapshot

MAX_CHARACTERS = 1_000_000


def diff_of(jobs: Jobs, job: Job) -> str:
    """Kept once it has been made, because the mirror forgets a replaced file after an hour."""
    name, revision = f"diff:{job.id}", str(job.stopped_at)
    with jobs.engine.connect() as connection:
        kept = recall(connection, name)
    if kept and kept["revision"] == revision:
        return str(kept["text"])
    text = "".join(_lines(jobs, job))
    if len(text) > MAX_CHARACTERS:
        text = f"{text[:MAX_CHARACTERS]}\n# Cut short here. The site's repository has the rest.\n"
    with jobs.engine.begin() as connection:
        remember(connection, name, {"revision": revision, "text": text})
    return text


def _lines(jobs: Jobs, job: Job) -> Iterator[str]:
    base = {path: blob for path, blob in job.work.base.items() if blob}
    before = Snapshot(jobs.engine, base).read_all(base)
    for path, content in sorted(jobs.draft(job.id).items()):
        if path.startswith("thumbs/"):
            continue
        old, new = _text(before.get(path, b"")), _text(content or b"")
        if path in base and path not in before:
            yield f"# {path}: I no longer have the earlier version. The site's repository does.\n"
        elif old is None or new is None:
            what = "deleted" if content is None else "changed" if path in base else "added"
            yield f"# {path}: binary file {what}\n"
        else:
            source = f"a/{path}" if path in base else "/dev/null"
            target = "/dev/null" if content is None else f"b/{path}"
            for line in difflib.unified_diff(old, new, source, target):
                yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
    for line in describe([], job.work.entries):
        yield f"# {line.removeprefix('• ')}\n"


def _text(content: bytes) -> list[str] | None:
    if b"\0" in content:
        return None
    return re.findall(r"[^\n]*\n|[^\n]+", content.decode(errors="replace"))
