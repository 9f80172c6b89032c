"""Keep pages' rows in step with the site, in the transaction that moves the mirror's head.

So no service ever sees a page without its owner, whichever process dies after a push.
"""

from collections.abc import Mapping
from uuid import UUID, uuid4

from sqlalchemy import Connection, exists, func, insert, select, update

from shared.access import Asker
from shared.db.statements import upsert
from shared.db.tables import page_files, page_versions, pages
from shared.jobs.change import load
from shared.jobs.lookups import unfinished_among
from shared.jobs.model import Job
from shared.pages.scenarios import record_scenarios
from shared.pages.store import ON_THE_SITE, find_pages, page_at, update_page
from shared.site.paths import is_member_page


def record_head(
    connection: Connection, head: str, tree: Mapping[str, str], commits: Mapping[UUID, str]
) -> None:
    """`commits` are the latest of ours by job, oldest first. Other changes were pushed by hand."""
    unfinished = {job.id: job for job in unfinished_among(connection, commits)}
    recorded: set[UUID] = set()
    for job_id, commit in commits.items():
        is_known = select(exists().where(page_versions.c.job_id == job_id))
        if job_id in unfinished and not connection.scalar(is_known):
            recorded |= _record_job(connection, unfinished[job_id], commit)
    for page_id in _follow_tree(connection, tree) - recorded:
        _add_version(connection, page_id, head, None)


def _record_job(connection: Connection, job: Job, commit: str) -> set[UUID]:
    draft, changed = job.work.draft, set(job.work.publication.pages)
    main = page_at(connection, draft.page or "")
    moved = {entry.moved_to for entry in draft.entries}
    for entry in draft.entries:
        if entry.moved_to:
            _move(connection, entry.path, entry.moved_to)
    gone = [file.path for file in draft.changes if not file.exists]
    removal = {"deleted_at": func.now(), "taken_down": _takes_down(connection, job)}
    connection.execute(update(pages).where(ON_THE_SITE, pages.c.path.in_(gone)).values(removal))
    for path in (file.path for file in draft.changes if file.exists):
        if is_member_page(path) and not page_at(connection, path):
            page_id = _bring_back(connection, job, changed, path)
            if page_id is None:
                page_id = _add_page(connection, job, path)
                # A further page that comes with a change to someone's page is a part of theirs.
                if main and main.id in changed:
                    whose = main.model_dump(include={"owner_id", "owner_name", "guild_id"})
                    update_page(connection, page_id, **whose)
            changed.add(page_id)
    # What an undo or a move adds already has its page.
    if (home := page_at(connection, draft.page or "")) and not job.work.target.is_exact:
        for file in draft.changes:
            is_new = file.exists and not file.existed and file.path not in moved
            if is_new and file.path.startswith("src/") and not is_member_page(file.path):
                upsert(connection, page_files, path=file.path, page_id=home.id)
    for page in find_pages(connection, pages.c.id.in_(changed)):
        record_scenarios(connection, job.work, page)
        _add_version(connection, page.id, commit, job.id)
    return changed


def _move(connection: Connection, old: str, new: str) -> None:
    if not page_at(connection, new):
        connection.execute(update(pages).where(ON_THE_SITE, pages.c.path == old).values(path=new))
    # The old name keeps its row, for an undo.
    if page_id := connection.scalar(select(page_files.c.page_id).filter_by(path=old)):
        upsert(connection, page_files, path=new, page_id=page_id)


def _takes_down(connection: Connection, job: Job) -> bool:
    """Also by undoing the undo of a take-down."""
    while job.work.target.undoes:
        job = load(connection, job.work.target.undoes)
    action = job.work.target.page_action
    return bool(action and action.kind == "take_down")


def _bring_back(connection: Connection, job: Job, among: set[UUID], path: str) -> UUID | None:
    was_there = select(page_versions.c.page_id)
    # A page that is restored gets a new name if its own was taken.
    if not job.work.target.page_action:
        was_there = was_there.filter_by(path=path)
    for page in find_pages(
        connection, ~ON_THE_SITE, pages.c.id.in_(among), pages.c.id.in_(was_there)
    ):
        update_page(connection, page.id, path=path, deleted_at=None, taken_down=False)
        return page.id
    return None


def _add_page(connection: Connection, job: Job, path: str) -> UUID:
    page_id, maker = uuid4(), _maker(connection, job, path)
    connection.execute(
        insert(pages).values(
            id=page_id,
            path=path,
            owner_id=maker and maker.user_id,
            owner_name=maker.name if maker else "",
            guild_id=maker and maker.guild_id,
            job_id=job.id,
            remixed_from=job.work.new_page.remix_of,
        )
    )
    return page_id


def _maker(connection: Connection, job: Job, path: str) -> Asker | None:
    """An admin who adds to someone's waiting page, or publishes a part, leaves it theirs."""
    if part := job.work.publication.part:
        job = load(connection, part.job_id)
    while job.work.target.amends:
        if not (amended := load(connection, job.work.target.amends)).is_about([path]):
            break
        job = amended
    return job.work.request.asker


def _follow_tree(connection: Connection, tree: Mapping[str, str]) -> set[UUID]:
    """Returns the pages whose file differs from their row."""
    rows = connection.execute(select(pages.c.id, pages.c.path, pages.c.blob).where(ON_THE_SITE))
    known, changed = set(), set()
    for page_id, path, blob in rows.all():
        known.add(path)
        if path not in tree:
            update_page(connection, page_id, deleted_at=func.now())
        elif tree[path] != blob:
            update_page(connection, page_id, blob=tree[path])
        else:
            continue
        changed.add(page_id)
    for path in sorted(filter(is_member_page, tree.keys() - known)):
        changed.add(_adopt(connection, path, tree[path]))
    return changed


def _adopt(connection: Connection, path: str, blob: str) -> UUID:
    """The very bytes of a page that has gone are that page, renamed or put back by hand."""
    same = select(pages.c.id).where(~ON_THE_SITE, pages.c.blob == blob)
    page_id: UUID | None = connection.scalar(same.order_by(pages.c.deleted_at.desc()).limit(1))
    if page_id:
        update_page(connection, page_id, path=path, deleted_at=None, taken_down=False)
    else:
        page_id = uuid4()
        connection.execute(insert(pages).values(id=page_id, path=path, blob=blob))
    return page_id


def _add_version(connection: Connection, page_id: UUID, commit: str, job_id: UUID | None) -> None:
    path, is_there, scenarios = connection.execute(
        select(pages.c.path, ON_THE_SITE, pages.c.scenarios).filter_by(id=page_id)
    ).one()
    connection.execute(
        insert(page_versions).values(
            page_id=page_id,
            commit=commit,
            path=path,
            exists=is_there,
            job_id=job_id,
            scenarios=scenarios,
        )
    )
