"""The cases are model-labelled."""

import pytest

from shared.site.edits import BadEdit, apply_edit
from shared.site.placeholders import has_placeholder

BODY = "move();\ncollide();\ndraw();"


@pytest.mark.parametrize(
    "remark",
    [
        "...",
        "// ...",
        "/* … */",
        "<!-- ... -->",
        "# ... existing code ...",
        "# rest unchanged",
        "{/* other cards unchanged */}",
        "// rest of the function",
        "// Rest of your code remains the same",
        "// rest of the game logic here",
        "// (remaining code omitted for brevity)",
        "// existing code",
        "// keep existing code",
        "// Keep the rest as is",
        "// same as before",
        "// unchanged",
        "// everything else stays the same",
        "// The rest of the file is unchanged.",
        "// ... (previous handlers) ...",
        "// ... 20 more lines",
        "// more levels...",
        "// collision and drawing unchanged",
        "// draw() and update() remain unchanged",
        "// ... then draw as before",
        "// [rest of the original implementation]",
        "// no changes below this line",
        "// add pause; rest unchanged",
        "// ... resto del código ...",
        "// 其余代码保持不变",
        "go(); // ...rest as before",
        "/*\n * Existing styles go here\n */",
        "/* other rules unchanged */",
        "<!-- rest of the page -->",
        "<!-- existing content here -->",
        "<!-- other sections remain the same -->",
        "<!-- remaining items as above -->",
        "function draw() { /* unchanged */ }",
        "function draw() { ... }",
        "[... rest of the file ...]",
        "(rest of the content unchanged)",
        "... rest of code",
        "<ul>... existing items ...</ul>",
    ],
)
def test_placeholders_are_refused_unless_already_there(remark):
    assert has_placeholder(f"pause();\n{remark}", BODY)
    with pytest.raises(BadEdit, match="placeholder"):
        apply_edit(BODY, BODY, f"pause();\n{remark}")
    assert not has_placeholder(f"pause();\n{remark}", f"{BODY}\n{remark}")


@pytest.mark.parametrize(
    "line",
    [
        "// keep the score unchanged while paused",
        "// the speed stays the same",
        "// remove existing items",
        "// other players move first",
        "// remaining lives",
        "// remaining time stays the same between rounds",
        "// rest for two seconds",
        "// the rest of the row is padding",
        "// previous page",
        "// previous level",
        "// same as above, but for the y axis",
        "// wait for it...",
        "// ...and then draw",
        "/* Other styles */",
        "<!-- Main content -->",
        "<!-- More links -->",
        "# Rest of the world",
        "...rest,",
        "  ...existing",
        "const next = { ...state, ...rest };",
        'note = "// ... rest unchanged";',
        '<a href="https://example.org/...">more</a>',
        "<p>Loading...</p>",
        "<p>...</p>",
        "<a>More items...</a>",
        "<p>...and the rest is history.</p>",
        "<p>The rest of the menu is unchanged.</p>",
        "The rest of the town stays the same.",
    ],
)
def test_real_comments_and_prose_are_written(line):
    assert apply_edit(BODY, BODY, line) == line
