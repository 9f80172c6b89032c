import pytest

from services.agent_worker.links import mend_links
from services.agent_worker.tools import tools_for
from shared.jobs.model import Intent, Work
from tests.fakes.model import Say
from tests.support.editing import SNAKE, call, drafted, edit, replace, results
from tests.support.git import git
from tests.support.pages import page

LONG = page(
    "\n".join(f"<p>Line {n} of a very long page.</p>" for n in range(600)), "const last = 1;"
)


@pytest.fixture
def result_of(workshop, model, arcade):
    """What one call, in edit mode, tells the model."""

    def run(name, **arguments):
        model.always("edit", "NO CHANGE: just looking.")
        model.will("edit", call(name, **arguments))
        job = workshop.ask("have a look", "tester", intent="edit")
        return results(model)[0], job

    return run


def test_a_mode_neither_sees_nor_runs_anothers_tools(workshop, model, arcade):
    model.will("read", call("delete_file", path="src/snake.html"), "It has a heading.")
    job = workshop.say("what is in snake.html?", intent="read")
    offered = {tool["function"]["name"] for tool in model.requests[0].body["tools"]}
    assert offered == set(tools_for(Intent.READ)) and "delete_file" not in offered
    assert "no such tool" in results(model, "read")[0] and workshop.jobs.draft(job.id) == {}


@pytest.mark.parametrize(
    "path",
    ["../x.html", "src/../CNAME", "CNAME", ".github/workflows/a.txt", "src/.env", "/etc/passwd",
     "src\\a.html", "src/a\0.html", "projectmetadata.json", "index.html", "page-theme.css",
     "src/SNAKE.html", "src/snake.html/a.html", "src/run.sh"],
)  # fmt: skip
def test_writes_stay_inside_the_bounds(result_of, workshop, path):
    result, job = result_of("write_file", path=path, content=page("<h1>Hi</h1>"))
    assert result.startswith("Error:") and workshop.jobs.draft(job.id) == {}


def test_symlinks_are_neither_read_nor_written(result_of, arcade):
    clone = arcade.path.with_name("clone")
    (clone / "src/link.html").symlink_to("../CNAME")
    git(clone, "add", "--all")
    git(clone, "commit", "-m", "A link")
    git(clone, "push", "origin", "HEAD:main")
    assert "out of bounds" in result_of("read_file", path="src/link.html")[0]
    assert "out of bounds" in result_of("delete_file", path="src/link.html")[0]


@pytest.mark.slow
def test_an_admin_may_change_the_theme(workshop, model, arcade):
    arcade.push({"page-theme.css": "body { color: #7ec8e3 }"})
    job = edit(workshop, model, replace("#7ec8e3", "pink", "page-theme.css"), work=Work(admin=True))
    assert arcade.read("page-theme.css") == b"body { color: pink }"
    assert job.work.pages_tested == 4


def test_looking_around(result_of):
    assert "src/owl-dash.html | Owl Dash" in result_of("list_files")[0]
    assert "Did you mean src/snake.html" in result_of("file_exists", path="snak.html")[0]
    assert "src/snake.html:12: <p>Eat.</p>" in result_of("search_files", pattern="EAT.|zebra")[0]
    both = result_of("read_file", paths=["snake.html", "gone.html", "src/owl-dash.html"])[0]
    assert SNAKE in both and "gone.html does not exist" in both and "<h1>Owl Dash" in both


def test_a_long_file_is_read_in_parts_and_not_rewritten_from_one(workshop, model, arcade):
    arcade.push({"src/long.html": LONG})
    workshop.configure(llm_context_tokens=16_000)

    def read_on(request):
        offset = request.body["messages"][-3]["content"].rpartition("offset ")[2].rstrip(".]\n")
        return call("read_file", path="long.html", offset=int(offset))

    rewrite = call("write_file", path="long.html", content=page("<p>Short.</p>"))
    model.will("edit", call("read_file", path="long.html"), rewrite, read_on, rewrite)
    job = edit(workshop, model, text="shorten that thing", until="tester")

    first, refusal, second, written = results(model)
    assert "more characters: read_file with offset" in first and "const last" not in first
    assert "have not read all" in refusal and "const last" in second and written.startswith("Wrote")
    assert "Short." in drafted(workshop, job, "src/long.html")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [(page("<!-- rest of the page unchanged -->"), "placeholder"), (SNAKE[:-30], "stops before")],
)
def test_a_rewrite_with_a_hole_in_it_is_refused(workshop, model, arcade, content, complaint):
    edit(workshop, model, call("write_file", path="snake.html", content=content), "NO CHANGE: oh.")
    assert complaint in results(model)[0]


