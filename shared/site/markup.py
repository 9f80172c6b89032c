"""Take a page out of a model's reply, and give it what every page must have.

The text is searched and spliced, never parsed and printed, so every other byte stays as written.
A parser would also take minutes over a page of deeply nested tags.
"""

import codecs
import re
from collections.abc import Iterator
from html import escape, unescape

from shared.site.looks import names_a_look
from shared.site.own_storage import own_storage_tags
from shared.site.paths import HUB, THEME, link, page_path, thumbnail_path
from shared.site.plan import Plan

VIEWPORT = '<meta name="viewport" content="width=device-width, initial-scale=1">'
# Bounds the search, since each page costs a pass over the rest of the reply.
MAX_PAGES_IN_A_REPLY = 8

_START = re.compile(r"<!doctype\s+html|<html[\s>]", re.IGNORECASE)
_START_OF_LINE = re.compile(rf"(?:^|```\w*)[ \t]*({_START.pattern})", re.IGNORECASE | re.MULTILINE)
# </html> counts only after another tag or at the start of a line, not inside a sentence.
_END = re.compile(r"(?:[>\0]|^)[^\S\n]*+</html\s*>", re.IGNORECASE | re.MULTILINE)
# Tags mean nothing inside these, and one left open runs to the end of the text.
_OPAQUE = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|textarea)\b.*?(?:</\1\s*>|\Z)", re.IGNORECASE | re.DOTALL
)
# An unquoted "<" ends the search, so that tags which are never closed are not each read to the end.
_ATTRIBUTES = r"""(?:\s(?:"[^"]*+"|'[^']*+'|[^<>"']++)*+)?"""

# Starts of tags, for `_tags`.
_CHARSET = r"meta(?=[^<>]*\scharset\s*=)"
_VIEWPORT = r"""meta(?=[^<>]*\bname\s*=\s*["']?viewport)"""
_PREVIEW = r"""meta(?=[^<>]*\b(?:property|name)=["']?(?:og|twitter):)"""
_HOME_LINK = re.compile(
    r"""\shref\s*=\s*["']?\.\.(?:/index\.html|/?["'\s>])"""
    r"""|\sclass\s*=\s*(?:["'](?:[^"']*\s)?)?home-link["'\s>]""",
    re.IGNORECASE,
)


def page_in(reply: str) -> str | None:
    """The document in a reply, without fences or talk around it. It may be cut off.

    Of several, such as a sketch and then the real thing, it is the longest.
    """
    pages: list[str] = []
    while len(pages) < MAX_PAGES_IN_A_REPLY and (start := _start_of(reply)) is not None:
        html = reply[start:]
        end = _end_of(html)
        pages.append(html[:end] + "\n" if end else html)
        reply = html[end:] if end else ""
    return max(pages, key=len, default=None)


def is_whole(html: str) -> bool:
    return _end_of(html) is not None


def ends_early(html: str) -> bool:
    """Whether a file was cut off. HTML lets an author leave out the last closing tags."""
    if is_whole(html):
        return False
    last = list(_OPAQUE.finditer(html))[-1:]
    if last and not re.search(r"(-->|</(script|style|textarea)\s*>)\Z", last[0][0], re.IGNORECASE):
        return True
    tags = _tags_only(html)
    if re.search(r"</body\s*>", tags, re.IGNORECASE):
        return False
    # An unclosed <body>, <div> or tag means that the file was truncated.
    opened, closed = (len(re.findall(rf"<{end}div\b", tags, re.IGNORECASE)) for end in ("", "/"))
    return bool(_find_tag(html, "body")) or opened > closed or tags.rfind("<") > tags.rfind(">")


def add_page_metadata(html: str, plan: Plan, slug: str, site_url: str) -> str:
    """Add the viewport, theme and home link if they are missing, and the link-preview tags."""
    html = _without_preview_tags(html)
    head = []
    if not _find_tag(html, _CHARSET):
        head.append('<meta charset="utf-8">')
    if not _find_tag(html, _VIEWPORT):
        head.append(VIEWPORT)
    if not _has_title(html):
        head.append(f"<title>{escape(plan.title)}</title>")
    if THEME not in html and not names_a_look(html):
        head.append(theme_tag("../"))
    head += _preview_tags(plan, slug, site_url) + own_storage_tags(html)
    if not any(_HOME_LINK.search(tag[0]) for tag in _tags(html, "a")):
        html = with_home_link(html, "../")
    return with_head_tags(html, head)


