"""`sportello restore`. It is atomic: work is done in a scratch folder or one transaction."""

import contextlib
import itertools
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Connection, exists, func, select, text

from services.gateway.discord_bot.first_start import forget_first_start
from services.git_publisher.bundles import has_commit, read_bundle
from services.git_publisher.remote import Remote, choose_remote
from shared.db.engine import APPLICATION_NAME, Lock
from shared.erasures import all_erasures, due_erasures, make_due
from shared.errors import SetupError
from shared.play.pruning import forget_presence
from shared.settings import Settings
from shared.site.mirror import state_of
from sportello.backup.archive import BUNDLE, Archive
from sportello.backup.saving import STREAM, new_file, timestamp, write_backup
from sportello.backup.tables import drop, failures_as, load, own_tables, prepare_session, upgrade
from sportello.database import database_for
from sportello.running import AlreadyRunning
from sportello.terminal import say

# PostgreSQL takes a moment to notice that a client has gone.
LEAVING_SECONDS = 1


def restore(settings: Settings, source: Path, *, replace: bool) -> None:
    remote, home = choose_remote(settings), settings.sportello_home
    site, kept = home / "site.git", _unused(home / f"replaced-{timestamp()}")
    with failures_as("Nothing was restored"), contextlib.ExitStack() as stack:
        archive = _opened(source, stack)
        try:
            engine = stack.enter_context(database_for(settings, as_it_is=True, alone=True))
        except AlreadyRunning as running:
            raise SetupError(f"{running} Stop it first.") from None
        new_site = stack.enter_context(_site_aside(archive, home))

        # The site is swapped just before the commit, and swapped back if that fails.
        with contextlib.ExitStack() as undo:
            with engine.begin() as connection:
                prepare_session(connection)
                # A service that starts now waits for this.
                connection.execute(select(func.pg_advisory_xact_lock(Lock.MIGRATE.value)))
                _require_no_services(connection)
                has_rows = any(
                    connection.scalar(select(exists(table.select())))
                    for table in own_tables(connection)
                )
                if not replace and (has_rows or (new_site and has_commit(site))):
                    raise SetupError(
                        f"{'The database' if has_rows else site} already has data. "
                        "To replace it, keeping a copy, add --replace."
                    )
                if has_rows:
                    _keep(connection, site if remote.embedded else None, kept)
                _replace_tables(connection, archive)
                known, due = state_of(connection), due_erasures(connection)
                if new_site:
                    if site.exists():
                        kept.mkdir(mode=0o700, exist_ok=True)
                        undo.callback(site.rename(kept / site.name).rename, site)
                    undo.callback(new_site.rename(site).rename, new_site)
            undo.pop_all()

    held = "the database and the site" if archive.has_site else "the database"
    say(f"Restored {held} as of {archive.manifest.taken_at:%Y-%m-%d %H:%M %Z}.")
    if due:
        say(f"Members forgotten since then: {len(due)}. The next start erases them again.")
    if kept.exists():
        say(f"What was there before is in {kept}.")
    if known and (warning := _other_site(archive, known.remote, remote, site)):
        say(warning)


def _unused(path: Path) -> Path:
    names = (f"{path}-{number}" if number > 1 else path for number in itertools.count(1))
    return next(Path(name) for name in names if not os.path.lexists(name))


def _opened(source: Path, stack: contextlib.ExitStack) -> Archive:
    if source == STREAM and sys.stdin.isatty():
        raise SetupError(
            "A backup cannot come from a terminal. Add `< FILE`, and -T to `docker compose run`."
        )
    name = "standard input" if source == STREAM else str(source)
    with failures_as(f"Cannot read {name}"):
        file = sys.stdin.buffer if source == STREAM else stack.enter_context(source.open("rb"))
        if not file.seekable():
            # It is read twice: once to check it, and once to load it.
            copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(file, copy)
            file = copy
        return Archive(file, name)


@contextlib.contextmanager
def _site_aside(archive: Archive, home: Path) -> Iterator[Path | None]:
    if archive.manifest.site_head is None:
        yield None
        return
    # Only one restore runs on a data folder, so what is there was left by one that was killed.
    scratch = home / "restoring"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(mode=0o700)
    try:
        with (scratch / BUNDLE).open("wb") as bundle:
            archive.copy(BUNDLE, bundle)
        read_bundle(scratch / BUNDLE, archive.manifest.site_head, scratch / "site.git")
        yield scratch / "site.git"
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _require_no_services(connection: Connection) -> None:
    """Refuse while any service is connected, even from another container or machine."""
    others = text(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
        "AND application_name = :name AND pid <> pg_backend_pid()"
    )
    deadline = time.monotonic() + LEAVING_SECONDS
    while connection.scalar(others, {"name": APPLICATION_NAME}):
        if time.monotonic() > deadline:
            raise SetupError("Sportello is still connected to the database. Stop every service.")
        time.sleep(0.1)
        connection.execute(select(func.pg_stat_clear_snapshot()))


def _keep(connection: Connection, site: Path | None, folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        with (
            failures_as("The present data cannot be saved"),
            new_file(folder / "backup.zip") as file,
        ):
            write_backup(connection, site, file)
    except SetupError as error:
        with contextlib.suppress(OSError):
            folder.rmdir()
        raise SetupError(
            f"{error} Nothing was replaced. You can restore into a new data folder and database."
        ) from None


def _replace_tables(connection: Connection, archive: Archive) -> None:
    erased = all_erasures(connection)
    drop(connection)
    load(connection, archive)
    upgrade(connection, "head")
    # As at its first start, the bot then catches up on nothing. The messages since the backup may
    # have been answered, and the database no longer knows.
    forget_first_start(connection)
    forget_presence(connection)
    # The gateway does them, since one can wait for a push or order a page's deletion.
    make_due(connection, erased)


def _other_site(archive: Archive, then: str, now: Remote, site: Path) -> str | None:
    if archive.has_site and not now.embedded:
        return f"Its pages are in {site}, but these settings publish to {now.url}."
    if not archive.has_site and then != now.url:
        return f"Its pages are at {then}, but these settings publish to {now.url}."
    return None
