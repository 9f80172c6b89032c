"""Faults that players report, in pages that have their own loop and listeners."""

import pytest

from services.debug_worker.repair.removal import why_refused
from shared.site.findings import Finding, Severity, blocking
from tests.support.checking import PAGE, Site, check, faults
from tests.support.pages import page, player_report

BOARD = (
    '<p>Score <b id="score">0</b></p><canvas id="c" width="300" height="300"></canvas>'
    '<button id="go">Start</button><p id="over" hidden>Game over</p>'
)
GAME = """
const pen = c.getContext("2d");
let on = false, x = 150, rock = 0, points = 0, last = 0, owed = 0, id = 0;
const keys = {};
function end() { on = false; over.hidden = go.hidden = false; }
function draw() {
  pen.clearRect(0, 0, 300, 300);
  pen.fillStyle = "red"; pen.fillRect(x, 280, 20, 20);
  pen.fillStyle = "gray"; pen.fillRect(40, rock, 20, 20);
  score.textContent = Math.floor(points);
  %(draw)s
}
function update(dt) { %(update)s; if (rock > 280) end(); }
function frame(now) {
  const dt = Math.min((now - last) / 1000, 0.05);
  last = now;
  %(step)s
  draw();
  %(next)s
}
go.onclick = () => { on = over.hidden = true; x = 150; rock = points = 0; %(start)s };
%(setup)s
"""
SOUND = {
    "draw": "",
    "update": "rock += 90 * dt",
    "step": "if (on) update(dt);",
    "next": "requestAnimationFrame(frame);",
    "start": "go.hidden = true;",
    "setup": "c.onclick = (e) => x = e.offsetX; requestAnimationFrame(frame);",
}
RUN = "requestAnimationFrame(frame);"
ARROWS = "onkeydown = onkeyup = (e) => keys[e.key] = e.type === 'keydown';"
HOP = "addEventListener('keydown', (e) => { if (e.key === ' ' && on) { points++; %s } });"
CLOUDS = (
    "pen.fillStyle = 'white'; owed++; for (const y of [9, 60]) pen.fillRect(owed % 300, y, 30, 30);"
)


def game(**parts):
    return page(BOARD, GAME % (SOUND | parts))


def also(script):
    return SOUND["setup"] + script


