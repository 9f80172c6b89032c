"""Findings from the inspection of the rendered page: its suspects, its text and its data."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from html import unescape

from selectolax.lexbor import LexborHTMLParser

from services.debug_worker.checking.network import site_path
from services.debug_worker.checking.seen import Caught, Played, ShownText, Suspect, after_steps
from shared.site.findings import Finding, Severity

MAX_OF_A_CODE = 3
_PLACEHOLDER = re.compile(
    r"\$\{[A-Za-z_][^{}\n]{0,80}\}|\{\{\s*[A-Za-z_][^{}\n]{0,60}\}\}|<%=.+?%>"
)
_SLOT = re.compile(r"(?<![\w$\\{])\{[a-z][A-Za-z_.]{2,30}\}")
_CONFLICT = re.compile(r"^\s*(?:<{7} [^<>\n]+|>{7} [^<>\s]+)$", re.M)
_STATEMENT = re.compile(
    r"\b(?:const|let|var) [\w$]+ ?=|\bfunction ?[\w$]*\([\w$, ]*\) ?\{|\) ?=> ?[{\w]"
    r"|[\w$\]]\.[\w$]+\(.*?\);|^\s*\}\)*;?\s*$|[\w$)] ?[-+]?= ?[^=\n;]+;"
    r"|[.#\w-]+ ?\{\s*[a-z-]+ ?:|(?<=[{;])\s*[a-z-]+ ?: ?[^;{}\n]+;",
    re.M,
)
_MARKUP = re.compile(
    r"<(b|i|em|strong|span|div|p|li|h[1-6]|td|a|button)\b[^<>]*>[^<>]+</\1>"
    r"|\w<br ?/?>\s*\w|\b[a-z-]+=\"[^\"]*\"\s*/?>"
    r"|\w ?&(?:amp|quot|nbsp|#\d+|[a-z]{1,2}(?:dash|quo|squo));"
)
# UTF-8 that was read as Windows-1252.
_MOJIBAKE = re.compile("â€[™œ“”˜¦\x9d]|Ã[©¨¡³±¼¶¤§£ºª]|ðŸ")
# What JavaScript prints for a value that was never meant to be shown.
_RAW_VALUE = re.compile(
    r"Invalid Date|\[object (?!Object)[A-Z]\w+\]|(?<![\w/-])null\b|\bInfinity\b"
)
_MISTAKES = ("TypeError", "ReferenceError", "SyntaxError", "RangeError")
_RUNS_INPUT = re.compile(r"\beval\s*\(|\bFunction\s*\(")


def inspected(played: Played) -> Iterator[Finding]:
    counts: Counter[str] = Counter()
    found = [*_bad_data(played), *_errors(played), *_suspects(played), *_in_the_text(played)]
    for finding in sorted(found, key=lambda finding: finding.severity is Severity.HINT):
        counts[finding.code] += 1
        if counts[finding.code] <= MAX_OF_A_CODE:
            yield finding


def _finding(code: str, message: str, *, sure: bool) -> Finding:
    severity = Severity.BROKEN if sure else Severity.HINT
    return Finding(code=code, severity=severity, message=message[:400])


def _suspects(played: Played) -> Iterator[Finding]:
    code = played.source.code_with_handlers
    for suspect in played.inspected.suspects.values():
        message, sure = suspect.text, suspect.sure
        if suspect.url is not None and not _was_delivered(played, suspect.url):
            continue
        if suspect.names is not None:
            # No script knows of it, so it is part of the writing.
            if not any(_is_named(name, code) for name in suspect.names):
                continue
            if failure := next(_mistakes(played), None):
                message += f". The page catches an error, and says nothing: {failure.text}"
                sure = True
        sure |= _is_settled_by(suspect, code)
        if sure or not suspect.quiet:
            finding = _finding(suspect.code, message, sure=sure)
            # What lasts to the end of the visit needs no steps to be seen.
            yield finding if suspect.lasted else after_steps(finding, suspect.steps)


def _was_delivered(played: Played, url: str) -> bool:
    """A picture that is missing, or outside the site, has a finding of its own."""
    return url.startswith(("data:", "blob:")) or site_path(url) in played.source.loaded


def _is_named(name: str, code: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", code))


def _is_settled_by(suspect: Suspect, code: str) -> bool:
    if suspect.toggled_class:
        name = re.escape(suspect.toggled_class)
        return bool(re.search(rf"classList\.\w+\(\s*[\"'`]{name}[\"'`]", code))
    ways = suspect.ways_to_reveal
    # The end of a name may be put together as the page runs.
    stems = (re.sub(r"(?<=-)\w+$|\d+$", "", way) for way in ways)
    is_built = any(re.search(rf"{re.escape(stem)}(?:\$\{{|[\"'] ?\+)", code) for stem in stems)
    return bool(ways) and not is_built and not any(_is_named(way, code) for way in ways)


def _mistakes(played: Played) -> Iterator[Caught]:
    """Caught errors that come of the page's own code or data, not of what was typed or stored."""
    source = played.source
    if _RUNS_INPUT.search(source.code):
        return
    for caught in played.inspected.caught:
        url, line = next(((url, line) for url, line in caught.frames if url), ("", 0))
        path = site_path(url) or ""
        is_own = path == source.path or (path.startswith("src/") and not path.endswith(".min.js"))
        if not caught.text.startswith(_MISTAKES) or not is_own or "Failed to fetch" in caught.text:
            continue
        near = "\n".join(source.texts.get(path, "").split("\n")[max(line - 3, 0) : line])
        is_of_input = (caught.steps or _has_fields(played)) and caught.text.startswith(
            ("SyntaxError", "RangeError")
        )
        if not is_of_input and not re.search(r"Storage|navigator\.|Audio|\bthrow\b", near):
            yield caught