def with_new_name(html: str, plan: Plan, slug: str, site_url: str) -> str:
    """For a copy of a page: its own title and link-preview tags, and nothing else."""
    html, title = _without_preview_tags(html), f"<title>{escape(plan.title)}</title>"
    head = _preview_tags(plan, slug, site_url)
    old = _find_tag(html, "title") if _has_title(html) else None
    if old and (closing := _find_tag(html, "/title")):
        html = html[: old.start()] + title + html[closing.end() :]
    else:
        head.append(title)
    return with_head_tags(html, head)


def title_of(html: str) -> str:
    opening, closing = _find_tag(html, "title"), _find_tag(html, "/title")
    if opening and closing and _has_title(html):
        return " ".join(unescape(html[opening.end() : closing.start()]).split())
    return ""


def theme_tag(up: str) -> str:
    return f'<link rel="stylesheet" href="{up}{THEME}">'


def with_home_link(html: str, up: str) -> str:
    home = f'<a class="home-link" href="{up}{HUB}">← Home</a>'
    return _insert_after(html, ("body", "/head"), [home])


def with_head_tags(html: str, tags: list[str]) -> str:
    # The charset must stay within the first kilobyte, so new tags go after it.
    return _insert_after(html, (r"meta(?=\s+charset)", "head", "html", "!doctype"), tags)


def with_viewport(html: str) -> str:
    """Replaces any existing viewport tag."""
    if old := _find_tag(html, _VIEWPORT):
        return html[: old.start()] + VIEWPORT + html[old.end() :]
    return with_head_tags(html, [VIEWPORT])


def _insert_after(html: str, tags: tuple[str, ...], lines: list[str]) -> str:
    found = next(filter(None, (_find_tag(html, tag) for tag in tags)), None)
    if found is None:
        found = _find_tag(html, "/html")
        at = found.start() if found else len(html)
    else:
        at = found.end()
    return html[:at] + "".join(f"\n  {line}" for line in lines) + html[at:]


def _preview_tags(plan: Plan, slug: str, site_url: str) -> list[str]:
    preview = {
        "type": "website",
        "title": plan.title,
        "description": plan.description,
        "url": link(site_url, page_path(slug)),
        "image": link(site_url, thumbnail_path(slug)),
    }
    return [f'<meta property="og:{key}" content="{escape(text)}">' for key, text in preview.items()]


def _without_preview_tags(html: str) -> str:
    kept, end = [], 0
    for tag in _tags(html, _PREVIEW):
        kept.append(html[end : tag.start()].rstrip(" \t").removesuffix("\n"))
        end = tag.end()
    return "".join(kept) + html[end:]


def _has_title(html: str) -> bool:
    """A <title> in the body belongs to an SVG, and does not count."""
    first = _find_tag(html, "(title|body|svg)")
    return first is not None and first[1].lower() == "title"


def _start_of(reply: str) -> int | None:
    if on_own_line := _START_OF_LINE.search(reply):
        # The doctype may follow a word of greeting, on the line above.
        doctype = re.search(r"<!doctype[^<>]*>\s*\Z", reply[: on_own_line.start(1)], re.IGNORECASE)
        return doctype.start() if doctype else on_own_line.start(1)
    anywhere = _START.search(reply)
    return anywhere.start() if anywhere else None


def _end_of(html: str) -> int | None:
    closing = _END.search(_tags_only(html))
    return closing.end() if closing else None


def _find_tag(html: str, name: str) -> re.Match[str] | None:
    return next(_tags(html, name), None)


def _tags(html: str, name: str) -> Iterator[re.Match[str]]:
    """`name` is a regular expression."""
    return re.finditer(f"<{name}{_ATTRIBUTES}>", _tags_only(html), re.IGNORECASE)


def _tags_only(html: str) -> str:
    """The same text at the same offsets, with comments, scripts and styles blanked."""
    return _OPAQUE.sub(lambda match: "\0" * len(match[0]), html)


# What may precede an added tag: Jekyll's front matter, and markup that loads and forbids nothing.
_PREAMBLE = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:---\r?\n(?:.*?\n)??---\r?\n)?"
    rb"(?:\s*(?:<!--.*?-->|<\?xml[^<>]*>|<title>[^<]*</title>"
    rb"|<(?:!doctype|html|head|meta)(?![\w-])(?![^<>]*content-security-policy)"
    rb"""(?:"[^"]*"|'[^']*'|[^<>"'])*>))*""",
    re.IGNORECASE | re.DOTALL,
)


def before_any_script(page: bytes, tag: bytes) -> bytes:
    """The page with an ASCII tag that runs before its own code. One in UTF-16 is left as it is."""
    if page.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return page
    preamble = _PREAMBLE.match(page)
    at = preamble.end() if preamble else 0
    return page[:at] + tag + page[at:]
