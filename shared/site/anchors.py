"""Links to a part of another page, such as `guide.html#rules`, and the ids that they need."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

_ID = re.compile(r"""(?<![\w-])(?:id|name)\s*=\s*["']?([^"'\s<>]+)""", re.IGNORECASE)
_SCRIPT = re.compile(r"<script\b.*?(?:</script|\Z)", re.IGNORECASE | re.DOTALL)
_LINK = re.compile(
    r"""(?<=["'`=])([^"'`\s<>#=?]{1,300}+)(?:\?[^"'`\s<>#]{0,200}+)?#([^"'`\s<>]{1,100})"""
)


class Anchor(NamedTuple):
    page: str
    id: str


def ids_in(html: bytes | None) -> set[str]:
    """Also those in a script's templates."""
    return set(_ID.findall((html or b"").decode(errors="replace")))


def missing_ids(ids: Iterable[str], html: bytes, scripts: Iterable[bytes]) -> set[str]:
    """One that a script has as a string may be given to an element, or routed, at run time."""
    if not (missing := set(ids) - ids_in(html)):
        return missing
    texts = (script.decode(errors="replace") for script in scripts)
    code = "\n".join([*_SCRIPT.findall(html.decode(errors="replace")), *texts])
    return {each for each in missing if not re.search(f"[\"'`]{re.escape(each)}[\"'`]", code)}


def anchors_linked(page: str, html: str, site_url: str) -> set[Anchor]:
    """With each file that an address may mean, since Pages finds a page without its extension."""
    found = set()
    for address, fragment in _LINK.findall(html):
        if address.startswith(root := f"{site_url.rstrip('/')}/"):
            path = unquote(address.removeprefix(root))
        else:
            path = posixpath.join(posixpath.dirname(page), unquote(address))
        for file in map(posixpath.normpath, (path, f"{path}.html", f"./{path}/index.html")):
            if file != page:
                found.add(Anchor(file, unquote(fragment)))
    return found
