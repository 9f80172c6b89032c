"""Install what Sportello needs: PostgreSQL, Valkey and Chromium, and pages' libraries."""

import asyncio
import fcntl
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from services.debug_worker.checking.chromium import ensure_chromium
from shared.errors import SetupError, first_line
from shared.settings import Settings
from shared.site.page_lib.installing import ensure_page_libraries
from sportello.terminal import say

# A data folder opens only under the major version that made it.
POSTGRES_VERSION = "17"
PACKAGES = (f"postgresql {POSTGRES_VERSION}.*", "valkey-server >=8")


def install_missing(settings: Settings, *, servers: bool) -> None:
    if not shutil.which("git"):
        raise SetupError("git is missing. Install it with your system's package manager.")
    if servers:
        server_programs()
    ensure_chromium(settings.chromium_path, say)
    ensure_page_libraries(say)


def server_programs() -> Path:
    """The folder with `postgres` and `valkey-server`."""
    return conda_programs(
        f"servers-{POSTGRES_VERSION}",
        PACKAGES,
        what=f"PostgreSQL {POSTGRES_VERSION} and Valkey",
        otherwise="set DATABASE_URL and REDIS_URL to servers of your own",
    )


def conda_programs(name: str, packages: Sequence[str], *, what: str, otherwise: str) -> Path:
    """The `bin` folder of conda-forge packages, installed on first use. It cannot be moved."""
    # Under root PostgreSQL runs as another user, who cannot enter root's home.
    as_root = os.geteuid() == 0
    cache = Path("/var/cache/sportello") if as_root else platformdirs.user_cache_path("sportello")
    prefix = cache / name
    finished = prefix / ".installed"
    if finished.exists():
        return prefix / "bin"

    umask = os.umask(0o022)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "install.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not finished.exists():
                say(f"Installing {what} in {prefix}…")
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install(packages, prefix, cache / "packages"))
                finished.touch()
    except Exception as error:
        raise SetupError(
            f"Cannot install {what}: {first_line(error)}. Check the network, or {otherwise}."
        ) from None
    finally:
        os.umask(umask)
    return prefix / "bin"


async def _install(packages: Sequence[str], prefix: Path, downloads: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=sys.stderr.isatty())
