from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from services.debug_worker.checking.checker import Checker
from services.debug_worker.checking.libraries import Libraries
from services.pipeline_worker.architect import read_plan
from services.pipeline_worker.builder import shell_for
from shared.site.findings import blocking, score
from shared.site.limits import MAX_PAGE_BYTES
from shared.site.plan import Pattern
from tests.support.checking import PAGE, Site, button, check, faults
from tests.support.pages import BROKEN_COUNTER, COUNTER, NEEDS_LIBRARY, page

TEXT = "<h1>Waves</h1>"
# The least that a visitor would notice.
BUZZ = "navigator.vibrate(9)"
DPAD = "".join(button(arrow, BUZZ) for arrow in "▲▼◀▶")
COVER = '<div style="position: fixed; inset: 0"></div>'
FAULTY = {
    "SYNTAX_ERROR": page(TEXT, "let a = ;"),
    "JS_ERROR": page(
        '<canvas id="c"></canvas>', 'c.getContext("2d").fillRect(0, 0, 9, 9);'
    ).replace("</script>", "onkeydown = () => missing();</script>"),
    "UNHANDLED_REJECTION": page(TEXT, "(async () => missing())();"),
    "CUT_OFF": COUNTER[: COUNTER.index("</body>")],
    "MARKDOWN_FENCE": page(TEXT + "```"),
    "MISSING_FILE": page(TEXT + '<script src="../Stars.js"></script>'),
    "DEAD_LINK": page('<a href="/index.html">Root-absolute</a>'),
    "HOST_NOT_ALLOWED": page(TEXT + '<script src="https://elsewhere.invalid/a.js"></script>'),
    "BLANK_PAGE": page(),
    "BLANK_CANVAS": page(TEXT + "<canvas></canvas>"),
    "BAD_VALUE": page(button("Add", "this.textContent = 'Sum: ' + (1 + undefined)")),
    "DEAD_CONTROL": page('<button>Roll</button><script src="../page-sound.js"></script>'),
    "COVERED_CONTROL": page(button("Start", BUZZ) + COVER),
    "OUTSIDE_MEDIA": page('<img src="https://elsewhere.invalid/pie.jpg" width="90" height="90">'),
    "MISSING_VIEWPORT": page(TEXT).replace('name="viewport"', 'name="other"'),
    "MISSING_THEME": page(TEXT).replace("page-theme.css", "page-kit.css"),
    "MISSING_HOME_LINK": page(TEXT).replace('href="../index.html"', ""),
    "SIDEWAYS_SCROLL": page('<p style="width: 900px">Wide</p>'),
    "MISSING_DPAD": page(
        '<canvas id="c"></canvas>',
        'c.getContext("2d").fillRect(0, 0, 9, 9);'
        'onkeydown = (e) => c.title = {ArrowLeft: "<", ArrowRight: ">"}[e.key];',
    ),
    "OFF_SCREEN": page(
        button("Roll", BUZZ) + '<div style="height: 400px"></div>'
        "<style>html, body { height: 100%; overflow: hidden }"
        "@media (max-width: 500px) { p { margin-top: 600px } }"
        f"</style><p>{button('Hold', BUZZ)}</p>"
    ),
}
WORKING = {
    "delegation": page(
        "<button>Roll</button>", "document.addEventListener('click', (e) => (e.target.title = 6));"
    ),
    "a form": page(
        "<form><input required><button>Add</button></form>",
        "onsubmit = (e) => (e.preventDefault(), e.target.append(6));",
    ),
    "confetti for later": page(TEXT + '<canvas style="pointer-events: none"></canvas>'),
    "a touch sketch pad": page(
        '<canvas id="c"></canvas>', 'c.ontouchmove = () => c.getContext("2d").fillRect(0, 0, 9, 9);'
    ),
    "a closed panel": page(
        button("Roll", BUZZ)
        + f'<div style="height: 0; overflow: clip">{button("Play again", BUZZ)}</div>'
    ),
    "arrows that are no D-pad": page(
        "".join(button(label, BUZZ) for label in ("◀ Prev", "Next ▶", "Vote up", "Vote down"))
    ),
    "sharing": page(button("Share", "navigator.share({title: 'Waves'})")),
    "restart by reload": page(button("Play again", "location.reload()")),
    "dialogs": page(button("Name", "alert(prompt('Who?').length); confirm('Sure?')")),
    "a page about NaN": page(
        "<p>0 / 0 is NaN.</p><b>undefined</b>" + button("Try", "this.append(': ' + 0 / 0)")
    ),
    "clipboard": page(button("Copy", "navigator.clipboard.writeText('hi')")),
    "going home": page(button("Leave", "location.href = '../index.html'")),
    "going back": page(button("Back", "history.back()")),
    "a splash screen": page(
        button("Start", BUZZ) + '<div id="s" style="position: fixed; inset: 0">Loading</div>',
        "setTimeout(() => s.remove(), 6000);",
    ),
    "an overlay that CSS fades away": page(
        button("Start", BUZZ) + "<style>@keyframes go { to { visibility: hidden } }</style>"
        '<div style="position: fixed; inset: 0; animation: go 3s forwards"></div>'
    ),
    "a menu made of CSS": page(
        "<style>ul { display: none } button:focus + ul { display: block }</style>"
        "<button>Menu</button><ul><li>Tea</ul>"
    ),
    "a drawer": page(
        button("Roll", BUZZ)
        + f'<nav style="position: fixed; left: -300px">{button("Start", BUZZ)}</nav>'
    ),
    "tap anywhere": page(
        "<button id=b>Start</button>",
        "document.body.onclick = () => (b.hidden = true, b.nextSibling.data = 'Go');",
    ),
    "globals with the probe's names": page(
        button("Roll", BUZZ), "class Map {} function Set() {} let scrollTo, Event, Math = 1;"
    ),
    "a busy wait": page(
        button("Wait", "for (const t = Date.now(); Date.now() < t + 300; ); alert(6)")
    ),
    "a question asked until it is answered": page(button("Go", "while (prompt('?') !== 'tea');")),
    "optional tags left out": page(TEXT).replace("</html>", ""),
    "a picture with a stand-in": page(TEXT + '<img src="no.png" onerror="this.remove()">'),
    "0 divided by 0 on a keypad": page(
        "<p id=o>0</p>" + "".join(button(key, "hit(this.textContent)") for key in "072+/="),
        "let sum = ''; function hit(key) { if (key !== '=') return sum += key;"
        "try { o.textContent = sum.includes('/') ? 0 / 0 : 9; } finally { sum = ''; } }",
    ),
    "an else for the last button": page(
        "<p id=p><button data-go=left>L</button><button data-go=down>D</button>"
        "<button data-go=right>R</button></p>",
        "p.onclick = ({ target: { dataset: { go } } }) =>"
        "alert(go === 'left' ? 1 : go === 'down' ? 2 : 3);",
    ),
    "a field that says what it wants": page(
        '<input id=t placeholder="HH:MM">' + button("Go", "this.append(t.value.split(':')[1] * 1)")
    ),
    "a star map": page(
        '<canvas id="starmap"></canvas>', 'starmap.getContext("2d").fillRect(0, 0, 9, 9);'
    ),
    "a leftover that nothing calls": page(TEXT, "function old() { gone(); }"),
    "a name that is tested first": page(
        TEXT, "onblur = () => typeof gtag === 'function' && gtag(window.foo ?? foo);"
    ),
    "a popup": page(button("Share", "window.open('https://elsewhere.invalid/')")),
}


