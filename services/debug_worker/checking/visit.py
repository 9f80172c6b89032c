"""One page in one tab, and the findings that come up while it is played."""

import asyncio
import posixpath
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from services.debug_worker.checking import checks
from services.debug_worker.checking.inert import Inquiry
from services.debug_worker.checking.inspection import Inspection
from services.debug_worker.checking.libraries import Libraries
from services.debug_worker.checking.network import SITE, Network, site_path
from services.debug_worker.checking.player import MAX_RELOADS, Player
from services.debug_worker.checking.scenarios import Followed, Follower
from services.debug_worker.checking.seen import Look, Played, Step, Value, after_steps, storable
from services.debug_worker.checking.sharing import Sharing
from services.debug_worker.checking.source import PageSource
from services.debug_worker.checking.tab import Frame, ProbeFailed, Tab
from services.debug_worker.checking.together import play_together
from services.debug_worker.checking.trials import Trials
from services.debug_worker.checking.unreached import Unreached
from services.debug_worker.codes import traits
from services.debug_worker.files import Files
from shared.site.acceptance import Route
from shared.site.findings import UNMET, Finding, Gap, Severity, any_broken, gaps
from shared.site.paths import link
from shared.site.plan import Pattern, Share
from shared.site.public_apis import PublicApis

T = TypeVar("T")

MAX_OF_A_KIND = 30
MAX_LOOKS = MAX_VALUES = 500
# A page whose play took more processor time is too heavy to be played several times over.
MAX_SECONDS_TO_REHEARSE = 10
TOO_SLOW = "The page is too slow to be played to the end"


