"""Parsed JavaScript, TypeScript and JSON, and edits to them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from shared.site.findings import Finding, Severity
from shared.site.mirror import Draft

CLASSES = ("class_declaration", "abstract_class_declaration", "class")
TYPESCRIPT = (".ts", ".tsx", ".mts")

_JAVASCRIPT = Language(tree_sitter_javascript.language())
_TYPESCRIPT = Language(tree_sitter_typescript.language_typescript())
_TSX = Language(tree_sitter_typescript.language_tsx())
# These change nothing about the value inside them.
_WRAPPERS = (
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
)
_SCRIPT_TAG = re.compile(rb"<!--.*?-->|<script\b([^>]*)>(.*?)</script\s*>", re.DOTALL | re.I)


class Source:
    """One script. If it is inline, positions still count from the top of its page."""

    def __init__(self, path: str, content: bytes, span: tuple[int, int] | None = None) -> None:
        self.path, self.content = path, content
        script = content
        if span:
            script = b" " * span[0] + content[span[0] : span[1]]
        typed = _TSX if path.endswith(".tsx") else _TYPESCRIPT
        language = typed if path.endswith(TYPESCRIPT) else _JAVASCRIPT
        self.root = Code(self, Parser(language).parse(script).root_node)
        self._by_type: dict[str, list[Node]] = defaultdict(list)
        waiting = [self.root.node]
        while waiting:
            node = waiting.pop()
            self._by_type[node.type].append(node)
            waiting += reversed(node.named_children)

    def find(self, *types: str) -> list["Code"]:
        return [Code(self, node) for kind in types for node in self._by_type.get(kind, ())]


@lru_cache(maxsize=1024)
def parse(path: str, content: bytes) -> Source:
    """Cached, because every check reads the same files on every turn of the loop."""
    return Source(path, content)


def page_scripts(path: str, content: bytes) -> tuple[list[Source], list[str]]:
    """A page's inline scripts, and the addresses of those it loads."""
    inline, addresses = [], []
    for tag in _SCRIPT_TAG.finditer(content):
        if tag[1] is None:
            continue
        if address := re.search(rb"""\ssrc\s*=\s*["']?([^"'\s>?#]+)""", tag[1], re.I):
            addresses.append(address[1].decode(errors="replace"))
        elif not re.search(rb"""\stype\s*=\s*(?!["'\s]*(module|\w+/javascript))""", tag[1], re.I):
            inline.append(Source(path, content, tag.span(2)))
    return inline, addresses


@dataclass(frozen=True)
class Code:
    """A node that knows which file it is in."""

    source: Source
    node: Node

    @property
    def type(self) -> str:
        return self.node.type

    @property
    def text(self) -> str:
        return self.source.content[self.node.start_byte : self.node.end_byte].decode(
            errors="replace"
        )

    @property
    def line(self) -> int:
        return self.source.content.count(b"\n", 0, self.node.start_byte) + 1

    @property
    def children(self) -> list["Code"]:
        return [Code(self.source, n) for n in self.node.named_children if n.type != "comment"]

    @property
    def parent(self) -> "Code":
        """The root is its own parent."""
        return Code(self.source, self.node.parent or self.node)

    def ancestors(self) -> Iterator["Code"]:
        node = self.node.parent
        while node:
            yield Code(self.source, node)
            node = node.parent

    def inside(self, *types: str) -> "Code | None":
        return next((outer for outer in self.ancestors() if outer.type in types), None)

    def field(self, name: str) -> "Code | None":
        node = self.node.child_by_field_name(name)
        return Code(self.source, node) if node else None

    def field_text(self, name: str) -> str:
        return part.text if (part := self.field(name)) else ""

    def has_keyword(self, word: str) -> bool:
        return any(child.type == word for child in self.node.children)

    @property
    def bare(self) -> "Code":
        """Without brackets, casts and `!`."""
        code = self
        while code.type in _WRAPPERS and code.children:
            code = code.children[0]
        return code

    @property
    def wrapped(self) -> "Code":
        """With its brackets, casts and `!`."""
        code = self
        while code.parent.type in _WRAPPERS:
            code = code.parent
        return code

    @property
    def string(self) -> str | None:
        """The value of a string literal that has no escapes or substitutions."""
        quoted = self.type in ("string", "template_string")
        plain = quoted and all(part.type == "string_fragment" for part in self.children)
        return self.text[1:-1] if plain else None

    @property
    def name(self) -> str:
        """What a declaration, a member or an object's entry is called."""
        part = self.field("name") or self.field("key") or self.field("property") or self
        return part.string or part.text

    @property
    def arguments(self) -> list["Code"]:
        return [each.bare for each in given.children] if (given := self.field("arguments")) else []

    @property
    def members(self) -> list["Code"]:
        """Of an object, a class, an interface or an enum."""
        return (self.field("body") or self).children

    def entry(self, name: str) -> "Code | None":
        """What an object literal gives for `name`."""
        for member in self.children if self.type == "object" else ():
            if member.name == name:
                return (member.field("value") or member).bare
        return None

    @property
    def chain(self) -> tuple[str, ...]:
        """The names in `this.load.image`, as far back as they go."""
        names: list[str] = []
        code = self.bare
        while code.type == "member_expression" and (owner := code.field("object")):
            names.append(code.name)
            code = owner.bare
        names.append(code.text if code.type in ("identifier", "this", "super") else "")
        return tuple(reversed(names))

    @property
    def callee(self) -> tuple[str, ...]:
        called = self.field("function") or self.field("constructor")
        return called.chain if called else ("",)

    def finding(self, code: str, message: str, *, certain: bool) -> Finding:
        severity = Severity.BROKEN if certain else Severity.HINT
        path, line = self.source.path, self.line
        return Finding(code=code, severity=severity, message=message, file=path, line=line)

    def replace(self, text: str) -> "Edit":
        return Edit(self.source, self.node.start_byte, self.node.end_byte, text)

    def prepend(self, text: str) -> "Edit":
        return Edit(self.source, self.node.start_byte, self.node.start_byte, text)

    def append(self, text: str) -> "Edit":
        return Edit(self.source, self.node.end_byte, self.node.end_byte, text)

    def rename(self, name: str) -> "Edit":
        """A string keeps its own quotes."""
        if self.string is None:
            return self.replace(name)
        quote = self.text[0]
        return self.replace(quote + name.replace(quote, f"\\{quote}") + quote)


@dataclass(frozen=True)
class Edit:
    source: Source
    start: int
    end: int
    text: str


def draft_of(edits: Iterable[Edit]) -> Draft | None:
    """None if there are no edits. Bytes outside them stay as they were."""
    draft: dict[str, bytes] = {}
    for edit in sorted(set(edits), key=lambda edit: edit.start, reverse=True):
        content = draft.get(edit.source.path, edit.source.content)
        draft[edit.source.path] = content[: edit.start] + edit.text.encode() + content[edit.end :]
    return draft or None
