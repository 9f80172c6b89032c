"""A scripted model for any number of jobs at once. It answers from the request alone, so a stage
that is run again gets the same answer.

Each request carries a tag such as `q017`, which ends up in whatever the job makes.
"""

import json
import re

from tests.fakes.model import Say
from tests.support.editing import call, replace
from tests.support.pages import BROKEN_COUNTER, CARD, COUNTER, PLAN, REPAIR
from tests.support.research import SOURCES
from tests.support.routing import by_opening
from tests.support.stories import GAME, ROOT, WHOLE, save

# Far enough apart for git to merge changes to different ones.
SLOTS = 3
BOARD = COUNTER.replace(
    "<h1>Waves</h1>",
    "<h1>Board</h1>" + "".join(f"\n<hr>\n<hr>\n<hr>\n<p>Slot {n}:</p>" for n in range(SLOTS)),
)
# A fault that no known fix mends, and that the model does not either.
HOPELESS = COUNTER.replace("++waves", "++waves.of.sea")

# In what the model is told on the turn after a story's proposal.
ACCEPTED = "They accepted the proposal"


def site_of(pages):
    entries = {
        f"board-{n}": {
            "title": f"Board {n}",
            "description": f"Notice board number {n}, where the beach pins things up.",
            "icon": "📌",
            "collection": "utilities-apps",
        }
        for n in range(pages)
    }
    files = {f"src/{slug}.html": BOARD.replace("Board", e["title"]) for slug, e in entries.items()}
    return files | {"projectmetadata.json": json.dumps({"projects": entries}, indent=2)}


def new_page(tag, quality="sound"):
    return f"make a page that counts waves, a {quality} one called {tag}"


def change(tag, page, slot=0):
    return f"edit board-{page}.html and add {tag} to slot {slot}"


def cast(model, wrap=lambda request, reply: reply):
    """`wrap` can delay a reply, or put a failure in its place."""
    parts = {
        "router": by_opening,
        "chat": lambda _: "Hey, man. Slow day on the beach.",
        "summary": lambda _: "They talked about the boards.",
        "read": lambda _: "It's a notice board, man.",
        "search": lambda _: Say("High tide is at noon [1].", sources=SOURCES[:1]),
        "research": _report,
        "architect": _plan,
        "builder": _build,
        "repair": lambda request: REPAIR if "wavez" in request.text else "No idea.",
        "generalizer": lambda _: "No idea.",
        "review": _review,
        "vision": lambda _: "A notice board.",
        "scribe": lambda _: CARD,
        "edit": _edit,
        "fix": _edit,
        "git": lambda _: "Nothing's waiting, man.",
        "config": lambda _: "Same model as ever, man.",
        "tutor": lambda _: "A loop goes round, man.\nTry one that counts to three.",
        "cowrite": _cowrite,
        "game": _game,
    }
    for stage, part in parts.items():
        model.always(stage, lambda request, part=part: wrap(request, part(request)))


def _last(pattern, request):
    return re.findall(pattern, request.text)[-1]


def _plan(request):
    tag = _last(r"\bq\d+", request)
    return PLAN | {"title": f"Waves {tag}", "slug": f"waves-{tag}"}


def _build(request):
    quality, tag = _last(r"a (\w+) one called (q\d+)", request)
    html = {"sound": COUNTER, "flawed": BROKEN_COUNTER, "hopeless": HOPELESS}[quality]
    return html.replace("<h1>Waves", f"<h1>Waves {tag}")


def _review(request):
    """Every other page is sent back once."""
    is_good = "Waves seen" in request.text or int(_last(r"\bq(\d+)", request)) % 2
    return {"grade": 9} if is_good else {"grade": 6, "problems": ["Say what was seen."]}


def _has_called(request):
    return request.body["messages"][-1]["role"] == "tool"


def _edit(request):
    if _has_called(request):
        return "Pinned it up, man."
    if "<review>" in request.text:
        return replace("<p>Seen:", "<p>Waves seen:", _last(r'<file path="([^"]+)"', request))
    page, tag, slot = _last(r"(board-\d+\.html) and add (q\d+) to slot (\d)", request)
    return replace(f"Slot {slot}:", f"Slot {slot}: {tag}", f"src/{page}")


def _cowrite(request):
    """It proposes the root, and writes the rest once that is accepted."""
    if _has_called(request):
        return "There it is, man."
    if ACCEPTED in request.text:
        return save(*WHOLE[1:])
    return save(ROOT | {"title": "Low Tide " + _last(r"\bq\d+", request)})


def _game(request):
    if _has_called(request):
        return "Go and play it, man."
    return call("save_game", **GAME | {"title": "The Vault " + _last(r"\bq\d+", request)})


def _report(request):
    tag = _last(r"\bq\d+", request)
    text = f"# Tides {tag}\n\nThe moon pulls the sea [1].\n\n## Why\n\nIt is near and heavy [2]."
    return Say(text, sources=SOURCES[:2])