@pytest.mark.parametrize("code", FAULTY)
def test_each_fault_is_found_and_nothing_else(checker, code):
    assert faults(checker, FAULTY[code]) == {code}


@pytest.mark.parametrize("name", WORKING)
def test_working_pages_pass(checker, name):
    assert faults(checker, WORKING[name]) == set()


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (
            button("Left", BUZZ)
            + '<div style="position: fixed; inset: 0; background: #000">'
            + button("Start", "this.parentNode.className = 'hidden'")
            + "</div>",
            "COVERED_CONTROL",
        ),
        ("<!-- NaN -->" + button("Add", "this.textContent = isNaN(1) + 0 / 0"), "BAD_VALUE"),
        ("<form onsubmit='this.a.b'><input name=matches><button>Add</button></form>", "JS_ERROR"),
        (TEXT + "<script>location.reload()</script>", "HANG"),
    ],
)
def test_a_fault_is_found_in_disguise(checker, body, code):
    assert code in faults(checker, page(body))


def test_a_page_that_a_button_wipes_is_blank(checker):
    assert faults(checker, page(button("Go", "document.open()"))) == {"BLANK_PAGE"}


def test_a_form_that_nothing_listens_to_is_dead(checker):
    assert faults(checker, page("<form><input><button>Add</button></form>")) == {"DEAD_CONTROL"}


