import pytest

from shared.site.assets import used_in

CAT = {"src/assets/cat-1.png": b"picture"}


@pytest.mark.parametrize(
    ("code", "used"),
    [
        ('<img src="assets/cat-1.png">', True),
        ("body { background: url(assets/cat-1.png) }", True),
        ('<!-- <img src="assets/cat-1.png"> -->', False),
        ('/* load("assets/cat-1.png") */', False),
        ("<p>I was sent cat-1.png</p>", False),
        pytest.param("<!-- /* " * 50_000 + '<img src="cat-1.png">', True, id="never closed"),
    ],
)
def test_only_a_file_that_the_code_loads_is_used(code, used):
    assert used_in({"src/a.html": code.encode()}, CAT) == (CAT if used else {})
