"""An npm project under repair: check, build, test and serve it, and play what was built."""

import contextlib
import re
from collections.abc import Sequence

from services.debug_worker.checking.checker import Checker
from services.debug_worker.files import Folder, text_of
from services.debug_worker.project.checks import CHECKS
from services.debug_worker.project.scripts import BUILD_FOLDERS, Scripts, built_site, has_script
from services.debug_worker.repair.target import RepairTarget, Trial
from shared.site.findings import Finding, Severity, any_broken
from shared.site.mirror import Draft
from shared.site.paths import is_page

SOURCE = re.compile(r".*\.([cm]?[jt]sx?|json|html|css)")
GENERATED = frozenset({"node_modules", "package-lock.json", *BUILD_FOLDERS[:3]})
MAX_SOURCE_LENGTH = 200_000


class ProjectTarget(RepairTarget):
    mode, page = "repair_project", "index.html"
    files: Folder

    def __init__(self, files: Folder, checker: Checker, scripts: Scripts, *, dev: bool) -> None:
        self.files = files
        self._checker = checker
        self._scripts = scripts
        self._dev = dev
        # The scripts that ran unhindered: on the files as they are kept, and in the last trial.
        self._ran: set[str] = set()
        self._ran_in_trial: set[str] = set()
        # The build folder holds the build of a repair that was rolled back.
        self.build_is_stale = False

    def try_out(self, draft: Draft) -> Trial:
        # npm reads the disk, so the draft has to be there for as long as the trial lasts.
        before = {path: self.files.read(path) for path in draft}
        folders = {folder for path in draft for folder in (self.files.root / path).parents}
        made = sorted((folder for folder in folders if not folder.exists()), reverse=True)
        try:
            self.files.write(draft)
            trial = self._run()
            self._ran = self._ran if draft else self._ran_in_trial
            return trial
        finally:
            # Roll back, except for files that the person has edited meanwhile.
            self.files.write({p: before[p] for p in draft if self.files.read(p) == draft[p]})
            for folder in made:
                with contextlib.suppress(OSError):
                    folder.rmdir()
            self.build_is_stale = bool(draft)

    def keep(self, draft: Draft) -> None:
        self.files.write(draft)
        self._ran = self._ran_in_trial
        self.build_is_stale = False

    def may_change(self, path: str) -> bool:
        return self.files.admits(path) and GENERATED.isdisjoint(path.split("/"))

    def sources(self, findings: Sequence[Finding]) -> dict[str, str]:
        paths = [p for p in self.files.paths() if SOURCE.fullmatch(p) and self.may_change(p)]
        texts = {
            p: t for p in paths if (t := text_of(self.files, p)) and len(t) < MAX_SOURCE_LENGTH
        }
        blamed = [finding.file for finding in findings]
        words = {w for f in findings[:5] for w in re.findall(r"['\"]([\w./-]{3,})['\"]", f.message)}
        words |= {w for f in findings[:5] for w in re.findall(r"([\w$]+) is not ", f.message)}

        def unlikeliness(path: str) -> tuple[int, int, bool]:
            place = blamed.index(path) if path in blamed else len(blamed)
            return place, -sum(word in texts[path] for word in words), not path.startswith("src/")

        return {path: texts[path] for path in sorted(texts, key=unlikeliness)}

    def _run(self) -> Trial:
        found = [finding for check in CHECKS.values() for finding in check(self.files)]
        self._ran_in_trial = set()
        for name in ("build", "test", *["dev"] * self._dev):
            result = self._scripts.probe_dev() if name == "dev" else self._scripts.run(name)
            hindrance = next((f for f in result if f.code == "NOT_CHECKED"), None)
            if hindrance is None:
                self._ran_in_trial.add(name)
            elif name in self._ran:
                # A fault is not cleared by keeping the script that found it from running.
                return Trial([*result, *found], harm=hindrance)
            if any_broken(result):
                return Trial([*result, *found])
            found += result
        return self._play(found)

    def _play(self, checked: list[Finding]) -> Trial:
        root = self.files.root
        # If the build could not run, its folder holds an older one.
        is_built = has_script(root, "build") and "build" in self._ran_in_trial
        built = built_site(root) if is_built else None
        site = Folder(built) if built else self.files
        pages = [
            path for path in site.paths() if is_page(path) and (built or self._runs_unbuilt(path))
        ]
        if not pages:
            why = "No page was found that runs in a browser, so none was played"
            return Trial(
                [*checked, Finding(code="NOT_CHECKED", severity=Severity.HINT, message=why)]
            )
        reports = [self._checker.check(site, page, at_root=True) for page in pages]
        # House rules do not apply to projects, and a bundle's line numbers are not the source's.
        played = [
            finding.model_copy(update={"file": None, "line": None}) if built else finding
            for report in reports
            for finding in report.findings
            if finding.severity is not Severity.STYLE
        ]
        used = [label for report in reports for label in report.used]
        return Trial([*checked, *played], used, any(report.untested for report in reports))

    def _runs_unbuilt(self, page: str) -> bool:
        html = text_of(self.files, page) or ""
        return self.may_change(page) and not re.search(r"""\.(tsx?|jsx)["']""", html)