def _has_fields(played: Played) -> bool:
    """A field may hold an example that is wrong on purpose."""
    return any(look.needs_input for look in played.looks)


def _errors(played: Played) -> Iterator[Finding]:
    texts = played.inspected.texts
    is_a_lesson = any(shown.quoted and _STATEMENT.search(shown.text) for shown in texts)
    mistakes = list(_mistakes(played))
    for caught in {caught.text: caught for caught in reversed(played.inspected.caught)}.values():
        message = caught.text.partition(": ")[2]
        shown = next((each for each in texts if len(message) > 7 and message in each.text), None)
        # At load, the page's own `throw` is a failure too. Later it may be an answer to bad input.
        at_load = shown is not None and not shown.steps and not caught.steps
        at_load &= not _has_fields(played)
        if caught not in mistakes and not at_load:
            continue
        shown = shown or _apology(played, caught)
        if shown:
            what = f"The page catches an error, and shows “{_short(shown.text)}” in {shown.where}"
        else:
            what = "The page catches an error and hides it; check that nothing depends on that code"
        sure = shown is not None and shown.fair and not is_a_lesson
        finding = _finding("CAUGHT_ERROR", f"{what}. The error is {caught.text}", sure=sure)
        file, line = next(((site_path(u), n) for u, n in caught.frames if u), (None, None))
        yield after_steps(finding.model_copy(update={"file": file, "line": line}), caught.steps)


def _apology(played: Played, caught: Caught) -> ShownText | None:
    """A text on show that only a handler of errors can have written."""
    source = played.source
    handlers = (
        node
        for script in source.scripts
        for node in (
            *script.find("catch_clause"),
            *(n for n in script.find("arguments") if n.parent.callee[-1:] == ("catch",)),
        )
    )
    literals = {
        literal.strip()
        for handler in handlers
        for _, literal in re.findall(r"""(["'`>])([^"'`<>$\n]{8,200})(?=["'`<$])""", handler.text)
    }
    only_there = [
        each for each in literals if each and "".join(source.texts.values()).count(each) == 1
    ]
    since = (each for each in played.inspected.texts if bool(each.steps) >= bool(caught.steps))
    return next((each for each in since if any(words in each.text for words in only_there)), None)


