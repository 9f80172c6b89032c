"""Which pages the Tester plays for a draft, and what that leaves untested."""

from services.debug_worker.baseline import page_to_fix
from services.debug_worker.files import own_texts
from services.debug_worker.protocol.model import digest
from shared.jobs.parts import Caveat, Coverage, Passed
from shared.jobs.run import Run
from shared.messages import say
from shared.pages.affected import affected_by
from shared.pages.model import Editing
from shared.pages.store import not_edited_by
from shared.pages.titles import names_in
from shared.site.findings import UNMET, blocking
from shared.site.metadata import list_pages
from shared.site.mirror import Snapshot, blob_hash
from shared.site.page_checks import Report
from shared.site.paths import is_page

PATHS_NAMED = 5


def pages_to_play(run: Run, site: Snapshot, editing: Editing) -> list[str]:
    """The drafted pages, then those that the draft affects. It starts the job's `coverage` anew."""
    work = run.work
    outdated = _remarks(work.test.coverage, site)
    work.draft.caveats = [caveat for caveat in work.draft.caveats if caveat not in outdated]
    work.test.coverage, work.test.old_faults = Coverage(), []
    # Nobody may keep a page, or an id, on the site by linking to it.
    if work.target.removes_page:
        return []
    own = [path for path in site.draft if is_page(path) and path in site]
    if work.test.reproduced and page_to_fix(work) in site:
        own.append(page_to_fix(work))
    affected = affected_by(work, site)
    links, embeds = affected.linking, affected.embedding
    foreign = not_edited_by(site.engine, links | embeds, work.request.asker, editing)
    foreign -= site.draft.keys()
    to_mend = set[str]().union(*(links[holder] for holder in links.keys() - foreign))
    # Nor may anybody keep a page from changing by embedding it.
    to_mend = to_mend.union(*(embeds[holder] for holder in embeds.keys() - foreign))
    left = set[str]().union(*(links[holder] for holder in links.keys() & foreign))
    changed = [p for p in affected.loading if p in site.tree and p in site]
    work.test.coverage = Coverage(
        affected=sorted(affected.pages),
        guesses=[page for page in affected.guesses if page not in (*own, *work.target.pages)],
        links_left=sorted(left - to_mend),
        unreached=changed,
        unused=[path for path in changed if not affected.loading[path]],
    )
    known = to_mend.union(*affected.loading.values())
    others = sorted(known, key=lambda page: (page not in work.target.pages, page))
    return list(dict.fromkeys([*own, *others, *affected.guesses]))


def note_files_used(run: Run, site: Snapshot, page: str, touched: set[str]) -> None:
    test, coverage = run.work.test, run.work.test.coverage
    coverage.unreached = [path for path in coverage.unreached if path not in touched]
    coverage.unused = [path for path in coverage.unused if path not in touched]
    # A script that is loaded late may change while the draft waits, too.
    named = own_texts(site, page).keys() if page in site.draft else set()
    test.relies_on |= {path: site.tree.get(path) for path in {*touched, *named} - set(site.draft)}


def note_if_passed(run: Run, site: Snapshot, page: str, report: Report) -> None:
    """On a busy site, a draft that affects every page would otherwise never catch up."""
    work = run.work
    is_own = page in (*site.draft, *work.target.pages, work.draft.page)
    is_doubtful = work.test.old_faults or any(f.code == UNMET for f in report.findings)
    if report.is_complete and not (is_own or is_doubtful or blocking(report.findings)):
        touched = report.touched
        work.test.passed[page] = Passed(touched=touched, digest=_digest_of(site, touched))


def still_passes(run: Run, site: Snapshot, page: str) -> bool:
    """Nothing has changed that its last play rested on, so that play counts for this test."""
    passed = run.work.test.passed.get(page)
    if not passed or passed.digest != _digest_of(site, passed.touched):
        return False
    note_files_used(run, site, page, passed.touched)
    return True


def _digest_of(site: Snapshot, touched: set[str]) -> str:
    drafted = {path: new and blob_hash(new) for path, new in site.draft.items()}
    return digest({path: site.tree.get(path) for path in touched}, drafted)


def say_what_was_missed(run: Run, site: Snapshot) -> None:
    work = run.work
    # An undo puts back what the site has had, and is not kept waiting for a file.
    work.test.untested |= bool(work.test.coverage.unused) and not work.target.is_exact
    work.draft.add_caveats(*_remarks(work.test.coverage, site))


def _remarks(coverage: Coverage, site: Snapshot) -> list[Caveat]:
    remarks = []
    if coverage.unreached:
        remarks.append(say("test.not_reached", paths=_named(site, coverage.unreached)))
    if coverage.links_left:
        remarks.append(say("test.links_left", paths=_named(site, coverage.links_left)))
    return [Caveat(text=text) for text in remarks]


def _named(site: Snapshot, paths: list[str]) -> str:
    return names_in(site, paths[:PATHS_NAMED]) + ("…" if paths[PATHS_NAMED:] else "")


def name_the_page(run: Run, site: Snapshot, played: list[str]) -> None:
    work = run.work
    listed = [entry.moved_to or entry.path for entry in work.draft.entries]
    known = (page for page in played if page not in work.test.coverage.guesses)
    changed = [page for page in (*listed, *known) if page in site]
    work.draft.page = next(
        (page for page in (*work.target.pages[:1], *changed) if page in changed), None
    )
    renamed = {
        entry.moved_to or entry.path: entry.fields.get("title") for entry in work.draft.entries
    }
    titles = {page.path: page.title for page in list_pages(site)}
    old = {page.path: page.title for page in list_pages(site.without_draft())}
    moved = {entry.moved_to: old.get(entry.path, "") for entry in work.draft.entries}
    work.draft.titles = {
        page: str(renamed.get(page) or titles.get(page) or old.get(page) or moved.get(page, ""))
        for page in filter(is_page, (*site.draft, *listed, *played))
    }
    path = work.draft.page or ""
    title = work.plan.title if work.plan else renamed.get(path) or titles.get(path)
    work.draft.title = str(title) if title else work.draft.page
