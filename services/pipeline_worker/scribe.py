"""The Scribe writes the hub's card for a tested page. It never touches the page itself."""

import unicodedata

from services.pipeline_worker.builder import brief
from services.pipeline_worker.context import assets_for
from services.pipeline_worker.next_steps import next_steps
from services.pipeline_worker.remixing import card_of_remix
from services.pipeline_worker.stock_pages import STOCK
from shared.jobs.run import Outcome, Run
from shared.jobs.waiting import waiting_reply
from shared.llm.calls import Model
from shared.llm.errors import ModelError
from shared.llm.replies import object_in, one_line
from shared.pages.titles import free_title
from shared.prompts import prompt
from shared.settings import Settings
from shared.site.assets import used_in
from shared.site.paths import page_path, thumbnail_path
from shared.site.plan import ContentType, Entry, EntryChange
from shared.site.thumbnails import thumbnail

ICONS = {
    ContentType.ARCADE_GAME: "🕹️",
    ContentType.STORY: "📖",
    ContentType.LETTER: "✉️",
    ContentType.RECIPE: "🍳",
    ContentType.INFOGRAPHIC: "📊",
    ContentType.LOG: "📓",
    ContentType.PARODY: "🎭",
    ContentType.UTILITY: "🧰",
    ContentType.VISUALIZATION: "📈",
}


def describe_page(run: Run, model: Model | None, settings: Settings) -> Outcome:
    plan, stock = run.plan, run.work.new_page.stock
    card = card_of_remix(run) if run.work.remix else {}
    if model and not (stock or card):
        card = _ask(run, model)
    icon = one_line(card.get("icon"), 16)
    if not _is_emoji(icon):
        icon = STOCK[stock].icon if stock else ICONS[plan.content_type]

    draft = run.jobs.draft(run.job.id)
    # A repair may have taken a picture off the page.
    assets = assets_for(run)
    for unused in assets.keys() - used_in(draft, assets).keys():
        draft.pop(unused, None)
    screenshot = run.jobs.screenshot(run.job.id)
    if screenshot:
        draft[thumbnail_path(run.slug)] = thumbnail(screenshot)
    run.work.draft.title = plan.title = free_title(run.jobs.engine, plan.title)
    run.work.draft.titles[page_path(run.slug)] = plan.title
    run.work.new_page.entry = Entry(
        title=plan.title,
        description=one_line(card.get("description"), 200) or plan.description,
        icon=icon,
        collection=plan.collection,
        thumbnail=thumbnail_path(run.slug) if screenshot else None,
        remix_of=run.work.new_page.original,
    )
    run.work.new_page.next_steps = next_steps(run, settings, has_model=model is not None)
    fields = run.work.new_page.entry.model_dump(mode="json", exclude_none=True)
    run.work.draft.entries = [EntryChange(path=page_path(run.slug), fields=fields)]
    run.work.draft.base = dict.fromkeys(draft)
    return Outcome(draft=draft, reply=waiting_reply(run.work))


def _ask(run: Run, model: Model) -> dict[str, object]:
    """The caption is public, so the Scribe is given the plan and not the request."""
    try:
        text = model.ask(run, "scribe", prompt("scribe", brief("", run.plan))).text
    except ModelError:
        # A tested page is not held back for want of a caption.
        return {}
    return object_in(text, "description", "icon") or {}


def _is_emoji(text: str) -> bool:
    categories = {unicodedata.category(character) for character in text}
    # Cn: emoji newer than this Python's Unicode tables.
    return bool(categories & {"So", "Cn"}) and categories <= {"So", "Cn", "Sk", "Mn", "Cf"}
