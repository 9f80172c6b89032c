"""Diagnose, repair, verify and record, one attempt at a time."""

import time
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from services.debug_worker.files import Files, Overlay, text_of
from services.debug_worker.protocol import rules
from services.debug_worker.protocol.diagnoser import diagnose, signature_of
from services.debug_worker.protocol.generalizer import Ask
from services.debug_worker.protocol.model import Case, Entry, Fix, Lesson, digest
from services.debug_worker.protocol.patterns import Matcher
from services.debug_worker.protocol.recorder import record
from services.debug_worker.protocol.store import Store
from services.debug_worker.repair import known_fixes
from services.debug_worker.repair.briefing import brief
from services.debug_worker.repair.patches import Patched, apply_patch, as_patch, in_the_files_style
from services.debug_worker.repair.progress import Progress, compare, gravest_first
from services.debug_worker.repair.removal import control_lost, why_refused
from services.debug_worker.repair.target import RepairTarget, Trial
from shared.embedded_data import stray_marker
from shared.prompts import prompt
from shared.prompts.page_lib import notes_for
from shared.site.edits import BadEdit
from shared.site.findings import Finding, Severity, any_broken, gaps
from shared.site.mirror import Draft
from shared.site.paths import is_page
from shared.site.plan import Share
from shared.site.sharing import shares_in

# A longer patch is a rewrite, which fits nothing else. Its cause is still worth keeping.
MAX_PATCH = 6_000
MAX_CASE = 200_000


@dataclass(frozen=True)
class Attempt:
    finding: Finding
    # What was tried, in words.
    action: str
    # Why it was refused or rolled back. None if it was kept.
    failure: str | None
    entry_id: str | None
    draft: Draft
    commands: list[str]
    seconds: float

    def __str__(self) -> str:
        if self.failure:
            return f"{self.action} Not kept. {self.failure}"
        done = (f"{'Deleted' if new is None else 'Changed'} {p}." for p, new in self.draft.items())
        return " ".join([self.action, *done])


class _Known(NamedTuple):
    finding: Finding
    entry: Entry
    files: Files
    draft: Draft
    key: str