def test_several_replacements_are_all_made_or_none(workshop, model, arcade):
    def pairs(*olds):
        return [{"old_string": old, "new_string": old.upper()} for old in olds]

    job = edit(
        workshop,
        model,
        call("edit_file", path="snake.html", replacements=pairs("Eat.", "<hr>")),
        call("edit_file", path="snake.html", replacements=pairs("Grow.", "Snake")),
        until="tester",
    )
    assert "Replacement 2 failed, so none was made" in results(model)[0]
    assert drafted(workshop, job) == SNAKE.replace("Grow.", "GROW.").replace("Snake", "SNAKE")


def test_parallel_edits_to_one_file_all_count(workshop, model, arcade):
    both = Say(calls=replace("Eat.", "Munch.").calls + replace("Grow.", "Swell.").calls)
    job = edit(workshop, model, both, until="tester")
    assert drafted(workshop, job) == SNAKE.replace("Eat.", "Munch.").replace("Grow.", "Swell.")


def test_instructions_are_carried_out_by_a_call_of_their_own(workshop, model, arcade):
    blocks = "<<<<<<< SEARCH\n<p>Eat.</p>\n=======\n<p>Munch.</p>\n>>>>>>> REPLACE"
    job = edit(
        workshop,
        model,
        call("edit_file", path="snake.html", instructions="Munch"),
        blocks,
        until="tester",
    )
    assert drafted(workshop, job) == SNAKE.replace("Eat.", "Munch.")


def test_a_file_that_is_not_utf8_keeps_its_bytes(result_of, workshop, arcade):
    arcade.push({"src/old.html": b"<h1>Caf\xe9</h1>"})
    result, job = result_of("edit_file", path="old.html", old_string="<h1>", new_string="<h2>")
    assert "not UTF-8" in result and workshop.jobs.draft(job.id) == {}


def test_a_move_mends_links_and_keeps_the_whole_entry(workshop, model, arcade):
    move = call("move_file", old_path="owl-dash.html", new_path="src/night flight.html")
    job = edit(workshop, model, move, text="rename owl-dash.html")
    assert job.url.endswith("/src/night%20flight.html") and "is now src/night flight" in job.reply
    assert "src/owl-dash.html" not in arcade.files()
    assert b'href="night%20flight.html#top"' in arcade.read("src/owl-quiz.html")
    assert arcade.projects()["night flight"] == {"title": "Owl Dash", "stars": 3}

    workshop.run(workshop.jobs.undo(job.id))
    assert set(arcade.projects()) == {"snake", "owl-dash", "owl-quiz"}
    assert b'href="owl-dash.html#top"' in arcade.read("src/owl-quiz.html")


def test_a_page_that_changes_folder_keeps_its_own_links():
    html = b"""<a href=../index.html>x</a><img src='a.png'> "not-there.html" url(../big-a.png)"""
    move = ("src/p.html", "src/old/p.html")
    assert mend_links(html, move, move, {"index.html", "src/a.png", "src/p.html"}) == (
        b"""<a href=../../index.html>x</a><img src='../a.png'> "not-there.html" url(../big-a.png)"""
    )


def test_a_card_can_be_changed_without_touching_the_page(workshop, model, arcade):
    job = edit(
        workshop,
        model,
        call("update_page", path="snake.html", collection="best"),
        call("update_page", path="snake.html", title="Fang", collection="featured"),
    )
    assert "The collections are: featured" in results(model)[0]
    assert arcade.changed_by(job.commit) == {"projectmetadata.json", "SITE_INVENTORY.md"}
    assert arcade.projects()["snake"] == {
        "title": "Fang",
        "icon": "🐍",
        "collection": "featured",
        "stars": 5,
    }
    assert "title “Fang”" in job.reply and "passed its test" not in job.reply


def test_a_page_that_the_agent_writes_gets_an_entry(workshop, model, arcade):
    edit(workshop, model, call("write_file", path="copy.html", content=page("<h1>Copy</h1>")))
    assert arcade.projects()["copy"]["title"] == "Wave Counter"


def test_the_log_and_status_come_from_git(workshop, model, arcade):
    job = edit(workshop, model, replace("Eat.", "Munch."))
    model.will(
        "git", Say(calls=[("git_log", {"path": "snake.html"}), ("get_repo_status", {})]), "Yes."
    )
    assert workshop.say("did the push go through?", intent="git").reply == "Yes."
    log, status = results(model, "git")
    assert [line.split(": ")[1].split(" [")[0] for line in log.split("\n")] == [
        "Change src/snake.html",
        "A change of my own",
    ]
    assert "Branch main" in status and f"pushed as {job.commit[:7]}" in status


@pytest.mark.parametrize(
    ("admin", "then"), [(True, "moonshotai/kimi-k2-thinking"), (False, "fake")]
)
def test_only_an_admin_switches_the_model(workshop, model, admin, then):
    model.will("config", call("set_model", model="gpt-9"), call("set_model", model="Kimi"))
    reply = workshop.say("switch to kimi", intent="config", work=Work(admin=admin)).reply
    assert "The models are" in results(model, "config")[0] and (then in reply) == admin
    model.will("chat", "Hey.")
    workshop.say("hey")
    assert model.requests[-1].body["model"] == then
