"""What one page saves stays apart from what others have saved, and nothing saved is lost."""

import pytest

from shared.pages.saved_data import saved_as, saving_as
from shared.site.own_storage import own_storage_tags

KIT = '<body><script src="../page-kit.js"></script>'
[TAG] = own_storage_tags("localStorage")
READ = "[localStorage.getItem('list'), localStorage.best ?? null, Kit.load('score', 0)]"
SAVE = "localStorage.list = 'a'; localStorage.best = 9; Kit.save('score', 9)"


@pytest.mark.parametrize("other", [KIT, TAG + KIT], ids=["by the kit", "by the tag"])
def test_a_page_neither_sees_nor_changes_what_another_saved(site, other):
    site.write("src/one.html", KIT)
    site.write("src/other.html", other)
    site.open("src/one.html").evaluate(SAVE)

    page = site.open("src/other.html")
    assert page.evaluate(READ) == [None, None, 0]
    page.evaluate("Kit.save('score', 5); localStorage.clear()")
    assert page.evaluate(READ) == [None, None, 0]
    page.evaluate("localStorage.setItem('list', 'b'); localStorage.best = 1; Kit.save('score', 1)")
    assert page.evaluate("Object.keys(localStorage).sort()") == ["best", "list"]

    assert site.open("src/other.html").evaluate(READ) == ["b", "1", 1]
    assert site.open("src/one.html").evaluate(READ) == ["a", "9", 9]


def test_what_was_saved_before_the_kit_kept_pages_apart_is_still_there(site):
    site.write("src/one.html", "<body>")
    site.open("src/one.html").evaluate(
        "Object.assign(localStorage, { list: 'a', best: 9, 'kit:/repo/src/one:score': 9 })"
    )
    for name, html in {"one": KIT, "two": KIT, "new": TAG + KIT}.items():
        site.write(f"src/{name}.html", html)

    assert site.open("src/new.html").evaluate(READ) == [None, None, 0]
    two = site.open("src/two.html")
    assert two.evaluate("Object.keys(localStorage).sort()") == ["best", "list"]
    two.evaluate("localStorage.clear(); localStorage.best = 1")
    assert site.open("src/two.html").evaluate(READ) == [None, "1", 0]
    assert site.open("src/one.html").evaluate(READ) == ["a", "9", 9]


def test_a_page_that_reads_before_the_kit_loads_finds_what_it_wrote_after(site):
    site.write("src/one.html", f"<script>const theme = localStorage.theme</script>{KIT}")
    site.open("src/one.html").evaluate("localStorage.theme = 'dark'")

    assert site.open("src/one.html").evaluate("theme") == "dark"


def test_old_data_too_large_to_copy_can_still_be_saved(site):
    site.write("src/one.html", "<body>")
    site.open("src/one.html").evaluate("void (localStorage.art = 'a'.repeat(4e6))")
    site.write("src/one.html", KIT)
    site.open("src/one.html").evaluate("localStorage.art += 'b'")

    assert site.open("src/one.html").evaluate("localStorage.art.slice(-2)") == "ab"


def test_only_a_page_that_uses_storage_gets_the_tag_and_only_once():
    assert own_storage_tags("<p>") == own_storage_tags(TAG) == []
    assert own_storage_tags("<p>", "localStorage.best") == [TAG]


@pytest.mark.parametrize("html", [KIT, TAG + KIT], ids=["by the kit", "by the tag"])
def test_a_page_that_is_moved_and_moved_again_keeps_what_it_saved(site, html):
    site.write("src/marée haute.html", html)
    site.open("src/marée haute.html").evaluate(SAVE)
    content, was = html.encode(), "src/marée haute.html"

    for path in ("src/ebb.html", "src/sea/flow.html"):
        content, was = saving_as(content, path, saved_as(content, was)), path
        site.write(path, content.decode().replace("../page-kit", "/repo/page-kit"))
        assert site.open(path).evaluate(READ) == ["a", "9", 9]

    site.open(was).evaluate("localStorage.clear()")
    assert site.open("src/marée haute.html").evaluate(READ) == [None, None, 0]
