"""What a scripted model says."""

from pathlib import Path

PLAN = {
    "title": "Wave Counter",
    "slug": "wave-counter",
    "contentType": "utility",
    "interactionPattern": "direct-touch",
    "collection": "utilities-apps",
    "features": ["counts waves"],
}
CARD = {"description": "Counts every wave, man.", "icon": "🌊"}


def page(body="", script="", head=""):
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Wave Counter</title>
<link rel="stylesheet" href="../page-theme.css">{head}
</head>
<body>
<a class="home-link" href="../index.html">Home</a>
{body}
<script>
{script}
</script>
</body>
</html>
"""


COUNTER = page(
    '<h1>Waves</h1>\n<p>Seen: <b id="count">0</b></p>\n<button id="more">One more</button>',
    "let waves = 0;\n"
    'document.getElementById("more").addEventListener("click", () => {\n'
    '  document.getElementById("count").textContent = ++waves;\n'
    "});",
)
# Loads cleanly, and throws when its button is pressed.
BROKEN_COUNTER = COUNTER.replace("++waves", "++wavez")
REPAIR = "<<<<<<< SEARCH\n++wavez\n=======\n++waves\n>>>>>>> REPLACE"
NEEDS_LIBRARY = page(
    "<h1>Dice</h1>",
    "Dice.roll();",
    head='\n<script src="https://cdn.jsdelivr.net/npm/dice@1.0.0/dice.js"></script>',
)


def script_a_build(model, html=COUNTER, **plan):
    model.always("architect", PLAN | plan)
    model.always("builder", html)
    model.always("scribe", CARD)


def player_report(name):
    """A page such as "tap-twice.bad", with or without a fault that players meet."""
    return (Path(__file__).with_name("player_reports") / f"{name}.html").read_text("utf-8")
