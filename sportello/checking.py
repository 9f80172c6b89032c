"""`sportello check`: play pages from a folder, with no server."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import NamedTuple

from services.debug_worker.checking.checker import PAGES_AT_ONCE, Checker, Report
from services.debug_worker.checking.chromium import ensure_chromium
from services.debug_worker.checking.libraries import Libraries
from services.debug_worker.files import Folder
from shared.errors import SetupError
from shared.settings import Settings, load_settings
from shared.site.acceptance import read_scenarios, split_steps
from shared.site.findings import Finding, any_broken, gaps, score
from shared.site.paths import METADATA, THEME, is_page
from shared.site.plan import Pattern
from shared.site.public_apis import public_apis
from sportello.terminal import say


class Target(NamedTuple):
    # As the person wrote it.
    name: str
    site: Folder
    path: str


def check(
    pages: list[str],
    root: Path | None,
    *,
    as_json: bool,
    pattern: Pattern | None,
    steps: list[str],
    screenshots: Path | None,
) -> int:
    targets = [target for page in pages for target in _targets(page, root)]
    scenarios = [scenario for written in steps for scenario in _scenario(written)]
    results, stop = [], Event()
    with open_checker(load_settings()) as checker, ThreadPoolExecutor(PAGES_AT_ONCE) as pool:

        def play(target: Target) -> Report:
            return checker.check(target.site, target.path, pattern, stop, scenarios=scenarios)

        try:
            for target, report in zip(targets, pool.map(play, targets), strict=True):
                results.append((target.name, report.findings))
                if screenshots and report.screenshot:
                    _save(screenshots / f"{target.path}.jpg", report.screenshot)
                if not as_json:
                    partly = "" if report.is_complete else ", not fully played"
                    show(f"{target.name}: {score(report.findings)}/100{partly}")
                    show_findings(report.findings)
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    if as_json:
        print(json.dumps([_as_json(name, findings) for name, findings in results], indent=2))
    return int(any(any_broken(findings) for _, findings in results))


@contextlib.contextmanager
def open_checker(settings: Settings) -> Iterator[Checker]:
    chromium = ensure_chromium(settings.chromium_path, say)
    checker = Checker(
        chromium, Libraries(offline=settings.sportello_offline), apis=public_apis(settings)
    )
    try:
        yield checker
    finally:
        checker.close()


def show(line: str) -> None:
    """Pages and models choose these words, so control characters are replaced."""
    print(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", line), flush=True)


def show_findings(findings: list[Finding]) -> None:
    for finding in findings:
        where = ":".join(str(part) for part in (finding.file, finding.line) if part)
        show(f"  {finding.severity:<6} {finding.code}  {where}\n         {finding.message}")
        if finding.steps:
            show(f"         after: {'; '.join(finding.steps)}")


def _as_json(name: str, findings: list[Finding]) -> dict[str, object]:
    listed = [finding.model_dump(mode="json") for finding in findings]
    unplayed = {"gaps": gaps(findings)} if gaps(findings) else {}
    return {"page": name, "score": score(findings), "findings": listed, **unplayed}


def _scenario(written: str) -> list[str]:
    scenarios = read_scenarios(written)
    if [s.split() for s in scenarios] != ["; ".join(split_steps(written)).split()]:
        say(f"Of “{written}”, only this can be run: {scenarios[0] if scenarios else 'nothing'}")
    return scenarios


def _targets(name: str, root: Path | None) -> list[Target]:
    """`name` is relative to `root` if it exists there, or else to the working directory."""
    if root and not root.is_dir():
        raise SetupError(f"--root is {root}, which is not a folder.")
    place = root / name if root and (root / name).exists() else Path(name)
    if not place.exists():
        raise SetupError(f"There is no page {name}" + (f" in {root}." if root else "."))
    place = Path(os.path.realpath(place))
    site = Folder(root or _site_of(place))
    if not place.is_relative_to(site.root):
        raise SetupError(f"{name} is not inside {site.root}.")
    path = place.relative_to(site.root).as_posix()
    if place.is_dir():
        inside = [p for p in site.paths() if is_page(p) and (site.root / p).is_relative_to(place)]
        if not inside:
            raise SetupError(f"There is no page in {name}.")
        return [Target(page, site, page) for page in inside]
    if not is_page(path) or site.read(path) is None:
        raise SetupError(
            f"{name} is not a page that can be served: a readable, unhidden .html file."
        )
    return [Target(name, site, path)]


def _site_of(place: Path) -> Path:
    folders = [place, *place.parents] if place.is_dir() else list(place.parents)
    marked = (f for f in folders if (f / THEME).exists() or (f / METADATA).exists())
    return next(marked, folders[1] if folders[0].name == "src" else folders[0])


def _save(file: Path, content: bytes) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror}.") from None
