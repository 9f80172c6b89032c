"""Errors that are certain once a line runs, on lines that random play may never reach.

Nobody wins a hard game by pressing keys at random, so the code for winning is read instead.
Names are compared across the whole page, not by scope, which misses some faults and invents none.
"""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from services.debug_worker.checking.source import Script, Source, walk, words_of
from shared.site.findings import Finding, Severity

# There in a worker, under a bundler, or in another browser.
ELSEWHERE = re.compile(
    r"arguments|undefined|require|module|exports|define|process|global|importScripts|sampleRate"
    r"|registerProcessor|currentTime|currentFrame|AudioWorkletProcessor|(webkit|moz|ms)[A-Z]\w*"
    r"|Device\w+Event|Speech\w+|speechSynthesis"
)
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
NOTE = "on a line that play did not reach"


class Unreached:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._uses: list[tuple[Script, Node]] = []
        self._declared: dict[str, list[Node]] = {}
        self._words = Counter(re.findall(r"[\w$]+", "\n".join(source.texts.values())))
        unsure = DYNAMIC.search(source.code) or any(s.root.has_error for s in source.scripts)
        for script in [] if unsure else source.scripts:
            for node in walk(script.root):
                if node.type == "shorthand_property_identifier_pattern" or _declares(node):
                    self._declared.setdefault(words_of(node), []).append(node)
                elif node.type == "identifier" and _is_own(script, source):
                    self._uses.append((script, node))

    def unknown_names(self) -> list[str]:
        """Those that the page never declares. The browser has to say which of them are its own."""
        code = self._source.code
        assigned = {words_of(n) for _, n in self._uses if _is(n, {"assignment_expression": "left"})}
        tested = re.findall(r"(?:\btypeof[\s(]+|\b(?:window|globalThis|self)\??\.)([\w$]+)", code)
        ids = re.findall(r"""\b(?:id|name)\s*=\s*\\?["']?([\w$]+)""", self._source.html + code)
        names = {words_of(node) for _, node in self._uses}
        names -= {*self._declared, *assigned, *tested, *ids}
        return sorted(
            name
            for name in names
            if re.fullmatch(r"[\w$]+", name) and not ELSEWHERE.fullmatch(name)
        )

    def findings(self, undefined: set[str]) -> Iterator[Finding]:
        for script, node in self._uses:
            name = words_of(node)
            if name in undefined:
                message = f"ReferenceError: {name} is not defined"
            elif _is(node, CHANGES) and self._is_constant(name, node):
                message = "TypeError: Assignment to constant variable."
            elif name == "document" and (missing := self._missing_element(node)):
                message = (
                    f"TypeError: Cannot read properties of null: no element has id '{missing}'"
                )
            else:
                continue
            if self._can_run(node):
                yield Finding(
                    code="JS_ERROR",
                    severity=Severity.BROKEN,
                    message=message,
                    file=script.file,
                    line=script.line_of(node),
                    steps=(f"read the code: the error is {NOTE}",),
                )

    def _is_constant(self, name: str, use: Node) -> bool:
        [declared] = self._declared[name] if len(self._declared.get(name, [])) == 1 else [None]
        statement = declared.parent.parent if declared and declared.parent else None
        if not statement or not words_of(statement).startswith("const "):
            return False
        return any(above == statement.parent for above in _above(use))

    def _missing_element(self, document: Node) -> str | None:
        """The id in `document.getElementById("id").something`, if nothing ever gives it."""
        use = next((n for n in _above(document) if n.type == "call_expression"), None)
        found = re.fullmatch(
            r"""document\.(?:getElementById\(["']|querySelector\(["']#)([A-Za-z][\w-]*)["']\)""",
            words_of(use),
        )
        if not (found and use and words_of(use.parent)[len(words_of(use)) :].startswith(".")):
            return None
        text = "\n".join(self._source.texts.values())
        # Ids may be put together as the page runs.
        if re.search(
            r"""\bid\s*=\s*(?!["'][\w-]+["']\s*(?!\s*\+))(?![\w-]+[\s>])|["']id["']""", text
        ):
            return None
        given = re.search(rf"""\bid\s*[=:]\s*\\?["'`]?{re.escape(found[1])}(?![\w-])""", text)
        checked = re.search(rf"""["'#]{re.escape(found[1])}["']\s*\)(?!\s*\.)""", text)
        return None if given or checked else found[1]

    def _can_run(self, node: Node) -> bool:
        """Not if the error would be caught, or if nothing calls the function that it is in."""
        for above in _above(node):
            if above.type == "try_statement" and above.child_by_field_name("handler"):
                return False
            condition = (
                above.child_by_field_name("condition") if above.type == "if_statement" else None
            )
            if words_of(condition) == "(false)" or self._is_switched_off(words_of(condition)[1:-1]):
                return False
            if above.type in FUNCTIONS or above.type == "class_declaration":
                owner = above if above.child_by_field_name("name") else above.parent
                name = owner and (
                    owner.child_by_field_name("name") or owner.child_by_field_name("key")
                )
                if name and words_of(name) != "constructor" and self._words[words_of(name)] == 1:
                    return False
        return True

    def _is_switched_off(self, name: str) -> bool:
        return bool(name) and f"const {name} = false" in self._source.code


def _is_own(script: Script, source: Source) -> bool:
    """A shared script or a library has code for other pages in it, too."""
    return script.file == source.page or (
        script.file.startswith("src/") and not script.file.endswith(".min.js")
    )


def _above(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def _is(node: Node, places: dict[str, str]) -> bool:
    parent = node.parent
    field = places.get(parent.type) if parent else None
    return bool(parent and field and parent.child_by_field_name(field) == node)


def _declares(node: Node) -> bool:
    if node.type != "identifier" or not node.parent:
        return False
    return node.parent.type in DECLARES_ALL or _is(node, DECLARES)
