import socket

import httpx
import pytest

from services.debug_worker.checking.checker import Checker
from services.debug_worker.checking.libraries import Libraries
from services.git_publisher.starter_files import missing_files
from services.pipeline_worker.architect import read_plan
from services.pipeline_worker.builder import shell_for
from shared.site.findings import blocking
from shared.site.plan import Pattern
from tests.support.pages import BROKEN_COUNTER, COUNTER, NEEDS_LIBRARY, page


class Files(dict):
    read = dict.get


def check(checker, html, pattern=Pattern.DIRECT_TOUCH):
    site = Files(missing_files({}, bytes), **{"src/page.html": html.encode()})
    return checker.check(site, "src/page.html", pattern)


def faults(checker, html, pattern=Pattern.DIRECT_TOUCH):
    return {finding.code for finding in blocking(check(checker, html, pattern).findings)}


def button(label, action):
    return f'<button onclick="{action}">{label}</button>'


TEXT = "<h1>Waves</h1>"
DPAD = "".join(button(arrow, "void 0") for arrow in "▲▼◀▶")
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
    "COVERED_CONTROL": page(button("Start", "void 0") + COVER),
    "OUTSIDE_MEDIA": page('<img src="https://elsewhere.invalid/pie.jpg" width="90" height="90">'),
    "MISSING_VIEWPORT": page(TEXT).replace('name="viewport"', 'name="other"'),
    "MISSING_THEME": page(TEXT).replace("page-theme.css", "page-kit.css"),
    "MISSING_HOME_LINK": page(TEXT).replace('href="../index.html"', ""),
    "SIDEWAYS_SCROLL": page('<p style="width: 900px">Wide</p>'),
    "UNWANTED_DPAD": page(DPAD),
}
WORKING = {
    "delegation": page("<button>Roll</button>", "document.addEventListener('click', () => {});"),
    "a form": page("<form><input required><button>Add</button></form>", "onsubmit = () => false;"),
    "confetti for later": page(TEXT + '<canvas style="pointer-events: none"></canvas>'),
    "a touch sketch pad": page(
        '<canvas id="c"></canvas>', 'c.ontouchmove = () => c.getContext("2d").fillRect(0, 0, 9, 9);'
    ),
    "a closed panel": page(
        button("Roll", "void 0")
        + f'<div style="height: 0; overflow: clip">{button("Play again", "void 0")}</div>'
    ),
    "arrows that are no D-pad": page(
        "".join(button(label, "void 0") for label in ("◀ Prev", "Next ▶", "Vote up", "Vote down"))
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
    "a popup": page(button("Share", "window.open('https://elsewhere.invalid/')")),
}


@pytest.mark.parametrize("code", FAULTY)
def test_each_fault_is_found_and_nothing_else(checker, code):
    assert faults(checker, FAULTY[code]) == {code}


@pytest.mark.parametrize("name", WORKING)
def test_working_pages_pass(checker, name):
    assert faults(checker, WORKING[name]) == set()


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


def test_a_steered_game_needs_a_dpad(checker):
    assert faults(checker, page(TEXT), Pattern.DIRECTIONAL_MOVEMENT) == {"MISSING_DPAD"}
    assert faults(checker, page(DPAD), Pattern.HYBRID_CONTROLS) == set()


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


@pytest.mark.parametrize("html", [page(TEXT, "for (;;);"), page(button("Go", "for (;;);"))])
def test_a_hang_is_reported_and_the_next_page_is_checked(chromium, html):
    impatient = Checker(chromium, Libraries(offline=True), patience=2)
    try:
        assert faults(impatient, html) == {"HANG"}
        assert faults(impatient, COUNTER) == set()
    finally:
        impatient.close()


def test_a_page_reaches_no_local_port(checker):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        script = f"""
            fetch("http://{address}/").catch(() => {{}});
            new Image().src = "http://{address}/a.png";
            new WebSocket("ws://{address}/");
            new Worker(URL.createObjectURL(new Blob(['new WebSocket("ws://{address}/")'])));
        """
        leave = button(
            "Go", f"window.open('http://{address}/'); location.href = 'http://{address}/'"
        )
        report = check(checker, page(leave, script))
        assert "NOT_CHECKED" in {finding.code for finding in report.findings}
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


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