class Visit:
    tab: Tab
    player: Player
    _follower: Follower | None = None

    def __init__(
        self, files: Files, path: str, libraries: Libraries, apis: PublicApis, *, at_root: bool
    ) -> None:
        self.network = Network(files, path, libraries, apis, self.note, at_root=at_root)
        self._path = path
        self._findings: dict[tuple[str, str], Finding] = {}
        self._looks: list[Look] = []
        self._values: list[Value] = []
        self._sharing = Sharing()
        self._inspection = Inspection(lambda: self.player.steps)
        self._trials = Trials(link(SITE, path), self.note, shares_origin=not at_root)

    def read(self, html: bytes) -> None:
        for finding in checks.before_play.run(PageSource(self._path, {self._path: html})):
            self._keep(finding)

    def begin(self, tab: Tab) -> None:
        self.tab, self.player = tab, Player(tab, link(SITE, self._path))

    def note(
        self,
        code: str,
        severity: Severity,
        message: str,
        frames: Sequence[Frame] = (),
        *,
        subject: str | None = None,
        gap: Gap | None = None,
    ) -> None:
        file, line = self._place(frames)
        if file == "stars.js":
            # An adopted site's shared script, which every page loads and no page can fix.
            severity = Severity.HINT
        finding = Finding(
            code=code,
            severity=severity,
            message=" ".join(message.split())[:400],
            file=file,
            line=line,
            subject=subject and subject[:400],
            gap=gap,
        )
        self._keep(after_steps(finding, self.player.steps))

    def note_gap(self, gap: Gap, message: str) -> None:
        self.note("NOT_CHECKED", Severity.HINT, message, gap=gap)

    def hear(self, said: dict[str, Any]) -> None:
        if self._follower and self._follower.takes(said):
            return
        text = storable(said.get("text"))
        match said["kind"]:
            case "step":
                control = storable(said["control"]) if "control" in said else None
                self.player.step(Step.model_validate(said | {"text": text, "control": control}))
            case "look" if len(self._looks) < MAX_LOOKS:
                self._looks.append(Look.model_validate(said | {"steps": self.player.steps}))
            case "value" if len(self._values) < MAX_VALUES:
                fair = said["code"] == "fair"
                self._values.append(Value(text=text, fair=fair, steps=self.player.steps))
            case "suspect" | "withdrawn" | "texts" | "photo":
                self._inspection.hear(said)
            case "link":
                self.network.check_link(text)
            case "trial":
                self._trials.hear(said)
            case "shares":
                self._sharing.hear(text)
            case "advice" if all(code != said["code"] for code, _ in self._findings):
                self._keep(Finding(code=said["code"], severity=Severity.HINT, message=text))
            case "fault" if said.get("lacks_device"):
                self.note_gap(Gap.DEVICE, text)
            case "fault":
                # We refused the request ourselves, and a visitor's browser would not.
                ours = self.network.live_data.refused and "Failed to fetch" in text
                weak = ours or said["code"] == "NOT_CHECKED" or bool(said.get("weak"))
                frames = [(str(url), int(line)) for url, line in said.get("frames", [])]
                frames += self._lines_with(str(said.get("source", "")))
                self.note(said["code"], Severity.HINT if weak else Severity.BROKEN, text, frames)

    async def follow(self, scenario: str) -> Followed:
        self._follower = Follower(self.player)
        return await self._follower.follow(scenario)

    async def play(
        self, pattern: Pattern | None, scenarios: Sequence[str | Route], planned: Collection[Share]
    ) -> None:
        player = self.player
        await self.tab.inspect_with(self._inspection)
        player.inspects = True
        for number, each in enumerate(scenarios, 1):
            if isinstance(each, str):
                if finding := (await self.follow(each)).finding(number):
                    self._keep(finding)
            elif failure := await player.reach(each):
                self.note(UNMET, Severity.BROKEN, failure.message, subject=failure.step)
        await player.play()
        # An apology is right while an outside service is down, so that visit is not inspected.
        self._inspection.finish()
        player.inspects = False
        if self.network.live_data.answered and not any_broken(self._findings.values()):
            self.network.live_data.is_down = True
            await player.try_again("come back while the outside service is down")
            self.network.live_data.is_down = False
        if player.bounces >= MAX_RELOADS:
            self.note("HANG", Severity.BROKEN, "The page reloads itself without end")
        if player.failures:
            why = player.failures[0]
            self.note_gap(Gap.UNPLAYABLE, f"Part of the page could not be played. {why}")
        if player.cut_short:
            self.note_gap(Gap.TOO_SLOW, TOO_SLOW)
        if any(not look.desktop for look in self._looks):
            played = await self._judge(pattern)
            if not player.stopped:
                await self._play_together(played, planned)
            if not player.stopped and not any_broken(self._findings.values()):
                player.forget_steps()
                await self._trials.run(self.tab)
                await self._look_for_inert_controls(played)

    def findings(self) -> list[Finding]:
        findings = []
        for finding in self._findings.values():
            excused = self.network.script_undelivered and not traits(finding.code).needs_no_library
            placed = finding.model_copy(update={"file": finding.file or self._path})
            findings.append(placed.as_hint() if excused else placed)
        return sorted(findings, key=lambda finding: list(Severity).index(finding.severity))

    async def _judge(self, pattern: Pattern | None) -> Played:
        network = self.network
        source = PageSource(self._path, network.served)
        looks, values, controls = list(self._looks), list(self._values), self.player.controls
        played = Played(source, pattern, looks, controls, values, set(network.touched))
        played = replace(played, inspected=self._inspection.result(self._findings.values()))
        found = await self._in_thread(lambda: checks.after_play.run(played))
        if not any_broken([*self._findings.values(), *found]):
            found += await self._in_thread(lambda: checks.if_nothing_is_broken.run(played))
            found += await self._unreached(source)
        self._keep_all(found)
        self.player.forget_steps()
        for url in played.links:
            network.check_link(url)
        for url in played.media:
            network.check_link(url, "MISSING_FILE")
        return played

    async def _play_together(self, played: Played, planned: Collection[Share]) -> None:
        sharing, source = self._sharing, played.source
        is_broken = any_broken(self._findings.values())
        # An error may have kept the page from reaching the kit.
        shares = sharing.used if is_broken else sharing.used | sharing.written(source)
        if not is_broken:
            self._keep_all(sharing.findings(planned, shares))
        if not shares:
            return
        known = len(self._values)
        try:
            if not await play_together(self.tab, link(SITE, self._path), shares):
                self.note_gap(Gap.TOO_SLOW, TOO_SLOW)
        except ProbeFailed as failure:
            why = str(failure).partition("\n")[0]
            self.note_gap(Gap.UNPLAYABLE, f"Several visitors could not play. {why}")
        if values := self._values[known:]:
            together = replace(played, values=values)
            self._keep_all(await self._in_thread(lambda: checks.after_together.run(together)))

    async def _look_for_inert_controls(self, played: Played) -> None:
        # After an error, or without its data or the others in its room, a page does little.
        known = self._findings.values()
        if any_broken(known) or gaps(known) or Share.ROOM in self._sharing.used:
            return
        if self.tab.meter.used < MAX_SECONDS_TO_REHEARSE and not self.network.script_undelivered:
            self._keep_all(await Inquiry(self.player, played).findings())
            if self.player.cut_short:
                self.note_gap(Gap.TOO_SLOW, TOO_SLOW)

    def _keep_all(self, findings: list[Finding]) -> None:
        for finding in findings:
            excused = self.network.live_data.refused and traits(finding.code).needs_data
            self._keep(finding.as_hint() if excused else finding)

    def _lines_with(self, source: str) -> list[Frame]:
        """Where the page's files have that piece of a script."""
        wanted = source.encode(errors="replace")
        return [
            (link(SITE, path), body.count(b"\n", 0, body.index(wanted)) + 1)
            for path, body in self.network.served.items()
            if wanted and wanted in body
        ]

    async def _unreached(self, source: PageSource) -> list[Finding]:
        unreached = await self._in_thread(lambda: Unreached(source))
        # `typeof` also sees what a library has declared with `let`, `const` or `class`.
        tests = (
            f"typeof {name} === 'undefined' && !('{name}' in window) && '{name}'"
            for name in await self._in_thread(unreached.unknown_names)
        )
        try:
            undefined = await self.tab.ask(f"[{', '.join(tests)}]")
        except ProbeFailed:
            return []
        return await self._in_thread(lambda: unreached.findings(set(undefined or [])))

    async def _in_thread(self, work: Callable[[], T]) -> T:
        """Run slow parsing on a thread, without blocking the loop or tripping the hang timer."""
        reading = asyncio.create_task(asyncio.to_thread(work))
        while not reading.done():
            await asyncio.wait([reading], timeout=1)
            self.tab.heard()
        return reading.result()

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
        alike = (f.code == finding.code and f.gap == finding.gap for f in self._findings.values())
        if sum(alike) < MAX_OF_A_KIND:
            by_line = traits(finding.code).one_a_line
            gist = f"{finding.file} {finding.line}" if by_line else finding.message
            self._findings.setdefault((finding.code, gist), finding)
