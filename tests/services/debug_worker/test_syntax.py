import pytest

from services.debug_worker.syntax import draft_of, page_scripts, parse

PAGE = """<h1>Café</h1><!-- <script>no()</script> -->
<script src="a.js?v=2"></script><script type="application/json">[no]</script>
<script>
one();</script>
<script type="module">two();"""


def test_a_pages_scripts_are_read_and_edited_in_their_places():
    inline, addresses = page_scripts("a.html", PAGE.encode())
    names = [name for script in inline for name in script.find("identifier")]
    assert (addresses, [(name.text, name.line) for name in names]) == (
        ["a.js"],
        [("one", 4), ("two", 5)],
    )
    edited = draft_of(name.append("More") for name in names)["a.html"].decode()
    assert edited == PAGE.replace("one(", "oneMore(").replace("two(", "twoMore(")


@pytest.mark.parametrize("opening", [b"<!--", b"<script "])
def test_a_page_of_tags_that_never_close_has_no_scripts(opening):
    assert page_scripts("a.html", opening * 250_000) == ([], [])


def test_nothing_is_concluded_from_a_script_that_is_nested_absurdly():
    script = parse("a.js", b"(" * 10_000 + b"a" + b")" * 10_000)
    assert (script.is_understood, script.find("identifier")) == (False, [])