@pytest.mark.parametrize("label", ["New Game", "Los!"])
def test_a_game_is_played_whatever_its_start_button_says(checker, label):
    plan = read_plan({"title": "Maze", "interactionPattern": "directional-movement"})
    game = shell_for(plan).replace(">Start<", f">{label}<")
    game = game.replace("</body>", "<script>Kit.onDirection(() => move());</script></body>")
    assert "JS_ERROR" in faults(checker, game, plan.pattern)


@pytest.mark.parametrize(
    ("body", "pattern", "codes"),
    [
        (TEXT, Pattern.DIRECTIONAL_MOVEMENT, {"MISSING_DPAD"}),
        (DPAD, Pattern.HYBRID_CONTROLS, set()),
        (DPAD, Pattern.DIRECT_TOUCH, {"UNWANTED_DPAD"}),
        (TEXT, Pattern.DIRECT_TOUCH, {"MISSING_TOUCH_HANDLERS"}),
        (DPAD, Pattern.PASSIVE_SCROLL, {"UNWANTED_GAME_CONTROLS"}),
    ],
)
def test_controls_have_to_suit_the_pattern(checker, body, pattern, codes):
    assert faults(checker, page(body), pattern) == codes


@pytest.mark.parametrize(
    ("body", "script"),
    [
        (button("Roll", "roll"), "function roll() { document.title = 6; }"),
        ("<button id=b>Roll</button>", "b.addEventListener('click', () => { /* later */ });"),
        ("<button>Roll</button>", "onclick = (e) => e.target.closest('.die')?.remove();"),
        (
            "<p id=p><button data-do=hold>Hold</button><button data-do=fold>Fold</button>"
            "<button data-do=roll>Roll</button></p>",
            "p.onclick = (e) => ['hold', 'fold'].includes(e.target.dataset.do) && p.title++;",
        ),
        ("<button>Roll</button><p id=m>", "onclick = (e) => { if (e.target === m) m.remove(); };"),
        ("<style>button:hover::before { content: '>' }</style><button>Roll</button>", ""),
        ("<div role=button>Roll</div>", ""),
        ("<form id=f><input><button>Roll</button></form>", "f.onsubmit = () => f.append(6);"),
        # A touch that is cancelled never becomes a click.
        (f"<p id=p>{button('Roll', BUZZ)}</p>", "p.ontouchstart = (e) => e.preventDefault();"),
        ("<label>Roll <input type=range id=loudness></label>", ""),
    ],
)
def test_a_control_that_only_looks_wired_is_dead(checker, body, script):
    [finding] = blocking(check(checker, page(body, script)).findings)
    assert finding.message == "These controls are wired to nothing: “Roll”"
    assert finding.controls == ("Roll",)


