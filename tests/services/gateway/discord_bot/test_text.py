import pytest

from services.gateway.discord_bot.text import escaped, plain


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("*a* _b_ ~c~ ||d|| `e` \\", r"\*a\* \_b\_ \~c\~ \|\|d\|\| \`e\` \\"),
        ("# big\n> said\n  - item - 2 > 1", "\\# big\n\\> said\n  \\- item - 2 > 1"),
        ("[a](b) **c** [free](https://d.example)", r"\[a](b) \*\*c\*\* \[free](https://d.example)"),
        ("see [1]", "see [1]"),
    ],
)
def test_markdown_stays_text(text, shown):
    assert escaped(text) == shown


def test_a_huge_reply_of_half_made_links_is_escaped_throughout():
    assert escaped("[a](" * 100_000 + "\n" * 100_000).count("\\[") == 100_000


def test_a_plain_line_is_short_and_mentions_nobody():
    assert plain("hi\n@everyone <#1> " + "a" * 99, 20) == "hi @\u200beveryone \\<#1> a…"
