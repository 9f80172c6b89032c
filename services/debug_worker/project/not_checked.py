"""Tell a script that could not do its work here from one that found a fault in the project."""

import re
from pathlib import Path

from services.debug_worker.project.output import parse_output, parse_reports
from shared.json_text import parse_json
from shared.site.findings import Finding, Severity

CODE = "NOT_CHECKED"
NO_TESTS = "the project has no tests"
COMMAND_NOT_FOUND = 127

# As printed by Vitest, Mocha, Jest, Playwright, tap, Jasmine, AVA, Web Test Runner, Cypress,
# Karma and `node --test`.
_NO_TESTS = re.compile(
    r"^\W*(?:Error: )?(?:No (?:valid )?(?:test files|tests|specs) found"
    r"|Could(?:n.t| not) find any (?:files to test|test files)"
    r"|Can.t run because no spec files|.*: Executed 0 of 0 \w*\s*\(\d"
    r"|Could not find '.*'$|\W?\s?tests 0$)",
    re.MULTILINE | re.IGNORECASE,
)
_NO_NETWORK = re.compile(r"\b(?:getaddrinfo (?:EAI_AGAIN|ENOTFOUND)|connect ENETUNREACH)\b")
_NOT_BUILT = "a package's install script was skipped, or its native code does not load here"
_OBSTACLES = {
    _NOT_BUILT: re.compile(
        r"Cannot find module ['\"]?(?:\S+\.node\b|\S*build/(?:Release|Debug)/|@\S+-linux-)"
        r"|Could not locate the bindings file|No native build was found|Missing binding"
        r"|(?:Cannot find|Failed to load) native (?:binding|module)|NODE_MODULE_VERSION"
        r"|compiled against a different Node|invalid ELF header|cannot open shared object file"
        r"|(?:Could not load|went wrong installing) the \"\w+\" module|failed to install correctly"
        r"|installed esbuild for another platform|@prisma/client did not initialize"
    ),
    "it needs a browser or a display of its own": re.compile(
        r"Could not find (?:Chrom|Firefox|expected browser)|Executable doesn't exist at"
        r"|No binary for \w+ browser|Cypress binary is missing|No version of Cypress is installed"
        r"|Missing X server|spawn Xvfb ENOENT"
    ),
    "it needs another version of Node.js": re.compile(
        r"requires (?:a minimum )?Node\.js version|Node\.js version \S+ is required"
    ),
    "it needs the network": _NO_NETWORK,
    "it writes where the sandbox does not let it": re.compile(r"EROFS: |: Read-only file system"),
}
_NO_PROGRAM = re.compile(
    r"^(?:\S*(?:sh|env)): (?:(?:line )?\d+: )?\W?([\w.-]+)\W?: "
    r"(?:(?:command )?not found|No such file)",
    re.MULTILINE,
)
_NOT_SPAWNED = re.compile(r"\bspawn(?:Sync)? ([\w.-]+) ENOENT")
# The package that asked for a missing file: Node's require stack, or the importer.
_ASKED_BY = re.compile(
    r"Cannot find module '[./].*?(?:\n\W*Require stack:\n\W*?- | from '?)"
    r"(?:\S*?/)??(node_modules/(?:\S+/node_modules/)?(?:@[^/]+/)?[^/]+)/"
)
# An error's message is at the top of its report. Further down are quotations of the source.
_HEAD_LINES = 4


def not_checked(script: str, why: str) -> Finding:
    message = f"`npm run {script}` was not checked in full: {why}"
    return Finding(code=CODE, severity=Severity.HINT, message=message)


def read_run(script: str, status: int, output: str, root: Path) -> list[Finding]:
    """The project's faults, and a hint if something else stood in the way. Empty if neither."""
    no_tests = NO_TESTS if script == "test" and _NO_TESTS.search(output) else None
    if status == 0:
        return [not_checked(script, no_tests)] if no_tests else []
    reports = parse_reports(output, root)
    reasons = [_reason(finding, lines, root, bool(no_tests)) for finding, lines in reports]
    if not reports:
        missing = _NO_PROGRAM.search(output) if status == COMMAND_NOT_FOUND else None
        reasons = [_missing(missing) or no_tests or _obstacle(output, root)]
    if not (why := next(filter(None, reasons), None)):
        return parse_output(output, root)
    faults = [
        finding
        for (finding, _), reason in zip(reports, reasons, strict=False)
        # `node --test` reports a file that crashed twice: by its error, and as this.
        if not reason and not finding.message.endswith("failed: test failed")
    ]
    return [*(f for f in parse_output(output, root) if f in faults), not_checked(script, why)]


def _reason(finding: Finding, lines: list[str], root: Path, no_tests: bool) -> str | None:
    if no_tests and _NO_TESTS.search(finding.message):
        return NO_TESTS
    # `fetch` gives its cause only after the stack.
    if finding.message.endswith("fetch failed"):
        return _obstacle("\n".join(lines), root)
    return _obstacle("\n".join([*lines[:_HEAD_LINES], finding.message]), root)


def _obstacle(text: str, root: Path) -> str | None:
    for why, pattern in _OBSTACLES.items():
        if match := pattern.search(text):
            line = text[text.rfind("\n", 0, match.start()) + 1 :].partition("\n")[0]
            return f"{why} ({line.strip(' #')[:200]})"
    if (asker := _ASKED_BY.search(text)) and _has_install_script(root / asker[1]):
        return f"{_NOT_BUILT} ({asker[1]})"
    return _missing(_NOT_SPAWNED.search(text))


def _missing(program: re.Match[str] | None) -> str | None:
    return f"`{program[1]}` is not installed, or is out of the sandbox's reach" if program else None


def _has_install_script(package: Path) -> bool:
    file = package / "package.json"
    try:
        scripts = parse_json(file.read_bytes())["scripts"] if file.is_file() else {}
        return any(name in scripts for name in ("preinstall", "install", "postinstall"))
    except (OSError, ValueError, KeyError, TypeError):
        return (package / "binding.gyp").exists()
