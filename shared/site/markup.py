"""Take a page out of a model's reply, and give it what every page must have."""

import re
from html import escape

from selectolax.lexbor import LexborHTMLParser

from shared.site.paths import HUB, THEME, link, page_path, thumbnail_path
from shared.site.plan import Plan

VIEWPORT = '<meta name="viewport" content="width=device-width, initial-scale=1">'
_START = re.compile(r"<!doctype\s+html|<html[\s>]", re.IGNORECASE)
_START_OF_LINE = re.compile(rf"(?:^|```\w*)[ \t]*({_START.pattern})", re.IGNORECASE | re.MULTILINE)
# Tags mean nothing inside these, and one left open runs to the end of the text.
_OPAQUE = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|textarea)\b.*?(?:</\1\s*>|\Z)", re.IGNORECASE | re.DOTALL
)
_ATTRIBUTES = r"""(?:\s(?:"[^"]*"|'[^']*'|[^>"'])*)?"""
_PREVIEW_TAG = re.compile(
    rf"""\n?[ \t]*<meta(?=[^>]*\b(?:property|name)=["']?(?:og|twitter):){_ATTRIBUTES}>""",
    re.IGNORECASE,
)


def _tags_only(html: str) -> str:
    """The same text at the same offsets, with comments, scripts and styles blanked."""
    return _OPAQUE.sub(lambda match: "\0" * len(match[0]), html)


def _find_tag(html: str, name: str) -> re.Match[str] | None:
    return re.search(f"<{name}{_ATTRIBUTES}>", _tags_only(html), re.IGNORECASE)


def _end_of(html: str) -> int | None:
    """The closing tag follows another tag or opens its line. In a sentence it is only talk."""
    closing = re.search(r"(?:[>\0]|^)\s*</html\s*>", _tags_only(html), re.IGNORECASE | re.MULTILINE)
    return closing.end() if closing else None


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
    # One who opens the body would close it, and nobody leaves a <div> or a tag half done.
    opened, closed = (len(re.findall(rf"<{end}div\b", tags, re.IGNORECASE)) for end in ("", "/"))
    return bool(_find_tag(html, "body") or opened > closed or re.search(r"<[^>]*\Z", tags))


def page_in(reply: str) -> str | None:
    """The document in a reply, without fences or talk around it. It may be cut off.

    Of several, such as a sketch and then the real thing, it is the longest.
    """
    pages = []
    while (start := _start_of(reply)) is not None:
        html = reply[start:]
        end = _end_of(html)
        pages.append(html[:end] + "\n" if end else html)
        reply = html[end:] if end else ""
    return max(pages, key=len, default=None)


def _start_of(reply: str) -> int | None:
    if on_own_line := _START_OF_LINE.search(reply):
        # The doctype may follow a word of greeting, on the line above.
        doctype = re.search(r"<!doctype[^<>]*>\s*\Z", reply[: on_own_line.start(1)], re.IGNORECASE)
        return doctype.start() if doctype else on_own_line.start(1)
    anywhere = _START.search(reply)
    return anywhere.start() if anywhere else None


def dress(html: str, plan: Plan, slug: str, site_url: str) -> str:
    """Add the viewport, theme and home link if they are missing, and the link-preview tags.

    The text is spliced rather than parsed and printed, so every other byte stays as written.
    """
    for tag in reversed(list(_PREVIEW_TAG.finditer(_tags_only(html)))):
        html = html[: tag.start()] + html[tag.end() :]
    page = LexborHTMLParser(html)

    head = []
    if not page.css_first("meta[charset]"):
        head.append('<meta charset="utf-8">')
    if not page.css_first('meta[name="viewport" i]'):
        head.append(VIEWPORT)
    if not page.css_first("head title"):
        head.append(f"<title>{escape(plan.title)}</title>")
    if THEME not in html:
        head.append(theme_tag("../"))
    preview = {
        "type": "website",
        "title": plan.title,
        "description": plan.description,
        "url": link(site_url, page_path(slug)),
        "image": link(site_url, thumbnail_path(slug)),
    }
    head += [
        f'<meta property="og:{key}" content="{escape(text)}">' for key, text in preview.items()
    ]

    if not page.css_first('a[href^="../index.html"], a[href="../"], a[href=".."], a.home-link'):
        html = with_home_link(html, "../")
    return with_head_tags(html, head)


def theme_tag(up: str) -> str:
    return f'<link rel="stylesheet" href="{up}{THEME}">'


def with_home_link(html: str, up: str) -> str:
    home = f'<a class="home-link" href="{up}{HUB}">← Home</a>'
    return _insert_after(html, ("body", "/head"), [home])


def with_head_tags(html: str, tags: list[str]) -> str:
    # The charset must stay within the first kilobyte, so new tags go after it.
    return _insert_after(html, (r"meta(?=\s+charset)", "head", "html", "!doctype"), tags)


def with_viewport(html: str) -> str:
    """In place of any that is there."""
    if old := _find_tag(html, r"""meta(?=[^>]*\bname=["']?viewport)"""):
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
