"""What can be read in a page's text: its scripts, the words that its author wrote, its ending."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import tree_sitter_javascript
from selectolax.lexbor import LexborHTMLParser
from tree_sitter import Language, Node, Parser

JAVASCRIPT = Language(tree_sitter_javascript.language())
# Beyond this a script is a library or a bundle, not somebody's page.
MAX_SCRIPT_BYTES = 300_000
_SCRIPT = re.compile(r"<!--.*?-->|<script\b([^>]*)>(.*?)(?:</script\s*>|\Z)", re.I | re.DOTALL)
_RUNS = re.compile(r"""(?!.*\b(?:src\s*=|type\s*=(?!\s*["']?(?:module|\w+/javascript))))""", re.I)


@dataclass(frozen=True)
class Script:
    file: str
    # Where it begins in the file: the character, and the line counted from 1.
    start: int
    line: int
    source: bytes
    root: Node

    def line_of(self, node: Node) -> int:
        return self.line + node.start_point[0]


def scripts_in(path: str, text: str) -> list[Script]:
    """The file itself if it is a script, or else those written into it."""
    if path.endswith((".js", ".mjs")):
        pieces = [(0, text)]
    else:
        inline = (m for m in _SCRIPT.finditer(text) if m[2] and _RUNS.match(" ".join(m[1].split())))
        pieces = [(match.start(2), match[2]) for match in inline]
    parser = Parser(JAVASCRIPT)
    sources = ((start, code.encode(errors="replace")) for start, code in pieces)
    return [
        Script(path, start, text.count("\n", 0, start) + 1, source, parser.parse(source).root_node)
        for start, source in sources
    ]


def walk(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.named_children)


def words_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


class Source:
    """A page with the site's files that it loaded."""

    def __init__(self, page: str, loaded: Mapping[str, bytes]) -> None:
        self.page = page
        self.texts = {
            path: body.decode(errors="replace")
            for path, body in loaded.items()
            if path == page or path.endswith((".js", ".mjs", ".json", ".txt", ".md", ".csv"))
        }
        self.html = self.texts.get(page, "")

    @cached_property
    def scripts(self) -> list[Script]:
        return [
            script
            for path, text in self.texts.items()
            if path == self.page or (path.endswith("js") and len(text) <= MAX_SCRIPT_BYTES)
            for script in scripts_in(path, text)
        ]

    @cached_property
    def code(self) -> str:
        return "\n".join(words_of(script.root) for script in self.scripts)

    def has_written(self, word: str) -> bool:
        """A page may well be about NaN. Only a value that its author did not type is a fault."""
        page = LexborHTMLParser(self.html)
        for script in page.css("script, style"):
            if script.tag == "style" or "json" not in (script.attributes.get("type") or ""):
                script.decompose()
        data = [text for path, text in self.texts.items() if not path.endswith(("js", self.page))]
        strings = (
            words_of(node)
            for script in self.scripts
            if script.file == self.page or script.file.startswith("src/")
            for node in walk(script.root)
            if node.type == "string_fragment" and not _is_never_shown(node)
        )
        attributes = (
            value or ""
            for tag in page.css("*")
            for name, value in tag.attributes.items()
            if not name.startswith("on")
        )
        written = re.compile(rf"(?<!is){re.escape(word)}")
        return any(map(written.search, (page.text(separator=" "), *attributes, *data, *strings)))


def _is_never_shown(fragment: Node) -> bool:
    """As in `typeof x === "undefined"`, or a line for the console."""
    around = fragment.parent.parent if fragment.parent else None
    operator = around.child_by_field_name("operator") if around else None
    call = words_of(around.prev_sibling) if around and around.type == "arguments" else ""
    is_a_test = re.search(r"^console\.|\.(includes|indexOf|replace|replaceAll)$", call)
    return bool(is_a_test) or words_of(operator) in ("==", "===", "!=", "!==")
