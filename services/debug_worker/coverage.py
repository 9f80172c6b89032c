"""Which pages the Tester plays for a draft."""

from services.debug_worker.baseline import page_to_fix
from shared.jobs.run import Run
from shared.pages.model import Editing
from shared.pages.store import not_edited_by
from shared.site.metadata import list_pages
from shared.site.mirror import Snapshot
from shared.site.paths import is_page


def pages_to_play(run: Run, site: Snapshot, editing: Editing) -> list[str]:
    """The drafted pages, then those that use a changed script or link to a page that is gone."""
    # Nobody may keep a page on the site by linking to it, whether code or an edit deletes it.
    if run.work.target.removes_page:
        return []
    own = [path for path in site.draft if is_page(path) and path in site]
    # Nothing else loads a new page's files, though a remix's have the names of the original's.
    if run.work.plan:
        return own
    if run.work.test.reproduced and page_to_fix(run.work) in site:
        own.append(page_to_fix(run.work))
    shared = [p for p in site.draft if not (p.startswith("thumbs/") or (is_page(p) and p in site))]
    deleted = {entry.path for entry in run.work.draft.entries if entry.removed}
    users: set[str] = set()
    # The list grows as it is walked: a script may be loaded by another script.
    for path in shared:
        found = set(site.mentioning(path))
        if path in deleted:
            found -= not_edited_by(site.engine, found, run.work.request.asker, editing)
        users |= set(filter(is_page, found))
        shared += [user for user in sorted(found) if not is_page(user) and user not in shared]
    others = sorted(users, key=lambda page: (page not in run.work.target.pages, page))
    return list(dict.fromkeys([*own, *others]))


def name_the_page(run: Run, site: Snapshot, played: list[str]) -> None:
    work = run.work
    listed = [entry.moved_to or entry.path for entry in work.draft.entries]
    changed = [page for page in (*listed, *played) if page in site]
    work.draft.page = next(
        (page for page in (*work.target.pages[:1], *changed) if page in changed), None
    )
    renamed = {
        entry.moved_to or entry.path: entry.fields.get("title") for entry in work.draft.entries
    }
    titles = {page.path: page.title for page in list_pages(site)}
    path = work.draft.page or ""
    title = work.plan.title if work.plan else renamed.get(path) or titles.get(path)
    work.draft.title = str(title) if title else work.draft.page
