from shared.llm.replies import object_in


def test_the_wanted_object_is_found_among_talk_and_other_objects():
    text = 'Like {"this": 1}, so:\n```json\n{"intent": "chat"}\n```'
    assert object_in(text, "intent") == {"intent": "chat"}


def test_an_object_nested_too_deeply_is_no_answer():
    assert object_in('{"intent": ' + "[" * 100 + "]" * 100 + "}", "intent") is None
    assert object_in('{"intent":' * 200_000, "intent") is None
