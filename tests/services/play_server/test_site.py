from urllib.parse import urljoin
from uuid import uuid4

from selectolax.lexbor import LexborHTMLParser

from services.play_server.app import create_app
from shared.settings import Settings
from tests.support.dashboard import api_of, client_of
from tests.support.messages import said
from tests.support.pages import NEEDS_LIBRARY, script_a_build
from tests.support.reviewing import PAGE, UNSAFE, build


async def test_the_site_is_served_as_pages_would_serve_it(workshop, remote, jobs):
    remote.push({"src/my game.html": "é", "src/maze/index.html": "maze", ".env": "secret"})
    workshop.publisher.sync()
    site = client_of(create_app(jobs, Settings()))
    assert "projectmetadata.json" in (await site.get("/")).text
    assert (await site.get("/src/my%20game.html")).text == "é"
    assert (await site.get("/src/maze", follow_redirects=True)).text == "maze"
    assert (await site.get("/stars.js")).headers["content-type"].startswith("text/javascript")
    for path in ("/.env", "/src/My%20Game.html", "/src/%2e%2e/.env", "/api/jobs", "/%00"):
        assert (await site.get(path)).status_code == 404


async def test_a_missing_page_has_a_way_home(workshop, jobs):
    workshop.publisher.sync()
    site = client_of(create_app(jobs, Settings()))
    for path in ("/gone", "/src/a/gone.html?v=/1", "/src/", f"/.preview/{uuid4()}/src/a.html"):
        missing = await site.get(path)
        home = LexborHTMLParser(missing.text).css_first("a").attributes["href"]
        assert missing.status_code == 404 and missing.headers["content-type"].startswith(
            "text/html"
        )
        assert urljoin(f"http://a.example/site{path}", home) == "http://a.example/site/"


async def test_an_unsafe_page_has_no_preview(workshop, model, jobs):
    job, site = build(workshop, model, UNSAFE), client_of(create_app(jobs, Settings()))
    view = (await api_of(jobs).get(f"/api/jobs/{job.id}")).json()
    assert (view["state"], view["preview_url"], view["grade"]) == ("waiting", None, 2)
    assert (await site.get(f"/.preview/{job.id}/{PAGE}")).status_code == 404


async def test_a_waiting_draft_can_be_previewed_and_is_not_on_the_site(workshop, model, jobs):
    api = api_of(jobs)
    script_a_build(model, NEEDS_LIBRARY)
    job, site = workshop.build(), client_of(create_app(jobs, Settings()))
    view = (await api.get(f"/api/jobs/{job.id}")).json()
    assert view["url"] is None and "Dice.roll" in (await site.get(view["preview_url"])).text
    assert (await site.get("/src/wave-counter.html")).status_code == 404
    await api.post(f"/api/jobs/{job.id}/cancel")
    assert (await site.get(view["preview_url"])).status_code == 404


async def test_the_shell_is_in_the_browsers_language(jobs):
    site = client_of(create_app(jobs, Settings()))
    shell = await site.get("/.play/", headers={"Accept-Language": "ja, de-AT;q=0.8, en;q=0.5"})
    assert 'lang="de"' in shell.text and said(shell.text, "play_shell.playing_as", "de")
    assert said((await site.get("/.play/")).text, "play_shell.playing_as")
