"""A page's scenarios in a job: which ones it answers for, and whether a fix is confirmed."""

import re
from enum import Enum, auto

from services.debug_worker.baseline import page_to_fix
from services.debug_worker.checking.checker import Checker
from services.debug_worker.checking.scenarios import Followed, Verdict
from services.debug_worker.codes import traits
from services.debug_worker.files import own_texts, text_of
from shared.differences import differences
from shared.jobs.events import Kind
from shared.jobs.model import Intent, Work
from shared.jobs.parts import Caveat
from shared.jobs.run import Run
from shared.llm.replies import one_line
from shared.messages import say
from shared.pages.scenarios import changes_to, page_behind, planned, scenarios_at
from shared.site.acceptance import key_in, key_of
from shared.site.findings import UNMET, Finding, Severity
from shared.site.mirror import Draft, Snapshot

QUOTED_LENGTH = 120
# A whole line that does nothing but expose the state, or load the kit for that.
_HOOK = re.compile(
    r"\s*(?:(?:window\.)?Kit\??\.expose(?:\?\.)?\(.*\);?"
    r"|<script [^<>]*page-kit\.js[^<>]*></script>)\s*"
)


class Proof(Enum):
    """What came of a scenario that was written for a complaint."""

    CONFIRMED = auto()
    STILL_FAILS = auto()
    PASSED_BEFORE = auto()
    # It could not be run on the old page.
    NONE = auto()


def scenarios_to_run(run: Run, page: str) -> list[str]:
    with run.jobs.engine.connect() as connection:
        return scenarios_at(connection, run.work, page)


def excuse_scenarios(
    run: Run, checker: Checker, head: Snapshot, page: str, findings: list[Finding]
) -> list[Finding]:
    """A scenario that the published page fails too is no fault of this change."""
    work = run.work
    failed = {key_in(finding) for finding in findings if finding.code == UNMET}
    if not failed:
        return findings
    own = {each.steps for each in changes_to(work, page)}
    old = [s for s in scenarios_to_run(run, page) if key_of(s) in failed and s not in own]
    with run.jobs.engine.connect() as connection:
        published = page_behind(connection, work, page)
    followed = (
        checker.follow(head, published.path, old, run.stop)
        if old and published and not published.deleted_at
        else []
    )
    excused = {key_of(each.scenario) for each in followed if each.has_failed}

    def judged(finding: Finding) -> Finding:
        if finding.code != UNMET:
            return finding
        if key_in(finding) in excused:
            message = f"The published page fails this too. {finding.message}"
            return Finding(code="NOT_CHECKED", severity=Severity.HINT, message=message, file=page)
        # No model may repair an exact draft, so a person decides.
        return finding.as_hint() if work.target.is_exact or work.publication.part else finding

    return [judged(finding) for finding in findings]


def say_what_was_proved(run: Run, checker: Checker, site: Snapshot, played: list[str]) -> None:
    """Replaces what an earlier test of this job said."""
    work = run.work
    remarks = [remark for page in played for remark in _about_dropped(run, page)]
    if run.job.intent is Intent.FIX:
        remarks += _about_the_fix(run, checker, site, played)
    work.draft.caveats = [c for c in work.draft.caveats if c.text not in work.test.remarks]
    work.test.remarks = remarks
    work.draft.add_caveats(*(Caveat(text=text) for text in remarks))


def with_hooks_of(old: str, new: str) -> str:
    """The old text, with the lines by which the new one exposes its state."""
    before, after = old.split("\n"), new.split("\n")
    for change in reversed(differences(before, after)):
        if hooks := list(filter(_HOOK.fullmatch, after[change.new_start : change.new_end])):
            others = [x for x in before[change.start : change.end] if not _HOOK.fullmatch(x)]
            tags = [hook for hook in hooks if hook.lstrip().startswith("<")]
            calls = [hook for hook in hooks if hook not in tags]
            before[change.start : change.end] = [*tags, *others, *calls]
    return "\n".join(before)


def _about_dropped(run: Run, page: str) -> list[str]:
    work = run.work
    changes = changes_to(work, page)
    if not any(change.dropped for change in changes):
        return []
    with run.jobs.engine.connect() as connection:
        published = page_behind(connection, work, page)
    had = [each.steps for each in published.scenarios] if published else []
    had += [each.steps for each in planned(work)]
    has = scenarios_to_run(run, page)
    gone = [steps for steps in had if steps not in has]
    is_replaced = len(gone) <= sum(steps not in had for steps in has)
    return [
        say("scenario.replaced" if is_replaced else "scenario.dropped", steps=quoted)
        for quoted in (one_line(steps.replace("`", "'"), QUOTED_LENGTH) for steps in gone)
    ]


