"""A result's link, opened in a Chromium that has the old site in its cache."""

import pytest
from playwright.sync_api import expect, sync_playwright

from shared.messages import say
from shared.site.page_checks import last_checks
from tests.fakes.model import Say
from tests.support.dashboard import Gateway
from tests.support.editing import call, does, edit, replace, results
from tests.support.messages import said
from tests.support.pages import page
from tests.support.people import BIGFOOT

PAGE = "src/snake.html"
SHOWS = page(
    '<h1>Snake</h1>\n<p id="words">page old</p>\n<p id="out"></p>\n<p id="own"></p>\n'
    '<p id="imported"></p>\n<p id="themed"></p>\n<img src="art/tête (1).svg" alt="A snake">',
    'const say = (text) => document.getElementById("out").append(text.trim() + ", ");\n'
    'fetch("data.json").then((answer) => answer.json()).then(say);\n'
    "const request = new XMLHttpRequest();\n"
    'request.open("GET", ["level", 2].join("-") + ".txt");\n'
    "request.onload = () => say(request.responseText);\n"
    "request.send();\n"
    "say(classic);\nsay(numbered);",
    head='\n<link rel="stylesheet" href="own.css">\n<script src="classic.js"></script>\n'
    '<script src="numbered.js?v=2&amp;x=1"></script>\n'
    '<script type="module" src="main.js"></script>',
)
FILES = {
    PAGE: SHOWS,
    "src/classic.js": 'const classic = "classic old";',
    "src/numbered.js": 'const numbered = "numbered old";',
    "src/main.js": 'import { word } from "./lib/word.js";\nsay(word);',
    "src/lib/word.js": 'export const word = "module old";',
    "src/data.json": '"data old"',
    "src/level-2.txt": "level old",
    "src/own.css": '@import "more.css";\n#own::after { content: "own old"; }',
    "src/more.css": '#imported::after { content: "imported old"; }',
    "page-theme.css": '#themed::after { content: "theme old"; }',
    "src/art/tête (1).svg": '<svg xmlns="http://www.w3.org/2000/svg" width="11" height="11"/>',
}
EVERYTHING = """() => [
  document.body.innerText,
  ...[...document.querySelectorAll("p")].map((p) => getComputedStyle(p, "::after").content),
  `picture ${document.images[0]?.naturalWidth}`,
].join()"""
# What to replace in each file, and what the page then shows.
CHANGES = {
    "src/classic.js": ("old", "new", "classic new"),
    "src/numbered.js": ("old", "new", "numbered new"),
    "src/lib/word.js": ("old", "new", "module new"),
    "src/data.json": ("old", "new", "data new"),
    "src/level-2.txt": ("old", "new", "level new"),
    "src/own.css": ("old", "new", "own new"),
    "src/more.css": ("old", "new", "imported new"),
    "src/art/tête (1).svg": ('width="11"', 'width="22"', "picture 22"),
    "page-theme.css": ("old", "new", "theme new"),
}


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def tab(browser, workshop, arcade, github, ask_pages):
    """It has seen the old page. No request is intercepted, which would switch its cache off."""
    arcade.push(FILES)
    workshop.publisher.sync()
    github.build(arcade.head())
    with browser.new_context() as context:
        opened = context.new_page()
        opened.set_default_timeout(10_000)
        shows(opened, github.pages_url + PAGE, "module old", "data old", "level old", "picture 11")
        yield opened


@pytest.fixture
def live(github, ask_pages):
    """Has Pages build a job, and returns the link that is then given."""

    def build(job):
        assert job.commit, job.reply
        github.build(job.commit)
        job = ask_pages(job)
        assert said(job.reply, "published.live")
        return job.url

    return build


def shows(tab, url, *texts):
    tab.goto(url)
    tab.wait_for_function(
        f"(texts) => texts.every((t) => ({EVERYTHING})().includes(t))", arg=list(texts)
    )


