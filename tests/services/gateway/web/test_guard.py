import pytest

from services.gateway.news import News
from services.gateway.web.api import create_api
from services.gateway.web.gui_token import gui_token
from shared.settings import Settings
from tests.support.dashboard import client_of, submit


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
