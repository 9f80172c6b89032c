"""One page in one tab, and the findings that come up while it is played."""

import asyncio
import posixpath
from collections.abc import Sequence
from typing import Any

from services.debug_worker.checking import verdict
from services.debug_worker.checking.house_rules import controls_for_the_pattern, house_rules
from services.debug_worker.checking.libraries import Libraries
from services.debug_worker.checking.network import SITE, Network, site_path
from services.debug_worker.checking.player import MAX_RELOADS, Player
from services.debug_worker.checking.seen import Look, Value
from services.debug_worker.checking.source import Source
from services.debug_worker.checking.tab import Frame, ProbeFailed, Tab
from services.debug_worker.checking.unreached import Unreached
from services.debug_worker.files import Files
from shared.site.acceptance import Route
from shared.site.findings import UNMET, Finding, Severity
from shared.site.markup import ends_early
from shared.site.paths import link
from shared.site.plan import Pattern

MAX_OF_A_KIND = 30
# A script or an answer that never arrived explains nothing of these.
OWN_FAULTS = frozenset(
    {"CUT_OFF", "SYNTAX_ERROR", "MISSING_FILE", "MISSING_LIBRARY", "HOST_NOT_ALLOWED", "DEAD_LINK"}
    | {"MARKDOWN_FENCE", "MISSING_VIEWPORT", "MISSING_THEME"}
)


class Visit:
    tab: Tab
    player: Player

    def __init__(self, files: Files, path: str, libraries: Libraries, *, at_root: bool) -> None:
        self.network = Network(files, path, libraries, self.note, at_root=at_root)
        html = (files.read(path) or b"").decode(errors="replace")
        self._path = path
        self._findings: dict[tuple[str, str], Finding] = {}
        self._looks: list[Look] = []
        self._values: list[Value] = []
        if ends_early(html):
            message = "The document stops before </html>"
            line = html.rstrip().count("\n") + 1
            self._keep(
                Finding(code="CUT_OFF", severity=Severity.BROKEN, message=message, line=line)
            )

    def begin(self, tab: Tab) -> None:
        self.tab, self.player = tab, Player(tab, link(SITE, self._path))

    def note(
        self, code: str, severity: Severity, message: str, frames: Sequence[Frame] = ()
    ) -> None:
        file, line = self._place(frames)
        if file == "stars.js":
            # An adopted site's own, which every page loads and none can mend.
            severity = Severity.HINT
        self._keep(
            Finding(
                code=code,
                severity=severity,
                message=" ".join(message.split())[:400],
                file=file,
                line=line,
                steps=self.player.steps,
            )
        )

    def hear(self, said: dict[str, Any]) -> None:
        text = str(said.get("text"))[:1000].encode(errors="replace").decode().replace("\0", "")
        match said["kind"]:
            case "step":
                self.player.step(text)
            case "look" if len(self._looks) < 500:
                self._looks.append(Look.model_validate(said | {"steps": self.player.steps}))
            case "value" if len(self._values) < 500:
                fair = said["code"] == "fair"
                self._values.append(Value(text=text, fair=fair, steps=self.player.steps))
            case "link":
                self.network.check_link(text)
            case "advice" if all(code != said["code"] for code, _ in self._findings):
                self._keep(Finding(code=said["code"], severity=Severity.HINT, message=text))
            case "fault":
                # We refused the request ourselves, and a visitor's browser would not.
                ours = self.network.data_refused and "Failed to fetch" in text
                weak = ours or said["code"] == "NOT_CHECKED"
                frames = [(str(url), int(line)) for url, line in said.get("frames", [])]
                self.note(said["code"], Severity.HINT if weak else Severity.BROKEN, text, frames)

    async def play(self, pattern: Pattern | None, scenarios: Sequence[str | Route]) -> None:
        player = self.player
        for each in scenarios:
            followed = player.follow(each) if isinstance(each, str) else player.reach(each)
            if failure := await followed:
                self.note(UNMET, Severity.BROKEN, failure)
        await self.player.play()
        if self.player.bounces >= MAX_RELOADS:
            self.note("HANG", Severity.BROKEN, "The page reloads itself without end")
        if self.player.failures:
            why = self.player.failures[0]
            self.note("NOT_CHECKED", Severity.HINT, f"Part of the page could not be played. {why}")
        if self.player.cut_short:
            self.note("NOT_CHECKED", Severity.HINT, "The page is too slow to be played to the end")
        if any(not look.desktop for look in self._looks):
            await self._judge(pattern)

    def findings(self) -> list[Finding]:
        excused = self.network.script_undelivered
        findings = [
            finding.model_copy(
                update={"file": finding.file or self._path}
                | (
                    {"severity": Severity.HINT}
                    if excused and finding.code not in OWN_FAULTS
                    else {}
                )
            )
            for finding in self._findings.values()
        ]
        return sorted(findings, key=lambda finding: list(Severity).index(finding.severity))

    async def _judge(self, pattern: Pattern | None) -> None:
        looks, controls = self._looks, self.player.controls
        source = Source(self._path, self.network.served)
        found = [
            *verdict.what_shows(looks),
            *verdict.bad_values(self._values, source),
            *verdict.dead_controls(controls, source),
            *verdict.covered_controls(controls),
            *house_rules(looks, source, self.network.touched),
        ]
        # After an error, names and controls are missing that would have been there.
        if all(f.severity is not Severity.BROKEN for f in (*self._findings.values(), *found)):
            found += controls_for_the_pattern(looks, source, pattern)
            found += await self._unreached(source)
        for finding in found:
            # Without its data, a page may well have nothing to show.
            weak = self.network.data_refused and finding.code.startswith(("BLANK", "BAD", "DEAD_C"))
            self._keep(finding.model_copy(update={"severity": Severity.HINT}) if weak else finding)
        self.player.forget_steps()
        for url in dict.fromkeys(url for look in looks for url in look.links):
            self.network.check_link(url)
        for url in dict.fromkeys(url for look in looks for url in look.media):
            self.network.check_link(url, "MISSING_FILE")

    async def _unreached(self, source: Source) -> list[Finding]:
        unreached = await asyncio.to_thread(Unreached, source)
        # `typeof` also sees what a library has declared with `let`, `const` or `class`.
        tests = (
            f"typeof {name} === 'undefined' && !('{name}' in window) && '{name}'"
            for name in unreached.unknown_names()
        )
        try:
            undefined = await self.tab.ask(f"[{', '.join(tests)}]")
        except ProbeFailed:
            return []
        return list(unreached.findings(set(undefined or [])))

    def _place(self, frames: Sequence[Frame]) -> tuple[str | None, int | None]:
        """The innermost call in the page's own files: a helper is seldom the one at fault."""
        places = [(file, line) for url, line in frames if line and (file := site_path(url))]
        folder = posixpath.dirname(self._path)
        own = (
            (file, line)
            for file, line in places
            if file == self._path or (file.startswith(folder) and not file.endswith(".min.js"))
        )
        return next(own, places[0] if places else (None, None))

    def _keep(self, finding: Finding) -> None:
        # An error in a game loop comes sixty times a second, perhaps with a new number in it.
        if sum(code == finding.code for code, _ in self._findings) < MAX_OF_A_KIND:
            self._findings.setdefault((finding.code, finding.message), finding)
