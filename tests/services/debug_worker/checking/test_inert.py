"""Controls that change nothing and games that never move, beside sound ones that look the same."""

import pytest

from services.pipeline_worker.stock_pages import STOCK
from tests.support.checking import faults
from tests.support.pages import page


def tool(script, *labels, more=""):
    """Buttons a, b and c, and a number in #out that `show` renders."""
    pairs = zip("abc", labels, strict=False)
    buttons = "".join(f'<button id="{name}">{label}</button>' for name, label in pairs)
    start = "let n = 0; const show = () => (out.textContent = n);"
    return page(f'<p id="out">0</p>{buttons}{more}', start + script)


def game(start="on = true", steer="dx = way", step="x += dx; y += 0.3"):
    arrows = '<button data-way="-1">◀</button><button data-way="1">▶</button>'
    return page(
        f'<canvas id="c" height="200"></canvas><button id="go">Start</button><p>{arrows}</p>',
        f"""let on = false, x = 150, y = 0, dx = 0, other = 0; const pen = c.getContext("2d");
        go.onclick = () => {{ go.hidden = true; {start} }};
        for (const b of document.querySelectorAll("[data-way]"))
          b.onpointerdown = () => {{ const way = Number(b.dataset.way); if (on) {{ {steer} }} }};
        (function frame() {{
          if (on) {{ {step} }}
          pen.clearRect(0, 0, 300, 200); pen.fillStyle = "red";
          pen.fillRect((x % 280 + 280) % 280, y % 180, 20, 20);
          requestAnimationFrame(frame);
        }})();""",
    )


ADD = "a.onclick = () => { n++; show() };"
CLOCK = "setInterval(() => (document.querySelector('time').textContent = Date.now()), 50);"
SLIDER = '<label>Size <input id="s" type="range"></label>'
INERT = {
    "never renders": tool("a.onclick = () => { n++ };", "Add"),
    "renders late": tool(ADD + "b.onclick = () => { n-- };", "More", "Less"),
    "hidden output": tool(
        ADD + "b.onclick = () => { h.textContent = n };", "Add", "Sum", more="<p id=h hidden></p>"
    ),
    "unstyled class": tool(ADD + "b.onclick = () => out.classList.toggle('big');", "Add", "Big"),
    "flag never set": tool(
        ADD + "let ok; b.onclick = () => { if (ok) n = 9; show() };", "Add", "Max"
    ),
    "reset": tool(ADD + "b.onclick = () => { let n = 0; show() };", "Add", "Reset"),
    "beside a clock": tool(CLOCK + "a.onclick = () => { show() };", "Roll", more="<time></time>"),
    "a button that is drawn anew": page(
        '<p id="out"></p>',
        """(function show() {
          out.innerHTML = "<button>Go on</button>"; out.firstChild.onclick = show;
        })();""",
    ),
    "a form that only refuses to be empty": page(
        "<form id=f><input required><button>Add</button></form>",
        "f.onsubmit = (event) => { event.preventDefault() };",
    ),
    "slider": tool(ADD + "s.oninput = () => { show() };", "Add", more=SLIDER),
}
SOUND = {
    "undo": tool(ADD + "b.onclick = () => { n = Math.max(0, n - 1); show() };", "Add", "Undo"),
    "previous": tool(
        "a.onclick = () => { if (n) n--; show() }; b.onclick = () => { n++; show() };",
        "Previous",
        "Next",
    ),
    "too dear": tool(
        ADD + "b.onclick = () => { if (n > 1e6) n = 0; show() };", "Dig", "Drill (9000)"
    ),
    "a mode": tool(
        "let by = 1; a.onclick = () => { by = 5 }; b.onclick = () => { n += by; show() };",
        "Big steps",
        "Add",
    ),
    "mute": tool(
        "let mute; a.onclick = () => { mute = !mute };"
        "b.onclick = () => { n++; show(); mute || navigator.vibrate(9) };",
        "Mute",
        "Ring",
    ),
    "rendered by a timer": tool("a.onclick = () => { n++ }; setInterval(show, 1000);", "Add"),
    "slow answer": tool("a.onclick = () => setTimeout(() => { n++; show() }, 3000);", "Ask"),
    "style only": tool("a.onclick = () => { out.style.color = ++n % 2 ? 'red' : 'tan' };", "Paint"),
    "copy": tool("a.onclick = () => navigator.clipboard.writeText('tide');", "Copy"),
    "a field that is filled in already": page(
        '<input id="a" value="Ravi"><p id="out">Ravi</p>',
        "a.oninput = () => { out.textContent = a.value };",
    ),
    "fields that write to each other": page(
        '<input id="a" type="number"><input id="b" type="number">',
        "a.oninput = () => { b.value = a.value * 2 }; b.oninput = () => { a.value = b.value / 2 };",
    ),
    "wiping what only a mouse can draw": tool(
        ADD + "const pen = k.getContext('2d'); pen.strokeRect(0, 0, 300, 150);"
        "k.onmousemove = (e) => e.buttons && pen.fillRect(99, 99, 9, 9);"
        "b.onclick = () => pen.clearRect(9, 9, 280, 130);",
        "Thicker",
        "Wipe",
        more="<canvas id=k></canvas>",
    ),
    "calculated already": tool(
        "a.onclick = s.oninput = () => { n = s.value; show() };", "Calculate", more=SLIDER
    ),
    "a secret": tool(
        "a.onclick = () => { if (w.value === 'fang') n++; show() };", "Open", more="<input id=w>"
    ),
    "not earned yet": tool(
        ADD + "b.onclick = () => { if (n > 5000) n = 0; show() };", "Stamp", "Claim"
    ),
    "a long press": tool(
        "let t; a.onpointerdown = () => { t = setTimeout(() => show(n++), 2000) };"
        "a.onpointerup = () => clearTimeout(t);",
        "Hold",
    ),
    "a list of names": tool(
        "a.onclick = () => { n = w.value.split('\\n').length - 1; show() };",
        "Pair up",
        more="<textarea id=w></textarea>",
    ),
    "a game": game(),
    "a game of turns": game(steer="x += way * 20", step=""),
}


@pytest.mark.parametrize("name", INERT)
def test_a_control_that_changes_nothing_is_broken(checker, name):
    assert faults(checker, INERT[name]) == {"INERT_CONTROL"}


@pytest.mark.parametrize("name", SOUND)
def test_a_control_that_only_seems_idle_is_let_through(checker, name):
    assert faults(checker, SOUND[name]) == set()


@pytest.mark.parametrize("start", ["", "setInterval(() => (document.title = Date.now()), 900)"])
def test_a_game_that_never_moves_is_broken(checker, start):
    assert faults(checker, game(start=start)) == {"FROZEN_GAME"}


def test_the_stock_snake_is_broken_if_its_directions_go_nowhere(checker):
    html = STOCK["snake"].html.replace("Kit.onDirection(", "Kit.onDirection(() => {}); void (")
    assert faults(checker, html) == {"NOT_STEERED"}


def test_a_game_that_moves_and_cannot_be_steered_is_broken(checker):
    assert faults(checker, game(steer="other = way")) == {"NOT_STEERED"}
