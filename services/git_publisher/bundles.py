"""The embedded site repository as one file, and back: git's part of a backup."""

import shutil
from pathlib import Path

from shared.errors import SetupError, first_line


def has_commit(repository: Path, commit: str | None = None) -> bool:
    """That commit, or else any."""
    if not repository.exists():
        return False
    wanted = commit or "--all"
    return bool(_git(repository, "rev-list", "-1", "--ignore-missing", wanted, "--"))


def write_bundle(repository: Path, bundle: Path) -> str:
    """Every branch and tag, with its history. Returns the branch that HEAD names."""
    _git(repository, "bundle", "create", str(bundle), "--all")
    return _git(repository, "symbolic-ref", "HEAD")


def read_bundle(bundle: Path, head: str, repository: Path) -> None:
    """Make a new bare repository of it."""
    _git(repository, "init", "--bare")
    _git(repository, "config", "gc.autoDetach", "false")
    # `fetch` alone would also take a file that points to another repository.
    _git(repository, "bundle", "verify", str(bundle))
    _git(repository, "fetch", "--", str(bundle), "refs/*:refs/*")
    _git(repository, "symbolic-ref", "--", "HEAD", head)


def _git(repository: Path, *arguments: str) -> str:
    # GitPython cannot even be imported without it.
    if not shutil.which("git"):
        raise SetupError("git is missing. Install it, or under Compose run this in git_publisher.")
    from git import Git

    status, output, errors = Git().execute(
        ["git", f"--git-dir={repository}", *arguments],
        with_extended_output=True,
        with_exceptions=False,
    )
    if status:
        raise SetupError(f"git cannot copy the site's repository: {first_line(errors)}.")
    return str(output)
