from services.agent_worker.tools.reading import MAX_PATTERN
from tests.support.editing import SNAKE


def test_looking_around(result_of):
    assert "src/owl-dash.html | Owl Dash" in result_of("list_files")[0]
    assert "Did you mean src/snake.html" in result_of("file_exists", path="snak.html")[0]
    assert "src/snake.html:12: <p>Eat.</p>" in result_of("search_files", pattern="EAT.|zebra")[0]
    both = result_of("read_file", paths=["snake.html", "gone.html", "src/owl-dash.html"])[0]
    assert SNAKE in both and "gone.html does not exist" in both and "<h1>Owl Dash" in both


def test_a_pattern_is_plain_text_so_it_cannot_run_for_ever(result_of, arcade):
    arcade.push({"src/a.txt": "a" * 100_000 + "!\n(a+)+$"})
    assert result_of("search_files", pattern="(a+)+$")[0].startswith("src/a.txt:2: (a+)+$")
    for pattern in (r"^(\w+\s?)*$", "(.*a){40}b", "|", "[zz"):
        assert "not a regular expression" in result_of("search_files", pattern=pattern)[0]
    too_long = result_of("search_files", pattern="b|" * MAX_PATTERN)[0]
    assert f"at most {MAX_PATTERN} characters" in too_long
