"""The Tester's stages: play a draft on the site's newest commit, and look for a reported fault."""

import contextlib
import time
from dataclasses import replace

from services.debug_worker.baseline import earlier_findings, excuse
from services.debug_worker.changes import changes_in
from services.debug_worker.checking.checker import Checker, Report
from services.debug_worker.confirmation import reason_to_hold, wants_to_see_it_first
from services.debug_worker.coverage import (
    name_the_page,
    note_files_used,
    note_if_passed,
    pages_to_play,
    say_what_was_missed,
    still_passes,
)
from services.debug_worker.dependents import with_hidden_faults
from services.debug_worker.files import Files, own_texts
from services.debug_worker.old_faults import allow_old_faults
from services.debug_worker.protocol.rules import apply_rules
from services.debug_worker.protocol.store import Store
from services.debug_worker.proving import excuse_scenarios, say_what_was_proved, scenarios_to_run
from shared.jobs.clips import order_clip
from shared.jobs.events import Kind
from shared.jobs.flow import MAX_REPAIRS, Result
from shared.jobs.model import Work
from shared.jobs.parts import Caveat, Confirmation, Version
from shared.jobs.permissions import refuse_closed_page
from shared.jobs.pictures import picture_latest_event
from shared.jobs.run import Outcome, Run
from shared.jobs.slots import Slots
from shared.jobs.store import Conflict
from shared.jobs.waiting import waiting_reply
from shared.messages import is_singular, say
from shared.moderation.closed_pages import taken_down_page_in
from shared.pages.consent import consent_for
from shared.pages.model import Editing
from shared.site.findings import UNMET, Finding, Gap, Severity, blocking, score
from shared.site.metadata import list_pages
from shared.site.mirror import Draft, Mirror, Snapshot
from shared.site.page_checks import keep_report
from shared.site.paths import is_page
from shared.site.plan import Collection, ContentType, Share
from shared.site.sharing import shares_in
from shared.site.summary import name_of

FINDINGS_IN_A_REPLY = 4
# After so many pages a test lets another stage start, and they take turns at the browser.
LONG_TEST = 10


def reproduce(run: Run, checker: Checker, mirror: Mirror) -> Outcome:
    amended, page = run.amended(), run.work.target.pages[0]
    draft = run.jobs.draft(amended.id) if amended else {}
    site = mirror.at(run.site(mirror).head, draft)
    findings = []
    if is_page(page) and page in site:
        findings = (
            checker.check(site, page, None, run.stop).findings
            if draft
            else earlier_findings(checker, site, page, run.stop)
        )
    # Without a script that we refuse to load, a page fails in ways that no visitor sees.
    if all(finding.code != "HOST_NOT_ALLOWED" for finding in findings):
        run.work.test.reproduced = [f for f in findings if f.severity is Severity.BROKEN]
    _record(run, run.work.test.reproduced)
    return Outcome()


def check_draft(
    run: Run, checker: Checker, mirror: Mirror, *, review: bool, editing: Editing, slots: Slots
) -> Outcome:
    work = run.work
    with run.jobs.engine.connect() as connection:
        taken_down = taken_down_page_in(connection, run.job)
    # The publisher would refuse it too, but a draft that waits has a preview meanwhile.
    if taken_down:
        return refuse_closed_page(run, taken_down)
    head = mirror.at(run.site(mirror).head)
    draft = run.jobs.draft(run.job.id)
    if not work.plan:
        draft = _real_changes(draft, head)
        work.draft.base = {path: work.draft.base.get(path) for path in draft}
        if not draft and not work.draft.entries:
            return _nothing_left(run)
    site = Snapshot(head.engine, head.tree, draft)

    pages = pages_to_play(run, site, editing)
    name_the_page(run, site, pages)
    in_doubt, work.test.fault_unchecked = _page_in_doubt(work), None
    work.test.findings, work.test.relies_on, work.test.untested, work.test.pages_tested = (
        [],
        {},
        False,
        len(pages),
    )
    screenshot = None
    with contextlib.ExitStack() as loan:
        for number, page in enumerate(p for p in pages if not still_passes(run, site, p)):
            if number == LONG_TEST:
                loan.enter_context(slots.lend())
            report = _test_page(run, checker, site, page)
            if page == work.draft.page:
                screenshot = report.screenshot
                work.test.score = score([*report.findings, *work.test.old_faults])
            if faults := blocking(report.findings):
                work.test.faulty_page = page
                reply = _giving_up(run, faults)
                return Outcome(Result.FAULTY, reply, draft=draft, screenshot=screenshot)
            if page == in_doubt and Gap.TOO_SLOW in report.gaps:
                work.test.fault_unchecked = page

    say_what_was_missed(run, site)
    say_what_was_proved(run, checker, site, pages)
    _say_what_was_shown(run)
    work.draft.changes = changes_in(site)
    order_clip(run, wanted=_is_a_game(run, site))
    hold = reason_to_hold(run, site, review=review)
    # A confirmation covers the reason that was given for it, and no new one.
    if hold != work.confirmation.hold:
        work.confirmation = Confirmation(hold=hold)
    needs_an_owner = work.waits and bool(consent_for(work, site, editing).needed)
    # The owner is shown the reason for the hold, so the suggester need not confirm it too.
    work.confirmation.confirmed |= needs_an_owner and not wants_to_see_it_first(run)
    waiting = waiting_reply(work, needs_an_owner=needs_an_owner)
    return Outcome(reply=waiting, draft=draft, screenshot=screenshot)