def _in_the_text(played: Played) -> Iterator[Finding]:
    source, texts = played.source, played.inspected.texts
    page = LexborHTMLParser(source.html)
    examples = "\n".join(
        [
            *(each.text for each in texts if each.quoted),
            *(tag.text() for tag in page.css("code, pre, textarea")),
            *(
                tag.attributes.get(name) or ""
                for tag in page.css("input, textarea")
                for name in ("value", "placeholder")
            ),
        ]
    )
    # A page that quotes code may mention more in passing, and so may one that asks about it.
    teaches = any(each.search(examples) for each in (_STATEMENT, _MARKUP, _PLACEHOLDER, _CONFLICT))

    def found(code: str, shown: ShownText, what: str, part: str, *, sure: bool) -> Finding:
        message = f"{what} shows on the page, in {shown.where}: “{_short(part)}”"
        finding = after_steps(_finding(code, message, sure=sure), shown.steps)
        before, there, _ = source.html.partition(part.strip().partition("\n")[0])
        return finding.model_copy(update={"line": before.count("\n") + 1 if there else None})

    for shown in (each for each in texts if not each.quoted):
        text = shown.text
        if marker := _CONFLICT.search(text):
            is_whole = "=======" in source.html and "<<<<<<< " in source.html
            if is_whole:
                sure = shown.loose or not teaches
                yield found("LEAKED_SOURCE", shown, "A conflict marker", marker[0], sure=sure)
        elif len(_STATEMENT.findall(text)) >= (1 if shown.loose and text[-1] in ";}" else 3):
            if shown.loose or not teaches:
                sure = shown.loose or (text.count("\n") > 1 and not shown.in_control)
                yield found("LEAKED_SOURCE", shown, "Source code", text, sure=sure)
        elif slot := _PLACEHOLDER.search(text) or _SLOT.search(text):
            if not _PLACEHOLDER.search(examples) and not _SLOT.search(examples):
                is_filled_in = source.code.count(slot[0]) > 1 or ".replace" in source.code
                sure = not teaches and (slot.re is _PLACEHOLDER or is_filled_in)
                yield found("PLACEHOLDER", shown, "An unfilled placeholder", slot[0], sure=sure)
        elif markup := _MARKUP.search(text):
            # An author who escapes a tag means it to be read.
            if not teaches and markup[0][:8] not in unescape(source.html.replace("<", "")):
                sure = not shown.in_control and not any(step.types for step in shown.steps)
                yield found("LEAKED_SOURCE", shown, "HTML, as text,", markup[0], sure=sure)
        elif _MOJIBAKE.search(text):
            yield found(
                "LEAKED_SOURCE", shown, "Text in the wrong encoding", text, sure=not teaches
            )
        elif (value := _RAW_VALUE.search(text)) and not source.has_written(value[0]):
            typed = any(step.types for step in shown.steps)
            sure = shown.fair and not teaches and not _RUNS_INPUT.search(source.code)
            sure &= not shown.steps or (
                value[0] != "Infinity" and not (typed and value[0] == "null")
            )
            yield found("BAD_VALUE", shown, "A raw value", text, sure=sure)
    for sheet in page.css("style"):
        if marker := _CONFLICT.search(sheet.text()):
            message = f"A conflict marker in <style> voids the rule after it: “{marker[0].strip()}”"
            yield _finding("LEAKED_SOURCE", message, sure=True)


def _bad_data(played: Played) -> Iterator[Finding]:
    source = played.source
    data = [(path, text, 0) for path, text in source.texts.items() if path.endswith(".json")]
    for tag in LexborHTMLParser(source.html).css("script[type='application/json']"):
        above = source.html.partition(tag.text())[0].count("\n") if tag.text() else 0
        data += [(source.path, tag.text(), above)] if tag.text().strip() else []
    for path, text, above in data:
        try:
            json.loads(text.removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            finding = _finding(
                "BAD_DATA", f"The JSON in {path} does not parse: {error.msg}", sure=True
            )
            yield finding.model_copy(update={"file": path, "line": above + error.lineno})
        except (ValueError, RecursionError):
            # Too deep or too long a number for Python, which says nothing of a browser.
            continue


def _short(text: str) -> str:
    return " ".join(text.split())[:80]
