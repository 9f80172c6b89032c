"""The Builder writes the page."""

import re
from html import escape
from pathlib import Path

from services.pipeline_worker.context import assets_for, recurring_faults, request_in_context
from services.pipeline_worker.remixing import copy_original
from services.pipeline_worker.stock_pages import STOCK
from shared.jobs.events import Kind
from shared.jobs.run import Outcome, Run, StageFailed
from shared.jobs.slugs import reserve_slug
from shared.llm.calls import Model, nothing_published
from shared.llm.errors import Failure, ModelError
from shared.llm.types import Message
from shared.messages import say
from shared.pages.saved_data import with_own_data
from shared.prompts import prompt, section
from shared.prompts.limits import limits_of
from shared.prompts.page_lib import notes_for
from shared.site.assets import used_in
from shared.site.limits import MAX_PAGE_BYTES
from shared.site.looks import with_look
from shared.site.markup import add_page_metadata, is_whole, page_in
from shared.site.mirror import Mirror, Snapshot
from shared.site.paths import page_path
from shared.site.plan import ContentType, Pattern, Plan, Share
from shared.site.scenario_briefs import for_the_builder
from shared.site.sharing import with_kit_version

BUILDS = 2
PARTS_PER_BUILD = 3
MAX_CALLS = BUILDS * PARTS_PER_BUILD
# A shorter repeat at a seam could be chance, such as two closing tags in a row.
MIN_OVERLAP = 24
MAX_OVERLAP = 50_000

WRITE_IT = "Now write the whole page, beginning with <!doctype html>."
GO_ON = (
    "Your reply was cut off. Continue from the start of the line after its last, to the end of "
    "the document. Repeat nothing, and add no greeting, remark or code fence."
)
_CHATTER = re.compile(
    r"\A\s*(?:(?:sure|okay|ok|certainly|of course|here(?:'s| is| are)|continuing"
    r"|sorry|i(?:'m| am) sorry)\b[^\n<{;=]*\n\s*?)+\n?",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)


class Unusable(Exception):
    """Why a build gave no page."""


def build_page(run: Run, model: Model | None, mirror: Mirror) -> Outcome:
    if run.work.remix:
        return copy_original(run, mirror)
    site = run.site(mirror)
    # There is a page already only if the publisher found its name taken.
    built = run.jobs.draft(run.job.id).get(page_path(run.slug)) if run.work.new_page.slug else None
    run.work.new_page.slug = reserve_slug(run, mirror.at(site.head), run.plan.slug)
    if built:
        html = built.decode()
    elif run.work.new_page.stock:
        html = STOCK[run.work.new_page.stock].html
    elif model:
        html = with_look(_write(run, model), run.plan.look)
        run.work.review = run.work.review.afresh()
    else:
        raise StageFailed(say("build.model_gone"))

    path = page_path(run.slug)
    html = add_page_metadata(html, run.plan, run.slug, site.url)
    run.record(Kind.FILE, f"Wrote {path}, {len(html.splitlines())} lines", path=path)
    run.work.draft.page, run.work.draft.entries, run.work.confirmation.confirmed = path, [], False
    page = {path: with_own_data(run, with_kit_version(html.encode(errors="replace")), path)}
    return Outcome(draft=page | _new(used_in(page, assets_for(run)), mirror.at(site.head)))


def shell_for(plan: Plan) -> str:
    """Each shell is a whole page, head and all, so that its file is just what the model sees."""
    file = Path(__file__).with_name("shells") / f"{_shell_name(plan)}.html"
    return with_look(file.read_text("utf-8"), plan.look).replace("{{title}}", escape(plan.title))


def brief(request: str, plan: Plan) -> str:
    outline = [
        f"Title: {plan.title}",
        f"Kind: {plan.content_type}",
        f"Pattern: {plan.pattern}",
        *([f"Shares: {', '.join(plan.shares)}"] if plan.shares else []),
        *([f"Libraries: {', '.join(plan.libraries)}"] if plan.libraries else []),
        *(f"- {feature}" for feature in plan.features),
    ]
    return request + section("plan", "\n".join(outline)) + limits_of(plan)