class Repairer:
    def __init__(
        self,
        target: RepairTarget,
        trial: Trial,
        store: Store,
        task: tuple[str, str],
        *,
        tried: list[str] | None = None,
        taken_out: Set[str] = frozenset(),
    ) -> None:
        """`task` is this run's id and the project's name. `tried` is added to as fixes fail."""
        self.trial = trial
        self.lessons: list[Lesson] = []
        self._target = target
        self._store = store
        self._task = task
        self._entries = store.load().entries
        self._matcher = Matcher()
        self._tried = [] if tried is None else tried
        self._taken_out = taken_out
        # Fixes that unmasked another fault. They are recorded only once nothing is broken.
        self._unproven: list[Lesson] = []
        self._one_at_a_time = False

    @property
    def faults(self) -> list[Finding]:
        return gravest_first(self.trial.findings)

    def advice(self) -> list[str]:
        """Commands that the protocol suggests. They are for a person to run."""
        matches = (entry for fault in self.faults for entry in self._diagnose(fault))
        return [" ".join(e.fix.patch.split()) for e in matches if e.fix.type == "shell"]

    def try_known(self) -> Attempt | None:
        """Every known fix that fits, in one trial. None if there is none left to try."""
        began, target = time.monotonic(), self._target
        fixes: list[_Known] = []
        draft: dict[str, bytes | None] = {}
        for fault in self.faults:
            # A home link with a wrong path is found twice, as dead and as missing.
            if fixes and (self._one_at_a_time or fault.severity != fixes[0].finding.severity):
                break
            if fix := next(self._known_fixes(fault, Overlay(target.files, dict(draft))), None):
                fixes.append(fix)
                draft |= fix.draft
        if not fixes:
            return None

        trial, progress, failure = self._verify(draft)
        idle = [fix for fix in fixes if fix.finding not in progress.cleared]
        failure = failure or (f"This is still there: {idle[0].finding}" if idle else None)
        if failure is None:
            lessons = [self._lesson(fix.finding, fix.entry, fix.files, fix.draft) for fix in fixes]
            self._keep(draft, trial, progress, lessons)
        elif len(fixes) == 1:
            self._tried.append(fixes[0].key)
        else:
            self._one_at_a_time = True
        action = " ".join(dict.fromkeys(f"Known fix: {fix.entry.fix.description}" for fix in fixes))
        first = fixes[0]
        return Attempt(first.finding, action, failure, first.entry.id, draft, [], _since(began))

    def try_model(
        self,
        ask: Ask,
        context: str = "",
        last_time: str | None = None,
        finish: Callable[[Draft], Draft] = dict,
        shares: Sequence[Share] = (),
    ) -> Attempt:
        """Raises `ModelError`. `finish` post-processes the model's draft. `shares` is what the page
        was planned to share, whether or not it does."""
        began, target, faults = time.monotonic(), self._target, self.faults
        sources = target.sources(faults)
        main = next(iter(sources), target.page)
        suspicions = [f for f in self.trial.findings if f.code == rules.CODE]
        causes = [entry for fault in faults[:3] for entry in self._diagnose(fault)[:3]]
        task = context + brief([*faults, *suspicions], sources, causes)
        task += f"\nYour last repair was not kept. {last_time}" if last_time else ""
        code = "".join(sources.values()).encode(errors="replace")
        notes = notes_for(code.decode())
        reply = ask(prompt(target.mode, task, {*shares, *shares_in(code)}, notes))

        patched = Patched()
        try:
            if reply.truncated:
                raise BadEdit(
                    "It was cut off by the token limit; send small SEARCH/REPLACE blocks."
                )
            patched = apply_patch(reply.text, target.files, main)
            failure = self._try_patch(
                in_the_files_style(finish(patched.draft), target.files), patched
            )
        except BadEdit as fault:
            failure = str(fault)
        action = f"The model's repair: {patched.cause}" if patched.cause else "The model's repair:"
        matched = causes[0].id if causes else None
        return Attempt(
            faults[0], action, failure, matched, patched.draft, patched.commands, _since(began)
        )

    def _try_patch(self, draft: Draft, patched: Patched) -> str | None:
        files, key = self._target.files, digest(draft)
        if not draft:
            return "It only gave a command, and commands are never run."
        if key in self._tried:
            return "That very repair has been tried, and did not help."
        if refusal := self._refusal(self.faults, files, draft):
            return refusal
        trial, progress, failure = self._verify(draft)
        if failure:
            self._tried.append(key)
            return failure
        fault = progress.cleared[0]
        patch, signature = as_patch(files, draft, self._file_of(fault)), signature_of(fault)
        patch = patch if len(patch) <= MAX_PATCH else ""
        entry = Entry(
            id=f"learned-{digest(signature.error_code, signature.message_pattern, patch)}",
            kind="reactive",
            signature=signature,
            root_cause=patched.cause or fault.message,
            tags=["learned"],
            fix=Fix(type=patched.type, description="Repeat an earlier repair.", patch=patch),
        )
        self._keep(draft, trial, progress, [self._lesson(fault, entry, files, draft)])
        return None

    def _known_fixes(self, fault: Finding, files: Files) -> Iterator[_Known]:
        entries = self._diagnose(fault)
        page = fault.file if fault.file and is_page(fault.file) else self._target.page
        # Built-in fixes go first. Learned ones must pass the same checks as a model's repair.
        exact = ((e, d) for e in entries for d in known_fixes.in_code(e, fault, files, page))
        learned = (
            (entry, draft)
            for entry in entries
            for draft in known_fixes.learned(entry, fault, files, self._file_of(fault))
            if not self._refusal([fault], files, draft)
        )
        for candidates in (exact, learned):
            for entry, draft in candidates:
                key = digest(fault.code, fault.message, draft)
                if key not in self._tried and all(map(self._target.may_change, draft)):
                    yield _Known(fault, entry, files, in_the_files_style(draft, files), key)

    def _diagnose(self, fault: Finding) -> list[Entry]:
        return diagnose(fault, self._entries, self._matcher)

    def _file_of(self, fault: Finding) -> str:
        return next(iter(self._target.sources([fault])), self._target.page)

    def _refusal(self, faults: list[Finding], files: Files, draft: Draft) -> str | None:
        if barred := [path for path in draft if not self._target.may_change(path)]:
            return f"{barred[0]} may not be changed."
        for path, new in draft.items():
            if why := stray_marker(
                (new or b"").decode(errors="replace"), text_of(files, path) or ""
            ):
                return why
        return why_refused(faults, files, draft, self._taken_out)

    def _verify(self, draft: Draft) -> tuple[Trial, Progress, str | None]:
        trial = self._target.try_out(draft)
        progress = compare(self.trial.findings, trial.findings, self._target.files, draft)
        if trial.untested and not self.trial.untested:
            return trial, progress, "It needs a library that could not be fetched to test it."
        if caused := progress.caused or trial.harm:
            return trial, progress, f"It brought a new fault: {caused}"
        if not progress.cleared:
            return trial, progress, f"This is still there: {self.faults[0]}"
        fault = progress.cleared[0]
        # A button whose code was removed on request goes too, and `why_refused` has seen to that.
        tidied = bool(self._taken_out) and fault.code == "DEAD_CONTROL"
        if tidied or progress.new or fault.severity is not Severity.BROKEN:
            return trial, progress, None
        return trial, progress, control_lost(fault, self.trial.used, trial.used)

    def _lesson(self, fault: Finding, entry: Entry, files: Files, draft: Draft) -> Lesson:
        path = fault.file if fault.file and fault.file in draft else next(iter(draft))
        broken, repaired = text_of(files, path), text_of(Overlay(files, draft), path)
        case = None
        if broken and repaired and len(broken) + len(repaired) <= MAX_CASE:
            case = Case(path=path, broken=broken, repaired=repaired)
        task_id, project = self._task
        key = digest(task_id, project, fault.code, fault.message, broken)
        return Lesson(
            id=key, task_id=task_id, project=project, finding=fault, entry=entry, case=case
        )

    def _keep(self, draft: Draft, trial: Trial, progress: Progress, lessons: list[Lesson]) -> None:
        self._target.keep(draft)
        self.trial = trial
        self._unproven += lessons
        # All fixes are verified once nothing is broken. Until then, only one that unmasks nothing.
        if trial.untested or gaps(trial.findings):
            proven = []
        elif not any_broken(trial.findings):
            proven = self._unproven
        else:
            proven = [] if progress.new else lessons
        self._unproven = [lesson for lesson in self._unproven if lesson not in proven]
        if proven:
            record(self._store, proven)
            self.lessons += proven
            self._entries = self._store.load().entries


def _since(began: float) -> float:
    return time.monotonic() - began
