"""A checker that answers for the tests' few standard pages without a browser.

Any other page is played in Chromium. `tests/services/debug_worker/checking/test_scripted.py`
holds every scripted report to the one that Chromium gives.
"""

import hashlib
import io
import posixpath
import re
from typing import NamedTuple

from PIL import Image

from services.debug_worker.checking.checker import Report
from services.git_publisher.starter_files import STARTER
from shared.site.findings import Finding, Severity
from shared.site.paths import HUB, THEME
from shared.site.plan import Pattern
from shared.site.views import View
from tests.support.pages import BROKEN_COUNTER, COUNTER, page

SCREENSHOT_SIZE = (585, 1266)
FONTS = {f"fonts/courier-prime-latin-{weight}-normal.woff2" for weight in (400, 700)}

_BEFORE, _BETWEEN, _AFTER = map(re.escape, page("\0", "\0").split("\0"))
_PAGE = re.compile(f"{_BEFORE}(?P<body>.*?){_BETWEEN}(?P<script>.*){_AFTER}", re.DOTALL)
# The Builder adds these for link previews, and a browser does nothing with them.
_PREVIEW_TAG = re.compile(r'\n *<meta property="og:\w+" content="[^"<>]*">')
_COUNTING = COUNTER[COUNTER.index("<p>Seen") : COUNTER.index("\n<script>")]
# A heading, and markup that can neither run nor be too wide for a phone.
_WORDS = r"[A-Za-z0-9][\w.,:!]{0,14}(?: [\w.,:!]{1,15}){0,20}"
_HEADING = rf"<h1>{_WORDS}</h1>"
_TEXT = rf'<p>{_WORDS}</p>|<hr>|<a href="[a-z-]+\.html(?:#top)?">{_WORDS}</a>|\n'
_PLAIN = re.compile(rf"(?:{_TEXT})*{_HEADING}(?:{_TEXT})*", re.ASCII)


class Behaviour(NamedTuple):
    controls: str
    patterns: set
    used: list
    # The name that is not defined, which shows when the button is pressed.
    undefined: str | None = None


def _script_of(html):
    return _PAGE.fullmatch(html)["script"]


_TAPPED = (_COUNTING, {None, Pattern.DIRECT_TOUCH}, ["One more"])
BY_SCRIPT = {
    "": Behaviour("", {None}, []),
    _script_of(COUNTER): Behaviour(*_TAPPED),
    _script_of(BROKEN_COUNTER): Behaviour(*_TAPPED, undefined="wavez"),
}


class ScriptedChecker:
    def __init__(self, browser):
        self._browser = browser

    def __getattr__(self, name):
        return getattr(self._browser, name)

    def check(self, files, path, pattern=None, stop=None, **options):
        report = None if options.get("scenarios") else scripted_report(files, path, pattern)
        return report or self._browser.check(files, path, pattern, stop, **options)

    def look(self, files, path, stop=None, scenario=""):
        """The views themselves are tested in `test_photographer.py`."""
        html = files.read(path).decode(errors="replace")
        text = "\n".join(re.findall(r"<(?:h1|p)>([^<]+)", html))
        return [View("a phone", _picture(html), text), View("a desktop", _picture(html))]


def scripted_report(files, path, pattern):
    """None for a page that only a browser can judge."""
    html = (files.read(path) or b"").decode(errors="replace")
    parts = (
        _PAGE.fullmatch(_PREVIEW_TAG.sub("", html)) if posixpath.dirname(path) == "src" else None
    )
    behaviour = parts and BY_SCRIPT.get(parts["script"])
    if not behaviour or pattern not in behaviour.patterns:
        return None
    body = parts["body"]
    text = body.removesuffix(behaviour.controls)
    if text + behaviour.controls != body or len(text) > 500 or not _PLAIN.fullmatch(text):
        return None
    linked = {f"src/{name}" for name in re.findall(r'href="([^"#]+)', text)}
    touched = {path, THEME, HUB, *FONTS, *linked}
    if any(name not in files for name in touched):
        return None
    if files.read(THEME) != (STARTER / THEME).read_bytes():
        return None
    return Report(
        findings=_errors(html, path, behaviour.undefined),
        screenshot=_picture(html),
        touched=touched,
        untested=False,
        used=list(behaviour.used),
    )


def _errors(html, path, undefined):
    if not undefined:
        return []
    error = Finding(
        code="JS_ERROR",
        severity=Severity.BROKEN,
        message=f"ReferenceError: {undefined} is not defined",
        file=path,
        line=html.count("\n", 0, html.rindex(undefined)) + 1,
        steps=("tap “One more”",),
        last_used="One more",
    )
    return [error]


def _picture(html):
    """One colour, which changes with the page as a real screenshot does."""
    colour, jpeg = tuple(hashlib.sha256(html.encode()).digest()[:3]), io.BytesIO()
    Image.new("RGB", SCREENSHOT_SIZE, colour).save(jpeg, "JPEG")
    return jpeg.getvalue()
