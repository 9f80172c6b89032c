"""Long and unfinished answers, as text."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.gateway.discord_bot.splitting import shorten, split
from services.gateway.streaming import fit_to_show

WORDS = st.lists(st.sampled_from(["🌊", "1234", " ", "\n", "\n\n", "7" * 90]), max_size=40).map(
    "".join
)


def marked(text):
    """Each character that shows, with whether it shows as code."""
    parts = re.split(r"```(?:js)?", text)
    return [(c, n % 2) for n, part in enumerate(parts) for c in part if not c.isspace()]


@settings(max_examples=200, deadline=None)
@given(st.lists(st.tuples(WORDS, WORDS), max_size=4), st.integers(60, 200))
def test_pieces_fit_and_code_stays_code(blocks, limit):
    text = "".join(f"{prose}\n```js\n{code}\n```\n" for prose, code in blocks)
    pieces = split(text, limit)
    assert all(0 < len(piece) <= limit and piece.count("```") % 2 == 0 for piece in pieces)
    assert [pair for piece in pieces for pair in marked(piece)] == marked(text)
    assert len(shorten(text, "… (more)", limit)) <= limit


def test_a_cut_block_keeps_its_language_and_indentation():
    first, second = split("```python\n" + "    wave()\n" * 200 + "```")
    assert first.endswith("wave()\n```") and second.startswith("```python\n    wave()")


@pytest.mark.parametrize(
    "hidden",
    [
        '<tool_call>{"name": "read_file"}</tool_call>',
        '{"name": "read_file", "arguments": {}}',
        '```json\n[{"name": "read_file"}]\n```',
        "[TOOL_CALLS] read_file",
        "<｜tool▁calls▁begin｜>function",
        "<function=read_file>",
        "<think>They want a joke.",
    ],
)
def test_no_beginning_of_a_tool_call_or_a_thought_is_shown(hidden):
    for end in range(len(hidden) + 1):
        assert fit_to_show(f"Far out. {hidden[:end]}") == "Far out."


def test_a_stream_holds_still_at_a_call_by_name_or_an_unchecked_link():
    assert fit_to_show('One moment. web_search({"query": "tides"})') == "One moment."
    assert fit_to_show("It's at https://made-up.example, man") == "It's at"
    prose = "Well, 2 < 3, *man*, and `snake_case` is fine (really) [1]."
    assert fit_to_show(prose) == prose
