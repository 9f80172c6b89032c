from tests.support.editing import SNAKE


def test_looking_around(result_of):
    assert "src/owl-dash.html | Owl Dash" in result_of("list_files")[0]
    assert "Did you mean src/snake.html" in result_of("file_exists", path="snak.html")[0]
    assert "src/snake.html:12: <p>Eat.</p>" in result_of("search_files", pattern="EAT.|zebra")[0]
    both = result_of("read_file", paths=["snake.html", "gone.html", "src/owl-dash.html"])[0]
    assert SNAKE in both and "gone.html does not exist" in both and "<h1>Owl Dash" in both
