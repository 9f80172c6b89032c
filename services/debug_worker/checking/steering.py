"""Whether a page's own code tells left from right, and so needs controls for both."""

import re

from services.debug_worker.checking.source import PageSource
from services.debug_worker.syntax import Code

_SIDES = (("ArrowLeft", "37"), ("ArrowRight", "39"))
_KIT_DIRECTIONS = re.compile(r"\bKit\.(onDirection|held(?!\.(?!left|right|up|down)))")
_NAMES = ("string_fragment", "property_identifier", "shorthand_property_identifier_pattern")


def is_steered(page: PageSource) -> bool:
    """The kit and libraries name every key, so only the page's own scripts count."""
    own = [s for s in page.scripts if s.path == page.path or not _is_shared(s.path)]
    if any(_KIT_DIRECTIONS.search(script.text) for script in own):
        return True
    named = {
        code.text
        for script in own
        for code in script.find(*_NAMES, "number")
        if (_is_a_key_code(code) if code.type == "number" else not _is_one_of_many(code))
    }
    return all(named & {name, name.lower(), number} for name, number in _SIDES)


def _is_shared(path: str) -> bool:
    return path.endswith(("page-kit.js", ".min.js"))


def _is_a_key_code(number: Code) -> bool:
    """It is compared, looked up or given a name, where a size or a colour is passed or added."""
    if number.text not in ("37", "39"):
        return False
    around = number.parent
    is_compared = around.field_text("operator") in ("==", "===")
    is_named = around.type in ("pair", "variable_declarator") and bool(
        around.field("key") == number or re.search("left|right", around.name, re.IGNORECASE)
    )
    return is_compared or is_named or around.type in ("switch_case", "subscript_expression")


def _is_one_of_many(name: Code) -> bool:
    """In a list of keys that are all treated alike, as those that must not scroll the page are."""
    if "Arrow" not in name.text:
        return False
    around = name.parent.parent
    is_searched = around.parent.type == "member_expression" and around.parent.name == "includes"
    return around.type == "array" and is_searched and all(s in around.text for s, _ in _SIDES)
