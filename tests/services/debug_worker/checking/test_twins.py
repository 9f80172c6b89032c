"""Silent faults, each beside a sound page that differs from it in one place."""

import pytest

from tests.support.checking import faults
from tests.support.pages import page

CARD = """<style>#card { position: relative; height: 99px; transform-style: %s }
.on { transform: rotateY(180deg) } #card p { position: absolute; inset: 0; background: #124;
backface-visibility: hidden } #card p + p { transform: %s }</style>
<div id="card" onclick="this.classList.toggle('on')"><p>la mer</p><p>the sea</p></div>"""
SHAPE = """<style>div { width: 80px; height: 80px }
div::before { content: %s; position: absolute; border: 40px solid tan }</style><div></div>"""
TURNED = "rotateY(180deg)"


def painted(strokes):
    return page(
        '<canvas id="c"></canvas>',
        f"""const pen = c.getContext("2d"); pen.font = "20px serif";
        (function frame() {{
          pen.fillStyle = "#012"; pen.fillRect(0, 0, 300, 150); {strokes};
          pen.fillStyle = "tan"; pen.fillRect(0, 140, 300, 9);
          if (performance.now() < 4000) requestAnimationFrame(frame);
        }})();""",
    )


def labels(between, left):
    first = 'pen.fillStyle = "#fff"; pen.fillText("Score 0", 9, 30);'
    return painted(f'{first} {between}; pen.fillText("Best 0", {left}, 30)')


def race(unit):
    return page(
        '<p id="snail" style="position: relative">Gary</p><button id="go">Crawl</button>',
        f"let n = 0; go.onclick = () => {{ go.textContent = ++n; snail.style.left = n % 9{unit} }}",
    )


def checklist(event):
    return page(
        '<label id="row"><input type="checkbox" id="box"> Pack the tent and its pegs</label>',
        f"let on; row.on{event} = () => {{ box.checked = on = !on;"
        " row.style.color = on ? 'red' : '' };",
    )


STAR = "pen.fillRect(50, 50, 9, 9)"
TWINS = {
    "a card with no back": (
        "UNSEEN_CONTENT",
        page(CARD % ("preserve-3d", "none")),
        page(CARD % ("preserve-3d", TURNED)),
    ),
    "a flat card": ("UNSEEN_CONTENT", page(CARD % ("flat", TURNED)), None),
    "a shape with no colour": (
        "UNSEEN_CONTENT",
        painted(f"pen.fillStyle = 'var(--gold)'; {STAR}"),
        painted(f"{STAR}; pen.strokeStyle = 'gold'; pen.strokeRect(50, 50, 9, 9)"),
    ),
    "a picture made of ::before": (
        "BLANK_PAGE",
        page(SHAPE % "none"),
        page(SHAPE % "''"),
    ),
    "labels on a canvas": ("OVERLAP", labels("", 20), labels("pen.clearRect(0, 0, 99, 40)", 20)),
    "a length with no unit": ("IGNORED_STYLE", race(""), race(" + 'px'")),
    "a label's second click": ("TAP_ACTS_TWICE", checklist("click"), checklist("change")),
}


@pytest.mark.parametrize("name", TWINS)
def test_the_fault_is_told_from_its_twin(checker, name):
    code, faulty, sound = TWINS[name]
    assert faults(checker, faulty) == {code}
    assert sound is None or faults(checker, sound) == set()


def test_text_is_not_judged_halfway_through_a_change_of_theme(checker):
    style = """<style>p { color: #000; background: #fff; transition: 1e6s linear -5e5s }
    p.dark { color: #fff; background: #000 }</style>"""
    body = "<p id=p>High tide</p><button onclick=\"p.className = 'dark'\">Night</button>"
    assert faults(checker, page(style + body)) == set()
