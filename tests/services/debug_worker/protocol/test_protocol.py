import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from services.debug_worker.mending.known import PAGE_FIXES
from services.debug_worker.project.checks import CHECKS
from services.debug_worker.project.fixes import FIXES
from services.debug_worker.protocol import exchange
from services.debug_worker.protocol.diagnoser import diagnose, signature_of, similarity
from services.debug_worker.protocol.generalizer import generalize
from services.debug_worker.protocol.model import (
    Case,
    Check,
    Entry,
    Fix,
    Lesson,
    Protocol,
    Rule,
    Signature,
)
from services.debug_worker.protocol.recorder import record
from services.debug_worker.protocol.rules import apply_rules
from services.debug_worker.protocol.starting import starting_entries
from services.debug_worker.protocol.store import Store
from services.debug_worker.protocol.traces import Trace, learn_from
from shared.db.tables import protocol_items
from shared.errors import SetupError
from shared.lessons import recurring_faults
from shared.llm.types import Completion, Message, Usage
from shared.site.findings import Finding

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


@pytest.fixture
def store(jobs):
    return Store(jobs.engine)


def found(code, message, file="src/a.ts"):
    return Finding(code=code, severity="broken", message=message, file=file)


def lesson(number, broken="a.createGainNode();", repaired="a.createGain();", error=None):
    finding = found("JS_ERROR", error or "TypeError: a.createGainNode is not a function")
    entry = Entry(
        id=f"learned-{finding.message}",
        kind="reactive",
        signature=signature_of(finding),
        root_cause="There is no createGainNode.",
        fix=Fix(type="edit"),
    )
    case = Case(path="src/a.js", broken=f"// 1\n{broken}", repaired=f"// 1\n{repaired}")
    return Lesson(
        id=str(number), task_id="t", project=f"p{number}", finding=finding, entry=entry, case=case
    )


def answering(rule, asked):
    def ask(messages):
        asked.append(messages[-1].content)
        reply = Message(role="assistant", content=json.dumps(rule))
        return Completion(message=reply, model="fake", finish_reason="stop", usage=Usage())

    return ask


def test_every_starting_check_and_action_exists():
    entries = starting_entries()
    assert {e.signature.error_code for e in entries if e.kind == "proactive"} == set(CHECKS)
    assert {action for e in entries for action in e.fix.actions or []} == {*FIXES, *PAGE_FIXES}


@pytest.mark.parametrize(
    ("code", "message", "entry"),
    [
        (
            "TS2307",
            "Cannot find module '../a' or its corresponding type declarations.",
            "import-path",
        ),
        ("TS2339", "Property 'scor' does not exist on type 'Level'.", "unknown-property"),
        (
            "JS_ERROR",
            "TypeError: Cannot read properties of undefined (reading 'x')",
            "used-too-early",
        ),
        ("TEXTURE_NOT_FOUND", "Texture 'hero' not found", "texture-key"),
        ("ANIMATION_NOT_FOUND", "Animation 'run' not found", "animation-key"),
        ("SCENE_NOT_FOUND", "Scene 'Shop' not found", "scene-key"),
        ("JS_ERROR", "RangeError: Maximum call stack size exceeded", "endless-recursion"),
    ],
)
def test_the_starting_entries_match_real_errors(code, message, entry):
    assert [e.id for e in diagnose(found(code, message), starting_entries())] == [
        f"builtin-{entry}"
    ]


def test_code_message_and_file_are_weighed():
    signature = Signature(
        stage="build", error_code="TS1", message_pattern="lo+st", file_context="src/**/*.ts"
    )
    findings = [found("TS1", "lost"), found("TS1", "lost", "a.js"), found("TS1", "here")]
    assert [similarity(finding, signature) for finding in findings] == [1, 0.85, 0.65]
    entry = Entry(id="e", kind="reactive", signature=signature, fix=Fix(type="edit"))
    assert [bool(diagnose(f, [entry])) for f in [*findings, found("TS2", "lost")]] == [
        True,
        True,
        False,
        False,
    ]


def test_workers_that_record_at_once_lose_nothing_and_count_nothing_twice(store):
    version = store.load().version
    with ThreadPoolExecutor(6) as pool:
        news = sum(pool.map(lambda n: record(store, [lesson(n % 12)]), range(24)))
        rules = [
            rule for made in pool.map(lambda _: generalize(store, None), range(4)) for rule in made
        ]
    protocol = store.load()
    assert (news, protocol.entries[-1].occurrences, len(rules)) == (12, 12, 1)
    assert protocol.version == version + 13


def test_a_fault_is_told_to_those_who_write_pages_once_it_recurs(store):
    record(store, [lesson(1)])
    assert recurring_faults(store.engine) == ""
    record(store, [lesson(2)])
    assert "- There is no createGainNode." in recurring_faults(store.engine)


