"""Faults that raise no error, and the sound pages that resemble them."""

import json
from pathlib import Path

import pytest

from services.debug_worker.repair.removal import why_refused
from shared.site.findings import Finding, Severity, blocking
from tests.support.checking import PAGE, Site, button, check, faults
from tests.support.pages import page

LINES = Path(__file__).with_name("page_bodies.jsonl").read_text("utf-8").splitlines()
BODIES = {case["name"]: case for case in map(json.loads, LINES)}

FOG = "<p>The fog came in early, and the pier went quiet.</p>"
TITLE = "<h1>Waves</h1>"
CANVAS = '<canvas id="c" width="300" height="200"></canvas>'
PAINT = 'const x = c.getContext("2d"); x.fillStyle = "teal"; x.fillRect(0, 150, 300, 50);'
OBSERVE = """const watcher = new IntersectionObserver((seen) => seen.forEach((each) =>
  each.isIntersecting && each.target.classList.add("in")), { threshold: %s });
document.querySelectorAll("section").forEach((each) => watcher.observe(each));"""
REVEAL = "section { opacity: 0; transition: opacity 1s } section.in { opacity: 1 }"
SHEET = "position: fixed; inset: 0; background: #000d; padding: 90px"
BAR = "nav { position: fixed; inset: auto 0 0; height: 90px; background: #123 }"
COUNT = button("One more", "this.textContent += '!'")


def styled(css, body, script=""):
    return page(TITLE + body, script, f"<style>{css}</style>")


FAULTY = {
    "UNSEEN_CONTENT": {
        "pale on a pale gradient": styled("p { background: linear-gradient(#fff, #dde) }", FOG),
        "dark text far down": styled("b { color: #111 }", FOG * 30 + "<b>The answer</b>"),
        "typing in white on white": styled("input { background: #fff; color: #eee }", "<input>"),
        "a threshold that a tall section never meets": styled(
            REVEAL, f"<section>{FOG * 40}</section>", OBSERVE % 0.6
        ),
        "a fade that does not hold": styled(
            "p { opacity: 0; animation: up 0.3s } @keyframes up { to { opacity: 1 } }", FOG
        ),
        "a mistyped class": styled(
            "#r { display: none } #r.show { display: block }",
            button("Check", "r.classList.add('shown')") + "<p id=r>You are right</p>",
        ),
        "a panel that waits for another class": styled(
            "#q p { max-height: 0; overflow: hidden } #q.open p { max-height: 99px }",
            f"<div id=q>{button('Why', 'q.classList.add(`opened`)')}{FOG}</div>",
        ),
        "text under its own backdrop": styled(
            "div { position: relative } div::before { content: ''; position: absolute; inset: 0;"
            " background: #124 }",
            f"<div>{FOG}</div>",
        ),
        "display set on what is hidden": styled(
            "", button("Check", "r.style.display = 'block'") + "<p id=r hidden>You are right</p>"
        ),
        "a box of fixed height": styled(
            "div { height: 60px; overflow: hidden }", f"<div>{FOG * 3}</div>"
        ),
        "a dialog taller than the phone": styled(
            "div { position: fixed; inset: 0; background: #000 }", f"<div>{FOG * 20}</div>"
        ),
        "a score in the canvas's colour": styled(
            "", CANVAS, PAINT + 'x.fillStyle = "#000"; x.fillText("Score: 0", 9, 30);'
        ),
        "a score above the canvas": styled("", CANVAS, PAINT + 'x.fillText("Score: 0", 9, -2);'),
    },
    "OVERLAP": {
        "labels": styled(
            "b { position: absolute; top: 200px; left: 20px }", "<b>Score: 0</b><b>Lives: 3</b>"
        ),
        "buttons": styled(
            "button + button { margin-left: -60px }", COUNT + button("Fewer", "this.append('?')")
        ),
        "a bar over the last line": styled(BAR, FOG * 20 + "<nav>Chapter one</nav>"),
        "a backdrop in front": styled(
            "div { position: fixed; inset: 0; background: #124 }", FOG + "<div></div>"
        ),
    },
    "NOT_HIDDEN": {
        "an ending from the start": styled(
            f"#game-over {{ {SHEET} }}",
            FOG
            + "<div id=game-over><h2>Fin</h2>0 puntos"
            + f"{button('Otra vez', 'this.parentNode.remove()')}</div>",
        ),
        "a class with no rule": styled(
            "",
            button("Guess", "won.classList.remove('hidden')")
            + "<p id=won class=hidden>Well done</p>",
        ),
        "a class that loses": styled(
            ".off { display: none } #won { display: flex }",
            button("Guess", "won.classList.toggle('off')") + "<p id=won class=off>Well done</p>",
        ),
    },
    "STUCK_LOADING": {
        "in any language": styled(
            "", "<p id=o>読み込み中…</p>", "const show = () => (o.textContent = 1);"
        ),
        "a spinner": styled(
            "#spinner { width: 30px; height: 30px; border: solid; animation: turn 1s infinite }"
            "@keyframes turn { to { transform: rotate(1turn) } }",
            "<div id=spinner></div>" + COUNT,
            "onhashchange = () => spinner.remove();",
        ),
    },
    "EMPTY_PART": {
        "a list": styled("", "<ul id=list></ul>", "const draw = () => list.append('Tea');"),
    },
    "CAUGHT_ERROR": {
        "an apology": styled(
            "",
            button("Roll", "roll()") + "<p id=o></p>",
            "function roll() { try { o.dice.roll() } catch { o.textContent = 'Algo salió mal' } }",
        ),
    },
    "PLACEHOLDER": {
        "after a tap": styled("", button("Roll", "this.textContent = 'You rolled ${die}'")),
    },
    "LEAKED_SOURCE": {
        "styles": styled("", "<style></style>.card { color: red; margin: 0; }"),
        "markup": styled("", "<p id=o></p>", "o.textContent = 'You have <b>3</b> lives';"),
    },
    "BAD_VALUE": {
        "null": styled("", "<p id=o></p>", "o.append('Best: ' + localStorage.getItem('best'));")
    },
    "BAD_DATA": {"inline": styled("", '<script type="application/json">{"a": 1,}</script>')},
}
SOUND = {
    "ways of hiding text on purpose": styled(
        ".spoiler { color: #000; background: #000 } .spoiler:hover { color: #fff }"
        ".sr { position: absolute; width: 1px; overflow: hidden; clip: rect(0 0 0 0) }"
        ".short { width: 90px; overflow: hidden; white-space: nowrap; text-overflow: ellipsis }"
        ".shine { background: linear-gradient(red, tan) text; color: transparent }"
        ".slides { overflow: hidden } .slides div { display: flex } .slides p { flex: 0 0 100% }",
        "<p class=spoiler>The butler did it</p><p class=sr>Only for those who listen to it</p>"
        f"<div class=short>{'Long words ' * 9}</div><h2 class=shine>Golden Fang</h2>"
        f"<div class=slides><div>{FOG * 3}</div></div>"
        f"<details><summary>More</summary>{FOG}</details>",
    ),
    "sections that fade in": styled(REVEAL, f"<section>{FOG * 9}</section>" * 25, OBSERVE % 0.3),
    "read more": styled(
        "div { height: 40px; overflow: hidden } div.open { height: auto }",
        f"<div id=d>{FOG * 4}</div>" + button("More", "d.classList.toggle('open')"),
    ),
    "a message for the winner": styled(
        "p { opacity: 0 } p.won { opacity: 1 }",
        "<p id=o>You found every pair, well done</p>" + COUNT,
        "onhashchange = () => o.classList.add('won');",
    ),
    "a flip card and a watermark": styled(
        "div { position: relative; height: 90px } div * { position: absolute; margin: 0 }"
        "div p { backface-visibility: hidden } p + p { transform: rotateY(180deg) }"
        "i { font-size: 90px; color: #fff1 }",
        "<div><p>The question</p><p>An answer</p></div><div><i>One</i><b>First chapter</b></div>",
    ),
    "a bar with room left for it": styled(
        BAR + "body { padding-bottom: 99px }", FOG * 20 + "<nav>Chapter one</nav>"
    ),
    "a start sheet in Spanish": styled(
        f"#inicio {{ {SHEET} }}",
        COUNT + f"<div id=inicio><h2>Olas</h2>{button('Comenzar', 'inicio.remove()')}</div>",
    ),
    "a shaded title under a start sheet": styled(
        f"#s {{ {SHEET}; background: #000 }} h2 {{ color: #111; text-shadow: 0 0 2px #fff }}",
        f"<h2>Golden Fang</h2><div id=s>{button('Start', 's.remove()')}</div>",
    ),
    "a lesson": styled(
        "",
        "<p>Write {{name}} to greet someone.</p>"
        "<pre>const a = `${b}`; null.go();\n{{name}}</pre><p id=o></p>",
        "try { null.go() } catch (error) { o.textContent = error.message }",
    ),
    "a parody": styled(
        "", "<p>TypeError: reality is not a function</p><p>Loading your excuses...</p>"
    ),
    "loading that ends": styled(
        "",
        "<p id=loading>Loading…</p>",
        "setTimeout(() => (loading.textContent = 'Tide: low'), 9000);",
    ),
}


