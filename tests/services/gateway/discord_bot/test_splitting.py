import re

from hypothesis import given, settings
from hypothesis import strategies as st

from services.gateway.discord_bot.splitting import shorten, split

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
