import json

import httpx
import pytest

from services.gateway.news import News
from services.gateway.web.api import create_api
from services.gateway.web.gui_token import gui_token
from services.gateway.web.site import create_site
from shared.services import Service
from shared.settings import Settings
from tests.support.pages import NEEDS_LIBRARY, script_a_build


def client_of(app):
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost:3001")


@pytest.fixture
def api(jobs):
    return client_of(create_api(jobs, News(jobs.bus.url), Settings()))


async def submit(api, **body):
    return await api.post("/api/jobs", json={"text": "hey", **body})


async def test_a_job_is_accepted_once_per_key(api):
    first, second = await submit(api, key="k", intent="chat"), await submit(api, key="k")
    assert (first.status_code, second.status_code) == (202, 202)
    assert first.json() == second.json()
    expected = {"state": "queued", "stage": "agent", "intent": "chat", "reply": None, "url": None}
    assert (
        first.json().items() >= (expected | {"commit": None, "files": [], "findings": []}).items()
    )


@pytest.mark.parametrize(
    "body",
    [
        "{}",
        "not json",
        '{"text": "  "}',
        '{"text": 3}',
        '{"text": "a\\u0000"}',
        '{"text": "\\ud800"}',
        '{"text": "a", "intent": "dance"}',
        json.dumps({"text": "a" * 20_001}),
    ],
    ids=lambda body: body[:20],
)
async def test_bad_input_is_refused_with_its_cause(api, body):
    response = await api.post(
        "/api/jobs", content=body, headers={"Content-Type": "application/json"}
    )
    assert response.status_code == 422 and response.json()["detail"][0]["msg"]


@pytest.mark.parametrize("job_id", ["nonsense", "00000000-0000-0000-0000-000000000000"])
async def test_an_unknown_job_is_not_found(api, job_id):
    assert (await api.get(f"/api/jobs/{job_id}")).status_code == 404
    assert (await api.get(f"/api/jobs/{job_id}/events")).status_code == 404
    assert (await api.post(f"/api/jobs/{job_id}/cancel")).status_code == 404


async def test_steering_a_job_in_the_wrong_state_is_a_conflict(api, workshop, model):
    model.will("chat", "Hey.")
    job = workshop.ask("hey")
    for action in ("cancel", "retry", "confirm"):
        assert (await api.post(f"/api/jobs/{job.id}/{action}")).status_code == 409
    usage = (await api.get(f"/api/jobs/{job.id}")).json()["usage"]
    assert usage == {"calls": 1, "prompt_tokens": 100, "completion_tokens": 20, "cost": 0.001}


async def test_a_stream_resumes_after_the_last_event_seen(api, workshop, model):
    model.will("chat", "One\n\ndata: two\u2028three")
    job = workshop.ask("hey")
    url = f"/api/jobs/{job.id}/events"
    frames = (await api.get(url)).text.split("\n\n")[:-1]
    assert [frame.split("\n")[0] for frame in frames] == [f"id: {n}" for n in range(1, 7)]
    assert json.loads(frames[-1].splitlines()[1][6:])["message"] == job.reply
    resumed = await api.get(url, headers={"Last-Event-ID": "4"})
    assert resumed.text.split("\n\n")[:-1] == frames[4:]


async def test_health_waits_for_all_six_services(api, jobs):
    for service in set(Service) - {Service.DEBUG}:
        jobs.bus.mark_alive(service)
    response = await api.get("/healthz")
    assert (response.status_code, response.json()["services"]["debug_worker"]) == (503, False)
    assert "debug_worker is not running" in (await api.get("/")).text
    jobs.bus.mark_alive(Service.DEBUG)
    assert (await api.get("/healthz")).status_code == 200
    assert (await api.head("/healthz")).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost:3001"}, 202),
        ({"Origin": "http://localhost:3002"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "rebound.example:3001"}, 403),
        ({"Host": "[::1]:3001"}, 202),
    ],
)
async def test_pages_and_other_sites_cannot_call_the_api(api, headers, status):
    assert (
        await api.post("/api/jobs", json={"text": "hey"}, headers=headers)
    ).status_code == status


async def test_beyond_loopback_a_token_is_made_and_required(jobs, tmp_path):
    settings = Settings(gui_host="0.0.0.0", sportello_home=tmp_path)
    api = client_of(create_api(jobs, News(jobs.bus.url), settings))
    assert (await submit(api)).status_code == 401
    assert (await api.get("/", params={"token": "guess"})).status_code == 401
    assert (await api.get("/healthz")).status_code == 503
    bearer = {"Authorization": f"Bearer {gui_token(settings)}"}
    assert (await api.get("/openapi.json", headers=bearer)).status_code == 200
    await api.get("/", params={"token": gui_token(settings)})
    assert (await submit(api)).status_code == 202


async def test_the_site_is_served_as_pages_would_serve_it(workshop, remote, jobs):
    remote.push({"src/my game.html": "é", "src/maze/index.html": "maze", ".env": "secret"})
    workshop.publisher.sync()
    site = client_of(create_site(jobs))
    assert "projectmetadata.json" in (await site.get("/")).text
    assert (await site.get("/src/my%20game.html")).text == "é"
    assert (await site.get("/src/maze", follow_redirects=True)).text == "maze"
    assert (await site.get("/stars.js")).headers["content-type"].startswith("text/javascript")
    for path in ("/.env", "/src/My%20Game.html", "/src/%2e%2e/.env", "/api/jobs", "/%00"):
        assert (await site.get(path)).status_code == 404


async def test_a_waiting_draft_can_be_previewed_and_is_not_on_the_site(api, workshop, model, jobs):
    script_a_build(model, NEEDS_LIBRARY)
    job, site = workshop.build(), client_of(create_site(jobs))
    view = (await api.get(f"/api/jobs/{job.id}")).json()
    assert view["url"] is None and "Dice.roll" in (await site.get(view["preview_url"])).text
    assert (await site.get("/src/wave-counter.html")).status_code == 404
    await api.post(f"/api/jobs/{job.id}/cancel")
    assert (await site.get(view["preview_url"])).status_code == 404
