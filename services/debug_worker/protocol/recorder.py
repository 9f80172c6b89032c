"""Write verified fixes into the protocol."""

from collections.abc import Iterable

from services.debug_worker.protocol.diagnoser import code_of, diagnose, signature_of
from services.debug_worker.protocol.model import Entry, Lesson, LogLine, now
from services.debug_worker.protocol.patterns import Matcher
from services.debug_worker.protocol.starting import starting_entries
from services.debug_worker.protocol.store import Change, Store
from shared.protocol_cases import add_case

PROJECTS_KEPT = 50


def record(store: Store, lessons: Iterable[Lesson]) -> int:
    """Returns how many had not been recorded before."""
    with store.changing() as change:
        return sum(_record(change, lesson) for lesson in lessons)


def count_match(change: Change, entry: Entry, project: str) -> None:
    projects = [*(each for each in entry.contributing_projects if each != project), project]
    counted = {
        "occurrences": entry.occurrences + 1,
        "contributing_projects": projects[-PROJECTS_KEPT:],
        "last_matched_at": now(),
    }
    change.put(entry.model_copy(update=counted))


def _record(change: Change, lesson: Lesson) -> bool:
    known, finding = change.get(Entry, lesson.entry.id), lesson.finding
    line = LogLine(
        task_id=lesson.task_id,
        project_path=lesson.project,
        action="matched_existing" if known else "new_entry",
        entry_id=lesson.entry.id,
        details=finding.message,
    )
    if not change.log(lesson.id, line):
        return False
    count_match(change, known or lesson.entry.model_copy(update={"occurrences": 0}), lesson.project)

    family = next((entry.id for entry in diagnose(finding, starting_entries(), Matcher())), None)
    # The general entry was the diagnosis, even where the fix had to come from elsewhere.
    if family and family != lesson.entry.id and (general := change.get(Entry, family)):
        general = general.model_copy(update={"shared_hits": (general.shared_hits or 0) + 1})
        count_match(change, general, lesson.project)
    if lesson.case:
        facts = {
            "entryId": lesson.entry.id,
            "error": finding.message,
            "cause": lesson.entry.root_cause,
        }
        failure = f"{code_of(finding)}: {signature_of(finding).message_pattern}"
        add_case(
            change.connection, failure, family or code_of(finding), lesson.case.as_json() | facts
        )
    return True
