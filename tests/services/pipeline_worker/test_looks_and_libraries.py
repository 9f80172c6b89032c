"""Looks, libraries and sprites, from the plan to the commit."""

import io
import re

import pytest
from PIL import Image

from services.debug_worker.files import Folder
from services.gateway.problems import problems_of
from services.pipeline_worker.copying import copy_page
from services.play_server.app import create_app
from shared.prompts import module
from shared.site.findings import blocking
from shared.site.looks import look_path
from shared.site.page_checks import last_checks
from shared.site.page_lib import packages
from shared.site.page_lib.files import sprite_path
from shared.site.plan import Library, Look, Pattern
from tests.support import library_pages
from tests.support.dashboard import api_of, client_of
from tests.support.editing import call, edit, replace, results
from tests.support.library_pages import CHART, tag_of
from tests.support.pages import BROKEN_COUNTER, COUNTER, REPAIR, script_a_build

PAGE = "src/wave-counter.html"
KIT_STYLES = '<link rel="stylesheet" href="../page-kit.css">\n</head>'
ON_THE_KIT = COUNTER.replace("</head>", KIT_STYLES)
CHARTED = ON_THE_KIT.replace("<h1>Waves</h1>", f"<h1>Waves</h1>\n{CHART}")
CHART_JS = "page-lib/chart-4.5.1/chart.umd.min.js"


@pytest.fixture
def uninstall(monkeypatch):
    return lambda: monkeypatch.setattr(packages, "_folder_name", lambda: "page-lib-missing")


def library_files(paths):
    return {path for path in paths if path.startswith("page-lib/")}


def notes_in(request):
    return {each for each in Library if module(f"library_{each}") in system_of(request)}


def system_of(request):
    return request.body["messages"][0]["content"]


def test_a_page_brings_only_what_it_uses_in_its_own_commit(workshop, model, remote, checker):
    script_a_build(model, CHARTED, look="Paper", libraries=["chart", "jquery"])
    job = workshop.build()
    assert job.state == "done" and not job.work.repair.rounds
    assert library_files(remote.changed_by(job.commit)) == {
        *(CHART_JS, "page-lib/chart-4.5.1/LICENSE.txt", look_path(Look.PAPER)),
        "page-lib/lora-5.3.1/LICENSE.txt",
        "page-lib/lora-5.3.1/lora-latin-wght-normal.woff2",
        "page-lib/lora-5.3.1/lora-latin-ext-wght-normal.woff2",
    }
    assert b"page-theme.css" not in remote.read(PAGE)
    assert not library_files(change.path for change in job.work.draft.changes)
    assert notes_in(model.asked("builder")[0]) == {Library.CHART}
    with workshop.jobs.engine.connect() as connection:
        checks = last_checks(connection, workshop.mirror.at(job.commit).tree, [PAGE])
    assert not checks[PAGE].outdated
    # As `sportello check` does, with nothing but the site's own files.
    assert not blocking(checker.check(Folder(remote.clone()), PAGE).findings)


def test_undoing_the_first_page_leaves_the_second_its_library(workshop, model, remote):
    script_a_build(model, CHARTED)
    first, second = workshop.build(until="publisher"), workshop.build(until="publisher")
    first, second = workshop.run(first), workshop.run(second)
    assert workshop.stages(second).count("tester") == 1
    assert workshop.run(workshop.jobs.undo(first.id)).state == "done"
    assert PAGE not in remote.files() and CHART_JS in remote.files()


def test_an_edit_can_bring_in_a_library_and_never_change_one(workshop, model, arcade):
    guide, chart = call("read_guide", topic="chart"), replace("<p>Eat.</p>", CHART)
    job = edit(workshop, model, guide, chart)
    assert results(model)[0] == module("library_chart") and not notes_in(model.asked("edit")[0])
    assert CHART_JS in arcade.changed_by(job.commit)

    model.reset()
    before = arcade.head()
    write = call("write_file", path=CHART_JS, content="Chart = null")
    edit(
        workshop, model, write, call("read_file", path=CHART_JS), call("delete_file", path=CHART_JS)
    )
    assert notes_in(model.asked("edit")[0]) == {Library.CHART}
    assert arcade.head() == before and sum(map(len, results(model))) < 1_000


def test_an_edit_can_switch_the_look_and_a_remix_shares_it(workshop, model, arcade):
    sheet = re.search(r'href="(.*?)"', module("look_change"))[1].replace("NAME", "party")
    guide = call("read_guide", topic="looks")
    job = edit(workshop, model, guide, replace("../page-theme.css", sheet))
    assert module("looks") in results(model)[0] and not job.work.repair.rounds
    assert look_path(Look.PARTY) in arcade.changed_by(job.commit)
    copied = copy_page(
        workshop.mirror.at(job.commit), "src/snake.html", "copy", "https://a.example"
    )
    assert list(copied) == ["src/copy.html"] and sheet.encode() in copied["src/copy.html"]