def test_advice_costs_a_few_points_and_a_fault_costs_half(checker):
    tiny = (
        '<button onclick="alert(6)" style="all: unset; color: #666; background: #111">Roll</button>'
    )
    findings = check(
        checker,
        page(tiny + '<img src="../a.svg" width=9 height=9>'),
        files={"a.svg": "<svg xmlns='http://www.w3.org/2000/svg'/>"},
    ).findings
    assert {f.code for f in findings} == {"SMALL_TARGET", "LOW_CONTRAST", "MISSING_ALT"}
    assert (blocking(findings), score(findings)) == ([], 94)
    assert score(check(checker, BROKEN_COUNTER).findings) == 49


def test_an_error_behind_a_control_comes_with_its_line_and_steps(checker):
    report = check(checker, BROKEN_COUNTER)
    [finding] = report.findings
    assert finding.message == "ReferenceError: wavez is not defined"
    assert "wavez" in BROKEN_COUNTER.split("\n")[finding.line - 1]
    assert (finding.file, finding.steps) == ("src/page.html", ("tap “One more”",))
    assert report.screenshot.startswith(b"\xff\xd8")
    assert {"page-theme.css", "index.html"} <= report.touched


def test_controls_that_appear_after_start_are_pressed_too(checker):
    body = (
        button("Start", "game.hidden = false") + f'<p id="game" hidden>{button("Hit", "x()")}</p>'
    )
    assert check(checker, page(body)).findings[0].steps == ("tap “Start”", "tap “Hit”")


def test_a_library_that_the_network_kept_away_is_not_held_against_the_page(checker):
    report = check(checker, NEEDS_LIBRARY)
    assert report.untested and blocking(report.findings) == []


def test_allowed_libraries_are_fetched_once_and_missing_ones_are_faults(chromium):
    asked = []

    def cdn(request):
        asked.append(request.url.path)
        if "1.0.0" not in request.url.path:
            return httpx.Response(404)
        return httpx.Response(200, text="var Dice = {roll() {}};")

    online = Checker(chromium, Libraries(offline=False, transport=httpx.MockTransport(cdn)))
    try:
        assert [check(online, NEEDS_LIBRARY).findings for _ in range(2)] == [[], []]
        assert len(asked) == 1
        assert "MISSING_LIBRARY" in faults(online, NEEDS_LIBRARY.replace("1.0.0", "9.9.9"))
    finally:
        online.close()


def test_a_link_that_is_no_address_does_not_stop_the_check(checker):
    html = page(TEXT).replace("<body>", '<body><a href="http://[your-site/">Mine</a>')
    assert faults(checker, html) == set()


def test_a_label_that_is_cut_in_the_middle_of_an_emoji_is_still_reported(checker):
    [finding] = blocking(check(checker, page(f"<button>a{'🌊' * 30}</button>")).findings)
    assert finding.code == "DEAD_CONTROL" and "🌊".encode() in finding.message.encode()


def test_a_page_that_garbles_the_probes_replies_is_untested(checker):
    report = check(checker, page(TEXT, "Object.prototype.toJSON = () => 1;"))
    assert report.untested and [finding.code for finding in report.findings] == ["NOT_CHECKED"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [("a" * MAX_PAGE_BYTES, "a page may be 2,000,000"), ("<div>" * 300_000, "nested more than")],
    ids=["long", "deep"],
)
def test_a_page_that_is_too_large_is_refused_unplayed(checker, body, cause):
    report = check(checker, page(body))
    [finding] = report.findings
    assert (finding.code, finding.severity, report.untested) == ("TOO_LARGE", "broken", True)
    assert cause in finding.message


def test_a_file_that_cannot_be_read_gives_no_verdict_and_spoils_no_other_check(checker):
    class Unreadable(Site):
        def read(self, path):
            if path == "src/late.js":
                raise ConnectionError("the database has gone")
            return self.get(path)

    site = Unreadable({PAGE: page(TEXT + '<script src="late.js"></script>'), "src/late.js": ""})
    with ThreadPoolExecutor() as pool:
        other = pool.submit(faults, checker, COUNTER)
        with pytest.raises(ConnectionError):
            checker.check(site, PAGE)
    assert other.result() == set()
