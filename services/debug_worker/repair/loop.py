"""The debug loop on a folder, which it repairs in place."""

import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from services.debug_worker.checking.checker import Checker
from services.debug_worker.files import Files, Folder, Overlay, own_texts
from services.debug_worker.project.scripts import Scripts
from services.debug_worker.protocol.diagnoser import stage_of
from services.debug_worker.protocol.model import now
from services.debug_worker.protocol.rules import apply_rules
from services.debug_worker.protocol.store import Store
from services.debug_worker.protocol.traces import Iteration, Trace
from services.debug_worker.repair.originals import CopiedFolder, Originals
from services.debug_worker.repair.project_target import ProjectTarget
from services.debug_worker.repair.repairer import Attempt, Repairer
from services.debug_worker.repair.target import PageTarget, RepairTarget, Trial
from shared.errors import SetupError
from shared.llm.calls import Model
from shared.llm.errors import ModelError
from shared.site.findings import Finding, Severity, any_broken, gaps
from shared.site.mirror import Draft
from shared.site.paths import HUB, THEME, is_page

# Stop after this many failed repairs by the model in a row.
NO_PROGRESS = 3
# A folder without these files is not a site of ours, and cannot keep these house rules.
NEEDS = {"MISSING_THEME": THEME, "MISSING_HOME_LINK": HUB}

# The contents of the files that a page's verdict rests on.
Loaded = dict[str, bytes | None]


class _PageOnDisk(PageTarget):
    def __init__(
        self, folder: Folder, page: str, play: Callable[[str, Files], Trial], loaded: Loaded
    ) -> None:
        super().__init__(folder, page, partial(play, page), folder.admits, may_load=loaded)
        self._folder = folder
        self._play_page = play

    def try_out(self, draft: Draft) -> Trial:
        """A shared file has to go on working for the other pages that load it."""
        trial, shared = super().try_out(draft), set(draft) - {self.page}
        others = [p for p in self._folder.paths() if shared and is_page(p) and p != self.page]
        for page in (page for page in others if shared & set(own_texts(self._folder, page))):
            after = self._play_page(page, Overlay(self._folder, draft)).findings
            broken = [finding for finding in after if finding.severity is Severity.BROKEN]
            if broken and not any_broken(self._play_page(page, self._folder).findings):
                return replace(trial, harm=broken[0])
        return trial

    def keep(self, draft: Draft) -> None:
        self._folder.write(draft)


