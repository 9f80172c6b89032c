"""Bring a draft onto the newest head. Only checked bytes are pushed, and nobody's work is lost."""

from collections.abc import Mapping

from services.git_publisher.page_libraries import is_as_tested
from services.git_publisher.repository import Repository
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import Stage
from shared.jobs.remixes import refusal_if_taken_down
from shared.jobs.run import Outcome, Run
from shared.messages import say
from shared.pages.affected import affected_by
from shared.pages.titles import names_in
from shared.site.mirror import Draft, Snapshot
from shared.site.names import used_slugs
from shared.site.paths import METADATA
from shared.site.plan import EntryChange


class Clash(Exception):
    """Two changes to one file cannot both be kept. The message is the file's path."""


def merge_file(
    repository: Repository, path: str, base: str | None, ours: bytes | None, theirs: str | None
) -> bytes | None:
    """`base` and `theirs` are blob hashes. None stands for no file."""
    their_content = repository.read(theirs) if theirs else None
    if repository.is_same(base, theirs) or ours == their_content:
        return ours
    if base and ours is not None and their_content is not None:
        merged = repository.merge(repository.read(base), ours, their_content)
        if merged is not None:
            return merged
    raise Clash(path)


def sent_back(
    run: Run, draft: Draft, repository: Repository, files: Mapping[str, str]
) -> Outcome | None:
    """None if nothing that the draft depends on has changed, so it can be committed as it is."""
    work = run.work
    if work.publication.part and _was_rewritten(run):
        return Outcome(Result.FAILED, say("publish.part_failed"))
    if refused := refusal_if_taken_down(run):
        return refused
    if work.plan and run.slug in used_slugs(files, repository.read(files[METADATA])):
        work.publication.conflicts += 1
        return _back(run, Result.NAME_TAKEN, say("publish.name_taken", slug=run.slug))

    moved = [
        path
        for path, blob in (work.draft.base | work.test.relies_on).items()
        if files.get(path) != blob and not is_as_tested(path, blob, files)
    ]
    site = Snapshot(run.jobs.engine, files, draft)
    try:
        _check_paths(draft, work.draft.entries, files)
        if not moved:
            return _newly_affected(run, site)
        merged = {
            path: merge_file(repository, path, work.draft.base.get(path), content, files.get(path))
            for path, content in draft.items()
        }
    except Clash as clash:
        if work.publication.part:
            # The agent would make the whole change again, and only a part was confirmed.
            name = names_in(site, [str(clash)])
            return Outcome(Result.FAILED, say("publish.part_clash", path=name))
        work.publication.conflicts += 1
        return _overtaken(run, Result.CONFLICT, site, str(clash))
    work.draft.base = {path: files.get(path) for path in merged}
    work.publication.returns += 1
    return _overtaken(run, Result.STALE, site, moved[0], merged)


def _newly_affected(run: Run, site: Snapshot) -> Outcome | None:
    """A page may have come to load or link to what the draft changes since it was tested."""
    work = run.work
    if new := affected_by(work, site).pages - {*work.test.coverage.affected, *site.draft}:
        work.publication.returns += 1
        return _overtaken(run, Result.STALE, site, min(new))
    return None


def _check_paths(draft: Draft, entries: list[EntryChange], files: Mapping[str, str]) -> None:
    """Raises `Clash` if a new file's name is taken, or a page whose entry is to change is gone."""
    # On a phone's or a Mac's disk, names that differ only in case are one file.
    taken = {path.lower() for path in files if path not in draft}
    for path in draft:
        if path not in files and path.lower() in taken:
            raise Clash(path)
    leaving = [entry for entry in entries if entry.moved_to or entry.removed]
    drafted = {*draft, *(path for entry in leaving for path in (entry.path, entry.moved_to))}
    for entry in entries:
        if entry.path not in files and entry.path not in drafted:
            raise Clash(entry.path)


def _was_rewritten(run: Run) -> bool:
    """A repair of one part could remove its references to the unpublished rest of the draft."""
    stages = (e.data.get("stage") for e in run.jobs.events(run.job.id) if e.kind is Kind.STAGE)
    return any(stage in (Stage.REPAIR, Stage.AGENT) for stage in stages)


def _overtaken(
    run: Run, result: Result, site: Snapshot, path: str, draft: Draft | None = None
) -> Outcome:
    def why(name: str) -> str:
        return say("publish.clash" if result is Result.CONFLICT else "publish.stale", path=name)

    return _back(run, result, why(names_in(site, [path])), draft, note=why(path))


def _back(
    run: Run, result: Result, why: str, draft: Draft | None = None, note: str | None = None
) -> Outcome:
    run.record(Kind.NOTE, note or why)
    what = say("publish.kept_changing", why=why)
    return Outcome(result, draft_is_kept(run, what), draft=draft)


def draft_is_kept(run: Run, what_happened: str) -> str:
    """A member has no command line."""
    if run.work.request.asker:
        return say("publish.kept_for_member", what_happened=what_happened)
    return say("publish.kept", what_happened=what_happened, job=run.job.id)
