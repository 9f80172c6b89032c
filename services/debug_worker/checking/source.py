"""What can be read in a page's text: its scripts, and the words that its author wrote."""

import re
from collections.abc import Mapping
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from services.debug_worker.syntax import Code, Source, scripts_in
from shared.site.page_lib.files import is_in_page_lib

# A larger script is taken to be a library or a bundle, and is not analysed.
MAX_SCRIPT_BYTES = 300_000
_READ = (".js", ".mjs", ".json", ".txt", ".md", ".csv")
# As a lesson writes it, to show what comes of it.
_ZERO_BY_ZERO = re.compile(r"[(=]\s*0\s*/\s*0\s*[);]")
_COMPARISONS = ("==", "===", "!=", "!==")
_SEARCHES = ("includes", "indexOf", "replace", "replaceAll")


class PageSource:
    """A page with the site's files that it loaded."""

    def __init__(self, path: str, loaded: Mapping[str, bytes]) -> None:
        self.path = path
        self.loaded = set(loaded)
        self.texts = {
            file: body.decode(errors="replace")
            for file, body in loaded.items()
            if file == path or (file.endswith(_READ) and not is_in_page_lib(file))
        }
        self.html = self.texts.get(path, "")

    @cached_property
    def scripts(self) -> list[Source]:
        return [
            script
            for file, text in self.texts.items()
            if file == self.path or (file.endswith("js") and len(text) <= MAX_SCRIPT_BYTES)
            for script in scripts_in(file, text.encode())
        ]

    @cached_property
    def code(self) -> str:
        return "\n".join(script.text for script in self.scripts)

    @cached_property
    def code_with_handlers(self) -> str:
        """With the attributes that hold code or name a class for it, such as `onclick`."""
        handlers = (
            value or ""
            for tag in LexborHTMLParser(self.html).css("*")
            for name, value in tag.attributes.items()
            if name.startswith(("on", "data-", "@", ":", "x-", "v-"))
        )
        return "\n".join([self.code, *handlers])

    def has_written(self, word: str) -> bool:
        """A page may well be about NaN. Only a value that its author did not type is a fault."""
        is_in = re.compile(rf"(?<!is){re.escape(word)}").search
        page = LexborHTMLParser(self.html)
        for script in page.css("script, style"):
            if script.tag == "style" or "json" not in (script.attributes.get("type") or ""):
                script.decompose()
        attributes = (
            value or ""
            for tag in page.css("*")
            for name, value in tag.attributes.items()
            if not name.startswith("on")
        )
        data = (text for file, text in self.texts.items() if not file.endswith(("js", self.path)))
        if any(map(is_in, (page.text(separator=" "), *attributes, *data))):
            return True
        if word == "NaN" and _ZERO_BY_ZERO.search(self.code_with_handlers):
            return True
        return any(
            is_in(fragment.text) and not _is_never_shown(fragment)
            for script in self.scripts
            if script.path == self.path or script.path.startswith("src/")
            for fragment in script.find("string_fragment")
        )


def _is_never_shown(fragment: Code) -> bool:
    """As in `typeof x === "undefined"`, or a line for the console."""
    around = fragment.parent.parent
    if around.type == "arguments":
        called = around.parent.callee
        return len(called) > 1 and (called[0] == "console" or called[-1] in _SEARCHES)
    return around.field_text("operator") in _COMPARISONS
