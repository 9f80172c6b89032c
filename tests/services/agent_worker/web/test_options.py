import pytest

from services.agent_worker.web.options import Options, options_of


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("research Chicago style pizza, deep sea fish and quick sort", "review standard numbered"),
        ("a quick lit review of sleep, in APA", "literature-review quick apa"),
        ("an in-depth taxonomy of owls with MLA citations", "taxonomy deep mla"),
        ("research jazz in Chicago", "review standard numbered"),
        ("research jazz, Chicago style", "review standard chicago"),
    ],
)
def test_options_are_read_from_the_words(words, expected):
    assert options_of({}, words) == Options(*expected.split())
    assert options_of({"citations": "MLA"}, words).citations == "mla"
