import pytest

from shared.json_text import MAX_DEPTH, parse_json


def nested(depth, opener="[", closer="]"):
    return opener * depth + "1" + closer * depth


@pytest.mark.parametrize(("opener", "closer"), [("[", "]"), ('{"a":', "}")])
def test_json_is_read_up_to_the_limit_and_refused_by_name_past_it(opener, closer):
    assert parse_json(nested(MAX_DEPTH, opener, closer))
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(ValueError, match="nested more than 64 levels"):
            parse_json(nested(depth, opener, closer))


def test_brackets_inside_a_string_are_no_nesting():
    assert parse_json('{"code": "' + "[" * 500 + '"}') == {"code": "[" * 500}
