"""Copy a commit into PostgreSQL, where the other services read the site."""

from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import Engine, bindparam, delete, exists, func, select, text, update
from sqlalchemy.dialects.postgresql import insert

from services.git_publisher.repository import Repository
from shared.db.facts import recall, remember
from shared.db.tables import site_blobs, site_trees
from shared.jobs.diffs import keep_diffs
from shared.site.mirror import LOG_FACT, SITE_FACT, SiteState

LARGEST_FILE = 10_000_000
COMMITS_MIRRORED = 100
BLOBS_AT_ONCE = 20
# A commit that has stopped being the head may still be under test.
KEEP_OLD_TREES = timedelta(hours=1)
_UNUSED_BLOBS = text(
    "SELECT hash FROM site_blobs EXCEPT SELECT value FROM site_trees, jsonb_each_text(files)"
)


def mirror(
    engine: Engine, repository: Repository, state: SiteState, confirm_lock: Callable[[], None]
) -> None:
    """Call it while holding the publishing lock. No transaction is open while git runs."""
    with engine.connect() as connection:
        before = recall(connection, SITE_FACT) or {}
    if all(before.get(k) == v for k, v in state.model_dump(exclude={"symlinks"}).items()):
        return
    state = state.model_copy(update={"symlinks": repository.symlinks(state.head)})
    log = repository.log(state.head, COMMITS_MIRRORED)
    files = repository.files(state.head)
    _add_blobs(engine, repository, set(files.values()))
    with engine.begin() as connection:
        remember(connection, LOG_FACT, [commit.model_dump() for commit in log])
        connection.execute(
            insert(site_trees).values(commit=state.head, files=files).on_conflict_do_nothing()
        )
        connection.execute(
            update(site_trees)
            .where(site_trees.c.commit.in_([state.head, before.get("head", "")]))
            .values(seen_at=func.now())
        )
        remember(connection, SITE_FACT, state.model_dump())
        confirm_lock()
    _prune(engine, confirm_lock)


def _add_blobs(engine: Engine, repository: Repository, blobs: set[str]) -> None:
    # As one string, which is many times quicker to send than an array.
    wanted = func.unnest(func.string_to_array(" ".join(blobs), " ")).column_valued()
    with engine.connect() as connection:
        query = select(wanted).where(~exists().where(site_blobs.c.hash == wanted))
        missing = connection.scalars(query).all()
    for start in range(0, len(missing), BLOBS_AT_ONCE):
        rows = [
            {
                "hash": b,
                "content": repository.read(b) if repository.size(b) <= LARGEST_FILE else None,
            }
            for b in missing[start : start + BLOBS_AT_ONCE]
        ]
        with engine.begin() as connection:
            connection.execute(insert(site_blobs).on_conflict_do_nothing(), rows)


def _prune(engine: Engine, confirm_lock: Callable[[], None]) -> None:
    old = delete(site_trees).where(site_trees.c.seen_at < func.now() - KEEP_OLD_TREES)
    with engine.begin() as connection:
        replaced = connection.scalars(old.returning(site_trees.c.seen_at)).all()
        unused = connection.scalars(_UNUSED_BLOBS).all() if replaced else []
    if unused:
        keep_diffs(engine, set(unused), since=min(replaced) - KEEP_OLD_TREES)
        with engine.begin() as connection:
            forget = delete(site_blobs).where(site_blobs.c.hash == bindparam("blob"))
            connection.execute(forget, [{"blob": blob} for blob in unused])
            confirm_lock()
