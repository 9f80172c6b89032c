"""What the agent is told: its mode's prompt, the conversation, the request and its pages."""

import re
from collections.abc import Collection

from services.agent_worker.looking import page_as_it_is
from services.agent_worker.outcomes import answered
from services.agent_worker.summary import summary_of
from services.agent_worker.tools.proving import about_scenarios
from services.agent_worker.transcript import Transcript
from services.agent_worker.web.untrusted import without_web_text
from services.agent_worker.workspace import ToolError, Workspace
from shared.jobs.model import Intent
from shared.jobs.pseudonyms import Pseudonyms
from shared.jobs.run import Run
from shared.llm.calls import Model
from shared.llm.replies import one_line
from shared.llm.request_context import TEXT_FILES_LENGTH, about_files, talk_around, unnamed_talk
from shared.llm.types import Message
from shared.messages import say
from shared.presets import named_models
from shared.prompts import module, modules_of, section, sharing_modules
from shared.prompts.page_lib import notes_for
from shared.settings import Settings
from shared.site.metadata import list_pages
from shared.site.paths import THEME
from shared.site.plan import Share
from shared.site.public_apis import public_apis, references
from shared.site.sharing import shares_in

KIT = "page-kit.js"
CARD_FIELDS = ("title", "icon", "collection", "description")
MAX_FILES = 3
MAX_REFERENCE = 700
HISTORY_LENGTH = 700
TALK_LENGTH = 500


def transcript_for(workspace: Workspace, model: Model) -> Transcript:
    # The summary is kept, and every mode reads it.
    summary = summary_of(workspace.run, without_web_text(workspace.conversation), model)
    return Transcript(
        _system_message(workspace), history(workspace), _request_message(workspace, model, summary)
    )


def _system_message(workspace: Workspace) -> Message:
    pages, theme = b"", None
    if workspace.intent.mode.writes_files:
        pages = b"".join(workspace.site.read_all(workspace.run.work.target.pages).values())
        theme = workspace.site.read(THEME)
    wanted = workspace.run.work.understanding.shares
    modules = system_modules(workspace.intent, pages, theme, workspace.settings, wanted)
    texts = [text for _, text in modules]
    if workspace.intent.mode.writes_files:
        asked = workspace.run.work.understanding.live_data
        apis = public_apis(workspace.settings).values()
        if apis_used := [api for api in apis if asked or api.address.encode() in pages]:
            texts.append(f"{module('live_data')}\n{references(apis_used)}")
    return Message(role="system", content="\n\n".join(texts))


def system_modules(
    intent: Intent,
    pages: bytes,
    theme: bytes | None,
    settings: Settings,
    wanted: Collection[Share] = (),
) -> list[tuple[str, str]]:
    """The part that never changes comes first, so that providers can cache it."""
    modules = modules_of(intent)
    if intent.mode.writes_files:
        if theme and (THEME.encode() in pages or not pages):
            modules.append(("css_reference", css_reference(theme.decode(errors="replace"))))
        if KIT.encode() in pages:
            modules.append(("kit", module("kit")))
        modules += sharing_modules({*wanted, *shares_in(pages)})
        modules += [(name, module(name)) for name in notes_for(pages.decode(errors="replace"))]
        if wanted and KIT.encode() not in pages:
            modules.append(("sharing_without_kit", module("sharing_without_kit")))
    if intent is Intent.CONFIG:
        modules.append(("models", f"The models: {', '.join(named_models(settings))}."))
    return [(name, text) for name, text in modules if text]


