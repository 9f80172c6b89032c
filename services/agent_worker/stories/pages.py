"""Make a story's or a game's page from its template, as a draft for the Tester."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup, escape

from services.agent_worker.stories import fiction
from services.agent_worker.stories.fiction import Branch, Passage, Variable, game_of
from services.agent_worker.stories.manuscript import paragraphs
from services.agent_worker.stories.parts import Act, Illustration, of_kind, root_of, scenes_in
from services.agent_worker.stories.story_workspace import StoryWorkspace
from services.agent_worker.stories.wording import Wording
from shared.jobs.events import Kind
from shared.jobs.lookups import earlier_versions
from shared.jobs.parts import Caveat
from shared.jobs.run import Outcome
from shared.jobs.slugs import reserve_slug, slugify
from shared.llm.replies import one_line
from shared.messages import say
from shared.pages.titles import names_in
from shared.site.acceptance import Route
from shared.site.paths import page_path
from shared.site.plan import Collection, Entry, EntryChange


def draft_story(workspace: StoryWorkspace, wording: Wording) -> Outcome:
    parts = workspace.story.parts
    root, files, pictures = root_of(parts), {}, {}
    for picture in of_kind(parts, Illustration).values():
        if jpeg := workspace.run.jobs.handout(picture.job):
            name = f"assets/story-{hashlib.sha256(jpeg).hexdigest()[:12]}.jpg"
            files[f"src/{name}"], pictures[picture.scene] = jpeg, (name, picture.caption)
    acts = [(act, scenes_in(parts, id_)) for id_, act in of_kind(parts, Act).items()]
    entry = Entry(
        title=root.title,
        description=one_line(root.logline, 200),
        icon="📖",
        collection=Collection.STORIES_CONTENT,
    )
    html = _render(
        "story.html", entry, root.language, wording, root=root, acts=acts, pictures=pictures
    )
    return _draft(workspace, entry, html, files)


def draft_game(workspace: StoryWorkspace, routes: list[Route], wording: Wording) -> Outcome:
    parts, game = workspace.parts, game_of(workspace.parts)
    data: dict[str, Any] = {
        "start": game.start,
        "limit": fiction.LIMIT,
        "variables": [variable.model_dump() for variable in of_kind(parts, Variable).values()],
        "scenes": [(id_, _scene(scene)) for id_, scene in of_kind(parts, Passage).items()],
        "branches": [
            (id_, branch.model_dump() | {"condition": fiction.tests_in(branch.condition)})
            for id_, branch in of_kind(parts, Branch).items()
        ],
    }
    # The page discards progress saved under another version, which could be a dead end.
    data["version"] = hashlib.sha256(json.dumps(data).encode()).hexdigest()[:12]
    entry = Entry(
        title=game.title,
        description=one_line(game.description, 200),
        icon="🧭",
        collection=Collection.STORIES_CONTENT,
    )
    workspace.run.work.story.routes = routes
    return _draft(
        workspace, entry, _render("game.html", entry, game.language, wording, data=data), {}
    )


def _scene(scene: Passage) -> dict[str, Any]:
    return {
        "title": scene.title,
        "paragraphs": [_EMPHASIS.split(paragraph) for paragraph in paragraphs(scene.text)],
        "ending": scene.ending,
        "modifiers": list(map(fiction.modifier_in, scene.modifiers)),
        "choices": [
            {
                "text": choice.text,
                "to": choice.to,
                "condition": fiction.tests_in(choice.condition),
                "modifiers": list(map(fiction.modifier_in, choice.modifiers)),
            }
            for choice in scene.choices
        ],
    }


_EMPHASIS = re.compile(r"(?<![\w*])\*{1,2}(?=[^\s*])([^*]*[^\s*])\*{1,2}(?![\w*])")


def _prose(text: str) -> Markup:
    """Models write *emphasis* whatever they are told. All else stays text."""
    html = _EMPHASIS.sub(r"<em>\1</em>", str(escape(text)))
    # Outside code, the Tester would take these for the remains of a model's reply.
    return Markup(re.sub(r"`{3,}\w*", r"<code>\g<0></code>", html))


def _render(name: str, entry: Entry, language: str, wording: Wording, **values: object) -> bytes:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    templates = Environment(
        loader=loader, autoescape=True, trim_blocks=True, keep_trailing_newline=True
    )
    templates.filters |= {"paragraphs": paragraphs, "prose": _prose}
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    page = templates.get_template(name)
    return page.render(entry=entry, language=language, say=wording, **values).encode()


def _draft(
    workspace: StoryWorkspace, entry: Entry, html: bytes, files: dict[str, bytes]
) -> Outcome:
    work = workspace.run.work
    said = work.draft.said
    work.start_over()
    wish = slugify(entry.title) or "story"
    path = _own_page(workspace) or page_path(reserve_slug(workspace.run, workspace.site, wish))
    workspace.run.record(Kind.FILE, f"Wrote {path}", path=path)
    draft: dict[str, bytes | None] = {path: html, **files}
    work.draft.said, work.new_page.entry, work.story.rendered = (
        said,
        entry,
        hashlib.sha256(html).hexdigest(),
    )
    work.draft.base = {name: workspace.site.tree.get(name) for name in draft}
    # People may have given the page another icon or collection since it first went out.
    kept = {"title", "description"} if path in workspace.site else None
    fields = entry.model_dump(mode="json", include=kept, exclude_none=True)
    changes_page = workspace.site.read(path) != html
    work.draft.entries = [EntryChange(path=path, fields=fields)] if changes_page else []
    work.target.pages = []
    return Outcome(draft=draft)


def _own_page(workspace: StoryWorkspace) -> str | None:
    """Where an earlier version was published, unless that would overwrite someone's work."""
    job = workspace.run.job
    works = (each.work for each in earlier_versions(workspace.run.jobs, job))
    published = [(work.draft.page, work.story.rendered) for work in works]
    for path, digest in published:
        if path and hashlib.sha256(workspace.site.read(path) or b"").hexdigest() == digest:
            return path
    if published and published[0][0] in workspace.site:
        name = names_in(workspace.site, [published[0][0] or ""])
        job.work.draft.add_caveats(Caveat(text=say("story.edited_since", page=name)))
    return None
