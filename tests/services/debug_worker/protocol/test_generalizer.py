import json

import pytest

from services.debug_worker.protocol.generalizer import generalize
from services.debug_worker.protocol.recorder import record
from services.debug_worker.protocol.rules import apply_rules
from shared.llm.types import Completion, Message, Usage
from tests.support.protocol import lesson


def answering(rule, asked):
    def ask(messages):
        asked.append(messages[-1].content)
        reply = Message(role="assistant", content=json.dumps(rule))
        return Completion(message=reply, model="fake", finish_reason="stop", usage=Usage())

    return ask


def test_the_third_case_makes_the_models_rule(protocol_store):
    asked = []
    ask = answering(
        {"name": "Old audio", "message": "Drop the Node.", "query": r"create\w+Node"}, asked
    )
    record(protocol_store, [lesson(1), lesson(2)])
    assert generalize(protocol_store, ask) == []
    record(protocol_store, [lesson(3)])
    [rule] = generalize(protocol_store, ask)
    assert (
        generalize(protocol_store, ask) == [] and len(asked) == 1 and "+a.createGain();" in asked[0]
    )
    hits = apply_rules(
        protocol_store.rules(), {"b.css": "createDelayNode", "b.js": "\nb.createDelayNode()"}
    )
    assert str(hits[rule.id]) == "Drop the Node. (b.js, line 2)"


@pytest.mark.parametrize(
    "query", ["createGain", "// 1", "(", "(a{999}){999}", "", r"^(\W*\w*)*\1\1!$"]
)
def test_a_rule_that_does_not_tell_broken_from_repaired_gives_way_to_the_fallback(
    protocol_store, query
):
    record(protocol_store, map(lesson, range(3)))
    [rule] = generalize(protocol_store, answering({"query": query}, []))
    assert rule.checks[0].query == r"\bcreateGainNode\b"


def test_no_rule_is_made_or_bought_again_where_none_can_hold(protocol_store):
    asked = []
    record(
        protocol_store,
        [lesson(1, "a();", "b();"), lesson(2, "b();", "a();"), lesson(3, "a();", "b();")],
    )
    for _ in range(2):
        assert generalize(protocol_store, answering({"query": "a"}, asked)) == []
    assert len(asked) == 1


def test_different_errors_of_one_family_make_a_rule_too(protocol_store):
    names = ("highScoer", "highScre", "hihgScore")
    record(
        protocol_store,
        [
            lesson(n, f"{n} += 1;", "highScore += 1;", f"ReferenceError: {n} is not defined")
            for n in names
        ],
    )
    [rule] = generalize(protocol_store, None)
    assert [bool(apply_rules([rule], {"a.js": name})) for name in (*names, "highScore")] == [
        True,
        True,
        True,
        False,
    ]
