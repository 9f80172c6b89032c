import json

from services.git_publisher.inventory import inventory


def test_the_inventory_lists_everything_and_keeps_text_as_text():
    projects = {
        "my game": {"title": "[Click](x) <b>", "collection": "arcade-games"},
        "gone": {"title": "Gone"},
    }
    paths = {"src/my game.html", "src/stray.html", "src/a.png"}
    text = inventory(paths, json.dumps({"projects": projects}).encode()).decode()
    assert "## Arcade Games\n\n- [\\[Click\\](x) \\<b\\>](src/my%20game.html)" in text
    assert "## Pages without an entry\n\n- [src/stray.html](src/stray.html)" in text
    assert "## Entries without a page\n\n- Gone" in text
