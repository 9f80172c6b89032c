"""Tell a repair from the silencing of an error. Each test gives the reason to refuse, or None."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from services.debug_worker.files import Files, Overlay, text_of
from services.debug_worker.mending.patches import TOKEN
from shared.site.findings import Finding, Severity
from shared.site.mirror import Draft
from shared.site.paths import is_page

_COMMENT = re.compile(r"<!--.*?-->|/\*.*?\*/|(?<![:\"'\\])//[^\n]*", re.DOTALL)
_CONTROL = re.compile(r"<(?:button|canvas|input|select|textarea)\b|createElement\(", re.IGNORECASE)
_CATCH = re.compile(r"\bcatch\b|\bonerror\b|unhandledrejection|Listener\(\s*.error")
_QUIET = re.compile(r"@ts-(?:ignore|nocheck|expect-error)|\bas any\b|\.(?:skip|todo)\b")
_OFF = re.compile(r"\b(?:if|while)\s*\(\s*(?:false|0)\s*\)|\bfalse\s*&&")
_GUARD = re.compile(r"\?\.|\btypeof\b|\bif\b|&&|\breturn\b")
_IS_TEST = re.compile(r"(^|/)(tests?|__tests__)/|\.(test|spec)\.\w+$")
# Words with which code can be skipped, but not be put right.
_IDLE_WORDS = frozenset(
    {*"(){};,?.!&|=<>'\"`", "if", "return", "typeof", "function", "undefined", "null", "void", "0"}
    | {"console", "log", "warn", "window"}
)
# For these, taking something out is often the very cure.
CURED_BY_LESS = frozenset(
    {"SYNTAX_ERROR", "BUILD_ERROR", "MARKDOWN_FENCE", "HANG", "RUNAWAY_MEMORY", "COVERED_CONTROL"}
    | {"MISSING_FILE", "DEAD_LINK", "MISSING_LIBRARY", "HOST_NOT_ALLOWED", "BLANK_PAGE"}
    | {"BLANK_CANVAS", "TS6133", "TS6192", "TS6196", "TS2300", "TS2393", "TS2451", "TS2554"}
)
_EMPTY_FUNCTION = r"\s*(?:=\s*(?:function\s*)?)?\([^()]*\)\s*(?:=>\s*)?\{\s*\}"
_NEVER_WORKS = re.compile(r"([\w$]+) is not (?:defined|a function)|Cannot find name '([\w$]+)'")


def why_refused(
    findings: Sequence[Finding], files: Files, draft: Draft, *, tidying: bool = False
) -> str | None:
    """`tidying`: something was taken out on request, so what is left of it may go too."""
    after = Overlay(files, draft)
    for path in (path for path in draft if path in files):
        if reason := _out_of_bounds(path, files, after):
            return reason
    written = ["\n".join(text_of(f, path) or "" for path in draft) for f in (files, after)]
    old, new = (_COMMENT.sub("", text) for text in written)
    broken = [finding for finding in findings if finding.severity is Severity.BROKEN]
    codes = {finding.code for finding in findings}

    def more(pattern: re.Pattern[str]) -> int:
        return len(pattern.findall(new)) - len(pattern.findall(old))

    if len(_QUIET.findall(written[1])) > len(_QUIET.findall(written[0])) or more(_OFF) > 0:
        return "It switches a check or a piece of code off instead of mending it."
    if more(_CONTROL) < 0 and not tidying and not any(c.startswith("UNWANTED_") for c in codes):
        return "It removes a control instead of mending it."
    if not broken or "CUT_OFF" in codes:
        return None
    fault = broken[0]
    # Stored or typed data can be anything, and then catching the error is right.
    from_outside = re.search(r"JSON|Storage|Quota|URI|regular expression|fetch", fault.message)
    added, removed = _difference(old, new)
    if more(_CATCH) > 0 and not from_outside and _is_idle(added, old, {"try", "catch", "error"}):
        return "It catches the error instead of mending its cause."
    # A call that comes too early may go, if it is made again later.
    repeated = set(map(str.strip, old.split("\n"))) <= set(map(str.strip, [*new.split("\n"), ""]))
    too_early = "before initialization" in fault.message and repeated
    if tidying or too_early or fault.code in CURED_BY_LESS or "call stack" in fault.message:
        return None
    if set(added) <= _IDLE_WORDS and _loses_an_action(removed, added):
        return "It takes out the code that fails instead of mending it."
    found = _NEVER_WORKS.search(fault.message)
    if name := found and (found[1] or found[2]):
        empty = rf"(?<![\w$]){re.escape(name)}{_EMPTY_FUNCTION}"
        if re.search(empty, new) and not re.search(empty, old):
            return f"It makes {name} a function that does nothing."
    never_works = name or _looks_up_nothing(fault, files)
    if never_works and more(_GUARD) > 0 and not removed and _is_idle(added, old):
        return "It skips the code that fails, so that feature would never work."
    return None


def control_lost(
    fault: Finding, used_before: Sequence[str], used_after: Sequence[str]
) -> str | None:
    """Hiding or disabling a control shows only when the page is played."""
    said = fault.message if fault.code.endswith("_CONTROL") else "".join(fault.steps[-1:])
    gone = [label for label in re.findall("“(.*?)”", said) if label not in used_after]
    if gone and (len(used_after) < len(used_before) or fault.code == "COVERED_CONTROL"):
        return f"After it, “{gone[0]}” cannot be used."
    return None


def _out_of_bounds(path: str, files: Files, after: Files) -> str | None:
    if _IS_TEST.search(path) and not is_page(path) and _checks(files, path) != _checks(after, path):
        return "It changes what a test expects."
    if path.endswith("package.json") and _scripts(files, path) != _scripts(after, path):
        # They would be run, and a model's commands never are.
        return "It changes the scripts in package.json."
    if re.search(r"tsconfig[\w.]*\.json$", path):
        return "It changes what the compiler checks."
    if path not in after:
        stem = path.rpartition("/")[2].partition(".")[0]
        if is_page(path) or any(stem in (text_of(files, p) or "") for p in after.paths()):
            return f"It deletes {path}, which is in use."
    return None


def _checks(files: Files, path: str) -> list[str]:
    return re.findall(r"\b(?:assert|expect)\b.*", _COMMENT.sub("", text_of(files, path) or ""))


def _scripts(files: Files, path: str) -> Any:
    try:
        return json.loads(files.read(path) or b"")["scripts"]
    except (ValueError, KeyError, TypeError):
        return None


def _difference(old: str, new: str) -> tuple[Counter[str], Counter[str]]:
    """The words that were added and removed. Those that only moved are neither."""
    lines = old.split("\n"), new.split("\n")
    edits = [e for e in difflib.SequenceMatcher(None, *lines).get_opcodes() if e[0] != "equal"]
    was = Counter(TOKEN.findall("\n".join(x for _, a, b, _, _ in edits for x in lines[0][a:b])))
    now = Counter(TOKEN.findall("\n".join(x for _, _, _, c, d in edits for x in lines[1][c:d])))
    return now - was, was - now


def _is_idle(added: Counter[str], old: str, also: frozenset[str] | set[str] = frozenset()) -> bool:
    """Nothing new is made or set: there are only names that were there, and ways round them."""
    fresh = set(added) - _IDLE_WORDS - also - {"e", "err", "_"} - set(TOKEN.findall(old))
    return len(fresh) <= (3 if also else 0) and not {"let", "const", "var", "new"} & set(added)


def _loses_an_action(removed: Counter[str], added: Counter[str]) -> bool:
    """A whole call or assignment is gone, not just a stray word or a pair of brackets."""
    names = [w for w in removed.elements() if w[0].isalpha() and w not in ("let", "const", "var")]
    acts = removed["("] or removed["="] or removed["+"] > 1 or (added["console"] and names)
    return bool(names and acts) and (len(names) > 1 or removed[";"] > 0 or not removed["."])


def _looks_up_nothing(fault: Finding, files: Files) -> bool:
    """Whether the null is an element, which no guard will bring into being."""
    text = text_of(files, fault.file or "") or ""
    line = "".join(text.split("\n")[(fault.line or 1) - 1 :][:1])
    names = "|".join(map(re.escape, re.findall(r"([\w$]+)\s*\.", line))) or "(?!)"
    lookup = r"(?:document\.(?:getElementById|querySelector)|\$)\("
    return "null" in fault.message and bool(
        re.search(lookup, line) or re.search(rf"(?<![\w$])(?:{names})\s*=\s*{lookup}", text)
    )
