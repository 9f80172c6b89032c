"""Undo: a draft that takes one job's commit back and keeps everything done since."""

from collections.abc import Iterator, Mapping

from services.git_publisher.merging import Clash, merge_file
from services.git_publisher.repository import Repository
from shared.jobs.conversation import conversation_of
from shared.jobs.flow import Result
from shared.jobs.model import Job
from shared.jobs.parts import Caveat, OldVersion
from shared.jobs.run import Outcome, Run, StageFailed
from shared.jobs.undone import origin_of
from shared.llm.replies import one_line
from shared.messages import say
from shared.pages.titles import names_in
from shared.site.metadata import BadMetadata, entries_by_path
from shared.site.mirror import Snapshot
from shared.site.page_lib.files import is_in_page_lib
from shared.site.paths import INVENTORY, METADATA, is_page, may_change
from shared.site.plan import EntryChange

QUOTED_LENGTH = 80


class EntryClash(Clash):
    """It is the page's entry on the hub that has changed since."""


def draft_revert(run: Run, repository: Repository, head: str) -> Outcome:
    work = run.work
    assert work.target.undoes
    undone = run.jobs.get(work.target.undoes)
    commit = repository.commit_of_job(head, undone.id)
    if commit is None:
        raise StageFailed(say("undo.not_in_history"))
    before, after, now = (repository.files(c) for c in (f"{commit}^", commit, head))
    paths = sorted(
        path
        for path in {*before, *after} - {METADATA, INVENTORY}
        # A library stays, because later pages may use it.
        if not (is_in_page_lib(path) or repository.is_same(before.get(path), after.get(path)))
    )
    if not all(may_change(p, admin=work.request.admin) or p.startswith("thumbs/") for p in paths):
        raise StageFailed(say("undo.admins_only"))

    work.start_over()
    draft = {}
    try:
        for path in paths:
            base = after.get(path)
            # Every later change to a page renews its picture, which is no work to be lost.
            if path.startswith("thumbs/") and base and base != now.get(path):
                if path in before:
                    continue
                if repository.last_written_by_us(head, path):
                    base = now.get(path)
            old = repository.read(before[path]) if path in before else None
            draft[path] = merge_file(repository, path, base, old, now.get(path))
        work.draft.entries = list(_revert_entries(repository, before, after, now))
    except Clash as clash:
        what = names_in(Snapshot(run.jobs.engine, now), [str(clash)])
        if isinstance(clash, EntryClash):
            what = say("undo.hub_entry", path=what)
        raise StageFailed(say("undo.clash", what=what)) from None
    except BadMetadata as error:
        raise StageFailed(say("undo.bad_metadata", error=error)) from None
    work.draft.base = {path: now.get(path) for path in draft}
    work.target.pages = [*undone.work.target.pages[:1], *filter(None, [undone.work.draft.page])]
    asked_for = (p for p in (*draft, *work.target.pages) if is_page(p) and p in before)
    work.target.old_version = OldVersion(
        commit=repository.resolve(f"{commit}^"), pages={page: page for page in asked_for}
    )
    work.draft.add_caveats(Caveat(text=_what_it_does(run, undone)))
    if any(is_page(path) and content is None for path, content in draft.items()):
        work.draft.add_caveats(Caveat(text=say("undo.removes_page")))
    return Outcome(Result.OK, draft=draft)


def _what_it_does(run: Run, undone: Job) -> str:
    change, in_place = origin_of(run.jobs, undone)
    # A request from another conversation may have been private.
    is_known_here = change.conversation == run.job.conversation or any(
        job.id == change.id for job in conversation_of(run).jobs
    )
    if is_known_here and change.text.strip():
        what = f"“{one_line(change.text, QUOTED_LENGTH)}”"
    else:
        what = say("undo.an_earlier_change")
    return say("undo.takes_back" if in_place else "undo.brings_back", what=what)


def _revert_entries(repository: Repository, *trees: Mapping[str, str]) -> Iterator[EntryChange]:
    before, after, now = (
        entries_by_path(repository.read(tree[METADATA]) if METADATA in tree else b"")
        for tree in trees
    )
    for path in sorted({*before, *after}):
        old, new, current = before.get(path), after.get(path), now.get(path)
        if old in (new, current):
            continue
        if old is None:
            yield EntryChange(path=path, removed=True)
        elif new is None:
            yield EntryChange(path=path, fields=old)
        elif current is not None:
            fields = {key: old.get(key) for key in {*old, *new} if old.get(key) != new.get(key)}
            if any(current.get(key) not in (new.get(key), old.get(key)) for key in fields):
                raise EntryClash(path)
            yield EntryChange(path=path, fields=fields)
