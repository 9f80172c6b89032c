import pytest

from services.debug_worker.checking.size import too_large_to_play


@pytest.mark.parametrize(
    "piece",
    [
        "<div><b>Bold to the end</div>",
        "<li>Tea<br><img src=a.png>",
        "<tr><td>1<td>2",
        "<!-- <div> -->",
        "<script>for (i = 0; i<n; i++) say('<div>')</script>",
    ],
)
def test_a_long_page_is_not_taken_for_a_deep_one(piece):
    assert too_large_to_play(piece.encode() * 5_000) is None


def test_a_slash_closes_a_tag_only_in_a_picture():
    assert too_large_to_play(b"<svg>" + b"<path d='M0 0'/>" * 5_000) is None
    assert "nested" in too_large_to_play(b"<div/>" * 5_000)
