"""Errors that are certain once a line runs, on lines that random play may never reach.

Nobody wins a hard game by pressing keys at random, so the code for winning is read instead.
Names are compared across the whole page, not by scope, which misses some faults and invents none.
"""

import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import islice

from services.debug_worker.checking.source import PageSource
from services.debug_worker.syntax import Code
from shared.site.findings import Finding, Severity

# Globals that exist in a worker, under a bundler, or in another browser.
ELSEWHERE = re.compile(
    r"arguments|undefined|require|module|exports|define|process|global|importScripts|sampleRate"
    r"|registerProcessor|currentTime|currentFrame|AudioWorkletProcessor|(webkit|moz|ms)[A-Z]\w*"
    r"|Device\w+Event|Speech\w+|speechSynthesis"
)
# The parser takes these for names where a bracket follows, as in `await (async () => {})()`.
KEYWORDS = frozenset({"await", "yield", "async", "let", "static", "using", "import", "super"})
# With these, names and elements can come from anywhere.
DYNAMIC = re.compile(
    r"\bwith\s*\(|\beval\b|\bFunction\s*\(|\b(window|globalThis|self)\s*\[|assign\(\s*window"
    r"""|createElement\(\s*["'`]script|document\.write"""
)
FUNCTIONS = frozenset(
    {"function_declaration", "generator_function_declaration", "method_definition"}
    | {"function_expression", "arrow_function"}
)
DECLARES = {
    "variable_declarator": "name",
    "function_declaration": "name",
    "generator_function_declaration": "name",
    "function_expression": "name",
    "generator_function": "name",
    "class_declaration": "name",
    "class": "name",
    "arrow_function": "parameter",
    "catch_clause": "parameter",
    "for_in_statement": "left",
    "assignment_pattern": "left",
    "pair_pattern": "value",
}
DECLARES_ALL = frozenset(
    {"formal_parameters", "array_pattern", "rest_pattern", "import_specifier", "import_clause"}
    | {"namespace_import", "export_specifier"}
)
CHANGES = {
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "update_expression": "argument",
}
# `id = name`, `id="cell" + n` or `setAttribute("id", …)`: an id is put together as the page runs.
COMPUTED_ID = re.compile(r"""\bid\s*=\s*(?!["'][\w-]+["'](?!\s*\+))(?![\w-]+[\s>])|["']id["']""")
# An element lookup followed by a property access, which throws if there is no such element.
LOOKUP = re.compile(
    rb"""document\.(?:getElementById\(["']|querySelector\(["']#)([A-Za-z][\w-]*)["']\)\."""
)
MAX_SUSPECTS = 1_000


class Unreached:
    def __init__(self, page: PageSource) -> None:
        self._page = page
        self._text = "\n".join(page.texts.values())
        self._words = Counter(re.findall(r"[\w$]+", self._text))
        self._switched_off = {"false", *re.findall(r"const ([\w$]+) = false", page.code)}
        self._uses: list[Code] = []
        self._declared: dict[str, list[Code]] = defaultdict(list)
        if DYNAMIC.search(page.code) or not all(script.is_understood for script in page.scripts):
            return
        for script in page.scripts:
            for name in script.find("identifier", "shorthand_property_identifier_pattern"):
                if _declares(name):
                    self._declared[name.text].append(name)
                elif self._is_own(script.path) and name.text not in KEYWORDS:
                    self._uses.append(name)

    def unknown_names(self) -> list[str]:
        """Names that the page never declares. The caller filters out the browser's globals."""
        code = self._page.code
        assigned = {use.text for use in self._uses if _is(use, {"assignment_expression": "left"})}
        tested = re.findall(r"(?:\btypeof[\s(]+|\b(?:window|globalThis|self)\??\.)([\w$]+)", code)
        ids = re.findall(r"""\b(?:id|name)\s*=\s*\\?["']?([\w$]+)""", self._page.html + code)
        names = {use.text for use in self._uses} - {*self._declared, *assigned, *tested, *ids}
        return sorted(
            name
            for name in names
            if re.fullmatch(r"[\w$]+", name) and not ELSEWHERE.fullmatch(name)
        )

    def findings(self, undefined: set[str]) -> list[Finding]:
        errors = ((use, error) for use in self._uses if (error := self._error_at(use, undefined)))
        return [
            Finding(
                code="JS_ERROR",
                severity=Severity.BROKEN,
                message=error,
                file=use.source.path,
                line=use.line,
                steps=("read the code: the error is on a line that play did not reach",),
            )
            for use, error in islice(errors, MAX_SUSPECTS)
            if self._can_run(use)
        ]

    def _error_at(self, use: Code, undefined: set[str]) -> str | None:
        if use.text in undefined:
            return f"ReferenceError: {use.text} is not defined"
        if _is(use, CHANGES) and self._is_constant(use):
            return "TypeError: Assignment to constant variable."
        lookup = LOOKUP.match(use.source.content, use.start)
        if lookup and self._lacks_element(wanted := lookup[1].decode()):
            return f"TypeError: Cannot read properties of null: no element has id '{wanted}'"
        return None

    def _is_constant(self, use: Code) -> bool:
        declared = self._declared.get(use.text, [])
        if len(declared) != 1 or declared[0].parent.type != "variable_declarator":
            return False
        statement = declared[0].parent.parent
        return statement.field_text("kind") == "const" and statement.parent in use.ancestors()

    def _lacks_element(self, wanted: str) -> bool:
        return self._possible_ids is not None and wanted not in self._possible_ids

    @cached_property
    def _possible_ids(self) -> set[str] | None:
        """Ids that are assigned, or whose lookup may be null-checked. None if ids are computed."""
        if COMPUTED_ID.search(self._text):
            return None
        given = re.findall(r"""\bid\s*[=:]\s*\\?["'`]?(?=([\w-]+))""", self._text)
        tested = re.findall(r"""["'#]([\w-]+)["']\s*\)(?!\s*\.)""", self._text)
        return {*given, *tested}

    def _can_run(self, use: Code) -> bool:
        """Not if the error would be caught, or if nothing calls the function that it is in."""
        for above in use.ancestors():
            if above.type == "try_statement" and above.field("handler"):
                return False
            condition = above.field_text("condition") if above.type == "if_statement" else ""
            if condition[1:-1] in self._switched_off:
                return False
            if above.type in FUNCTIONS or above.type == "class_declaration":
                owner = above if above.field("name") else above.parent
                name = owner.field_text("name") or owner.field_text("key")
                if name != "constructor" and self._words[name] == 1:
                    return False
        return True

    def _is_own(self, path: str) -> bool:
        """A shared script or a library has code for other pages in it, too."""
        return path == self._page.path or (path.startswith("src/") and not path.endswith(".min.js"))


def _is(name: Code, places: dict[str, str]) -> bool:
    parent = name.parent
    return parent.type in places and parent.field(places[parent.type]) == name


def _declares(name: Code) -> bool:
    return name.type != "identifier" or name.parent.type in DECLARES_ALL or _is(name, DECLARES)
