"""Copy a commit into PostgreSQL, where the other services read the site."""

from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import Engine

from services.git_publisher.repository import Repository
from shared.jobs.diffs import keep_diffs
from shared.jobs.parts import OldVersion
from shared.pages.recording import record_head
from shared.site.mirror import (
    Mirror,
    SiteState,
    add_blobs,
    add_tree,
    forget_blobs,
    forget_trees,
    missing_blobs,
    move_head,
    state_of,
)
from shared.site.paths import is_page

LARGEST_FILE = 10_000_000
COMMITS_MIRRORED = 100
BLOBS_AT_ONCE = 20
# A commit that has stopped being the head may still be under test.
KEEP_OLD_TREES = timedelta(hours=1)


def mirror(
    engine: Engine, repository: Repository, state: SiteState, confirm_lock: Callable[[], None]
) -> None:
    """Call it while holding the publishing lock. No transaction is open while git runs."""
    with engine.connect() as connection:
        before = state_of(connection)
    if before and before.model_copy(update={"symlinks": state.symlinks}) == state:
        return
    state = state.model_copy(update={"symlinks": repository.symlinks(state.head)})
    log = repository.log(state.head, COMMITS_MIRRORED)
    files = repository.files(state.head)
    commits = repository.commits_of_jobs(state.head, COMMITS_MIRRORED)
    mirror_blobs(engine, repository, set(files.values()))
    with engine.begin() as connection:
        move_head(connection, state, files, log)
        record_head(connection, state.head, files, commits)
        confirm_lock()
    _prune(engine, confirm_lock)


def recall_branch(engine: Engine, repository: Repository) -> None:
    """A clone on a new disk learns from the mirror where the site has been."""
    site = Mirror(engine)
    state = None if repository.last_branch else site.state()
    # A single commit may be starter files that the remote never accepted.
    if state and state.remote == repository.remote.url and len(site.log()) > 1:
        repository.remember_branch(state.branch)


def mirror_old_version(engine: Engine, repository: Repository, old: OldVersion) -> None:
    """So that the Tester can play it. Other pages are only linked to, and need no content."""
    files = repository.files(old.commit)
    needed = (
        blob
        for path, blob in files.items()
        if path in old.pages.values() or not (is_page(path) or path.startswith("thumbs/"))
    )
    mirror_blobs(engine, repository, set(needed))
    with engine.begin() as connection:
        add_tree(connection, old.commit, files)


def mirror_blobs(engine: Engine, repository: Repository, blobs: set[str]) -> None:
    with engine.connect() as connection:
        missing = missing_blobs(connection, blobs)
    for start in range(0, len(missing), BLOBS_AT_ONCE):
        contents = {
            blob: repository.read(blob) if repository.size(blob) <= LARGEST_FILE else None
            for blob in missing[start : start + BLOBS_AT_ONCE]
        }
        with engine.begin() as connection:
            add_blobs(connection, contents)


def _prune(engine: Engine, confirm_lock: Callable[[], None]) -> None:
    with engine.begin() as connection:
        replaced, unused = forget_trees(connection, KEEP_OLD_TREES)
    if unused:
        keep_diffs(engine, unused, since=min(replaced) - KEEP_OLD_TREES)
        with engine.begin() as connection:
            forget_blobs(connection, unused)
            confirm_lock()
