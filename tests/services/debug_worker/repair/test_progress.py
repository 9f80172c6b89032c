import pytest

from services.debug_worker.repair.progress import compare
from shared.site.findings import Finding
from tests.support.checking import Site

CRASH = Finding(code="JS_ERROR", severity="broken", message="TypeError: camera is undefined")
MISSING = Finding(
    code="MISSING_FILE", severity="broken", message="It is missing", subject="fonts/retro.woff2"
)


@pytest.mark.parametrize(
    ("draft", "caused"),
    [
        ({"game.js": b"draw(cameras.main);"}, None),
        ({"game.js": b"draw(cameras.main); loadFont('retro');"}, MISSING),
        ({"game.js": b"draw(cameras.main);", "fonts/retro.woff2": None}, MISSING),
    ],
)
def test_a_missing_file_that_a_crash_had_masked_is_not_the_repairs_fault(draft, caused):
    files = Site({"game.js": "draw(cameras[1]);"})
    assert compare([CRASH], [MISSING], files, draft).caused == caused
