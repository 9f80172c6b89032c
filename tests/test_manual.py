"""The manual, held to the code. `tests/shared/test_settings.py` has the list of settings."""

import ast
import re
from pathlib import Path
from typing import get_args
from unittest.mock import Mock

import discord
import pytest
import typer
from discord import app_commands
from markdown_it import MarkdownIt

from services.agent_worker import loop
from services.agent_worker.stories import graph, parts
from services.agent_worker.tools import tools_for, writing
from services.debug_worker.checking.size import MAX_NESTING
from services.debug_worker.protocol import patterns
from services.gateway import admission
from services.gateway.discord_bot.commands import GROUPS, poll
from services.gateway.uploads import accepting, photos
from services.gateway.web.api import create_api
from services.gateway.web.bodies import MAX_BODY_BYTES
from services.gateway.web.schemas import JobView
from services.git_publisher.mirroring import LARGEST_FILE
from shared.jobs.model import MAX_REQUEST_LENGTH
from shared.json_text import MAX_DEPTH
from shared.llm.request_context import TEXT_FILES_LENGTH
from shared.llm.stream import MAX_CHARACTERS
from shared.moderation.cases import REPORTS_A_DAY
from shared.moderation.log import MAX_REASON
from shared.modes import Intent
from shared.presets import ALLOWANCES, shipped_presets
from shared.settings import Settings
from shared.site.limits import MAX_DRAFT_FILES, MAX_PAGE_BYTES
from shared.site.patches import MAX_BLOCKS
from sportello.cli import app

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
SOURCE = ("services", "shared", "sportello", "tests", "scripts", "deploy", "benchmarks", ".ci")
KB, MB = 2**10, 2**20

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def spans(page):
    return [span for block in blocks(page) for span in block.children or ()]


def code_in(*pages):
    return [span.content for page in pages for span in spans(page) if span.type == "code_inline"]


def links_in(page):
    """Those into this repository, each as a file and an anchor."""
    targets = (span.attrGet("href") or span.attrGet("src") for span in spans(page))
    own = (target.partition("#") for target in targets if target and "://" not in target)
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in own]


def anchors_of(page):
    found = blocks(page)
    titles = (found[at + 1].content for at, each in enumerate(found) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def table(name, heading):
    """The cells of the first table under a heading, without its header."""
    below = (DOCS / name).read_text().partition(f"# {heading}\n")[2]
    lines = re.search(r"(?:^\|.*\n)+", below, re.M)[0].splitlines()[2:]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def numbers(text):
    return [float(found.replace(",", "")) for found in re.findall(r"\d[\d,]*(?:\.\d+)?", text)]


def defined_in(path):
    """Its top-level names, and its methods as `Class.method`."""
    names = set()
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.Assign):
            names |= set(map(ast.unparse, node.targets))
        elif name := getattr(node, "name", None):
            inner = (each.name for each in node.body if hasattr(each, "name"))
            names |= {name, *(f"{name}.{each}" for each in inner)}
    return names


@pytest.fixture(scope="module")
def slash_commands():
    tree = app_commands.CommandTree(discord.Client(intents=discord.Intents.none()))
    for group in GROUPS:
        group.add_commands(tree, Mock())
    return {command.name: command for command in tree.get_commands()}


@pytest.fixture(scope="module")
def routes():
    """Each as its method and its path."""
    paths = create_api(Mock(), Mock(), Settings()).openapi()["paths"]
    return {(way.upper(), path.replace("job_id", "id")) for path in paths for way in paths[path]}


@pytest.fixture(scope="module")
def subcommands():
    """The options of each, by its words after `sportello`."""

    def walk(group, before):
        for name, command in group.commands.items():
            if hasattr(command, "commands"):
                yield from walk(command, f"{before}{name} ")
            else:
                shown = (each for each in command.params if not getattr(each, "hidden", False))
                yield before + name, [each.opts for each in shown if each.opts[0][0] == "-"]

    return dict(walk(typer.main.get_command(app), ""))


@each_page
def test_links_and_anchors_lead_somewhere(page):
    lost = [
        f"{file}#{anchor}"
        for file, anchor in links_in(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert lost == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) - {file for file, _ in links_in(PAGES[0])} == set()


@each_page
def test_the_source_paths_that_it_names_exist(page):
    words = [word for code in code_in(page) for word in code.split()]
    paths = [word for word in words if "/" in word and word.split("/")[0] in SOURCE]
    assert [path for path in paths if not (ROOT / path).exists()] == []


@each_page
def test_a_name_is_in_the_file_that_it_is_said_to_be_in(page):
    said = re.findall(r"`([\w.]+)`\s+in\s+`([\w/]+\.py)`", page.read_text())
    assert [(name, path) for name, path in said if name not in defined_in(ROOT / path)] == []


def test_it_lists_the_slash_commands_there_are_with_their_options(slash_commands):
    usages = [quoted(row[0])[0].split() for row in table("commands.md", "Slash commands")]
    listed = {name[1:]: options for name, *options in usages}
    assert listed.keys() == slash_commands.keys()
    for name, command in slash_commands.items():
        options = [each.name if each.required else f"[{each.name}]" for each in command.parameters]
        # An option that is a choice may be shown as its values.
        choices = ["\\|".join(c.value for c in each.choices) for each in command.parameters]
        assert listed[name] in (options, choices), name


def test_it_lists_the_routes_there_are(routes):
    cells = [row[0] for row in table("interface.md", "HTTP")]
    listed = {(re.search("GET|POST", cell)[0], re.search(r"/[^`]+", cell)[0]) for cell in cells}
    assert listed == routes


def test_it_lists_the_fields_of_a_job():
    listed = {name for row in table("interface.md", "A job") for name in quoted(row[0])}
    assert listed == JobView.model_fields.keys()


@each_page
def test_it_names_no_slash_command_or_route_that_is_not_there(page, slash_commands, routes):
    named = (re.match(r"(?:[A-Z]+ )?(/[\w/{}-]+)(?: |$)", code) for code in code_in(page))
    known = {f"/{name}" for name in slash_commands} | {path for _, path in routes}
    # The end of a model server's address, and a folder.
    known |= {"/v1", "/var/cache/sportello"}
    assert {found[1] for found in named if found} - known == set()


def test_it_lists_the_subcommands_there_are_with_their_options(subcommands):
    listed = {}
    for usage, does in table("interface.md", "Commands"):
        first, *others = (re.match(r"[a-z ]+", each)[0].split() for each in quoted(usage))
        if first[0] == "sportello":
            # The others of a row stand in for the first one's last word.
            for words in (first[1:], *(first[1:-1] + other for other in others)):
                listed[" ".join(words)] = set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", usage + does))
    assert listed.keys() == subcommands.keys()
    for name, options in subcommands.items():
        assert [spellings for spellings in options if not listed[name] & {*spellings}] == [], name
        assert listed[name] <= {each for spellings in options for each in spellings}, name


@each_page
def test_it_names_no_subcommand_or_make_target_that_is_not_there(page, subcommands):
    fenced = [block.content for block in blocks(page) if block.info == "sh"]
    code = "\n".join([*code_in(page), *fenced])
    named = re.findall(r"(?:^|bin/|gateway )sportello ((?:protocol )?[a-z]+)", code, re.M)
    assert set(named) - subcommands.keys() == set()
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.M)
    assert set(re.findall(r"^make (\w+)(?:$| +#| ARGS)", code, re.M)) - set(targets) == set()


