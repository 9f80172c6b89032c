"""Turning what compilers, bundlers and test runners print into findings."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from services.debug_worker.project.program import MAX_FINDINGS
from shared.site.findings import Finding, Severity

MAX_LINE = 1_000
MAX_BLOCK_LINES = 200

_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
_TSC = re.compile(
    r"(?:(?P<file>\S.*?)(?:\((?P<line>\d+),\d+\): |:(?P<pretty>\d+):\d+ - ))?"
    r"error (?P<code>TS\d+): (?P<message>.*)"
)
_TEST = re.compile(
    r"\s*(?:FAIL +(?P<vitest>\S.* > .*|\S.* \[ .* \])"
    r"|● (?!Console$)(?P<jest>.+)"
    r"|not ok \d+ - (?P<tap>(?!.* # (?:TODO|SKIP)).+)"
    r"|✖ (?P<spec>.+) \([\d.]+ms\))$"
)
_BUNDLER = re.compile(
    r"\s*(?:[✘X] \[ERROR\] |\S.*:\d+:\d+: ERROR: |\[[A-Z_]+\] Error: |error during build:"
    r"|.*\[vite\] (?:\(\w+\) )?(?:Internal server|Pre-transform) error: )(?P<message>.*)"
)
_THROWN = re.compile(r"[\s#]*(?:Uncaught (?:\(in promise\) )?)?(\w*Error)(?: \[\w+\])?: (.+)")
_SUMMARY = re.compile(r"(?:Transform|Build) failed with \d+ error|Command failed")
_UNRESOLVED = re.compile(
    r"(?:(?:Could not|Can't) resolve|[Ff]ailed to resolve import|Cannot find (?:module|package)"
    r"|Failed to load url) ['\"]?(?P<name>[^'\"\s]+)['\"]?"
    r"(?:(?: \(resolved id: .*?\))? (?:imported from|from|in) "
    r"(?:['\"](?P<quoted>[^'\"]+)|(?P<bare>.+?\.\w+)(?=\.?$|\. )))?"
)
_NOT_EXPORTED = re.compile(
    r'"(?P<name>[^"]+)" is not exported by "(?P<module>[^"]+)"'
    r'|No matching export in "(?P<module2>[^"]+)" for import "(?P<name2>[^"]+)"'
)
_PLACE = re.compile(r"((?:file://)?[^\s()'\"\[\]:]+\.[a-z]{2,6})(?::| \()(\d+):\d+")
_LABELS = re.compile(r"^(?:\[[\w: -]+\]:? )*(?:\S+ \(\d+:\d+\): )?")
_KEY = r"['\"]?(?P<key>[^'\"\s]+)['\"]?"
_PHASER = (
    ("Texture", re.compile(rf"Texture (?:key )?{_KEY} (?:not found|is missing)")),
    ("Texture", re.compile(rf"Texture (?:key )?(?:missing|not found): {_KEY}")),
    ("Animation", re.compile(rf"(?:Missing animation|Animation (?:key )?not found): {_KEY}")),
    ("Animation", re.compile(rf"Animation {_KEY} not found")),
    ("Audio", re.compile(rf"Audio (?:key )?{_KEY} (?:not found|missing from cache)")),
    ("Scene", re.compile(rf"Scene (?:key not found|not found for key|not found): {_KEY}")),
    ("Scene", re.compile(rf"Scene (?!key ){_KEY} not found")),
)


def without_colour(output: str) -> str:
    return _COLOUR.sub("", output).replace("\r\n", "\n")


def output_tail(output: str) -> str:
    """The end of a failed script's output, without npm's own remarks and stack frames."""
    noise = re.compile(r"\s*$|> |npm (?:error|ERR!|warn|notice)|\s+at ")
    lines = [line[:200] for line in output.splitlines() if not noise.match(line)]
    return "\n".join(lines[-8:])


def parse_output(output: str, root: Path) -> list[Finding]:
    """Each error once, in the order printed. `root` is where the tool ran."""
    found: dict[tuple[str, str], list[Finding]] = {}
    for finding, _ in parse_reports(output, root):
        found.setdefault((finding.code, finding.message), []).append(finding)
    return [finding for alike in found.values() for finding in _distinct(alike)][:MAX_FINDINGS]


def parse_reports(output: str, root: Path) -> list[tuple[Finding, list[str]]]:
    """Every error that was printed, with the lines that report it."""
    text = without_colour(output)
    # Relative paths read alike in every copy of a project, and hide any spaces in `root`.
    for prefix in (root.resolve().as_uri(), str(root.resolve()), str(root.absolute())):
        text = re.sub(rf"(?<![\w.])(?:file://)?{re.escape(prefix)}/", "", text)
    blocks = _blocks([line[:MAX_LINE].rstrip() for line in text.split("\n")])
    return [(finding, block) for block in blocks if (finding := _read(block))]


def _distinct(alike: list[Finding]) -> list[Finding]:
    """Tools repeat an error in a summary, often without its place."""
    places: dict[tuple[str | None, int | None], Finding] = {}
    for finding in alike:
        places.setdefault((finding.file, finding.line), finding)
    with_line = {file for file, line in places if line}
    return [
        finding
        for (file, line), finding in places.items()
        if line or (file not in with_line if file else len(places) == 1)
    ]


def _blocks(lines: list[str]) -> Iterator[list[str]]:
    """Each line that opens a report, with the lines up to the next one."""
    block: list[str] = []
    awaits_cause = False
    for number, line in enumerate(lines):
        opens = bool(_TSC.match(line) or _TEST.match(line) or _BUNDLER.match(line))
        thrown = not opens and bool(_THROWN.match(line) or _missing_key(line))
        # In TAP a comment is another file's crash, and not the cause of the failure above it.
        if opens or (thrown and (not awaits_cause or line.startswith("#"))):
            if block:
                yield block
            # Node prints the place of a syntax error above it, and no stack of ours below.
            above = lines[max(number - 5, 0) : number] if "SyntaxError" in line else []
            block = [line, *(f"{each}:0" for each in above if re.fullmatch(r"(# )?\S+:\d+", each))]
            awaits_cause = bool(_TEST.match(line)) or line == "error during build:"
        elif block:
            awaits_cause = awaits_cause and not thrown
            if len(block) < MAX_BLOCK_LINES:
                block.append(line)
    if block:
        yield block


def _read(block: list[str]) -> Finding | None:
    head = block[0]
    if match := _TSC.match(head):
        return _compiler_error(match, block[1:])
    if match := _TEST.match(head):
        return _test_failure(match, block[1:])
    if match := _BUNDLER.match(head):
        message = match["message"].strip() or next(filter(None, block[1:]), "")
        return _error("BUILD_ERROR", message.strip(), block)
    if match := _THROWN.match(head):
        return _error(match[1], match[2], block)
    return _error("Error", head, block)


def _compiler_error(match: re.Match[str], rest: list[str]) -> Finding:
    message = [match["message"]]
    for line in rest[:5]:
        if not line.startswith("  "):
            break
        message.append(line)
    number = match["line"] or match["pretty"]
    file = _inside(match["file"]) if match["file"] else None
    return _finding(match["code"], "\n".join(message), file, int(number) if file else None)


def _test_failure(match: re.Match[str], rest: list[str]) -> Finding | None:
    name = next(filter(None, match.groups()))
    kind, cause = "", next(filter(None, rest), "").strip()
    if match["tap"]:
        kind, cause = _tap_cause(rest)
        # The assertion's own line is in the stack; `location` is where the test starts.
        rest = sorted(rest, key=lambda line: line.lstrip().startswith("location:"))
    elif thrown := _THROWN.match(cause):
        kind, cause = thrown.groups()
    elif match["spec"]:
        return None
    # A suite fails when one of its tests does, and vitest heads one error with several names.
    if not cause or re.fullmatch(r"\d+ subtests? failed", cause):
        return None
    if match["jest"]:
        values = [line.strip() for line in rest if re.match(r"\s*(Expected|Received)\b", line)]
        cause = " ".join([cause, *values[:2]])
    if kind in ("", "Error", "AssertionError"):
        kind, cause = "TEST_FAILED", f"Test '{name}' failed: {cause}"
    finding = _error(kind, cause, rest)
    return finding and finding.model_copy(update={"steps": (f"run the test '{name}'",)})


def _tap_cause(lines: list[str]) -> tuple[str, str]:
    """The error's class and message, from the YAML under a `not ok` line."""
    text = "\n".join(lines).partition(" ...\n")[0]
    kind = re.search(r"^ +name: '(\w+)'", text, re.MULTILINE)
    error = re.search(r"^( +)error: (?:\|-?\n((?:\1 .*\n|\n)+)|(.*))", text, re.MULTILINE)
    cause = " ".join((error[2] or error[3][1:-1]).split()) if error else "no reason given"
    return kind[1] if kind else "", cause[:MAX_LINE]


