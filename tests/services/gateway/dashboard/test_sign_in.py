import pytest

from tests.support.dashboard import MARKUP, texts

BROWSER = {"Accept": "text/html"}


@pytest.fixture(autouse=True)
def locked(gateway):
    gateway.configure(gui_token="sesame")


def test_a_browser_is_asked_for_the_token_and_a_program_is_told_in_json(gateway, web):
    asked = web.get("/jobs", params={MARKUP: MARKUP, "token": "guess"}, headers=BROWSER)
    assert asked.status_code == 401 and "not the token" in texts(asked, "[role=alert]")[0]
    assert not texts(asked, "#injected") and "guess" not in asked.text
    assert "bearer token" in web.get("/jobs").json()["detail"]
    assert "bearer token" in web.get("/api/jobs", headers=BROWSER).json()["detail"]
    gateway.configure(gui_token="sesame", no_gui=True)
    assert "bearer token" in web.get("/", headers=BROWSER).json()["detail"]


@pytest.mark.parametrize(
    ("path", "leads_to"),
    [("//elsewhere.test", "/elsewhere.test"), ("/%5Celsewhere.test", "/%5Celsewhere.test")],
)
def test_signing_in_leads_to_no_other_host(gateway, web, path, leads_to):
    assert web.get(f"{gateway.url}{path}?token=sesame").headers["location"] == leads_to