def css_reference(stylesheet: str) -> str:
    """From the site's real stylesheet, so that it is true of an adopted site too."""
    css = re.sub(r"/\*.*?(?:\*/|\Z)|url\([^)]*\)?", "", stylesheet, flags=re.DOTALL)
    variables = re.findall(r"(?<![\w-])(--[\w-]+)\s*:", css)
    selectors = (block.rpartition("}")[2].rpartition(";")[2] for block in css.split("{")[:-1])
    classes = [
        name for selector in selectors for name in re.findall(r"\.[a-zA-Z_][\w-]*", selector)
    ]
    lines = []
    for label, names, room in (
        ("classes", classes, MAX_REFERENCE),
        ("variables", variables, MAX_REFERENCE // 2),
    ):
        listed = " ".join(dict.fromkeys(names))
        if len(listed) > room:
            listed = f"{listed[:room].rpartition(' ')[0]} and more"
        lines += [f"{THEME} {label}: {listed}"] if listed else []
    return "\n".join(lines)


def history(workspace: Workspace) -> list[Message]:
    """In turns that alternate and begin with the person, as some chat templates demand."""
    messages: list[Message] = []
    for said in workspace.conversation.messages()[1]:
        text = said.text if len(said.text) <= HISTORY_LENGTH else f"{said.text[:HISTORY_LENGTH]}…"
        if messages and messages[-1].role == said.role:
            messages[-1].content += f"\n{text}"
        else:
            messages.append(Message(role=said.role, content=text))
    if messages and messages[0].role == "assistant":
        messages.insert(0, Message(role="user", content="(earlier)"))
    if messages and messages[-1].role == "user":
        messages.append(Message(role="assistant", content="(still working on that)"))
    return messages


def _request_message(workspace: Workspace, model: Model, summary: str) -> Message:
    run, work, intent = workspace.run, workspace.run.work, workspace.intent
    parts = [section("earlier", summary)] if summary else []
    if intent.mode.changes_site:
        talk = unnamed_talk(Pseudonyms(run.job), TALK_LENGTH)
    else:
        talk = talk_around(work, TALK_LENGTH)
    parts += filter(None, [talk, attached(workspace, model)])
    if intent.mode.reads_files or intent.mode.changes_site:
        parts.append(section("site", "\n".join(_site_facts(workspace))))
    if intent.mode.reads_files:
        parts += _files(workspace)
    if intent.mode.writes_files:
        parts += filter(None, [about_scenarios(workspace)])
    if intent is Intent.FIX and work.target.pages:
        page = work.target.pages[0]
        text = (workspace.site.read(page) or b"").decode(errors="replace")
        found = "\n".join(finding.explained(page, text) for finding in work.test.reproduced[:12])
        parts.append(section("browser_findings", found or "None. Look for the cause in the code."))
    looks, pictures = page_as_it_is(workspace, model)
    parts += filter(None, [looks])
    if work.remix:
        parts.append(_about_the_copy(run))
    elif work.publication.conflicts:
        parts.append(
            "Someone else has just changed this page. Keep their change, and make yours on it.\n"
        )
    request = "\n".join([*_lost_requests(run), run.job.request])
    content = "".join(parts) + (section("request", request) if parts else request)
    return Message(role="user", content=content, images=pictures)


def attached(workspace: Workspace, model: Model) -> str:
    """The request's files, as part of a prompt. Sets the outcome if they cannot be taken in."""
    run, intent = workspace.run, workspace.intent
    if not workspace.attached or intent in (Intent.GIT, Intent.CONFIG):
        return ""
    room = min(TEXT_FILES_LENGTH, workspace.context_tokens // 2)
    files = about_files(run, model, workspace.attached, room, as_assets=intent.mode.writes_files)
    workspace.caveats += files.caveats
    only_asks = intent is Intent.CHAT and not run.work.understanding.may_want_change
    if files.blind and only_asks and run.jobs.attachments(run.job.id):
        # Said by code, because a model would be tempted to guess.
        workspace.outcome = answered(say(f"picture_unseen.{files.blind}_reply"))
    return files.text


def _about_the_copy(run: Run) -> str:
    return (
        f"{run.work.draft.page} is a fresh copy of the page that the request is about, made for "
        f"this person. Change it as they ask. Its new name is “{run.plan.title}”: use that "
        f"wherever it shows the old one. Its title, og: tags and card are done. Its other files "
        f"go in src/{run.slug}/, and nothing else can be changed.\n"
    )


def _lost_requests(run: Run) -> list[str]:
    """A conflict throws the draft away, with all the earlier ones that it built on."""
    requests: list[str] = []
    amends = run.work.target.amends if run.work.publication.conflicts else None
    while amends and not (job := run.jobs.get(amends)).commit:
        requests.insert(0, job.request)
        amends = job.work.target.amends
    return requests


def _site_facts(workspace: Workspace) -> list[str]:
    work = workspace.run.work
    # Where a change is made, code writes the reply's link.
    gives_links = not workspace.intent.mode.changes_site
    facts = [f"Address: {workspace.state.url}"] if gives_links else []
    entries = {page.path: page.entry for page in list_pages(workspace.site)}
    for path in work.target.pages:
        fact = f"{'Probably meant' if path == work.target.pages[0] else 'Also named'}: {path}"
        entry = entries.get(path, {})
        if card := [str(entry[key])[:80] for key in CARD_FIELDS if entry.get(key)]:
            fact += f" ({', '.join(card)})"
        if gives_links and path in workspace.site.tree:
            fact += f" {workspace.link(path)}"
        facts.append(fact)
    if recent := [
        page for page in workspace.conversation.pages()[:5] if page not in work.target.pages
    ]:
        facts.append(f"Recent pages, latest first: {', '.join(recent)}")
    if workspace.intent is Intent.GIT and work.request.mentions:
        people = (f"{n}. {one_line(m.name, 40)}" for n, m in enumerate(work.request.mentions, 1))
        facts.append(f"Mentioned: {'; '.join(people)}")
    if workspace.conversation.waiting():
        facts.append(
            "An unpublished draft is waiting."
            + (" You are adding to it." if workspace.draft else "")
        )
    return facts or ["No page was named."]


def _files(workspace: Workspace) -> list[str]:
    """The target is in the first call, which saves the round that reading it would take."""
    targets = workspace.run.work.target.pages[:MAX_FILES]
    room = int(workspace.context_tokens * 1.5)
    shown = []
    for number, path in enumerate(targets):
        try:
            # The first gets whatever it needs; those to compare with share the rest.
            size = room if number == 0 else room // (len(targets) - number)
            shown.append(workspace.show(workspace.locate(path), 0, max(size, 500)))
            room -= len(shown[-1])
        except ToolError as error:
            shown.append(f"{error}\n")
    return shown
