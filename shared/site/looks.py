"""Which look a page has, and giving it one. A look's style sheet takes the theme's place."""

import re

from shared.site.page_lib.files import FOLDER, LOOKS
from shared.site.paths import THEME
from shared.site.plan import Look

_LOOK = re.compile(rf"{FOLDER}/looks-\d+/\w+\.css")
_KIT_STYLES = re.compile(r"<link\s[^<>]*page-kit\.css[^<>]*>", re.IGNORECASE)
_NOIR = re.compile(
    rf"[ \t]*(?:<link\s[^<>]*{re.escape(THEME)}[^<>]*>|<script\s[^<>]*/stars\.js[^<>]*></script>)"
    r"\r?\n?",
    re.IGNORECASE,
)


def look_path(look: Look) -> str:
    return f"{FOLDER}/{LOOKS}/{look}.css"


def names_a_look(text: str) -> bool:
    return bool(_LOOK.search(text))


def with_look(html: str, look: Look) -> str:
    """For a page in `src/`. One that has a look, or lacks the kit's styles, is left as it is."""
    if look is Look.NOIR or names_a_look(html) or not _KIT_STYLES.search(html):
        return html
    tag = f'<link rel="stylesheet" href="../{look_path(look)}">'
    return _KIT_STYLES.sub(lambda kit: f"{kit[0]}\n{tag}", _NOIR.sub("", html), count=1)
