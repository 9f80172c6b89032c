"""The Reviewer says whether a page that works is what was asked for, and good."""

from datetime import UTC, datetime
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from services.pipeline_worker.builder import brief
from services.pipeline_worker.context import request_in_context
from services.pipeline_worker.verdicts import read_unsafe, read_verdict
from shared.jobs.conversation import conversation_of
from shared.jobs.events import Kind
from shared.jobs.parts import Confirmation, Hold, HoldReason, Verdict, Version
from shared.jobs.pictures import picture_latest_event
from shared.jobs.revisions import drop_revision, is_last_try, next_result
from shared.jobs.run import Outcome, Run
from shared.jobs.views import views_of
from shared.llm.calls import Model
from shared.llm.errors import ModelError
from shared.llm.replies import object_in
from shared.llm.request_context import data_url, files_for
from shared.llm.types import Message
from shared.prompts import prompt, quoted
from shared.site.acceptance import key_in, key_of
from shared.site.findings import UNMET
from shared.site.paths import page_path
from shared.site.views import View, captions

MAX_ATTACHED, ATTACHED_SIDE = 3, 512
MAX_HINTS = 8
# In characters: a game of 1,500 long lines. Reading costs a fraction of what writing it did.
MAX_SCRIPT = 100_000


def review_page(run: Run, model: Model | None) -> Outcome:
    work, review = run.work, run.work.review
    views = views_of(run.jobs.engine, run.job.id)
    answer = _ask(run, model, views) if model and views and not is_last_try(run) else {}
    verdict, best = read_verdict(answer, run.plan.left_out), review.verdict
    review.is_due, review.began_at = False, review.began_at or datetime.now(UTC)
    if unsafe := read_unsafe(answer):
        review.unsafe = unsafe
        work.confirmation = Confirmation(hold=Hold(reason=HoldReason.UNSAFE, subject=unsafe))
        run.record(Kind.NOTE, f"Held for an admin: {unsafe}")
    if verdict:
        _record(run, verdict)

    if best and not verdict:
        return drop_revision(run, "it could not be reviewed", may_try_again=False)
    if best and verdict and verdict.grade <= best.grade:
        remarks = " ".join([*verdict.unmet, *verdict.problems])
        return drop_revision(run, f"it was graded no higher. {remarks}".strip())
    review.verdict, review.version, review.last_failure = verdict, Version.BEST, None
    review.failed = not (verdict or unsafe)
    review.fails_plan = any(finding.code == UNMET for finding in work.test.findings)
    return Outcome(next_result(review))


def _ask(run: Run, model: Model, views: list[View]) -> dict[str, Any]:
    attached = [file for file in files_for(run, conversation_of(run)) if file.kind == "image"]
    attached = attached[:MAX_ATTACHED]
    text = "\n".join(f"[Picture {n}]\n{view.text}" for n, view in enumerate(views, 1) if view.text)
    parts = [
        brief(request_in_context(run, model), run.plan),
        _test_results(run),
        quoted("page_text", text),
        # About half of a small model's window.
        _script(run, min(MAX_SCRIPT, model.context_tokens(run, "review") * 3 // 2)),
        _earlier_review(run.work.review.verdict),
        captions(views),
        "\nThe pictures after those came with the request." if attached else "",
    ]
    system, _ = prompt("review", "")
    pictures = [view.data_url for view in views]
    pictures += [data_url(file.content, ATTACHED_SIDE) for file in attached]
    question = Message(role="user", content="".join(parts), images=pictures)
    try:
        reply = model.ask(run, "review", [system, question], None).text
    except ModelError:
        return {}
    return object_in(reply, "grade", "unsafe") or {}


def _test_results(run: Run) -> str:
    findings = run.work.test.findings
    not_passed = {key_in(finding) for finding in findings}
    lines = [
        f"Scenario passed: {scenario}"
        for scenario in run.plan.acceptance
        if key_of(scenario) not in not_passed
    ]
    lines += [f"Hint, which may be wrong: {finding}" for finding in findings[:MAX_HINTS]]
    return quoted("tested", "\n".join(lines)) if lines else ""


def _script(run: Run, room: int) -> str:
    """It shows what no picture can: sound, later levels, and where the data comes from."""
    draft = run.jobs.draft(run.job.id)
    page = LexborHTMLParser((draft[page_path(run.slug)] or b"").decode(errors="replace"))
    scripts = [script.text() for script in page.css("script")]
    own = (new for path, new in sorted(draft.items()) if path.startswith(f"src/{run.slug}/"))
    scripts += [new.decode(errors="replace") for new in own if new and b"\0" not in new]
    lines = (line.strip() for line in run.embedded.fold("\n".join(scripts)).splitlines())
    code = "\n".join(filter(None, lines))
    if len(code) > room:
        code = f"{code[:room]}\n[The script goes on. What you miss may be in the rest.]"
    return quoted("page_script", code) if code else ""


def _earlier_review(best: Verdict | None) -> str:
    """So that the two grades are on one scale."""
    if best is None:
        return ""
    lead = (
        f"This is a revision. The version before it was graded {best.grade:g}, for the faults "
        "below. Grade this one higher only if it is better, and list what is still wrong."
    )
    return quoted("review", "\n- ".join([lead, *best.unmet, *best.problems]))


def _record(run: Run, verdict: Verdict) -> None:
    """With that version's screenshot, which a revision's test replaces."""
    message = " ".join([f"Graded {verdict.grade:g}/10.", *verdict.unmet, *verdict.problems])
    screenshot = run.jobs.screenshot(run.job.id)
    with run.changing() as change:
        change.record(Kind.NOTE, message, verdict=verdict.model_dump(), pictured=bool(screenshot))
        if screenshot:
            picture_latest_event(change.connection, run.job.id, screenshot)
