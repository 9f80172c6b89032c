from services.debug_worker.protocol.traces import Trace, learn_from
from tests.support.protocol import lesson


def test_a_trace_is_learnt_from_once_and_only_if_it_verified_something(protocol_store):
    ours = Trace(project_path="p", iterations=[], lessons=[lesson(1)])
    theirs = {"projectPath": "p", "iterations": [{"matchedEntryId": "builtin-import-path"}]}
    traces = [ours, Trace.model_validate(theirs), Trace.model_validate(theirs | {"success": True})]
    assert [learn_from(protocol_store, trace) for trace in traces * 2] == [1, 0, 1, 0, 0, 0]
