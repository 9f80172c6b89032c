"""The pipeline's part in a remix: the Architect names it, and the Builder copies the original."""

from pathlib import PurePosixPath
from typing import Any

from services.pipeline_worker.copying import copy_page
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import Job
from shared.jobs.parts import Caveat
from shared.jobs.remixes import draft_to_take_over, original_of, why_not_remixable
from shared.jobs.run import Outcome, Run, StageFailed
from shared.jobs.slugs import reserve_slug, slugify
from shared.llm.calls import Model, nothing_published
from shared.llm.errors import ModelError
from shared.llm.replies import object_in, one_line
from shared.messages import say
from shared.pages.model import Page
from shared.pages.saved_data import with_own_data
from shared.pages.scenarios import handed_on
from shared.pages.store import home_pages
from shared.pages.titles import names_in
from shared.prompts import prompt, quoted
from shared.site.markup import title_of, with_head_tags, with_new_name
from shared.site.metadata import list_pages
from shared.site.mirror import Mirror, SiteState, Snapshot
from shared.site.own_storage import own_storage_tags
from shared.site.paths import is_page, page_path
from shared.site.plan import Collection, ContentType, Entry, Original, Plan
from shared.site.summary import name_of

MAX_TITLE = 80
# A remix of a featured page, or of one on a shelf of the site's own, is unsorted.
_KINDS = {
    Collection.ARCADE_GAMES: ContentType.ARCADE_GAME,
    Collection.UTILITIES_APPS: ContentType.UTILITY,
    Collection.STORIES_CONTENT: ContentType.STORY,
}


def plan_remix(run: Run, model: Model | None, mirror: Mirror) -> Outcome:
    """A model is asked for a name only if there is a change to make."""
    work, page = run.work, original_of(run)
    if why := why_not_remixable(page):
        return Outcome(Result.ANSWERED, why)
    assert page and work.remix
    card = _card_of(mirror.at(run.site(mirror).head), page)
    work.new_page.original = Original(title=card["title"], path=page.path)
    if suggestion := _take_over(run):
        for entry in suggestion.work.draft.entries:
            card |= entry.fields if entry.path == page.path else {}

    named: dict[str, Any] = {}
    if work.remix.wants_change:
        if model is None:
            return Outcome(Result.ANSWERED, say("remix.no_model"))
        named = _ask_for_a_name(run, model, card)
        if refusal := one_line(named.get("decline"), 300):
            return Outcome(Result.ANSWERED, say("build.declined", reason=refusal))
    _plan(run, card, named)
    run.record(Kind.NOTE, f"{run.plan.title} (remix)", plan=run.plan.model_dump())
    return Outcome()


def copy_original(run: Run, mirror: Mirror) -> Outcome:
    work, state = run.work, run.site(mirror)
    assert work.remix
    head, made = mirror.at(state.head), run.jobs.draft(run.job.id)
    # There is a copy already only if the publisher found its name taken. It keeps its change.
    if made and work.new_page.slug:
        own = {path: new for path, new in made.items() if path.startswith("src/")}
        path, site, page = page_path(run.slug), Snapshot(head.engine, head.tree, own), None
        also = [path for path in own if path.startswith(f"src/{run.slug}/")]
    else:
        if why := why_not_remixable(page := original_of(run)):
            return Outcome(Result.ANSWERED, why)
        assert page
        _take_over(run)
        (site, path), also = _source(run, state, head, page), []
    if site.read(path) is None:
        raise StageFailed(say("remix.too_large", page=names_in(site, [path])))

    def of_others(paths: list[str]) -> list[str]:
        with run.jobs.engine.connect() as connection:
            homes = home_pages(connection, paths)
        return [file for file, home in homes.items() if home.id != work.new_page.remix_of]

    work.new_page.slug = reserve_slug(run, head, run.plan.slug)
    files = copy_page(site, path, run.slug, state.url, also=also, of_others=of_others)
    copy = page_path(run.slug)
    html = with_new_name(
        files[copy].decode(errors="surrogateescape"), run.plan, run.slug, state.url
    )
    texts = (content.decode(errors="replace") for content in files.values())
    html = with_head_tags(html, own_storage_tags(html, *texts))
    files[copy] = with_own_data(run, html.encode(errors="surrogateescape"), copy)

    run.record(Kind.FILE, f"Copied {path} to {copy}, with {len(files) - 1} files", path=copy)
    work.remix.edit_is_due = work.remix.wants_change and page is not None
    work.target.pages = [copy, *work.target.pages[1:]]
    work.draft.page, work.draft.base, work.draft.entries = copy, dict.fromkeys(files), []
    work.confirmation.confirmed = False
    return Outcome(draft=files)