def test_it_lists_each_modes_tools():
    listed = {}
    for modes, tools in table("changing-pages.md", "Tools"):
        for mode in modes.split(", "):
            listed.setdefault(mode, {"hand_over"}).update(quoted(tools))
    ordinary = (intent for intent in Intent if intent.mode.tools and not intent.mode.lasts)
    assert listed == {intent: set(tools_for(intent)) for intent in ordinary}


def test_the_limits_are_those_of_the_code(slash_commands):
    def longest(command):
        return slash_commands[command].parameters[0].max_value

    (text,) = {longest(name) for name in ("build", "deep-research", "cowrite", "tutor")}
    read = TEXT_FILES_LENGTH
    scene = get_args(parts.Prose)[1].metadata[0].max_length
    asset, usual = accepting.MAX_ASSET / MB, Settings()
    cool_down = admission.COOL_DOWN / admission.MINUTE
    # By how each row begins.
    limits = {
        "A request's text": [MAX_REQUEST_LENGTH],
        "A slash command's text": [text, longest("search")],
        "A commit's subject": [longest("commit")],
        "A poll": [poll.MAX_ANSWERS, poll.MAX_ANSWER_LENGTH],
        "Attachments": [accepting.MAX_FILES, accepting.MAX_FILE / MB],
        "A picture": [photos.MAX_PIXELS / 10**6, photos.MAX_FRAMES, asset],
        "A sound": [asset],
        "A text attachment": [accepting.MAX_TEXT / KB],
        "Attached text": [read],
        "A model's reply": [MAX_CHARACTERS],
        "A page": [MAX_PAGE_BYTES],
        "Files that one request changes": [MAX_DRAFT_FILES, writing.MAX_DELETIONS],
        "Elements": [MAX_NESTING],
        "A file that you push": [LARGEST_FILE],
        "A story or a game": [parts.MAX_PARTS, scene],
        "A game's endings": [graph.MAX_ENDINGS, graph.MAX_ROUTE],
        "Edits in one reply": [MAX_BLOCKS, writing.MAX_REPLACEMENTS],
        "Tool calls": [loop.MAX_CALLS_A_ROUND],
        "A pattern": [patterns.SECONDS_FOR_ONE, patterns.SECONDS_FOR_ALL],
        "JSON": [MAX_DEPTH],
        "An HTTP request's body": [MAX_BODY_BYTES],
        "One person's jobs": [usual.requests_per_minute],
        "One person's failed jobs": [admission.FAILURES_IN_A_ROW, cool_down],
        "One person's [reports]": [REPORTS_A_DAY, 24],
        "The reason for a report": [MAX_REASON],
        "[Overheard messages]": [admission.OVERHEARD_A_MINUTE, admission.OVERHEARD_A_DAY, 24],
        "The same, on one server": [admission.OVERHEARD_A_DAY_ON_A_SERVER, 24],
        "Jobs and retries": [usual.api_requests_per_minute],
        "Jobs queued": [usual.max_queued_jobs],
    }
    listed = {
        next((start for start in limits if what.startswith(start)), what): numbers(most)
        for what, most in table("limits.md", "Size and pace")
    }
    assert listed == limits


def test_it_gives_each_settings_default():
    """In a line that names the setting."""
    text = (DOCS / "settings.md").read_text() + (DOCS / "limits.md").read_text()
    for name, default in Settings().model_dump().items():
        if type(default) in (int, float):
            lines = [line for line in text.splitlines() if name.upper() in quoted(line)]
            assert default in numbers(" ".join(lines)), name


def test_it_gives_the_presets_and_each_stages_allowance():
    presets = {quoted(name)[0]: quoted(id_)[0] for name, id_, _ in table("models.md", "Presets")}
    assert presets == shipped_presets().presets
    stages = {
        name: (*numbers(seconds), *numbers(tokens), effort)
        for names, seconds, tokens, effort in table("models.md", "Stages")
        for name in quoted(names)
    }
    assert stages == {name: allowance[:3] for name, allowance in ALLOWANCES.items()}