def test_a_repair_gets_the_note_and_not_the_library(workshop, model):
    script_a_build(model, BROKEN_COUNTER.replace("<h1>Waves</h1>", CHART))
    model.always("repair", REPAIR)
    assert workshop.build().state == "done"
    request = model.asked("repair")[0]
    assert notes_in(request) == {Library.CHART} and len(request.text) < 20_000


def test_a_page_of_1500_lines_is_built_edited_and_repaired_whole(workshop, model, remote):
    # As with the presets. With a smaller window, an edit reads the rest through a tool.
    workshop.configure(llm_context_tokens=200_000)
    lines = (
        f'const level{n} = {{name: "Level {n}", waves: [{n}, 2, 3], tide: 0.5}};'
        for n in range(1500)
    )
    script_a_build(model, BROKEN_COUNTER.replace("let waves", "\n".join([*lines, "let waves"])))
    model.always("repair", REPAIR)
    assert workshop.build().state == "done"
    job = edit(
        workshop, model, replace("Level 1499", "Last", PAGE), text="change wave-counter.html"
    )
    assert job.state == "done" and b'"Last"' in remote.read(PAGE)
    for stage in ("repair", "edit"):
        assert all(f"level{n} =" in model.asked(stage)[0].text for n in (0, 750, 1499))


async def test_a_waiting_drafts_preview_has_its_look(workshop, model, jobs):
    workshop.configure(review_changes=True)
    script_a_build(model, ON_THE_KIT, look="party")
    job, site = workshop.build(), client_of(create_app(jobs, workshop.settings))
    preview = (await api_of(jobs).get(f"/api/jobs/{job.id}")).json()["preview_url"]
    sheet = look_path(Look.PARTY)
    assert "--kit-bg" in (await site.get(preview.replace(PAGE, sheet))).text
    assert (await site.get(f"/{sheet}")).status_code == 404


def test_the_setting_keeps_noir(workshop, model, arcade):
    workshop.configure(page_looks="noir")
    script_a_build(model, ON_THE_KIT, look="party")
    assert workshop.build().state == "done" and not library_files(arcade.files())
    assert module("looks") not in system_of(model.asked("architect")[0])
    edit(workshop, model, call("read_guide", topic="looks"))
    assert module("looks") not in results(model)[0]


def test_without_the_packages_pages_are_still_built(workshop, model, remote, jobs, uninstall):
    assert packages.NOT_INSTALLED not in problems_of(jobs, workshop.settings)
    uninstall()
    script_a_build(model, ON_THE_KIT, look="party", libraries=["chart"])
    assert workshop.build().state == "done" and not library_files(remote.files())
    assert not notes_in(model.asked("builder")[0])
    assert packages.NOT_INSTALLED in problems_of(jobs, workshop.settings)


def test_a_publisher_that_lacks_them_publishes_nothing(workshop, model, remote, uninstall):
    script_a_build(model, CHARTED)
    job = workshop.build(until="publisher")
    uninstall()
    assert workshop.run(job).state == "failed" and PAGE not in remote.files()


def test_a_sprite_that_does_not_exist_fails_the_test(workshop, model):
    script_a_build(model, COUNTER.replace("<h1>", tag_of("sprites").replace("⭐", "🇫🇷") + "<h1>"))
    job = workshop.build(until="repair")
    assert any("🇫🇷" in finding.message for finding in blocking(job.work.test.findings))


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("THREE", Pattern.DIRECTIONAL_MOVEMENT),
        ("MATTER", Pattern.DIRECT_TOUCH),
        ("PHASER", Pattern.DIRECTIONAL_MOVEMENT),
    ],
)
def test_a_game_on_a_library_passes_and_is_seen(workshop, model, remote, name, pattern):
    script_a_build(model, getattr(library_pages, name), interactionPattern=pattern, look="neon")
    job = workshop.build()
    assert job.state == "done" and not job.work.repair.rounds, job.work.test.findings
    sprites = {path for path in remote.files() if path.endswith(".svg")}
    assert sprites == set(map(sprite_path, "🐱🐟⭐"))
    screenshot = io.BytesIO(workshop.jobs.screenshot(job.id))
    picture = Image.open(screenshot).convert("RGB").resize((60, 100))
    colours = [colour for _, colour in picture.getcolors(6_000)]
    assert any(blue > 200 and red + green < 60 for red, green, blue in colours)
    assert any(green > 120 and red + blue < 60 for red, green, blue in colours)