def join_parts(start: str, rest: str) -> str:
    """Join a cut-off page, which ends at a line's end, to its continuation."""
    if (again := page_in(rest)) and re.match(r"[^<]*<!doctype", rest, re.IGNORECASE):
        return again
    rest = re.sub(r"\A(?:[^\n<{;]*\n){0,3}?[ \t]*```\w*[ \t]*\r?\n", "", rest)
    rest = _CHATTER.sub("", rest)
    # Models often back up a few lines before they go on.
    longest = min(len(start), len(rest), MAX_OVERLAP)
    overlap = next((size for size in range(longest, 0, -1) if start.endswith(rest[:size])), 0)
    return start + (rest[overlap:] if len(rest[:overlap].strip()) >= MIN_OVERLAP else rest)


def _shell_name(plan: Plan) -> str:
    if Share.ROOM in plan.shares:
        return "steered-room" if plan.pattern and plan.pattern.has_dpad else "room"
    if (plan.content_type, plan.pattern) == (ContentType.STORY, Pattern.PASSIVE_SCROLL):
        return "story"
    if Share.LISTS in plan.shares and plan.content_type is not ContentType.ARCADE_GAME:
        return "lists" if plan.pattern and not plan.pattern.has_dpad else str(plan.pattern)
    return str(plan.pattern)


def _new(assets: dict[str, bytes], site: Snapshot) -> dict[str, bytes]:
    return {path: content for path, content in assets.items() if path not in site}


def _write(run: Run, model: Model) -> str:
    shell = shell_for(run.plan)
    # Weak models do what they read last, so the shell comes first and the order at the end.
    task = section("shell", shell) + recurring_faults(run.jobs.engine)
    task += brief(request_in_context(run, model), run.plan) + for_the_builder(run.plan)
    notes, fault = notes_for(shell, run.plan.libraries), None
    for build in range(BUILDS):
        again = f"Your last page was of no use: {fault}. Make it shorter, and complete. "
        order = f"{task}\n{again if fault else ''}{WRITE_IT}"
        messages = prompt("builder", order, run.plan.shares, notes)
        try:
            html = _write_in_parts(run, model, messages, build * PARTS_PER_BUILD)
            if _adds_nothing(html, shell):
                raise Unusable(say("unusable_page.empty"))
        except Unusable as unusable:
            fault = str(unusable)
            run.record(Kind.NOTE, f"The model's page was of no use: {fault}")
        except ModelError as error:
            raise nothing_published(error) from error
        else:
            return html
    raise StageFailed(say("build.no_page", title=run.plan.title, fault=fault))


def _write_in_parts(run: Run, model: Model, messages: list[Message], first_turn: int) -> str:
    html = page_in(model.ask(run, "builder", messages, first_turn).text)
    if html is None:
        raise Unusable(say("unusable_page.not_html"))
    for turn in range(first_turn + 1, first_turn + PARTS_PER_BUILD):
        if is_whole(html) or _is_too_large(html):
            break
        run.record(Kind.NOTE, "The page was cut off; asking for the rest")
        # Chat models cannot be relied on to resume in the middle of a word, so the last,
        # unfinished line is dropped and written again.
        start = html[: html.rfind("\n") + 1] or html
        so_far = [Message(role="assistant", content=start), Message(role="user", content=GO_ON)]
        try:
            rest = model.ask(run, "builder", [*messages, *so_far], turn).text
        except ModelError as error:
            if error.kind is Failure.CONTEXT_OVERFLOW:
                break
            raise
        html = page_in(join_parts(start, rest)) or html
        # A model that gives up may close the document without finishing its body.
        if is_whole(html) and "<body" in start.lower() and "</body" not in html.lower():
            raise Unusable(say("unusable_page.cut_off"))
    if _is_too_large(html):
        raise Unusable(say("unusable_page.too_large", limit=MAX_PAGE_BYTES))
    if not is_whole(html):
        raise Unusable(say("unusable_page.cut_off"))
    return html


def _is_too_large(html: str) -> bool:
    return len(html.encode(errors="replace")) > MAX_PAGE_BYTES


def _adds_nothing(html: str, shell: str) -> bool:
    def words(text: str) -> set[str]:
        return set(re.findall(r"\w+", _COMMENT.sub("", text).lower()))

    kept_blanks = html.count("FILL:") >= shell.count("FILL:")
    return len(words(html) - words(shell)) < (12 if kept_blanks else 1)
