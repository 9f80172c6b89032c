"""Running a project's npm scripts."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil

from services.debug_worker.files import Folder
from services.debug_worker.project.not_checked import NO_TESTS, not_checked, read_run
from services.debug_worker.project.output import output_tail, parse_output, without_colour
from services.debug_worker.project.sandbox import Sandbox
from shared.errors import SetupError, first_line
from shared.json_text import parse_json
from shared.site.findings import Finding, Severity

INSTALL_SECONDS = 600
MAX_OUTPUT_BYTES = 1_000_000
BUILD_FOLDERS = ("dist", "build", "out", "www", "docs", "_site")

# Project code is untrusted, so it is given what Node needs and none of Sportello's keys.
_PASSED_ON = ("PATH", "HOME", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR")
# These can hold a password. An install gets them, since it runs none of the project's scripts.
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_CERTIFICATES = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "NPM_CONFIG_CAFILE")
_NPM_SETTINGS = re.compile(r"(@.+:)?registry|(https-|no)?proxy|cafile")
_NPMS_PLACEHOLDER = "no test specified"
_DEV_PROBE = Path(__file__).with_name("dev_probe.js")


class Scripts:
    """A result is the faults that a script found, and a hint if it could not do all its work."""

    def __init__(self, root: Path, hidden: Sequence[Path] = (), *, sandboxed: bool = True) -> None:
        """`hidden` is what the sandbox must hide, besides the home."""
        self._root = root.resolve()
        self._hidden = hidden
        self._sandboxed = sandboxed
        self._sandbox: Sandbox | None = None
        self._is_set_up = False

    def run(self, name: str, seconds: float = 300) -> list[Finding]:
        """Empty if `npm run NAME` succeeds or there is no such script."""
        if _NPMS_PLACEHOLDER in _script(self._root, name):
            return [not_checked(name, NO_TESTS)]
        if not self._prepare(name):
            return []
        status, output = self._execute(["npm", "run", name], seconds)
        if status is None:
            late = f"`npm run {name}` did not finish in {seconds:g} seconds"
            return [*parse_output(output, self._root), _failure("SCRIPT_TIMEOUT", late, output)]
        found = read_run(name, status, output, self._root)
        if found or status == 0:
            return found
        return [_failure("SCRIPT_FAILED", f"`npm run {name}` exited with status {status}", output)]

    def probe_dev(self, seconds: float = 30) -> list[Finding]:
        """Empty if the server that `npm run dev` starts answers, or there is no such script."""
        if not self._prepare("dev"):
            return []
        status, output = self._execute(["node", "--eval", _DEV_PROBE.read_text()], seconds)
        if status == 0:
            return []
        problem = f"did not answer in {seconds:g} seconds"
        if status is not None:
            output, _, problem = output.rstrip().rpartition("\n")
        failure = _failure("DEV_SERVER_FAILED", f"`npm run dev` {problem}", output)
        return read_run("dev", status or 1, output, self._root) or [failure]

    def _prepare(self, script: str) -> bool:
        """Whether there is such a script. If so, the project's dependencies are in place."""
        if not has_script(self._root, script):
            return False
        # Only once, or a script could get the network back by deleting the packages.
        if not self._is_set_up:
            self._set_up()
            self._is_set_up = True
        return True

    def _set_up(self) -> None:
        if shutil.which("npm") is None:
            raise SetupError(
                "npm is not on the PATH. Install Node.js to debug a project like this."
            )
        self._sandbox = Sandbox(self._root, self._hidden) if self._sandboxed else None
        package = _package(self._root)
        declared = package.get("dependencies") or package.get("devDependencies")
        if declared and not (self._root / "node_modules").is_dir():
            self._install()

    def _install(self) -> None:
        root = self._root
        verb = (
            ["ci"] if (root / "package-lock.json").is_file() else ["install", "--no-package-lock"]
        )
        # A project's `.npmrc` could name any program as git.
        options = ["--ignore-scripts", "--git=git", "--include=dev", "--no-audit", "--no-fund"]
        status, output = self._execute(["npm", *verb, *options], INSTALL_SECONDS, installing=True)
        if status == 0:
            return
        said = re.findall(r"^npm (?:error|ERR!) +(\S.*)", output, re.MULTILINE)
        cause = first_line(" ".join(said[:3]) or output or "npm gave no reason")
        if status is None:
            cause = f"it took over {INSTALL_SECONDS} seconds"
        # The next run would mistake a partial install for a complete one.
        shutil.rmtree(root / "node_modules", ignore_errors=True)
        raise SetupError(f"`npm {verb[0]}` failed in {root}: {cause}. Run `npm install` there.")

    def _execute(
        self, command: list[str], seconds: float, *, installing: bool = False
    ) -> tuple[int | None, str]:
        """The exit status, or None if time ran out, and what was printed."""
        environment = _from_environment(_PASSED_ON) | (_network_settings() if installing else {})
        environment |= {"CI": "true", "NO_COLOR": "1", "BROWSER": "none"}
        environment["NPM_CONFIG_UPDATE_NOTIFIER"] = "false"
        with contextlib.ExitStack() as stack:
            if self._sandbox:
                files = [v for name, v in environment.items() if name.upper() in _CERTIFICATES]
                files = [file for file in files if Path(file).is_file()]
                inside = self._sandbox.around(command, network=installing, readable=files)
                command = stack.enter_context(inside)
            # A file and not a pipe, which a child that outlives npm would hold open.
            log = stack.enter_context(tempfile.TemporaryFile())
            process = subprocess.Popen(
                command,
                cwd=self._root,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            stack.callback(_stop, process)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(seconds)
            output = _printed(log.fileno())
            # Nothing has run, so this is no fault of the project's.
            if self._sandbox and process.returncode and output.startswith("bwrap: "):
                raise SetupError(f"The sandbox did not start: {first_line(output)}")
            return process.returncode, output


def built_site(root: Path) -> Path | None:
    """The folder with the built `index.html`; the newest, if earlier builds left others."""
    for pattern in ("index.html", "*/index.html"):
        # `docs` and the like often hold other pages, so the usual names go first.
        for folders in (BUILD_FOLDERS[:3], BUILD_FOLDERS[3:]):
            pages = [page for folder in folders for page in (root / folder).glob(pattern)]
            # A script could leave a link to a folder that it cannot read itself.
            pages = [page for page in pages if Folder(root).admits(str(page.relative_to(root)))]
            if pages:
                return max(pages, key=lambda page: page.lstat().st_mtime).parent
    return None


def has_script(root: Path, name: str) -> bool:
    command = _script(root, name)
    return bool(command) and _NPMS_PLACEHOLDER not in command


def _script(root: Path, name: str) -> str:
    command = _package(root).get("scripts", {}).get(name)
    return command.strip() if isinstance(command, str) else ""


def _package(root: Path) -> dict[str, Any]:
    path = root / "package.json"
    try:
        package = parse_json(path.read_bytes())
    except (OSError, ValueError) as error:
        raise SetupError(f"Cannot read {path}: {first_line(error)}. Correct that file.") from error
    if not isinstance(package, dict) or not isinstance(package.get("scripts", {}), dict):
        raise SetupError(f"Cannot read {path}: it and its `scripts` must be JSON objects.")
    return package


def _from_environment(names: Sequence[str]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.upper() in names}


def _network_settings() -> dict[str, str]:
    """How the host's npm reaches its registries, without its logins."""
    command = ["npm", "config", "list", "--json"]
    try:
        listed = parse_json(subprocess.run(command, cwd="/", capture_output=True).stdout)
    except ValueError:
        listed = {}
    return _from_environment((*_PROXIES, *_CERTIFICATES)) | {
        f"npm_config_{name}": value
        for name, value in listed.items()
        if _NPM_SETTINGS.fullmatch(name) and value and isinstance(value, str)
    }


def _printed(log: int) -> str:
    """Of a long log, both ends: compilers start with their errors, and test runners finish."""
    size, half = os.fstat(log).st_size, MAX_OUTPUT_BYTES // 2
    if size <= MAX_OUTPUT_BYTES:
        content = os.pread(log, size, 0)
    else:
        content = os.pread(log, half, 0) + b"\n" + os.pread(log, half, size - half)
    return without_colour(content.decode(errors="replace"))


def _stop(process: "subprocess.Popen[bytes]") -> None:
    # Some tools start their workers in groups of their own.
    if process.poll() is None:
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    child.kill()
        # bubblewrap ends by itself, once nothing is left inside.
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(2)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _failure(code: str, what: str, output: str) -> Finding:
    message = f"{what}:\n{said}" if (said := output_tail(output)) else what
    return Finding(code=code, severity=Severity.BROKEN, message=message)