def _error(code: str, message: str, block: list[str]) -> Finding | None:
    """Faults that every tool words in its own way get one code and one wording."""
    if not message or _SUMMARY.search(message):
        return None
    file, line = _place(block)
    if match := _UNRESOLVED.search(message):
        importer = _inside(match["quoted"] or match["bare"] or "") or file
        said = f"Cannot resolve import '{match['name']}'"
        return _finding("UNRESOLVED_IMPORT", said, importer, line if importer == file else None)
    if match := _NOT_EXPORTED.search(message):
        name, module = match["name"] or match["name2"], match["module"] or match["module2"]
        return _finding("MISSING_EXPORT", f"'{name}' is not exported by '{module}'", file, line)
    if missing := _missing_key(message):
        noun, key = missing
        return _finding(f"{noun.upper()}_NOT_FOUND", f"{noun} '{key}' not found", file, line)
    return _finding(code, _LABELS.sub("", message), file, line)


def _missing_key(line: str) -> tuple[str, str] | None:
    for noun, pattern in _PHASER:
        if match := pattern.search(line):
            return noun, match["key"]
    return None


def _place(block: list[str]) -> tuple[str | None, int | None]:
    """The first place named in the project's own code."""
    for line in block:
        for word in re.findall(r"(?<!\S)\S{1,300}(?: \(\d+:\d+\))?", line):
            match = None if "node:" in word else _PLACE.search(word)
            if match and (file := _inside(unquote(match[1]))):
                return file, int(match[2])
    return None, None


def _inside(path: str) -> str | None:
    path = os.path.normpath(path.removeprefix("file://"))
    outside = path == "." or path.startswith(("/", "../")) or "node_modules" in path.split("/")
    return None if outside else path


def _finding(code: str, message: str, file: str | None, line: int | None) -> Finding:
    return Finding(code=code, severity=Severity.BROKEN, message=message, file=file, line=line)
