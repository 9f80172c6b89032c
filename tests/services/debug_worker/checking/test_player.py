"""Faults that show only after a while, and steps that the Architect wrote."""

import pytest

from shared.site.findings import blocking
from tests.support.checking import button, check, faults
from tests.support.pages import COUNTER, page
from tests.support.phaser import phaser_script

GAME = """
const pen = c.getContext("2d");
let left = 0, rounds = 0;
function start() { rounds += 1; left = 60 * 90; again.hidden = go.hidden = true; RESTART }
(function frame() {
  requestAnimationFrame(frame);
  pen.clearRect(0, 0, 60, 9);
  pen.fillRect(left % 50, 0, 9, 9);
  if (left && !--left) { again.hidden = false; OVER }
})();
"""
BOARD = (
    '<canvas id="c"></canvas><button id="go" onclick="start()">Start</button>'
    '<button id="again" onclick="start()" hidden>Play again</button>'
)


def game(over="", restart=""):
    return page(BOARD, GAME.replace("OVER", over).replace("RESTART", restart))


def test_a_game_is_played_to_its_end_and_started_again(checker):
    assert faults(checker, game()) == set()
    [over] = blocking(check(checker, game(over="pen.best.save();")).findings)
    assert over.steps[0] == "tap “Start”" and over.steps[-1].startswith("wait ")
    [restart] = blocking(check(checker, game(restart="if (rounds > 1) pen.old.clear();")).findings)
    assert restart.steps[-1] == "tap “Play again”"


LATE = {
    "a long timer": page(button("Start", "setTimeout(() => this.a.b, 25 * 60_000)")),
    "many taps": page(button("Dig", "if ((this.title = ++dug) > 100) this.a.b"), "let dug = 0;"),
    "the end of an animation": page(
        '<style>@keyframes in { to { opacity: 0.5 } }</style><h1 style="animation: in 9s">Hi</h1>',
        "addEventListener('animationend', (e) => e.a.b);",
    ),
    "scrolling": page(
        '<p style="height: 3000px">Hi</p><p id="end">End</p>',
        "new IntersectionObserver(([e]) => e.isIntersecting && e.a.b).observe(end);",
    ),
    "a second visit": page(
        button("Save", "localStorage.best = 1"), "if (localStorage.best) localStorage.best.a.b;"
    ),
    "a mouse on a wide screen": page("<h1>Hi</h1>", "if (innerWidth > 900) onresize.a.b;"),
    "a fetched file": page("<h1>Hi</h1>", "fetch('../stars.js').then((r) => r.a.b);"),
}


@pytest.mark.parametrize("name", LATE)
def test_an_error_is_met_however_late(checker, name):
    [finding] = blocking(check(checker, LATE[name]).findings)
    assert "Cannot read properties of" in finding.message


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("showTrophy();", "showTrophy is not defined"),
        ("best = 9;", "Assignment to constant variable"),
        ("document.getElementById('trophy').remove();", "no element has id 'trophy'"),
    ],
)
def test_code_that_only_a_winner_would_reach_is_read(checker, line, message):
    html = page(
        button("Dig", "dig()"), f"const best = 0;\nfunction dig() {{\nif (best > 1e6) {line}\n}}"
    )
    [finding] = blocking(check(checker, html).findings)
    assert message in finding.message and line in html.split("\n")[finding.line - 1]


def test_chance_and_time_are_the_same_on_every_run(checker):
    html = page(
        button("Roll", "rolls.push(Math.random(), Math.round(performance.now()))"),
        "const rolls = []; setTimeout(() => { throw Error(rolls.slice(-4)); }, 4000);",
    )
    first, second = (check(checker, html).findings for _ in range(2))
    assert first == second and first[0].message.count(",") == 3


def test_an_error_in_a_helper_is_laid_at_the_line_that_called_it(checker):
    html = page('<h1>Hi</h1><script src="../help.js"></script>', "// Here:\nhelp(null);")
    [finding] = check(checker, html, files={"help.js": "function help(it) { it.a; }"}).findings
    assert (finding.file, html.split("\n")[finding.line - 1]) == ("src/page.html", "help(null);")


def test_what_phaser_only_warns_of_is_broken(checker):
    scene = """
      new Phaser.Game({ type: Phaser.CANVAS, width: 200, height: 200, scene: { create() {
        this.add.text(0, 0, "Hi");
        this.add.sprite(9, 9, "hero").play("run");
        this.scene.start("Shop");
        this.sound.play("ding");
      } } });
    """
    html = page('<script src="phaser.min.js"></script>', scene)
    files = {"src/phaser.min.js": phaser_script()}
    found = {f.message: f for f in blocking(check(checker, html, files=files).findings)}
    assert {
        "Texture 'hero' not found",
        "Animation 'run' not found",
        "Audio 'ding' not found",
    } <= set(found)
    assert '"hero"' in html.split("\n")[found["Texture 'hero' not found"].line - 1]
    quiet = html.replace('this.sound.play("ding");', "")
    assert "SCENE_NOT_FOUND" in faults(checker, quiet, files=files)


SPLIT = page(
    '<label>Bill <input id="bill" type="number"></label><button id="go">Split it</button>'
    '<p>Each: <b id="each"></b></p><canvas id="c"></canvas>',
    "go.onclick = () => "
    "setTimeout(() => each.textContent = '$' + (bill.value / 4).toFixed(2), 900);"
    "onkeydown = (e) => c.getContext('2d').fillText('Key: ' + e.key, 9, 9);",
)


def test_acceptance_steps_are_followed_on_a_fresh_page_each(checker):
    scenarios = [
        "type 80 into Bill; tap Split it; each shows 20",
        "press up; the key shows ArrowUp",
        "tap Split; the page shows $0.00",
    ]
    assert faults(checker, SPLIT, scenarios=scenarios) == set()


@pytest.mark.parametrize(
    ("scenario", "instead"),
    [
        ("tap One more 10 times; seen shows 0", "it shows “Seen: 10”"),
        ("tap Begin; seen shows 0", "there is no control called “Begin”"),
    ],
)
def test_a_page_that_does_not_do_what_was_planned_is_broken(checker, scenario, instead):
    [finding] = check(checker, COUNTER, scenarios=[scenario]).findings
    assert (finding.code, finding.severity) == ("ACCEPTANCE_FAILED", "broken")
    assert finding.message.endswith(instead)
