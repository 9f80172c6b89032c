"""Tell a repair from the silencing of an error. Each test gives the reason to refuse, or None."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any

from services.debug_worker.codes import traits
from services.debug_worker.files import Files, Overlay, text_of
from services.debug_worker.protocol.diagnoser import stage_of
from services.debug_worker.repair.comments import without_comments
from services.debug_worker.repair.element_ids import missing_ids
from services.debug_worker.repair.patches import TOKEN
from shared.json_text import parse_json
from shared.site.findings import Finding, Severity
from shared.site.mirror import Draft
from shared.site.paths import is_page

WORD = re.compile(r"[^\W\d][\w$-]{2,}")
_CONTROL = re.compile(r"""(?:<|createElement\(.)(?:button|canvas|input|select|textarea)\b""", re.I)
_HANDLER = re.compile(r"\bon[a-z]+\s*=|addEventListener")
_CATCH = re.compile(r"\bcatch\b|\bonerror\b|unhandledrejection|Listener\(\s*.error")
_QUIET = re.compile(r"@ts-(?:ignore|nocheck|expect-error)|\bas any\b|\.(?:skip|todo)\b")
_AS_UNKNOWN = re.compile(r"\bas unknown\b")
_OFF = re.compile(r"\b(?:if|while)\s*\(\s*(?:false|0)\s*\)|\bfalse\s*&&")
_GUARD = re.compile(r"\?[.?]|\btypeof\b|\bif\b|&&|\|\||\breturn\b")
_CONSOLE = re.compile(r"\bconsole\.\w+\([^\n;]{0,500}\);?")
_IS_TEST = re.compile(r"(^|/)(tests?|__tests__)/|\.(test|spec)\.\w+$")
_NEVER_WORKS = re.compile(
    r"(?<![\w$])([\w$]+) is not (?:defined|a function)|(?:Cannot find name|Property) '([\w$]+)'"
)
# Stored or typed data can be anything, and then catching the error is right.
_FROM_OUTSIDE = re.compile(r"JSON|Storage|Quota|URI|regular expression|fetch|atob")
# Tokens that can only skip code, not correct it.
_IDLE_WORDS = frozenset({*"(){};,?.!&|=<>'\"`", "if", "return", "undefined", "null", "void", "0"})
# How many more words may vanish from a file than are new to it.
MAX_WORDS_LOST = 8
# The share of a file that must remain when stray text is deleted.
MIN_KEPT = 0.5
_PICTURE_DATA = re.compile(r"base64,[\w+/=]*")


@dataclass(frozen=True)
class _Change:
    """The changed files, before and after, without comments and lines for the console."""

    old: str
    new: str

    def more(self, pattern: re.Pattern[str]) -> int:
        return len(pattern.findall(self.new)) - len(pattern.findall(self.old))

    def added(self) -> set[str]:
        return set(Counter(TOKEN.findall(self.new)) - Counter(TOKEN.findall(self.old)))


def why_refused(
    findings: Sequence[Finding], files: Files, draft: Draft, taken_out: Set[str] = frozenset()
) -> str | None:
    """`taken_out` are the words of what was removed on request, whose leftovers may go too."""
    after = Overlay(files, draft)
    for path in (path for path in draft if path in files):
        if reason := _out_of_bounds(path, files, after, findings):
            return reason
    kept = [path for path in draft if path in after]
    written = _Change(*("\n".join(text_of(f, p) or "" for p in kept) for f in (files, after)))
    change = _Change(*(_CONSOLE.sub("", without_comments(t)) for t in (written.old, written.new)))
    fault = findings[0]
    old_words, new_words = set(WORD.findall(change.old)), set(WORD.findall(change.new))
    lost, gained = old_words - new_words, new_words - old_words

    # For a cast between unrelated types, going through `unknown` is the compiler's own advice.
    casts = sum(finding.code == "TS2352" and finding.file in draft for finding in findings)
    if written.more(_QUIET) > 0 or written.more(_AS_UNKNOWN) > casts or change.more(_OFF) > 0:
        return "It switches a check or a piece of code off instead of mending it."
    if _is_leftover(fault, change.old, taken_out, lost):
        return None
    if any(finding.code.startswith("UNWANTED_") for finding in findings):
        return None
    if _deletes_only_the_fault(findings, change):
        return None
    if change.more(_CONTROL) < 0:
        return "It removes a control instead of mending it."
    if len(lost) - len(gained) > MAX_WORDS_LOST and fault.code != "MARKDOWN_FENCE":
        return f"It drops parts that were not at fault, such as “{max(sorted(lost), key=len)}”."
    if fault.severity is not Severity.BROKEN or traits(fault.code).cured_by_less:
        return None
    return _silences(fault, without_comments(_line_of(fault, files)).strip(), change)


def _deletes_only_the_fault(findings: Sequence[Finding], change: _Change) -> bool:
    """Leaked source and the losing side of a conflict have words and controls that must go."""
    old, new = (_PICTURE_DATA.sub("", text) for text in (change.old, change.new))
    is_due = any(traits(finding.code).cured_by_deleting for finding in findings)
    return is_due and traits(findings[0].code).cured_by_less and len(new) > len(old) * MIN_KEPT


def _line_of(fault: Finding, files: Files) -> str:
    lines = (text_of(files, fault.file or "") or "").split("\n")
    return lines[fault.line - 1] if fault.line and fault.line <= len(lines) else ""


def _is_leftover(fault: Finding, text: str, taken_out: Set[str], lost: Set[str]) -> bool:
    named = {
        _never_works(fault),
        *(missing_ids(text) if "null" in fault.message else ()),
    }
    if fault.code == "DEAD_CONTROL":
        named |= lost
    return bool(named & taken_out)


def _silences(fault: Finding, line: str, change: _Change) -> str | None:
    """`line` is the one that the fault blames."""
    name = _never_works(fault)
    word = rf"(?<![\w$]){re.escape(name or '?')}(?![\w$])"
    defines_it = change.more(_definition(word)) > 0
    still_missing = bool(name) and change.more(re.compile(word)) >= 0 and not defines_it
    if "null" in fault.message and (ids := missing_ids(change.old)):
        still_missing = ids <= missing_ids(change.new)

    if change.more(_CATCH) > 0 and not _FROM_OUTSIDE.search(fault.message):
        line_stays = bool(line) and "".join(line.split()) in "".join(change.new.split())
        adds_more = WORD.search(" ".join(change.added() - {"try", "catch", "error", "err"}))
        if still_missing or (line_stays and not defines_it) or not adds_more:
            return "It catches the error instead of mending its cause."
    if still_missing and change.more(_GUARD) > 0:
        return "It skips the code that fails, so that feature would never work."
    if name and change.more(_empty_function(word)) > 0:
        return f"It makes {name} a function that does nothing."
    if _only_takes_out(fault, change):
        return "It takes out the code that fails instead of mending it."
    return None


def _only_takes_out(fault: Finding, change: _Change) -> bool:
    old, new = _statements(change.old), _statements(change.new)
    # It is legitimate to remove a premature duplicate statement, or an infinite recursion.
    if (not fault.steps and set(old) <= set(new)) or "call stack" in fault.message:
        return False
    return (len(new) < len(old) or change.more(_HANDLER) < 0) and change.added() <= _IDLE_WORDS


def _statements(text: str) -> list[str]:
    parts = (part.strip() for part in re.split(r"[;{}\n]", text))
    return [part for part in parts if WORD.search(part) or "(" in part]


def _definition(word: str) -> re.Pattern[str]:
    declared = rf"(?:function|let|const|var|class|import[\s{{]++)\s*{word}"
    given_a_value = rf"{word}\s*(?:=(?!=)|!?:)"
    method = rf"{word}\s*\([^()]*\)\s*(?::[^{{\n]{{1,200}})?\{{"
    return re.compile(f"{declared}|{given_a_value}|{method}")


def _empty_function(word: str) -> re.Pattern[str]:
    head = rf"{word}\s*(?:=\s*(?:function\s*)?)?\([^()]*\)\s*(?:=>\s*)?"
    return re.compile(head + r"\{\s*(?:return;?\s*)?\}")


def _never_works(fault: Finding) -> str | None:
    """The name that the fault says is missing."""
    found = _NEVER_WORKS.search(fault.message)
    return (found[1] or found[2]) if found else None


def control_lost(
    fault: Finding, used_before: Sequence[str], used_after: Sequence[str]
) -> str | None:
    """Hiding or disabling a control shows only when the page is played."""
    labels = fault.controls or ([fault.last_used] if fault.last_used else [])
    gone = [label for label in labels if label not in used_after]
    if gone and (len(used_after) < len(used_before) or fault.code == "COVERED_CONTROL"):
        return f"After it, “{gone[0]}” cannot be used."
    return None


def _out_of_bounds(path: str, files: Files, after: Files, faults: Sequence[Finding]) -> str | None:
    blamed = [fault for fault in faults if fault.file == path or path in fault.message]
    tested_by = str((_scripts(files, "package.json") or {}).get("test", ""))
    is_test = not is_page(path) and (_IS_TEST.search(path) or path in tested_by.split())
    if is_test and all(stage_of(fault) != "build" or not fault.line for fault in blamed):
        return "It changes a test, and not what is tested."
    if path.endswith("package.json") and _scripts(files, path) != _scripts(after, path):
        # npm would run them, and commands from a model must never be run.
        return "It changes the scripts in package.json."
    if re.search(r"tsconfig[\w.]*\.json$", path):
        return "It changes what the compiler checks."
    if path not in after:
        if not blamed:
            return f"It deletes {path}, which no finding blames."
        stem = path.rpartition("/")[2].partition(".")[0]
        if is_page(path) or any(stem in (text_of(files, p) or "") for p in after.paths()):
            return f"It deletes {path}, which is in use."
    return None


def _scripts(files: Files, path: str) -> dict[str, Any] | None:
    try:
        return dict(parse_json(files.read(path) or b"")["scripts"])
    except (ValueError, KeyError, TypeError):
        return None
