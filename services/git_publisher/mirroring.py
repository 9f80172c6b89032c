"""Copy a commit into PostgreSQL, where the other services read the site."""

from datetime import timedelta

from sqlalchemy import ARRAY, Connection, Engine, Text, any_, delete, func, literal, select, update
from sqlalchemy.dialects.postgresql import insert

from services.git_publisher.repository import Repository
from shared.db.facts import recall, remember
from shared.db.tables import site_blobs, site_trees
from shared.jobs.diffs import keep_diffs
from shared.site.mirror import LOG_FACT, SITE_FACT, SiteState

LARGEST_FILE = 10_000_000
COMMITS_MIRRORED = 100
# A commit that has stopped being the head may still be under test.
KEEP_OLD_TREES = timedelta(hours=1)


def mirror(engine: Engine, repository: Repository, state: SiteState) -> None:
    """Call it while holding the publishing lock."""
    with engine.begin() as connection:
        before = recall(connection, SITE_FACT) or {}
        if all(
            before.get(key) == value
            for key, value in state.model_dump(exclude={"symlinks"}).items()
        ):
            return
        state = state.model_copy(update={"symlinks": repository.symlinks(state.head)})
        log = repository.log(state.head, COMMITS_MIRRORED)
        remember(connection, LOG_FACT, [commit.model_dump() for commit in log])
        files = repository.files(state.head)
        hashes = literal(list(set(files.values())), ARRAY(Text))
        known = connection.scalars(
            select(site_blobs.c.hash).where(site_blobs.c.hash == any_(hashes))
        )
        for blob in set(files.values()) - set(known):
            content = repository.read(blob) if repository.size(blob) <= LARGEST_FILE else None
            connection.execute(insert(site_blobs), {"hash": blob, "content": content})
        connection.execute(
            insert(site_trees).values(commit=state.head, files=files).on_conflict_do_nothing()
        )
        connection.execute(
            update(site_trees)
            .where(site_trees.c.commit.in_([state.head, before.get("head", "")]))
            .values(seen_at=func.now())
        )
        remember(connection, SITE_FACT, state.model_dump())
        _prune(engine, connection)


def _prune(engine: Engine, connection: Connection) -> None:
    old = delete(site_trees).where(site_trees.c.seen_at < func.now() - KEEP_OLD_TREES)
    if replaced := connection.scalars(old.returning(site_trees.c.seen_at)).all():
        trees = connection.scalars(select(site_trees.c.files))
        used = literal(list({blob for tree in trees for blob in tree.values()}), ARRAY(Text))
        unused = delete(site_blobs).where(~(site_blobs.c.hash == any_(used)))
        # Until this transaction commits, other connections can still read them.
        forgotten = set(connection.scalars(unused.returning(site_blobs.c.hash)))
        keep_diffs(engine, forgotten, since=min(replaced) - KEEP_OLD_TREES)
