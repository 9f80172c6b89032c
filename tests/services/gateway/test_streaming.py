import pytest

from services.gateway.streaming import fit_to_show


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


@pytest.mark.parametrize("run", ["a", "a.", "a_", "`"])
def test_a_very_long_word_is_shown_like_any_other(run):
    answer = f"{run * 100_000} and, that's all!"
    assert fit_to_show(answer) == answer