def play_page(run: Run, checker: Checker, head: Snapshot, files: Files, page: str) -> Report:
    """The check of one page, with faults that the job did not cause downgraded to hints."""
    plan, began = run.work.plan, time.monotonic()
    scenarios = scenarios_to_run(run, page)
    if plan:
        report = checker.check(
            files, page, plan.pattern, run.stop, scenarios=scenarios, shares=plan.shares
        )
    else:
        routes = run.work.story.routes if page == run.work.draft.page else []
        shares = _to_be_added(run, head, page)
        report = checker.check(
            files, page, None, run.stop, scenarios=routes or scenarios, shares=shares
        )
    seconds = round(time.monotonic() - began, 3)
    # A repair's trials are overlays, and most of them come to nothing.
    if isinstance(files, Snapshot) and page in files.draft:
        with run.changing() as change:
            keep_report(change.connection, files, page, report)
        run.record(Kind.NOTE, f"Played {page} in {seconds:.1f} s", played_seconds=seconds)
    report = with_hidden_faults(run, checker, head, files, page, report)
    findings = excuse_scenarios(run, checker, head, page, report.findings)
    return replace(report, findings=excuse(run, checker, head, page, findings))


def _page_in_doubt(work: Work) -> str | None:
    """One that failed during its last play. A fault in loading would show even in a short one."""
    had_late_fault = any(fault.steps for fault in blocking(work.test.findings))
    # The last play may have been of a revision that has since been dropped.
    if had_late_fault and work.review.version is Version.BEST:
        return work.test.faulty_page
    return work.test.fault_unchecked


def _to_be_added(run: Run, head: Snapshot, page: str) -> list[Share]:
    """What an edit was asked to make the page share. One that it had may be meant to go."""
    work = run.work
    if not work.understanding.shares or work.target.is_exact or page not in work.target.pages[:1]:
        return []
    had = shares_in(head.read(page) or b"")
    return [share for share in work.understanding.shares if share not in had]


def _real_changes(draft: Draft, head: Snapshot) -> dict[str, bytes | None]:
    there = head.read_all(draft)
    return {
        p: new for p, new in draft.items() if new != there.get(p) or (new is None and p in head)
    }


def _test_page(run: Run, checker: Checker, site: Snapshot, page: str) -> Report:
    """Play it, run the rules over it, and add the result to the job's."""
    work = run.work
    report = play_page(run, checker, site.without_draft(), site, page)
    findings = allow_old_faults(run, checker, site, page, report.findings)
    findings = findings + (_suspected(run, site, page) if page in site.draft else [])
    if work.repair.rounds >= MAX_REPAIRS and {f.code for f in blocking(findings)} == {UNMET}:
        # The step may be what is wrong, and only a person can say, so the draft will wait.
        findings = [finding.as_hint() for finding in findings]
    work.test.findings, work.test.controls_used = [*work.test.findings, *findings], report.used
    work.test.untested |= report.untested
    note_files_used(run, site, page, report.touched)
    _record(run, findings, report.screenshot if blocking(findings) else None)
    report = replace(report, findings=findings)
    note_if_passed(run, site, page, report)
    return report


def _suspected(run: Run, site: Snapshot, page: str) -> list[Finding]:
    store = Store(site.engine)
    if not (rules := store.rules_in_force()):
        return []
    hits = apply_rules(rules, {p: t for p, t in own_texts(site, page).items() if p in site.draft})
    store.count_hits(hits, str(run.job.id), page)
    return list(hits.values())


def _is_a_game(run: Run, site: Snapshot) -> bool:
    if plan := run.work.plan:
        return plan.content_type is ContentType.ARCADE_GAME
    games = (
        page.path
        for page in list_pages(site)
        if page.entry.get("collection") == Collection.ARCADE_GAMES
    )
    return run.work.draft.page in set(games) & set(site.draft)


def _nothing_left(run: Run) -> Outcome:
    if run.work.repair.rounds:
        return Outcome(Result.ANSWERED, say("test.repaired_away"))
    if amended := run.amended():
        with contextlib.suppress(Conflict):
            run.jobs.cancel(amended.id)
            return Outcome(Result.ANSWERED, say("test.draft_emptied"))
    return Outcome(Result.ANSWERED, say("test.already_so"))


def _say_what_was_shown(run: Run) -> None:
    work, shown = run.work, []
    if work.story.routes and not work.test.untested:
        count = len(work.story.routes)
        shown.append(
            say("test.played_ending" if is_singular(count) else "test.played_endings", count=count)
        )
    work.draft.add_caveats(*(Caveat(text=text) for text in shown))


def _record(run: Run, findings: list[Finding], screenshot: bytes | None = None) -> None:
    """The screenshot stays with the first finding, because a later test replaces the job's own."""
    for finding in findings:
        with run.changing() as change:
            change.record(
                Kind.FINDING, str(finding), finding=finding.model_dump(), pictured=bool(screenshot)
            )
            if screenshot:
                picture_latest_event(change.connection, run.job.id, screenshot)
        screenshot = None


def _giving_up(run: Run, faults: list[Finding]) -> str:
    work = run.work
    what = "page" if work.plan else "undo" if work.target.undoes else "change"
    name = work.plan.title if work.plan else name_of(work.test.faulty_page or "", work.draft.titles)
    rounds = say("test.after_repairs", count=work.repair.rounds) if work.repair.rounds else ""
    lines = [f"• {fault}" for fault in dict.fromkeys(map(work.in_words, faults))]
    if more := lines[FINDINGS_IN_A_REPLY:]:
        lines[FINDINGS_IN_A_REPLY:] = [say("list.more", count=len(more))]
    return "\n".join([say(f"test_failed.{what}", name=name, after_repairs=rounds), *lines])
