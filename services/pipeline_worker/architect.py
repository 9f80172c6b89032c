"""The Architect turns a request into a plan."""

from enum import StrEnum
from typing import Any, TypeVar

from services.pipeline_worker.context import recurring_faults, request_in_context
from services.pipeline_worker.feasibility import add_limits, apis_on_offer, offer_instead
from services.pipeline_worker.remixing import plan_remix
from services.pipeline_worker.stock_pages import STOCK
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.notices import with_how_to_add_a_model
from shared.jobs.parts import Caveat
from shared.jobs.run import Outcome, Run, StageFailed
from shared.jobs.slugs import slugify
from shared.llm.calls import Model, nothing_published
from shared.llm.errors import ModelError
from shared.llm.replies import object_in, one_line
from shared.llm.types import Message
from shared.messages import say
from shared.play.obstacles import refusal_to_share, warn_if_unreachable
from shared.prompts import prompt
from shared.prompts.page_lib import architect_modules, offers_looks
from shared.settings import Settings
from shared.site.acceptance import read_scenarios
from shared.site.mirror import Mirror
from shared.site.page_lib.packages import is_installed
from shared.site.plan import Collection, ContentType, Library, Look, Pattern, Plan, Share
from shared.site.public_apis import public_apis
from shared.site.scenario_briefs import read_state
from shared.site.sharing import site_can_share

Choice = TypeVar("Choice", bound=StrEnum)

MAX_CALLS = 2
# One may list every upgrade or level, which the scenarios then rely on.
MAX_FEATURE = 2000
ASK_AGAIN = 'That was not a plan. Reply with one valid JSON object, with a "title", and no more.'
LIKELY_TYPE = {
    Pattern.FORM_BASED: ContentType.UTILITY,
    Pattern.PASSIVE_SCROLL: ContentType.INFOGRAPHIC,
}
ONLY_READ = (ContentType.LETTER, ContentType.RECIPE, ContentType.LOG, ContentType.INFOGRAPHIC)
LIKELY_COLLECTION = {
    ContentType.ARCADE_GAME: Collection.ARCADE_GAMES,
    ContentType.UTILITY: Collection.UTILITIES_APPS,
    ContentType.VISUALIZATION: Collection.UTILITIES_APPS,
}


def plan_page(run: Run, model: Model | None, mirror: Mirror, settings: Settings) -> Outcome:
    asked = run.work.understanding.shares
    if refusal := refusal_to_share(run, asked, mirror):
        return refusal
    if run.work.remix:
        warn_if_unreachable(run, asked, settings)
        return plan_remix(run, model, mirror)
    outcome = _ask_for_a_plan(run, model, settings) if model else _plan_stock_page(run)
    if outcome.result is not Result.OK or not run.plan.shares:
        return outcome

    # Nobody misses a leaderboard that they did not ask for.
    needed = [share for share in run.plan.shares if share is not Share.SCORES or share in asked]
    if refusal := refusal_to_share(run, needed, mirror):
        run.work.plan = None
        return refusal
    if not site_can_share(mirror.at(run.site(mirror).head)):
        run.plan.shares = []
    warn_if_unreachable(run, needed, settings)
    return outcome


def _ask_for_a_plan(run: Run, model: Model, settings: Settings) -> Outcome:
    apis = public_apis(settings)
    task = apis_on_offer(apis) + recurring_faults(run.jobs.engine) + request_in_context(run, model)
    messages = prompt("architect", task, also=architect_modules(settings))
    for turn in range(MAX_CALLS):
        try:
            completion = model.ask(run, "architect", messages, turn)
        except ModelError as error:
            raise nothing_published(error) from error
        answer = object_in(completion.text, "title", "slug", "decline", "cannot") or {}
        if offer := offer_instead(answer):
            return Outcome(Result.ANSWERED, offer)
        if plan := read_plan(answer):
            add_limits(plan, answer, apis)
            run.work.draft.add_caveats(
                *(Caveat(text=text, incomplete=True, early=True) for text in plan.left_out)
            )
            plan.look = plan.look if offers_looks(settings) else Look.NOIR
            plan.libraries = plan.libraries if is_installed() else []
            return _planned(run, plan)
        if refusal := one_line(answer.get("decline"), 300):
            return Outcome(Result.ANSWERED, say("build.declined", reason=refusal))
        if completion.text.strip():
            messages += [completion.message, Message(role="user", content=ASK_AGAIN)]
    raise StageFailed(say("build.no_plan"))


def read_plan(answer: dict[str, Any]) -> Plan | None:
    """A valid plan from the model's answer. Only a name is essential; the rest has fallbacks."""
    slug = one_line(answer.get("slug"), 200)
    title = one_line(answer.get("title"), 80) or slugify(slug).replace("-", " ").title()
    if not title:
        return None
    content_type = _choice(ContentType, answer.get("contentType"))
    pattern = _choice(Pattern, answer.get("interactionPattern")) or (
        Pattern.PASSIVE_SCROLL if content_type is ContentType.STORY else Pattern.DIRECT_TOUCH
    )
    content_type = content_type or LIKELY_TYPE.get(pattern, ContentType.ARCADE_GAME)
    if pattern.has_dpad and content_type in ONLY_READ:
        pattern = Pattern.PASSIVE_SCROLL
    lines = [one_line(item, MAX_FEATURE) for item in _listed(answer.get("features"))]
    named = {_choice(Share, item) for item in _listed(answer.get("shares"))}
    libraries = {_choice(Library, item) for item in _listed(answer.get("libraries"))}
    features = [line for line in lines if line][:12]
    return Plan(
        title=title,
        slug=slugify(slug) or slugify(title) or content_type,
        content_type=content_type,
        pattern=pattern,
        collection=_choice(Collection, answer.get("collection"))
        or LIKELY_COLLECTION.get(content_type, Collection.STORIES_CONTENT),
        features=features,
        acceptance=read_scenarios(answer.get("acceptance")),
        state=read_state(answer.get("state")),
        shares=[share for share in Share if share in named],
        look=_choice(Look, answer.get("look")) or Look.NOIR,
        libraries=[library for library in Library if library in libraries],
        # Not the features, which restate the request in all its detail.
        description=one_line(answer.get("description"), 200)
        or say(f"page_kind.{content_type.name.lower()}", title=title),
    )


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _choice(choices: type[Choice], value: object) -> Choice | None:
    name = slugify(one_line(value, 40))
    return next((choice for choice in choices if choice == name), None)


def _plan_stock_page(run: Run) -> Outcome:
    name = run.work.understanding.stock
    if name is None:
        offer = with_how_to_add_a_model(run, say("no_model.stock_pages"))
        return Outcome(Result.ANSWERED, f"{say('no_model.build')} {offer}")
    run.work.new_page.stock = name
    return _planned(run, STOCK[name].plan.model_copy())


def _planned(run: Run, plan: Plan) -> Outcome:
    run.work.plan = plan
    what = "stock page" if run.work.new_page.stock else plan.content_type
    run.record(Kind.NOTE, f"{plan.title} ({what}, {plan.pattern})", plan=plan.model_dump())
    return Outcome()