def card_of_remix(run: Run) -> dict[str, object]:
    """For the Scribe. Also warns of a file that the test loaded and the copy does not have."""
    work = run.work
    assert work.new_page.entry, "the Architect runs first"
    loaded = (path for path, blob in sorted(work.test.relies_on.items()) if blob)
    of_the_site = (path for path in loaded if path.startswith("src/") and not is_page(path))
    if shared := next(of_the_site, None):
        work.draft.add_caveats(Caveat(text=say("remix.shares_files", path=name_of(shared, {}))))
    return work.new_page.entry.model_dump()


def _card_of(site: Snapshot, page: Page) -> dict[str, Any]:
    """An adopted page may have no entry on the hub."""
    entry = next((each.entry for each in list_pages(site) if each.path == page.path), {})
    title = entry.get("title") or title_of((site.read(page.path) or b"").decode(errors="replace"))
    return entry | {"title": one_line(title, MAX_TITLE) or PurePosixPath(page.path).stem}


def _take_over(run: Run) -> Job | None:
    """The replaced suggestion, if its draft is still there. If not, its request is the change."""
    work, (suggestion, _) = run.work, draft_to_take_over(run)
    assert work.remix
    if suggestion:
        work.draft.scenarios = handed_on(suggestion.work)
        work.draft.add_caveats(*(c for c in suggestion.work.draft.caveats if c.incomplete))
    elif work.new_page.instead_of:
        asked, job = [], run.jobs.get(work.new_page.instead_of)
        # A suggestion may have been built up over several requests.
        while not job.commit:
            asked.append(job.request)
            if not job.work.target.amends:
                break
            job = run.jobs.get(job.work.target.amends)
        earlier = [*reversed(asked), *work.understanding.earlier]
        work.understanding.earlier, work.remix.wants_change = list(dict.fromkeys(earlier)), True
    return suggestion


def _source(run: Run, state: SiteState, head: Snapshot, page: Page) -> tuple[Snapshot, str]:
    """The site to copy from, and the page's path in it."""
    suggestion, draft = draft_to_take_over(run)
    entries = suggestion.work.draft.entries if suggestion else []
    path = next((e.moved_to for e in entries if e.path == page.path and e.moved_to), page.path)
    # A link's content is only the name of its target.
    tree = {file: blob for file, blob in head.tree.items() if file not in state.symlinks}
    site = Snapshot(head.engine, tree, draft)
    return (site, path) if path in site else (site.without_draft(), page.path)


def _ask_for_a_name(run: Run, model: Model, card: dict[str, Any]) -> dict[str, Any]:
    about = f"{card['title']}\n{one_line(card.get('description'), 200)}"
    messages = prompt("remix", quoted("original", about) + quoted("request", run.job.request))
    try:
        text = model.ask(run, "architect", messages, 0).text
    except ModelError as error:
        raise nothing_published(error) from error
    return object_in(text, "title", "decline") or {}


def _plan(run: Run, card: dict[str, Any], named: dict[str, Any]) -> None:
    """What the model has not named is named after the original, never after the request."""
    original = run.work.new_page.original
    assert original
    title = one_line(card.get("title"), MAX_TITLE)
    if title in ("", original.title):
        title = say("remix.title", title=original.title.removesuffix(say("remix.title", title="")))
    stem = slugify(original.title) or slugify(PurePosixPath(original.path).stem)
    collection = next((each for each in _KINDS if each == card.get("collection")), None)
    kept = None if run.work.remix and run.work.remix.wants_change else card.get("description")
    run.work.plan = Plan(
        title=one_line(named.get("title"), MAX_TITLE) or title,
        slug=slugify(one_line(named.get("slug") or named.get("title"), 200))
        or slugify(f"{stem.removesuffix('-remix')[:50]} remix"),
        content_type=_KINDS[collection] if collection else ContentType.UTILITY,
        pattern=None,
        collection=collection or Collection.UNSORTED,
        features=[],
        description=one_line(named.get("description") or kept, 200)
        or say("remix.description", title=original.title),
    )
    run.work.new_page.entry = Entry(
        title=run.plan.title,
        description=run.plan.description,
        icon=one_line(named.get("icon") or card.get("icon"), 16),
        collection=run.plan.collection,
    )
