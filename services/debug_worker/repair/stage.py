"""A job's round of repair: known fixes, at most one call to the model, and known fixes again."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from services.debug_worker.checking.checker import Checker
from services.debug_worker.files import Files, text_of
from services.debug_worker.protocol.store import Store
from services.debug_worker.proving import scenarios_to_run
from services.debug_worker.repair.removal import WORD
from services.debug_worker.repair.repairer import Attempt, Repairer
from services.debug_worker.repair.target import PageTarget, Trial
from services.debug_worker.tester import play_page
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import Intent
from shared.jobs.run import Outcome, Run, StageFailed
from shared.jobs.slots import Slots
from shared.llm.calls import Model
from shared.llm.errors import ModelError
from shared.llm.types import Completion, Message
from shared.messages import say
from shared.pages.saved_data import with_own_data
from shared.pages.titles import names_in
from shared.prompts import section
from shared.site.assets import used_in
from shared.site.markup import add_page_metadata
from shared.site.mirror import Draft, Mirror, SiteState, Snapshot
from shared.site.paths import may_change
from shared.site.plan import Share
from shared.site.scenario_briefs import for_the_model
from shared.site.sharing import shares_in, with_kit_version

# Trials of known fixes, before the model and again after it.
MAX_KNOWN = 5


def repair_draft(
    run: Run, model: Model | None, mirror: Mirror, checker: Checker, slots: Slots
) -> Outcome:
    work, state = run.work, run.site(mirror)
    site = mirror.at(state.head, run.jobs.draft(run.job.id))
    page = work.test.faulty_page
    assert page, "the Tester runs first"
    target, repairer = _set_up(
        run, state, site, page, Trial(work.test.findings, work.test.controls_used), checker
    )
    name = f"“{work.plan.title}”" if work.plan else names_in(site, [page])
    failed = say("repair.test_failed", name=name, fault=work.in_words(repairer.faults[0]))

    _try_known(run, repairer)
    if repairer.faults and model:
        if not target.sources(repairer.faults):
            raise StageFailed(say("repair.not_allowed", test_failed=failed, page=name))
        turn = work.repair.rounds if work.plan else None

        def ask(messages: Sequence[Message]) -> Completion:
            with slots.lend():
                return model.ask(run, "repair", messages, turn=turn)

        try:
            attempt = repairer.try_model(
                ask,
                _context(run) + _scenarios(run, site, page),
                work.repair.last_failure,
                partial(_dressed, run, state, site),
                work.plan.shares if work.plan else work.understanding.shares,
            )
        except ModelError as error:
            raise StageFailed(
                say("repair.model_failed", test_failed=failed, error=error)
            ) from error
        work.repair.last_failure = attempt.failure
        _record(run, attempt)
        _try_known(run, repairer)
    elif not target.kept:
        raise StageFailed(say("repair.no_fix", test_failed=failed))
    work.repair.rounds += 1
    return _with_repairs(run, site, target)


def fix_unaided(run: Run, mirror: Mirror, checker: Checker) -> Outcome:
    """With no model, a fault that was reproduced may still have a known fix."""
    work, state = run.work, run.site(mirror)
    site, page = mirror.at(state.head), work.target.pages[0]
    target, repairer = _set_up(run, state, site, page, Trial(work.test.reproduced), checker)
    _try_known(run, repairer)
    if not target.kept:
        return Outcome()
    work.target.amends, work.draft.said = None, say("repair.known_fix")
    return Outcome(Result.FIXED_WITHOUT_AGENT, draft=_with_repairs(run, site, target).draft)


def _set_up(
    run: Run, state: SiteState, site: Snapshot, page: str, trial: Trial, checker: Checker
) -> tuple[PageTarget, Repairer]:
    work, head = run.work, site.without_draft()

    def play(files: Files) -> Trial:
        report = play_page(run, checker, head, files, page)
        return Trial(report.findings, report.used, report.untested)

    def is_ours(path: str) -> bool:
        if work.plan:
            return path == page or path.startswith(f"src/{run.slug}/")
        return may_change(path, admin=work.request.admin) and path not in state.symlinks

    target = PageTarget(site, page, play, is_ours, may_load=site.draft)
    taken_out = set() if run.job.intent is Intent.FIX else _taken_out(site)
    task = (str(run.job.id), page)
    return target, Repairer(
        target, trial, Store(site.engine), task, tried=work.repair.tried, taken_out=taken_out
    )


def _taken_out(site: Snapshot) -> set[str]:
    """The words that the draft has fewer of than the site."""
    old, new = (
        Counter(WORD.findall("\n".join(text_of(files, path) or "" for path in site.draft)))
        for files in (site.without_draft(), site)
    )
    return set(old - new)


def _try_known(run: Run, repairer: Repairer) -> None:
    for _ in range(MAX_KNOWN):
        if not repairer.faults or (attempt := repairer.try_known()) is None:
            break
        _record(run, attempt)


def _context(run: Run) -> str:
    request, plan = section("request", run.job.request), run.work.plan
    if plan and plan.pattern:
        return request + section("pattern", plan.pattern)
    return (
        f"{request}The site was just changed for the request. Keep that; mend only the findings.\n"
    )


def _scenarios(run: Run, site: Snapshot, page: str) -> str:
    plan = run.work.plan
    is_room = Share.ROOM in (*(plan.shares if plan else ()), *shares_in(site.read(page) or b""))
    return for_the_model(scenarios_to_run(run, page), plan.state if plan else "", is_room=is_room)


def _dressed(run: Run, state: SiteState, site: Snapshot, draft: Draft) -> Draft:
    page, plan = run.work.test.faulty_page, run.work.plan
    if not (page and (html := draft.get(page))):
        return draft
    html = with_own_data(run, with_kit_version(html), page, site.read(page))
    # `dress` moves the link-preview tags, which would then count as part of the repair.
    if not plan or b'property="og:title"' in html:
        return {**draft, page: html}
    return {**draft, page: add_page_metadata(html.decode(), plan, run.slug, state.url).encode()}


def _with_repairs(run: Run, site: Snapshot, target: PageTarget) -> Outcome:
    if not target.kept:
        return Outcome()
    run.work.confirmation.lapse()
    # It was of the page before this repair, so the Reviewer looks again.
    run.work.review.verdict = None
    for path in target.kept:
        run.work.draft.base.setdefault(path, site.tree.get(path))
    draft = {**site.draft, **target.kept}
    # An attached picture that the repair took off the page must not be published.
    added = {p: new for p, new in site.draft.items() if new and p not in site.tree}
    unused = used_in(site.draft, added).keys() - used_in(draft, added).keys()
    return Outcome(
        draft={p: new for p, new in draft.items() if p not in unused or "/assets/" not in p}
    )


def _record(run: Run, attempt: Attempt) -> None:
    for command in attempt.commands:
        run.record(Kind.NOTE, f"A command was suggested, and not run: {command}")
    finding = attempt.finding
    if attempt.failure:
        run.record(Kind.NOTE, str(attempt), code=finding.code)
    else:
        run.record(Kind.FILE, str(attempt), path=next(iter(attempt.draft)), code=finding.code)