def change(workshop, model, path, **options):
    return edit(workshop, model, replace(*CHANGES[path][:2], path), **options)


def test_a_change_to_any_one_file_that_the_page_loads_shows(workshop, model, github, tab, live):
    for path in (path for path in CHANGES if path.startswith("src/")):
        url, shown = live(change(workshop, model, path)), CHANGES[path][2]
        # Without the link, the cache still answers.
        shows(tab, github.pages_url + PAGE, shown.replace("new", "old").replace("22", "11"))
        shows(tab, url, shown)


def test_files_that_a_person_has_just_pushed_show_too(workshop, model, arcade, tab, live):
    arcade.push({path: FILES[path].replace(*CHANGES[path][:2]) for path in CHANGES})
    workshop.publisher.sync()
    url = live(edit(workshop, model, replace("page old", "page new")))
    with tab.context.new_page() as other_tab:
        shows(other_tab, url, "page new", *(shown for *_, shown in CHANGES.values()))


def test_a_link_also_shows_an_earlier_change_that_nobody_opened(workshop, model, tab, live):
    change(workshop, model, "src/level-2.txt")
    shows(tab, live(change(workshop, model, "src/classic.js")), "level new", "classic new")


def test_a_change_to_the_theme_shows_on_the_hub_and_the_pages(workshop, model, github, tab, live):
    hub = '() => getComputedStyle(document.body, "::after").content'
    tab.goto(github.pages_url + "index.html")
    rule = replace("#themed::after", "body::after, #themed::after", "page-theme.css")
    job = does(
        workshop, model, BIGFOOT, rule, replace("old", "new", "page-theme.css"), text="theme"
    )
    tab.goto(url := live(job))
    assert "/index.html?v=" in url and "theme new" in tab.evaluate(hub)
    shows(tab, github.pages_url + PAGE, "theme new")


def test_undo_and_redo_show_and_each_has_a_link_of_its_own(workshop, model, arcade, tab, live):
    job = change(workshop, model, "src/classic.js")
    urls = [live(job)]
    shows(tab, urls[0], "classic new")
    for shown in ("classic old", "classic new"):
        job = workshop.run(workshop.jobs.undo(job.id))
        urls.append(live(job))
        shows(tab, urls[-1], shown)
    assert len(set(urls)) == 3


def test_a_link_opened_before_the_build_does_not_pin_the_old_page(workshop, model, tab, live):
    steps = replace("page old", "page new"), replace("old", "new", "src/classic.js")
    job = edit(workshop, model, *steps)
    shows(tab, job.url, "page old", "classic old")
    shows(tab, live(job), "page new", "classic new")


def test_the_page_runs_once_and_only_with_its_new_script(workshop, model, tab, live):
    count = 'old";', 'new"; localStorage.runs = (localStorage.runs ?? "") + "x";'
    url = live(edit(workshop, model, replace(*count, "src/classic.js")))
    errors = []
    tab.on("pageerror", lambda error: errors.append(error))
    shows(tab, url + "#words", "classic new")
    assert tab.evaluate("[localStorage.runs, sessionStorage.length]") == ["x", 0]
    assert (errors, tab.url) == ([], url + "#words")
    expect(tab.locator("script[data-sportello-revalidate]")).to_have_count(0)


def test_a_page_whose_files_have_not_changed_is_pushed_as_it_was_tested(
    workshop, model, arcade, tab, live
):
    job = edit(workshop, model, replace("page old", "page new"))
    assert arcade.changed_by(job.commit) == {PAGE}
    assert arcade.read(PAGE).decode() == SHOWS.replace("page old", "page new")
    shows(tab, live(job), "page new")


@pytest.fixture
def tagged(workshop, model, arcade, ask_pages):
    """A job that changed a script, and so gave the page its tag."""
    arcade.push(FILES | {"src/other.html": SHOWS})
    job = change(workshop, model, "src/classic.js")
    assert arcade.changed_by(job.commit) == {PAGE, "src/classic.js"}
    return job


