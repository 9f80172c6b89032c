import pytest
from playwright.sync_api import expect

from services.gateway.dashboard.views import VIEWS
from shared.jobs.model import Stage, State
from tests.support.dashboard import PHONE, overflows

# What a generated page might try. The test lists what got through.
PRYING = """async ({ office, job }) => {
  const loads = (tag, src) => new Promise((done) => {
    const heard = { onload: () => done(true), onerror: () => done(false) };
    document.body.append(Object.assign(document.createElement(tag), { src, ...heard }));
  });
  const send = (path, options) =>
    fetch(office + path, { credentials: "include", ...options }).then(() => true, () => false);
  const body = JSON.stringify({ text: "delete everything" });
  const headers = { "Content-Type": "application/json" };
  const blind = { method: "POST", mode: "no-cors" };
  const tries = {
    read: await send(`/api/jobs/${job}`),
    readBlind: await send(`/api/jobs/${job}`, { mode: "no-cors" }),
    cancel: await send(`/api/jobs/${job}/cancel`, blind),
    stop: await send(`/jobs/${job}/stop`, { ...blind, referrerPolicy: "no-referrer" }),
    ask: await send("/api/jobs", { method: "POST", body, headers }),
    picture: await loads("img", `${office}/static/icon.svg`),
  };
  await loads("iframe", `${office}/jobs`);
  return Object.keys(tries).filter((name) => tries[name]);
}"""


# Browsers send Sec-Fetch-Site to localhost, and not to other hosts over plain HTTP.
@pytest.mark.parametrize("host", ["localhost", "office.test"])
def test_a_generated_page_can_neither_call_nor_frame_the_dashboard(
    page, gateway, workshop, arcade, jobs, host
):
    gateway.configure(gui_host="0.0.0.0", gui_token="sesame")
    office, site = (url.replace("localhost", host) for url in (gateway.url, gateway.site))
    workshop.publisher.sync()
    waiting, shown = jobs.submit("hey"), jobs.submit("hi", conversation="api:ask-0123456789abcdef")
    with jobs.changing(shown.id) as change:
        change.set(
            state=State.DONE,
            stage=Stage.PUBLISHER,
            commit="c0ffee",
            stopped_at=shown.created_at,
            work={"draft": {"page": "src/snake.html"}},
        )
    page.goto(f"{office}/?token=sesame")
    page.goto(f"{office}/?conversation=ask-0123456789abcdef")
    expect(page.frame_locator("iframe").get_by_text("Eat.")).to_be_visible()

    def pry(frame):
        assert frame.evaluate(PRYING, {"office": office, "job": str(waiting.id)}) == []
        assert frame.child_frames[0].url.startswith("chrome-error:")
        assert jobs.get(waiting.id).state is State.QUEUED

    framed = page.main_frame.child_frames[0]
    pry(framed)
    assert (
        framed.evaluate("() => { try { top.location = '/' } catch (e) { return e.name } }")
        == "SecurityError"
    )

    page.goto(f"{site}/src/snake.html")
    pry(page.main_frame)
    # Its cookie of the same name does not lock the operator out, and its links still work.
    page.evaluate("document.cookie = 'sportello_token=x; path=/jobs'")
    page.evaluate("office => location = office + '/jobs'", office)
    expect(page.locator(".job")).to_have_count(2)
    page.faults[:] = [fault for fault in page.faults if "frame-ancestors" not in fault]


@pytest.mark.parametrize(
    ("path", "destination", "status"),
    [("/live", "document", 200), ("/live", "iframe", 403), ("/api/jobs/x", "document", 403)],
)
def test_from_another_origin_only_a_link_to_a_page_is_answered(web, path, destination, status):
    headers = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": destination}
    assert web.get(path, headers=headers).status_code == status


def test_beyond_loopback_only_healthz_answers_without_the_token(gateway, web, jobs):
    gateway.configure(gui_host="0.0.0.0", gui_token="sesame")
    pages = ["/static/shell.js", f"/jobs/{jobs.submit('hey').id}", *(view.path for view in VIEWS)]
    for path in (*pages, "/live/stream", "/openapi.json", "/nowhere"):
        assert web.get(path).status_code == 401, path
    assert "ready" in web.get("/healthz").json()
    web.get("/", params={"token": "sesame"})
    assert {web.get(path).status_code for path in pages} == {200}


def test_an_open_view_says_when_the_token_has_changed_and_goes_on_after_a_login(page, gateway):
    page.goto("/")
    expect(page.get_by_text("The office is open")).to_be_visible()
    gateway.configure(gui_token="sesame")
    gateway.drop_connections()
    expect(page.locator("#signed-out")).to_be_visible()
    page.request.post(f"{gateway.url}/sign-in", form={"token": "sesame"})
    expect(page.locator("#signed-out")).to_be_hidden()


def test_a_signed_out_browser_signs_in_and_lands_where_it_was_going(page, gateway):
    gateway.configure(gui_token="ses&me+")
    assert page.goto("/jobs?q=owls").status == 401
    for token in ("guess", " ses&me+ "):
        page.get_by_label("Token").fill(token)
        with page.expect_navigation():
            page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("searchbox")).to_have_value("owls")
    assert page.url == f"{gateway.url}/jobs?q=owls"


def test_every_view_opens_empty_on_a_phone(page):
    page.set_viewport_size(PHONE)
    for view in VIEWS:
        assert page.goto(view.path).ok
        assert page.locator(".top [aria-current]").inner_text() == view.title
        assert not overflows(page), view.title


def test_no_gui_drops_the_pages_and_keeps_the_api(gateway, web):
    assert web.get("/static/dashboard.css").status_code == 200
    gateway.configure(no_gui=True)
    for path in ("/static/dashboard.css", *(view.path for view in VIEWS)):
        assert web.get(path).status_code == 404
    assert web.post("/api/jobs", json={"text": "hey"}).status_code == 202
