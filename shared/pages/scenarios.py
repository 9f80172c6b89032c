"""The scenarios that stay with a page, and what a job makes of them."""

from collections.abc import Iterable

from sqlalchemy import Connection, select, update

from shared.db.tables import page_versions, pages
from shared.jobs.model import Work
from shared.pages.model import Page, Scenario
from shared.pages.store import page_at, pages_changed_by, pages_with_ids, update_page, versions_of
from shared.site.acceptance import ScenarioChange, key_in, key_of
from shared.site.findings import UNMET

# Each costs a load of the page in every test.
MAX_KEPT = 12


def scenarios_at(connection: Connection, work: Work, path: str) -> list[str]:
    """Those that the page at `path` has in the job's draft."""
    page, changes = page_behind(connection, work, path), changes_to(work, path)
    return [each.steps for each in _after(connection, work, page, changes)]


def page_behind(connection: Connection, work: Work, path: str) -> Page | None:
    """The page that the draft's file at `path` was, before any move, copy or deletion."""
    if not work.plan and (page := page_at(connection, _paths_of(work, path)[-1])):
        return page
    if work.new_page.remix_of and path in (work.draft.page, *work.target.pages[:1]):
        return next(iter(pages_with_ids(connection, [work.new_page.remix_of])), None)
    if (action := work.target.page_action) and path in work.target.pages:
        return next(iter(pages_with_ids(connection, [action.page_id])), None)
    for page in pages_changed_by(connection, work.target.undoes) if work.target.undoes else []:
        if any(version.path == path for version in versions_of(connection, page.id)):
            return page
    return None


def planned(work: Work) -> list[ScenarioChange]:
    asker, steps = work.request.asker, work.plan.acceptance if work.plan else []
    by, path = asker.user_id if asker else None, work.draft.page or ""
    return [ScenarioChange(path=path, steps=each, by=by) for each in steps]


def changes_to(work: Work, path: str) -> list[ScenarioChange]:
    changes = [*planned(work), *work.draft.scenarios]
    # A new page is renamed if its name is taken meanwhile.
    is_the_new_page = work.plan is not None and path == work.draft.page
    return [each for each in changes if is_the_new_page or each.path in _paths_of(work, path)]


def handed_on(work: Work) -> list[ScenarioChange]:
    """All that a tested draft does to scenarios, apart from adding one that it fails."""
    changes = _borne_out(work, [*planned(work), *work.draft.scenarios])
    return [change.model_copy(update={"is_proof": False}) for change in changes]


def record_scenarios(connection: Connection, work: Work, page: Page) -> None:
    """`page` is the row after the job's commit, which has no version for that yet."""
    source = page
    if page.remixed_from and page.path == work.draft.page and not versions_of(connection, page.id):
        [source] = pages_with_ids(connection, [page.remixed_from])
    kept = _after(connection, work, source, _borne_out(work, changes_to(work, page.path)))
    update_page(connection, page.id, scenarios=[each.model_dump() for each in kept])


def erase_scenarios(connection: Connection, user_id: int) -> list[str]:
    """Those that were written from the member's requests, in every version. Returns them."""
    erased = []
    for table, key in ((pages, pages.c.id), (page_versions, page_versions.c.number)):
        theirs = table.c.scenarios.contains([{"by": user_id}])
        query = select(key, table.c.scenarios).where(theirs).with_for_update(key_share=True)
        for name, scenarios in connection.execute(query).all():
            erased += [each["steps"] for each in scenarios if each["by"] == user_id]
            rest = [each for each in scenarios if each["by"] != user_id]
            connection.execute(update(table).where(key == name).values(scenarios=rest))
    return erased


def _borne_out(work: Work, changes: Iterable[ScenarioChange]) -> list[ScenarioChange]:
    """A person who publishes in spite of a new scenario has judged it wrong."""
    failed = {key_in(finding) for finding in work.test.findings if finding.code == UNMET}
    return [change for change in changes if change.dropped or key_of(change.steps) not in failed]


def _after(
    connection: Connection, work: Work, page: Page | None, changes: Iterable[ScenarioChange]
) -> list[Scenario]:
    """The changes are applied to the row as it is now, so another job's are not lost."""
    kept = _as_the_job_finds_them(connection, work, page) if page else []
    for change in changes:
        if change.dropped:
            kept = [each for each in kept if each.steps != change.steps]
        elif all(each.steps != change.steps for each in kept):
            kept.append(Scenario(steps=change.steps, by=change.by))
    return kept


def _as_the_job_finds_them(connection: Connection, work: Work, page: Page) -> list[Scenario]:
    """A restored version brings its own back, and an undo takes back only that job's changes."""
    action = work.target.page_action
    versions = versions_of(connection, page.id) if work.target.is_exact else []
    for version, earlier in zip(versions, [*versions[1:], None], strict=False):
        if action and action.kind == "restore" and version.number == action.version:
            return list(version.scenarios)
        if earlier and work.target.undoes and version.job_id == work.target.undoes:
            added = set(version.scenarios) - set(earlier.scenarios)
            dropped = [each for each in earlier.scenarios if each not in version.scenarios]
            return [
                each for each in dict.fromkeys([*page.scenarios, *dropped]) if each not in added
            ]
    return list(page.scenarios)


def _paths_of(work: Work, path: str) -> list[str]:
    """`path`, then those that the draft has moved it from."""
    paths = [path]
    for entry in reversed(work.draft.entries):
        if entry.moved_to == paths[-1]:
            paths.append(entry.path)
    return paths