def _about_the_fix(run: Run, checker: Checker, site: Snapshot, played: list[str]) -> list[str]:
    work, test = run.work, run.work.test
    if test.untested:
        return [say("test.fix_unconfirmed")]
    outcomes = {outcome for page in played for outcome in _try_proofs(run, checker, site, page)}
    # A latent fault may have been left in, as a hint.
    left = {finding.code for finding in test.findings if traits(finding.code).latent}
    cleared = [finding for finding in test.reproduced if finding.code not in left]
    is_gone = bool(cleared) and page_to_fix(work) in played
    # A fault may be gone only because play was cut short before it.
    if is_gone and test.gaps and not outcomes & {Proof.CONFIRMED, Proof.STILL_FAILS}:
        return [say("partly_tested.fix")]
    named = test.complained_of if test.complained_of in cleared else None
    gone = []
    if is_gone and not test.gaps:
        gone = [say("test.fault_gone", fault=run.work.in_words(named or cleared[0]))]
    if Proof.STILL_FAILS in outcomes:
        return [*gone, say("proof.still_fails")]
    if Proof.CONFIRMED in outcomes:
        return [*gone, say("proof.confirmed")]
    if is_gone:
        return [*gone, say("proof.confirmed_by_fault" if named else "proof.may_be_another")]
    passed_before = Proof.PASSED_BEFORE in outcomes
    return [say("proof.passed_before" if passed_before else "test.fix_unconfirmed")]


def _try_proofs(run: Run, checker: Checker, site: Snapshot, page: str) -> list[Proof]:
    work = run.work
    offered = {c.steps for c in changes_to(work, page) if c.is_proof}
    proofs = [steps for steps in scenarios_to_run(run, page) if steps in offered] if offered else []
    outcomes = []
    for after in checker.follow(site, page, proofs, run.stop):
        if after.has_failed:
            outcomes.append(Proof.STILL_FAILS)
        elif after.verdict is Verdict.PASSED:
            before = _on_the_old_page(run, checker, site, page, after.scenario)
            how = f"{before.verdict.name.lower().replace('_', ' ')}. {before.instead}".strip()
            run.record(Kind.NOTE, f"A scenario passes now. Before the fix: {how}")
            meanings = {Verdict.WRONG: Proof.CONFIRMED, Verdict.PASSED: Proof.PASSED_BEFORE}
            outcomes.append(meanings.get(before.verdict, Proof.NONE))
    return outcomes


def _on_the_old_page(run: Run, checker: Checker, site: Snapshot, page: str, steps: str) -> Followed:
    """Failing for want of the hook proves nothing, so the old page is then given the new hook."""
    old = Snapshot(site.engine, site.tree, _draft_built_on(run))
    was = page if page in old else _moved_from(run.work, page)
    if was not in old:
        return Followed(steps, Verdict.NOT_RUN)
    [plain] = checker.follow(old, was, [steps], run.stop)
    if plain.verdict in (Verdict.PASSED, Verdict.NOT_RUN):
        return plain
    hooked: dict[str, bytes | None] = {}
    for path, new in own_texts(site, page).items():
        file = was if path == page else path
        if (text := text_of(old, file)) and (both := with_hooks_of(text, new)) != text:
            hooked[file] = both.encode(errors="replace")
    if not hooked:
        return plain
    with_hooks = Snapshot(site.engine, site.tree, {**old.draft, **hooked})
    [followed] = checker.follow(with_hooks, was, [steps], run.stop)
    # If it fails sooner, the lines have broken the old page.
    is_wrong = followed.verdict is Verdict.WRONG and followed.at >= plain.at
    return followed if is_wrong or followed.verdict is Verdict.PASSED else plain


def _draft_built_on(run: Run) -> Draft:
    """Not `Run.amended`, which is gone by a second test, once this job has replaced it."""
    amends = run.work.target.amends
    if not amends or run.work.publication.conflicts or run.jobs.get(amends).commit:
        return {}
    return run.jobs.draft(amends)


def _moved_from(work: Work, page: str) -> str:
    return next((entry.path for entry in work.draft.entries if entry.moved_to == page), page)
