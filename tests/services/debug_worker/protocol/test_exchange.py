import json

import pytest
from sqlalchemy import update

from services.debug_worker.protocol import exchange
from services.debug_worker.protocol.diagnoser import diagnose
from services.debug_worker.protocol.generalizer import generalize
from services.debug_worker.protocol.model import (
    Check,
    Protocol,
    Rule,
)
from services.debug_worker.protocol.patterns import Matcher
from services.debug_worker.protocol.recorder import record
from shared.db.tables import protocol_items
from shared.errors import SetupError
from tests.support.protocol import found, lesson

OPENGAME = {
    "version": 8,
    "seedProtocolPath": "protocol",
    "entries": [
        {
            "id": "entry-1",
            "kind": "reactive",
            "signature": {
                "stage": "runtime",
                "errorCode": "TypeError",
                "messagePattern": "(?<what>\\w+) is cursed",
            },
            "rootCause": "A <b>curse</b>",
            "tags": ["magic"],
            "fix": {"type": "shell", "description": "Lift it", "patch": "Ask someone who knows."},
            "occurrences": 4,
            "contributingProjects": ["one"],
            "generalizedFrom": ["entry-0"],
        }
    ],
    "rules": [
        {"id": "rule-1", "name": "Prose", "checks": [{"target": "file", "query": "Look (closely"}]}
    ],
    "evolutionLog": [
        {"taskId": "t", "timestamp": "2026-04-19T00:00:00.000Z", "action": "new_entry"}
    ],
}


def test_opengames_file_is_imported_whole_and_only_once(protocol_store, tmp_path):
    assert exchange.merge(protocol_store, Protocol.model_validate(OPENGAME)) == (1, 1)
    assert exchange.merge(protocol_store, Protocol.model_validate(OPENGAME)) == (0, 0)
    protocol = protocol_store.load(with_log=True)
    assert (protocol.version, len(protocol.evolution_log)) == (8, 1)
    assert (
        diagnose(found("JS_ERROR", "TypeError: hero is cursed"), protocol.entries, Matcher())[0].id
        == "entry-1"
    )
    assert "rule-1" in next(exchange.unusable_patterns(protocol))

    json_file, markdown = exchange.export(protocol, tmp_path)
    assert (
        json.loads(json_file.read_text())["entries"][-1].items() >= OPENGAME["entries"][0].items()
    )
    assert r"A \<b\>curse\</b\>" in markdown.read_text()
    assert exchange.merge(protocol_store, exchange.read_file(json_file, Protocol)) == (0, 0)
    assert protocol_store.load(with_log=True) == protocol


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON"),
        ("[]", "the file"),
        pytest.param("[" * 10_000, "nested more than 64 levels", id="deep"),
        ('{"version": 1, "entries": [{"id": "a"}]}', "entries.0.kind"),
    ],
)
def test_a_file_that_is_no_protocol_is_refused_with_its_fault(tmp_path, text, cause):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(SetupError, match=cause):
        exchange.read_file(tmp_path / "p.json", Protocol)


def test_a_rule_stays_off_through_more_cases_an_import_and_another_name(protocol_store):
    record(protocol_store, [lesson(number) for number in range(3)])
    (rule,) = generalize(protocol_store, None)
    with protocol_store.engine.begin() as connection:
        connection.execute(update(protocol_items).values(switched_off=True))

    record(protocol_store, [lesson(number) for number in range(3, 6)])
    assert generalize(protocol_store, lambda _: pytest.fail("the model was asked again")) == []
    renamed, twin = rule.model_copy(update={"name": "New"}), rule.model_copy(update={"id": "twin"})
    other = Rule(id="other", checks=[Check(query="else")])
    exchange.merge(protocol_store, Protocol(version=1, entries=[], rules=[renamed, twin, other]))
    assert [rule.id for rule in protocol_store.rules_in_force()] == ["other"]


def test_an_import_names_the_patterns_that_would_hold_a_worker_up():
    checks = [Check(query="(a{0000000009999}){9999}"), Check(query="a", file_pattern="{a,b}" * 30)]
    theirs = Protocol(version=1, entries=[], rules=[Rule(id="r", checks=checks)])
    assert list(exchange.unusable_patterns(theirs)) == [
        "The pattern of r will never match, as it takes too long.",
        "The glob of r will never match, as it is too large.",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_is_read_as_other_programs_save_it(tmp_path, encoding):
    entry = OPENGAME["entries"][0] | {"rootCause": "Café", "tags": None, "occurrences": None}
    text = json.dumps(OPENGAME | {"entries": [entry]}, indent=1, ensure_ascii=False)
    (tmp_path / "p.json").write_text(text, encoding, newline="\r\n")
    [read] = exchange.read_file(tmp_path / "p.json", Protocol).entries
    assert (read.root_cause, read.tags, read.occurrences) == ("Café", [], 0)
