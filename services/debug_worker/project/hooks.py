"""Keep scripts from leaving commands that git, an editor or a shell would later run unasked."""

import contextlib
import os
import stat
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

# At the top of the project. Git's own folders count at any depth.
HOOKS = (
    *(".hg", ".husky", ".githooks", ".github", ".pre-commit-config.yaml", "lefthook.yml"),
    *(".vscode", ".idea", ".devcontainer", ".envrc", ".npmrc", ".yarnrc", ".yarnrc.yml"),
    "package.json",
)


@contextlib.contextmanager
def guarding_hooks(root: Path, hidden: Sequence[Path]) -> Iterator[list[Path]]:
    """The paths to mount read-only. Afterwards, any such path that is new is deleted."""
    # Git ignores an empty one, and no repository can be made in its place.
    placeholder = not os.path.lexists(root / ".git")
    if placeholder:
        with contextlib.suppress(OSError):
            (root / ".git").mkdir()
    named = [*(root / name for name in HOOKS), *_named_by_git(root)]
    before = _present(root, named, hidden)
    try:
        real = {path.resolve() for path in before if path.exists()}
        yield sorted(path for path in real if root in path.parents)
    finally:
        for path, link in _present(root, named, hidden).items():
            if path not in before or before[path] != link:
                _delete(path)
        # A link cannot be a mount point, so it may have been replaced.
        for path, link in before.items():
            if link and not os.path.lexists(path) and path.parent.resolve() == path.parent:
                path.symlink_to(link)
        if placeholder:
            with contextlib.suppress(OSError):
                (root / ".git").rmdir()


def _present(root: Path, named: list[Path], hidden: Sequence[Path]) -> dict[Path, Path | None]:
    """Each with its target, if it is a link."""
    _make_listable(root)
    # Of a path that leads through a link, the link: what lies beyond may not be the project's.
    found = [next((p for p in reversed(path.parents) if p.is_symlink()), path) for path in named]
    for place, folders, files in os.walk(root):
        names = {*folders, *files}
        found += [Path(place, ".git")] if ".git" in names else []
        # Git takes such a folder for a bare repository, and obeys its `config`.
        if "HEAD" in names and not names.isdisjoint(("objects", "commondir")):
            found += [Path(place, name) for name in ("HEAD", "config", "hooks")]
        folders[:] = [f for f in folders if f != ".git" and Path(place, f) not in hidden]
        for folder in folders:
            _make_listable(Path(place, folder))
    return {p: p.readlink() if p.is_symlink() else None for p in found if os.path.lexists(p)}


def _make_listable(folder: Path) -> None:
    """A script could otherwise hide a hook from the search, by taking away a permission."""
    if not os.access(folder, os.R_OK | os.X_OK) and not folder.is_symlink():
        with contextlib.suppress(OSError):
            folder.chmod(folder.stat().st_mode | stat.S_IRUSR | stat.S_IXUSR)


def _named_by_git(root: Path) -> list[Path]:
    """`core.hooksPath`, and the repository's folder, if they are in the project."""
    command = ["git", "rev-parse", "--git-path", "hooks", "--git-common-dir"]
    try:
        done = subprocess.run(command, cwd=root, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return []
    paths = [Path(os.path.normpath(root / os.fsdecode(line))) for line in done.stdout.splitlines()]
    return [path for path in paths if root in path.parents]


def _delete(path: Path) -> None:
    if not os.path.lexists(path):
        return
    # A script may have taken away the permission to delete what it made.
    path.parent.chmod(path.parent.stat().st_mode | stat.S_IRWXU)
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return
    path.chmod(stat.S_IRWXU)
    for child in path.iterdir():
        _delete(child)
    path.rmdir()
