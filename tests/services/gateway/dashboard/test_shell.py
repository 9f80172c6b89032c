from services.gateway.dashboard.views import VIEWS
from tests.support.dashboard import PHONE, overflows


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