@dataclass
class Loop:
    checker: Checker
    store: Store
    model: Model | None
    say: Callable[[str], None]
    # For a project, or for each page of a site.
    max_iterations: int = 10
    dev: bool = False
    sandboxed: bool = True
    # Sportello's own files, which a project's scripts must not read.
    hidden: Sequence[Path] = ()
    _task_id: str = field(default_factory=lambda: str(uuid.uuid4()))

    def debug(
        self, root: Path, pages: list[str] | None = None, originals: Originals | None = None
    ) -> Trace:
        began, folder = time.monotonic(), CopiedFolder(originals) if originals else Folder(root)
        trace = Trace(
            project_path=str(folder.root),
            started_at=now(),
            max_iterations=self.max_iterations,
            iterations=[],
            lessons=[],
        )
        if "package.json" in folder:
            trace.findings = self._project(folder, trace, originals)
        else:
            trace.findings = self._site(folder, pages, trace)
        trace.success = not any_broken(trace.findings)
        trace.completed_at, trace.total_iterations = now(), len(trace.iterations)
        trace.total_duration_ms = round((time.monotonic() - began) * 1000)
        return trace

    def _project(self, folder: Folder, trace: Trace, originals: Originals | None) -> list[Finding]:
        scripts = Scripts(folder.root, self.hidden, sandboxed=self.sandboxed)
        if originals:
            originals.save_all()
        target = ProjectTarget(folder, self.checker, scripts, dev=self.dev)
        findings = self._repair(target, folder.root.name, trace)
        if target.build_is_stale:
            scripts.run("build")
        return findings

    def _site(self, folder: Folder, pages: list[str] | None, trace: Trace) -> list[Finding]:
        pages = pages or [path for path in folder.paths() if is_page(path)]
        if not pages:
            raise SetupError(f"There is no page and no package.json in {folder.root}.")
        findings: dict[str, list[Finding]] = {}
        rests_on: dict[str, Loaded] = defaultdict(dict)

        def play(page: str, files: Files) -> Trial:
            report = self.checker.check(files, page)
            if page not in findings:
                loaded = (path for path in report.touched if path == page or not is_page(path))
                rests_on[page].clear()
                rests_on[page].update((path, files.read(path)) for path in loaded)
            apt = [f for f in report.findings if NEEDS.get(f.code, page) in files]
            return Trial(apt, report.used, report.untested)

        for page in pages:
            target = _PageOnDisk(folder, page, play, rests_on[page])
            findings[page] = self._repair(target, f"{folder.root.name}/{page}", trace)
        # A repair to a shared file, for one page, is a change to the others that load it.
        for page in pages:
            if any(folder.read(path) != content for path, content in rests_on[page].items()):
                findings[page] = play(page, folder).findings
        return [finding for page in pages for finding in findings[page]]

    def _repair(self, target: RepairTarget, name: str, trace: Trace) -> list[Finding]:
        suspected = apply_rules(self.store.rules_in_force(), target.sources([]))
        self.store.count_hits(suspected, self._task_id, name)
        first = target.try_out({})
        first = replace(first, findings=[*first.findings, *suspected.values()])
        repairer = Repairer(target, first, self.store, (self._task_id, name))
        health = "not fully played" if first.untested or gaps(first.findings) else "healthy"
        self.say(f"{name}: {'' if repairer.faults else health}".strip())
        for finding in (*repairer.faults, *suspected.values()):
            self.say(f"  {finding.severity}: {finding}")

        if repairer.faults and not target.sources(repairer.faults):
            self.say("  It cannot be repaired here: it is too large, or is not UTF-8 text.")
        else:
            self._try_repairs(repairer, trace)
        for command in repairer.advice():
            self.say(f"  Not run, for you to judge: {command}")
        trace.lessons = [*(trace.lessons or []), *repairer.lessons]
        return repairer.trial.findings

    def _try_repairs(self, repairer: Repairer, trace: Trace) -> None:
        useless, last_time = 0, None
        for _ in range(self.max_iterations):
            if not repairer.faults:
                return
            if (attempt := repairer.try_known()) is None:
                if useless == NO_PROGRESS:
                    self.say(f"  Stopping: {NO_PROGRESS} repairs in a row made no progress.")
                    return
                if (attempt := self._ask(repairer, last_time, trace)) is None:
                    return
                useless, last_time = (useless + 1 if attempt.failure else 0), attempt.failure
            self._note(attempt, trace)

    def _ask(self, repairer: Repairer, last_time: str | None, trace: Trace) -> Attempt | None:
        if self.model is None:
            self.say("  No known fix fits, and no model is set.")
            return None
        try:
            ask = partial(self.model.ask_alone, self.store.engine, "repair")
            attempt = repairer.try_model(ask, last_time=last_time)
        except ModelError as error:
            self.say(f"  No known fix fits, and the model failed. {error}")
            return None
        trace.model_calls += 1
        return attempt

    def _note(self, attempt: Attempt, trace: Trace) -> None:
        lines = [str(attempt), *(f"Not run, for you to judge: {c}" for c in attempt.commands)]
        for line in lines:
            self.say(f"  {line}")
        iteration = Iteration(
            iteration=len(trace.iterations) + 1,
            stage=stage_of(attempt.finding),
            passed=attempt.failure is None,
            raw_error=str(attempt.finding),
            matched_entry_id=attempt.entry_id,
            repair_action="\n".join(lines),
            duration_ms=round(attempt.seconds * 1000),
        )
        trace.iterations.append(iteration)
