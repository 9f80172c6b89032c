import pytest

from tests.fakes.model import Say
from tests.support.editing import MUNCH, MUNCH_BLOCK, SNAKE, call, drafted, edit, replace, results
from tests.support.messages import said
from tests.support.pages import page

LONG = page(
    "\n".join(f"<p>Line {n} of a very long page.</p>" for n in range(600)), "const last = 1;"
)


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
    job = edit(
        workshop,
        model,
        call("edit_file", path="snake.html", instructions="Munch"),
        MUNCH_BLOCK,
        until="tester",
    )
    assert drafted(workshop, job) == SNAKE.replace("Eat.", "Munch.")


def test_a_move_mends_links_and_keeps_the_whole_entry(workshop, model, arcade):
    move = call("move_file", old_path="owl-dash.html", new_path="src/night flight.html")
    job = edit(workshop, model, move, text="rename owl-dash.html")
    assert job.url.partition("?v=")[0].endswith("/src/night%20flight.html") and said(
        job.reply, "summary_published.moved", what="“Owl Dash”"
    )
    assert "src/owl-dash.html" not in arcade.files()
    assert b'href="night%20flight.html#top"' in arcade.read("src/owl-quiz.html")
    assert arcade.projects()["night flight"] == {"title": "Owl Dash", "stars": 3}

    workshop.run(workshop.jobs.undo(job.id))
    assert set(arcade.projects()) == {"snake", "owl-dash", "owl-quiz"}
    assert b'href="owl-dash.html#top"' in arcade.read("src/owl-quiz.html")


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
    assert said(job.reply, "summary_published.title", value="Fang") and not said(
        job.reply, "publish.passed"
    )


def test_a_page_that_the_agent_writes_gets_an_entry(workshop, model, arcade):
    edit(workshop, model, call("write_file", path="copy.html", content=page("<h1>Copy</h1>")))
    assert arcade.projects()["copy"]["title"] == "Wave Counter"


def test_deleting_and_writing_a_page_again_keeps_its_card(workshop, model, arcade):
    again = call("write_file", path="snake.html", content=MUNCH)
    job = edit(workshop, model, call("delete_file", path="snake.html"), again, until="tester")
    assert (drafted(workshop, job), job.work.draft.entries) == (MUNCH, [])


def test_one_request_deletes_twenty_pages_at_most_with_their_thumbnails(workshop, model, arcade):
    pages = {f"src/p{n}.html": SNAKE for n in range(21)}
    arcade.push(pages | {f"thumbs/p{n}.jpg": b"picture" for n in range(21)})
    calls = [("delete_file", {"path": path}) for path in pages]
    job = edit(workshop, model, Say(calls=calls[:10]), Say(calls=calls[10:]), until="tester")
    assert "20 files at most" in results(model)[-1]
    assert pages.keys() - workshop.jobs.draft(job.id).keys() == {"src/p20.html"}
