"""The bubblewrap sandbox in which a project's npm scripts run."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from services.debug_worker.project.hooks import guarding_hooks
from shared.errors import SetupError, first_line

GET_BUBBLEWRAP = (
    "Install the package `bubblewrap` (Linux only), and allow user namespaces if it does not start"
)
# All that a script sees of this machine, besides Node.js and the project.
SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/fonts"),
    *("/etc/passwd", "/etc/group", "/etc/hosts", "/etc/nsswitch.conf", "/etc/resolv.conf"),
    *("/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates"),
)
_PROGRAMS = "/run/programs"
_PACKAGE_CACHES = (".cache", ".tmp", ".vite", ".vite-temp")
_ISOLATED = (
    *("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
    *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--dir", "/tmp/home"),
    *(word for path in SYSTEM for word in ("--ro-bind-try", path, path)),
)
# With a shell as process 1, bubblewrap exits only once every process inside has ended.
_UNDER_A_SHELL = ("--as-pid-1", "--", "/bin/sh", "-c", '"$@"; exit $?', "sh")


def bubblewrap_problem() -> str | None:
    """None if a sandbox can be made here."""
    if (bwrap := shutil.which("bwrap")) is None:
        return "bubblewrap is missing"
    command = [bwrap, *_ISOLATED, *_UNDER_A_SHELL, "/bin/sh", "-c", ":"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=30, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap does not start: {first_line(error)}"
    said = first_line(done.stderr.strip() or f"status {done.returncode}")
    return f"bubblewrap does not start: {said}" if done.returncode else None


class Sandbox:
    def __init__(self, root: Path, hidden: Sequence[Path] = ()) -> None:
        """`hidden` cannot be read even where it lies in the project or among the system's files."""
        if problem := bubblewrap_problem():
            raise SetupError(
                f"This project's npm scripts need a sandbox, and {problem}. {GET_BUBBLEWRAP}. "
                "Or pass --no-sandbox to run them as you, with the model's changes."
            )
        self._root = root = root.resolve()
        self._hidden = [path.resolve() for path in (Path.home(), *hidden)]
        if self._hidden[0].is_relative_to(root) or root in self._hidden:
            raise SetupError(
                f"{root} holds your home or Sportello's data, which npm scripts must not reach. "
                "Move the project to a folder of its own."
            )
        self._programs = _node_programs()
        # Worked out before any script has run, since one could point the link elsewhere.
        self._linked_packages = _linked_packages(root)

    @contextlib.contextmanager
    def around(
        self, command: Sequence[str], *, network: bool = False, readable: Sequence[str] = ()
    ) -> Iterator[list[str]]:
        """The command line that runs `command` inside. It must have ended when the block does."""
        root = self._root
        words = [shutil.which("bwrap") or "bwrap", *_ISOLATED, *["--share-net"] * network]
        hidden = [path for path in self._hidden if path.exists()]
        for path in hidden:
            if any(path.is_relative_to(shown) for shown in SYSTEM):
                words += _mask(path)
        for shown in (*_node_files(self._programs), *readable):
            words += ["--ro-bind-try", str(shown), str(shown)]
        for name, program in self._programs.items():
            words += ["--symlink", str(program), f"{_PROGRAMS}/{name}"]
        words += [*self._linked_packages, "--bind", str(root), str(root)]

        hidden = [path for path in hidden if path.is_relative_to(root)]
        with guarding_hooks(root, hidden) as hooks:
            # A mount point cannot be renamed, so nothing can be moved out from under its guard.
            parents = {p for path in (*hooks, *hidden) for p in path.parents if root in p.parents}
            mounts = {path: ["--bind", str(path), str(path)] for path in parents}
            mounts = {p: m for p, m in mounts.items() if set(hooks).isdisjoint(p.parents)}
            mounts |= {path: ["--ro-bind", str(path), str(path)] for path in hooks}
            mounts |= {path: _mask(path) for path in hidden}
            words += [word for path in sorted(mounts) for word in mounts[path]]
            words += ["--remount-ro", "/", "--chdir", str(root)]
            words += ["--setenv", "HOME", "/tmp/home", "--setenv", "TMPDIR", "/tmp"]
            words += ["--setenv", "PATH", f"{_PROGRAMS}:/usr/local/bin:/usr/bin:/bin"]
            yield [*words, *_UNDER_A_SHELL, *command]


def _mask(path: Path) -> list[str]:
    return ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]


def _node_programs() -> dict[str, Path]:
    """The real files. What is on the PATH may be a version manager's shim, which needs the home."""
    asked = ["node", "--print", "process.execPath"]
    try:
        printed = subprocess.run(asked, cwd="/", capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise SetupError(f"Node.js does not start: {first_line(error)}") from None
    node = Path(printed.strip())
    path = os.pathsep.join([str(node.parent), *os.get_exec_path()])
    found = {name: shutil.which(name, path=path) for name in ("npm", "npx")}
    return {"node": node} | {name: Path(at).resolve() for name, at in found.items() if at}


def _node_files(programs: dict[str, Path]) -> list[Path]:
    """Not Node's whole prefix, which can be the home or `~/.local`."""
    files = list(programs.values())
    if (npm := programs.get("npm")) and npm.parent.parent.name == "npm":
        files.append(npm.parent.parent)
    prefix = programs["node"].parent.parent
    if (prefix / "conda-meta").is_dir():
        files += [prefix / "lib", prefix / "ssl"]
    return [file for file in files if not file.is_relative_to("/usr")]


def _linked_packages(root: Path) -> list[str]:
    """A `node_modules` that is a link out of the project: read-only, with room for caches."""
    packages = (root / "node_modules").resolve()
    if packages.is_relative_to(root) or packages.name != "node_modules" or not packages.is_dir():
        return []
    words = ["--tmpfs", str(packages)]
    for entry in packages.iterdir():
        if entry.is_symlink():
            words += ["--symlink", str(entry.readlink()), str(entry)]
        elif entry.name not in _PACKAGE_CACHES:
            words += ["--ro-bind", str(entry), str(entry)]
    return words
