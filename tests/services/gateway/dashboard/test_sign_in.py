import httpx
import pytest
from playwright.sync_api import expect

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
    for address in (path, "/\\elsewhere.test"):
        signed_in = web.post("/sign-in", data={"token": "sesame", "to": address})
        assert signed_in.headers["location"] in (leads_to, "/%5Celsewhere.test")


def test_a_login_is_not_the_token_and_signing_out_revokes_it(gateway, page):
    def status(cookie):
        return httpx.get(f"{gateway.url}/api/jobs", cookies={"sportello_token": cookie}).status_code

    page.goto("/site?q=owl")
    for token in ("guess", "sesame"):
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(f"{gateway.url}/site?q=owl")
    (login,) = (cookie["value"] for cookie in page.context.cookies())
    assert (status(login), status("sesame")) == (200, 401)

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    assert status(login) == 401


def test_an_open_tab_asks_to_sign_in_once_the_token_has_changed(gateway, page):
    page.goto("/health?token=sesame")
    gateway.configure(gui_token="barley")
    page.evaluate("import('/static/refreshing.js').then((script) => script.refresh())")
    expect(page.locator("#offline")).to_be_hidden()
    page.get_by_role("link", name="Sign in").click()
    expect(page.get_by_label("Token")).to_be_visible()
