"""Nothing of a request or of who asked reaches git, even where the model offers nothing better."""

import io
import re
from html import escape
from pathlib import Path

from PIL import Image

from services.gateway.uploads.accepting import accept
from tests.fakes.model import HttpError
from tests.support.editing import call, replace
from tests.support.git import git
from tests.support.pages import COUNTER, page
from tests.support.people import BIGFOOT, but, by
from tests.support.research import a_report, give_web_models
from tests.support.stories import GAME, WHOLE, save

ASKER = but(BIGFOOT, name="Zqname", user_id=770077007700770077)
TALK = {
    "context": ["Zqbystander: owls are best, @[Zqmentioned] and <@770077007700770077>"],
    "replied_to": "Zqquoted: cats rule",
}


def files():
    Image.new("RGB", (8, 8)).save(photo := io.BytesIO(), "JPEG", comment="zqexif")
    sound = Path(__file__).parents[2] / "support/sounds/tone.mp3"
    return [accept("zqfile.jpg", photo.getvalue()), accept("zqfile.mp3", sound.read_bytes())]


def using_the_assets(request):
    return "".join(f'<a href="{path}">File</a>' for path in re.findall(r"assets/\S+", request.text))


def heard(request):
    """A careless model, which publishes all the talk that it was shown."""
    return " ".join(re.findall(r".*(?:owls are best|cats rule|: write)", request.text))


def test_no_kind_of_job_publishes_a_private_word(workshop, model, arcade, tmp_path):
    give_web_models(workshop, tmp_path)
    published = []

    def ask(intent, text="write zqword", **options):
        job = workshop.ask(text, intent=intent, work=by(ASKER, **TALK), **options)
        if job.state == "waiting":
            job = workshop.run(workshop.jobs.confirm(job.id))
        assert job.commit, job.reply
        published.append(job)

    model.always("vision", "Black.")
    model.always("architect", {"slug": "waves", "features": ["for zqword"]})
    model.always("scribe", HttpError(400))
    model.always(
        "builder",
        lambda r: COUNTER.replace("</h1>", f"</h1>{using_the_assets(r)}<p>{escape(heard(r))}</p>"),
    )
    ask("create", files=files())

    model.will("edit", lambda request: replace("Eat.", escape(heard(request))), "Did zqword.")
    ask("edit", "zqword snake.html")
    published.append(workshop.run(workshop.jobs.undo(published[-1].id, asker=ASKER)))
    new = page("<h1>New</h1>")
    for tool in (
        call("write_file", path="src/new.html", content=new),
        call("update_page", path="src/snake.html", icon="🦉"),
        call("move_file", old_path="src/new.html", new_path="src/old.html"),
        call("delete_file", path="src/old.html"),
    ):
        model.will("edit", tool, "Did zqword.")
        ask("edit", "zqword snake.html")

    model.will("router", {"intent": "create", "remix": True, "page": "src/snake.html"})
    model.always("architect", "No name comes to mind.")
    model.will("edit", replace("Eat.", "Purr.", "src/snake-remix.html"), "Did zqword.")
    ask(None, "remix snake for zqword")
    assert published[-1].work.new_page.remix_of

    model.will("research", lambda request: a_report(f"No heading [1]. {heard(request)}"))
    ask("research")

    def story(request):
        return save(WHOLE[0] | {"logline": heard(request)}, *WHOLE[1:])

    model.will("router", {"intent": "cowrite", "trust": True})
    model.will("cowrite", story, "So.")
    workshop.say("write zqword", conversation="story", work=by(ASKER, **TALK))
    model.will("cowrite", call("finish_story", how="publish"), "So.")
    ask("cowrite", conversation="story")
    model.will("game", lambda r: call("save_game", **GAME | {"description": heard(r)}), "So.")
    ask("game", conversation="game")
    workshop.use_model(None)
    ask("create", "make a tip calculator")

    everything = git(arcade.path, "cat-file", "--batch-all-objects", "--batch")
    assert re.findall(rb"(?i)zq[a-z]{4,}|Gordita|7700770077", everything) == []
    assert b"owls are best" in everything and b"cats rule" in everything
    assert len([path for path in arcade.files() if path.startswith("src/assets/")]) == 2
    subjects = [git(arcade.path, "log", "-1", "--format=%s", job.commit) for job in published]
    assert [subject.decode().strip() for subject in subjects[:7]] == [
        "Add src/waves.html and 2 more",
        "Change src/snake.html",
        "Undo a change to src/snake.html",
        "Add src/new.html",
        "Change the entry of src/snake.html",
        "Move src/new.html to src/old.html",
        "Delete src/old.html",
    ]