def test_the_third_case_makes_the_models_rule(store):
    asked = []
    ask = answering(
        {"name": "Old audio", "message": "Drop the Node.", "query": r"create\w+Node"}, asked
    )
    record(store, [lesson(1), lesson(2)])
    assert generalize(store, ask) == []
    record(store, [lesson(3)])
    [rule] = generalize(store, ask)
    assert generalize(store, ask) == [] and len(asked) == 1 and "+a.createGain();" in asked[0]
    hits = apply_rules(store.rules(), {"b.css": "createDelayNode", "b.js": "\nb.createDelayNode()"})
    assert str(hits[rule.id]) == "Drop the Node. (b.js, line 2)"


@pytest.mark.parametrize(
    "query", ["createGain", "// 1", "(", "(a{999}){999}", "", r"^(\W*\w*)*\1\1!$"]
)
def test_a_rule_that_does_not_tell_broken_from_repaired_gives_way_to_the_fallback(store, query):
    record(store, map(lesson, range(3)))
    [rule] = generalize(store, answering({"query": query}, []))
    assert rule.checks[0].query == r"\bcreateGainNode\b"


def test_no_rule_is_made_or_bought_again_where_none_can_hold(store):
    asked = []
    record(store, [lesson(1, "a();", "b();"), lesson(2, "b();", "a();"), lesson(3, "a();", "b();")])
    for _ in range(2):
        assert generalize(store, answering({"query": "a"}, asked)) == []
    assert len(asked) == 1


def test_different_errors_of_one_family_make_a_rule_too(store):
    names = ("highScoer", "highScre", "hihgScore")
    record(
        store,
        [
            lesson(n, f"{n} += 1;", "highScore += 1;", f"ReferenceError: {n} is not defined")
            for n in names
        ],
    )
    [rule] = generalize(store, None)
    assert [bool(apply_rules([rule], {"a.js": name})) for name in (*names, "highScore")] == [
        True,
        True,
        True,
        False,
    ]


def test_a_rule_that_would_run_for_ever_is_given_up():
    rules = [Rule(id=q, checks=[Check(query=q)]) for q in (r"^(a|aa)+\1$", "a!")]
    assert list(apply_rules(rules, {"a.js": "a" * 200 + "!"})) == ["a!"]


def test_opengames_file_is_imported_whole_and_only_once(store, tmp_path):
    assert exchange.merge(store, Protocol.model_validate(OPENGAME)) == (1, 1)
    assert exchange.merge(store, Protocol.model_validate(OPENGAME)) == (0, 0)
    protocol = store.load(with_log=True)
    assert (protocol.version, len(protocol.evolution_log)) == (8, 1)
    assert (
        diagnose(found("JS_ERROR", "TypeError: hero is cursed"), protocol.entries)[0].id
        == "entry-1"
    )
    assert "rule-1" in next(exchange.unusable_patterns(protocol))

    json_file, markdown = exchange.export(protocol, tmp_path)
    assert (
        json.loads(json_file.read_text())["entries"][-1].items() >= OPENGAME["entries"][0].items()
    )
    assert r"A \<b\>curse\</b\>" in markdown.read_text()
    assert exchange.merge(store, exchange.read_file(json_file, Protocol)) == (0, 0)
    assert store.load(with_log=True) == protocol


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON"),
        ("[]", "the file"),
        ('{"version": 1, "entries": [{"id": "a"}]}', "entries.0.kind"),
    ],
)
def test_a_file_that_is_no_protocol_is_refused_with_its_fault(tmp_path, text, cause):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(SetupError, match=cause):
        exchange.read_file(tmp_path / "p.json", Protocol)


def test_a_trace_is_learnt_from_once_and_only_if_it_verified_something(store):
    ours = Trace(project_path="p", iterations=[], lessons=[lesson(1)])
    theirs = {"projectPath": "p", "iterations": [{"matchedEntryId": "builtin-import-path"}]}
    traces = [ours, Trace.model_validate(theirs), Trace.model_validate(theirs | {"success": True})]
    assert [learn_from(store, trace) for trace in traces * 2] == [1, 0, 1, 0, 0, 0]


def test_a_rule_stays_off_through_more_cases_an_import_and_another_name(store):
    record(store, [lesson(number) for number in range(3)])
    (rule,) = generalize(store, None)
    with store.engine.begin() as connection:
        connection.execute(update(protocol_items).values(switched_off=True))

    record(store, [lesson(number) for number in range(3, 6)])
    assert generalize(store, lambda _: pytest.fail("the model was asked again")) == []
    renamed, twin = rule.model_copy(update={"name": "New"}), rule.model_copy(update={"id": "twin"})
    other = Rule(id="other", checks=[Check(query="else")])
    exchange.merge(store, Protocol(version=1, entries=[], rules=[renamed, twin, other]))
    assert [rule.id for rule in store.rules_in_force()] == ["other"]
