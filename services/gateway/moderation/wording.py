"""Cases and bulk undos as Discord messages, with the buttons that go under them."""

from collections import Counter
from enum import StrEnum, auto
from uuid import UUID

from discord.utils import format_dt

from services.gateway.discord_bot.cards import is_public
from services.gateway.discord_bot.splitting import MAX_CONTENT
from services.gateway.discord_bot.text import inert, listing, plain
from shared.jobs.store import Jobs
from shared.messages import say
from shared.moderation.bulk_undo import BulkUndo, Phase, Step, StepResult
from shared.moderation.cases import Case, Report
from shared.moderation.log import MAX_REASON, Act, Entry, Status
from shared.moderation.member_changes import published_at, summary_of
from shared.pages.model import Page
from shared.pages.titles import quoted_title, title_of
from shared.site.mirror import Mirror
from shared.site.paths import link
from shared.site.summary import name_of

# A notice begins with mentions of those whom it is for.
ROOM = MAX_CONTENT - 300
WHY_LENGTH = 200
Buttons = list[tuple[str, str]]


class Press(StrEnum):
    # Each of these names a case.
    TAKE_DOWN = auto()
    BRING_BACK = auto()
    DISMISS = auto()
    # And each of these a bulk undo.
    CONFIRM = auto()
    CANCEL = auto()
    PROGRESS = auto()


def buttons(subject: UUID, *presses: Press) -> Buttons:
    """Each as its label and its custom id."""
    return [(say(f"moderation_button.{p}"), f"moderate:{p}:{subject.hex}") for p in presses]


def case_message(jobs: Jobs, case: Case) -> tuple[str, Buttons]:
    page, site = case.page, Mirror(jobs.engine).state()
    owner = f"<@{page.owner_id}>" if page.owner_id else say("case.the_admins")
    title = inert(title_of(jobs.engine, page))
    lines = [say("case.reported" if case.reports else "case.unreported", page=title, owner=owner)]
    if site and is_public(site.url) and not page.deleted_at:
        lines.append(f"<{link(site.url, page.path)}>")
    else:
        # Two pages may have one title.
        lines.append(plain(page.path))
    if case.answer:
        lines.append(outcome_of(jobs, case.answer, page))
    reported = [_report_line(each) for each in reversed(case.reports)]
    lines += listing(reported, ROOM - len("\n".join(lines)))
    return "\n".join(lines), buttons(case.id, *_presses_for(case))


def outcome_of(jobs: Jobs, entry: Entry, page: Page) -> str:
    who = f"<@{entry.actor_id}>" if entry.actor_id else say("case.the_host")
    if entry.action is Act.DISMISS:
        return say("case.dismissed", who=who)
    title = inert(quoted_title(jobs.engine, page))
    if entry.action is Act.BRING_BACK and entry.status is Status.DONE and page.deleted_at:
        return say("case.released", who=who, page=title)
    why = jobs.get(entry.job_id).reply if entry.job_id and entry.status is Status.FAILED else ""
    return say(
        f"page_act.{entry.action}_{entry.status}",
        who=who,
        page=title,
        why=plain(why or "", WHY_LENGTH),
    )


def _report_line(report: Report) -> str:
    entry = report.entry
    # A forgotten member has no name.
    who = f"<@{entry.actor_id}>" if entry.actor_name and not report.anonymous else None
    reason = plain(entry.reason, MAX_REASON) or say("case.erased")
    return say("case.report", who=who or say("case.someone"), reason=reason)


def _presses_for(case: Case) -> tuple[Press, ...]:
    if case.answer and case.answer.status is Status.PENDING:
        return ()
    if case.page.taken_down:
        return (Press.BRING_BACK,)
    return (Press.TAKE_DOWN, Press.DISMISS) if case.is_open and case.reports else (Press.TAKE_DOWN,)


def bulk_message(bulk: BulkUndo, steps: list[Step]) -> tuple[str, bool]:
    """The text, and whether it had room for every change that it ought to name."""
    counts = Counter(step.result for step in steps)
    heading = say(
        f"bulk.{bulk.state}",
        member=f"<@{bulk.member_id}>",
        since=format_dt(bulk.since, "f"),
        count=len(steps),
        undone=counts[StepResult.UNDONE],
        gone=counts[StepResult.GONE],
        failed=sum(map(_is_left_standing, steps)),
    )
    if bulk.state is not Phase.LISTED:
        # What the admin has to see to comes first.
        steps = sorted(steps, key=_is_left_standing, reverse=True)
    lines = [_step_line(step) for step in steps]
    shown = listing(lines, ROOM - len(heading))
    return "\n".join([heading, *shown]), shown == lines


def bulk_as_file(steps: list[Step]) -> str:
    """In plain text, with nothing left out."""
    lines = []
    for step in steps:
        verb, path = summary_of(step.change)
        when = f"{published_at(step.change):%Y-%m-%d %H:%M %Z}"
        change = f"{when}  {step.change.commit:.7}  {say(f'change.{verb}', path=path)}"
        lines.append(_with_result(change, step, " ".join(_why_not(step).split())))
    return "\n".join(lines) + "\n"


def _step_line(step: Step) -> str:
    verb, path = summary_of(step.change)
    when = format_dt(published_at(step.change), "R")
    name = inert(name_of(path, step.change.work.draft.titles))
    change = f"• {say(f'change.{verb}', path=name)}, {when}"
    return _with_result(change, step, plain(_why_not(step), WHY_LENGTH))


def _with_result(change: str, step: Step, why: str) -> str:
    return say(f"step.{step.result}", change=change, why=why) if step.result else change


def _is_left_standing(step: Step) -> bool:
    return step.result is not None and step.result.is_left_standing


def _why_not(step: Step) -> str:
    return (step.undo.reply if step.undo else None) or ""