def test_the_tag_is_in_no_reply_and_no_model_sees_it(workshop, model, tagged):
    assert tagged.work.draft.summary(published=True) == [
        "• " + say("summary_published.edited", what=say("file_kind.code"))
    ]
    job = edit(workshop, model, call("read_file", path=PAGE), replace("page old", "page new"))
    assert "page old" in results(model)[0] and "revalidate" not in results(model)[0]
    with workshop.jobs.engine.connect() as connection:
        check = last_checks(connection, workshop.mirror.at(job.commit).tree, [PAGE])[PAGE]
    assert not check.outdated


def test_the_tag_stands_in_the_way_of_no_merge_and_no_undo(workshop, model, arcade, tagged):
    title = replace("<title>Wave Counter", "<title>Fang")
    wait = "change snake.html, but don't publish yet"
    held = edit(workshop, model, title, text=wait, conversation="other")
    change(workshop, model, "src/data.json")
    assert workshop.run(workshop.jobs.confirm(held.id)).commit == arcade.head()
    undone = workshop.run(workshop.jobs.undo(tagged.id))
    site = workshop.mirror.at(undone.commit)
    assert site.read(PAGE).decode() == SHOWS.replace("<title>Wave Counter", "<title>Fang")
    assert b"old" in site.read("src/classic.js") and b"new" in site.read("src/data.json")
    assert arcade.read(PAGE).count(b"data-sportello-revalidate") == 1


def test_a_page_that_has_got_a_tag_since_can_be_taken_back_whole(
    workshop, model, arcade, ask_pages
):
    arcade.push(FILES)
    made = edit(workshop, model, call("write_file", path="src/new.html", content=SHOWS))
    change(workshop, model, "src/classic.js", text="change new.html")
    assert b"revalidate" in arcade.read("src/new.html")
    assert workshop.run(workshop.jobs.undo(made.id)).commit
    assert "src/new.html" not in arcade.files()


def test_a_change_of_long_ago_leaves_the_page_without_a_tag(
    workshop, model, arcade, ask_pages, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        arcade.push(FILES)
        arcade.push({"src/data.json": '"data new"'})
    edit(workshop, model, replace("page old", "page new"))
    assert arcade.read(PAGE).decode() == SHOWS.replace("page old", "page new")


def test_the_local_site_and_its_previews_need_no_tag(workshop, model, arcade, browser):
    arcade.push(FILES)
    workshop.publisher.sync()
    paths = [path for path in CHANGES if path.startswith("src/")]
    shown = [CHANGES[path][2] for path in paths]
    with Gateway(workshop.jobs) as gateway, browser.new_page() as tab:
        workshop.publisher.site_url = gateway.site
        tab.set_default_timeout(10_000)
        shows(tab, f"{gateway.site}/{PAGE}", "module old", "data old", "level old", "picture 11")
        at_once = Say(calls=[replace(*CHANGES[path][:2], path).calls[0] for path in paths])
        job = edit(workshop, model, at_once, text="change snake.html, don't publish yet")
        assert job.state == "waiting", job.reply
        shows(tab, f"{gateway.site}/.preview/{job.id}/{PAGE}", *shown)
        workshop.jobs.confirm(job.id)
        job = workshop.run(job)
        shows(tab, job.url, *shown)
    assert job.url == f"{gateway.site}/{PAGE}?v={job.commit[:7]}"
    assert arcade.changed_by(job.commit) == set(paths)


@pytest.mark.parametrize("words", ["change {}", "change <{}>, please", "[it]({}) needs a change"])
def test_a_link_that_is_pasted_back_names_its_page(workshop, model, arcade, words):
    url = edit(workshop, model, replace("Eat.", "Munch.")).url
    model.will("edit", call("read_file", path=url), "NO CHANGE: it is fine.")
    job = workshop.say(words.format(url), intent="edit", conversation="other")
    assert job.work.target.pages == [PAGE] and "Munch." in results(model)[0]
