from services.debug_worker.protocol.diagnoser import diagnose
from services.debug_worker.protocol.model import Entry, Fix, Signature
from services.debug_worker.protocol.patterns import Matcher
from services.debug_worker.protocol.starting import starting_entries
from tests.support.protocol import found


def entry(name, code="TS1", pattern="lo+st", glob=None, occurrences=0):
    signature = Signature(
        stage="build", error_code=code, message_pattern=pattern, file_context=glob
    )
    fix = Fix(type="edit")
    return Entry(id=name, kind="reactive", signature=signature, fix=fix, occurrences=occurrences)


def test_an_entry_needs_the_code_and_the_message_and_the_file_puts_it_first():
    entries = [
        entry("seldom"),
        entry("often", occurrences=9),
        entry("for this file", glob="src/**/*.ts"),
        entry("other words", pattern="here", glob="src/**/*.ts"),
        entry("other code", code="TS2", glob="src/**/*.ts"),
    ]
    matches = diagnose(found("TS1", "lost"), entries, Matcher())
    assert [match.id for match in matches] == ["for this file", "often", "seldom"]


def test_a_thousand_endless_patterns_leave_the_starting_entries_working():
    endless = [entry(str(n), "ReferenceError", rf"(a|aa)+\1$|{n}x") for n in range(1000)]
    entries, matcher = [*endless, *starting_entries()], Matcher(seconds=0.3)
    for number in range(30):
        fault = found("JS_ERROR", f"ReferenceError: {'a' * 200}{number} is not defined")
        assert [e.id for e in diagnose(fault, entries, matcher)] == ["builtin-undefined-name"]