BROKEN = {
    "a rock falls by the frame": ("SPEED_DEPENDS_ON_SCREEN", game(update="rock += 1.5")),
    "a score counts frames": ("SPEED_DEPENDS_ON_SCREEN", game(update="points += 0.1")),
    "the player moves by the frame": (
        "SPEED_DEPENDS_ON_SCREEN",
        game(update="rock += 90 * dt; if (keys['Arrow' + 'Right']) x += 3", setup=also(ARROWS)),
    ),
    "an element moves by the frame": (
        "SPEED_DEPENDS_ON_SCREEN",
        game(update="rock += 1.5; go.hidden = true; b.style.top = rock + 'px'")
        .replace("pen.fillRect(40, rock, 20, 20);", "")
        .replace("<canvas", '<i id="b" style="position: absolute">Rock</i><canvas'),
    ),
    "touchstart and click": ("TAP_ACTS_TWICE", player_report("tap-twice.bad")),
    "pointerdown and mousedown on a canvas": (
        "TAP_ACTS_TWICE",
        game(setup=RUN + "c.onpointerdown = c.onmousedown = () => x -= 10;"),
    ),
    "pointerdown is cancelled, which stops no click": (
        "TAP_ACTS_TWICE",
        game(setup=RUN + "c.onpointerdown = c.onclick = (e) => { e.preventDefault(); points++ };"),
    ),
    "space restarts": ("KEY_PRESSES_BUTTON", game(start="", setup=also(HOP % ""))),
    "another interval": ("RESTART_DOUBLES", player_report("restart-doubles.bad")),
    "another interval of a closure": (
        "RESTART_DOUBLES",
        game(start="go.hidden = true; setInterval(() => on && points++, 500);"),
    ),
    "another animation loop": (
        "RESTART_DOUBLES",
        game(start="go.hidden = true;" + RUN, setup="c.onclick = () => x++; draw();"),
    ),
    "another listener": ("RESTART_DOUBLES", game(start="go.hidden = true;" + HOP % "")),
    "clear": ("SHARED_STORAGE", game(start="localStorage.clear();")),
    "every key removed": (
        "SHARED_STORAGE",
        game(start="Object.keys(localStorage).forEach((key) => localStorage.removeItem(key));"),
    ),
}
WORKING = {
    "elapsed time": game(update="rock += 90 * dt; points += 6 * dt"),
    "a fixed step": game(
        update="rock += 1.5; points += 0.1",
        step="for (owed += dt; owed > 1 / 60; owed -= 1 / 60) if (on) update();",
    ),
    "a cancelled touch": game(
        setup=RUN + "c.ontouchstart = c.onclick = (e) => { e.preventDefault(); points++ };"
    ),
    "two events that set the same value": game(
        setup=RUN + "c.ontouchstart = c.onmousedown = () => x = 10;"
    ),
    "a click that needs its touch": game(
        setup=RUN + "let at; c.onpointerdown = (e) => at = e; c.onclick = () => x = at.offsetX;"
    ),
    "space is cancelled": game(start="", setup=also(HOP % "e.preventDefault()")),
    "space is not used": game(start="", setup=also(ARROWS)),
    "a loop that ends with its game": game(
        next="if (on)" + RUN,
        start="go.hidden = true;" + RUN,
        setup="c.onclick = () => x++; draw();",
    ),
    "a listener that is harmless twice": game(
        start="go.hidden = true; addEventListener('keydown', (e) => { x = e.keyCode });"
    ),
    "a stopwatch for each press": page(
        '<button id="go">Start a timer</button>',
        "go.onclick = () => { const p = document.createElement('p'); document.body.append(p);"
        " let n = 0; setInterval(() => p.textContent = ++n, 1000); };",
    ),
    **{
        name: player_report(name)
        for name in (
            *("frame-rate.bad", "shared-storage.bad", "space-restarts.bad"),
            *("restart-doubles.good", "tap-twice.good", "frame-rate.good", "shared-storage.good"),
        )
    },
}


@pytest.mark.parametrize("name", BROKEN)
def test_the_fault_is_found(checker, name):
    code, html = BROKEN[name]
    [finding] = blocking(check(checker, html).findings)
    assert (finding.code, finding.severity) == (code, Severity.BROKEN)


@pytest.mark.parametrize("name", WORKING)
def test_a_page_that_is_sound_or_that_the_kit_makes_so_is_not_blocked(checker, name):
    assert faults(checker, WORKING[name]) == set()


def test_faster_scenery_and_a_common_key_are_only_hints(checker):
    html = game(draw=CLOUDS, start="go.hidden = true; localStorage.setItem('best', 1);")
    findings = check(checker, html).findings

    assert not blocking(findings)
    assert {"SPEED_DEPENDS_ON_SCREEN", "SHARED_STORAGE"} <= {finding.code for finding in findings}


@pytest.mark.parametrize(
    ("name", "repaired"),
    [
        ("a rock falls by the frame", game()),
        ("touchstart and click", player_report("tap-twice.good")),
        ("space restarts", game(start="go.blur();", setup=also(HOP % ""))),
        ("another interval", player_report("restart-doubles.good")),
        ("clear", game(start="localStorage.removeItem('page-best');")),
    ],
    ids=lambda value: value[:30],
)
def test_the_repair_is_not_taken_for_silencing(name, repaired):
    code, html = BROKEN[name]
    finding = Finding(code=code, severity=Severity.BROKEN, message="", file=PAGE)
    assert why_refused([finding], Site({PAGE: html}), {PAGE: repaired.encode()}) is None