@pytest.mark.parametrize("name", BODIES)
def test_a_body_is_blocked_only_if_it_is_broken(checker, name):
    case = BODIES[name]
    files = {f"src/{path}": text for path, text in case.get("files", {}).items()}

    found = faults(checker, page(TITLE + case["body"]), files=files)

    assert bool(found) == case["broken"], found


@pytest.mark.parametrize(("code", "name"), [(c, name) for c in FAULTY for name in FAULTY[c]])
def test_a_silent_fault_is_found(checker, code, name):
    findings = blocking(check(checker, FAULTY[code][name]).findings)

    assert code in {finding.code for finding in findings}, findings


@pytest.mark.parametrize("name", SOUND)
def test_a_page_that_only_looks_suspect_passes(checker, name):
    assert blocking(check(checker, SOUND[name]).findings) == []


def test_a_finding_names_the_words_and_the_element_at_fault(checker):
    html = styled("#note { opacity: 0 }", f"<div id=note>{FOG}</div>")

    (finding,) = blocking(check(checker, html).findings)

    assert "The fog came in early" in finding.message
    assert 'id="note"' in finding.message


@pytest.mark.parametrize(
    ("kept", "is_refused"), [(page(TITLE + FOG * 3 + COUNT), False), (TITLE, True)]
)
def test_a_repair_may_delete_the_losing_side_of_a_conflict_but_not_the_page(kept, is_refused):
    lost = "Many other words that only the older version ever had" + button("Old", "void 0")
    site = Site({PAGE: page(f"{TITLE}{FOG * 3}\n<<<<<<< A\n{lost}\n=======\n{COUNT}\n>>>>>>> B\n")})
    fault = Finding(code="LEAKED_SOURCE", severity=Severity.BROKEN, message="", file=PAGE)

    assert bool(why_refused([fault], site, {PAGE: kept.encode()})) == is_refused
