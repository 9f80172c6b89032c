"""Fixes for keys that a game asks for and never makes."""

import re

from services.debug_worker.files import Files
from services.debug_worker.project.assets import defined_assets, used_assets
from services.debug_worker.project.imports import import_name
from services.debug_worker.project.keys import Kind
from services.debug_worker.project.names import binding, exported, value_of
from services.debug_worker.project.near_miss import only_near_miss
from services.debug_worker.project.program import Program, program_around, specifiers
from services.debug_worker.project.scenes import (
    level_orders,
    registered_scenes,
    scene_additions,
    scene_classes,
    scene_key,
    scene_lists,
    started_scenes,
)
from services.debug_worker.syntax import Code, Edit, draft_of
from shared.site.findings import Finding
from shared.site.mirror import Draft

_NAMED_KEY = re.compile(r"(Texture|Audio|Animation|Scene) '(.+)' (?:not found|is )")
_NOT_A_LEVEL = re.compile(
    r"(?i:boot|load|menu|title|start|intro|select|pause|over|victory|complete|credits|setting"
    r"|option|help|result|default)|UI|HUD|Hud|Win(?![a-z])|End(?:ing)?(?![a-z])"
)


def fix_key(finding: Finding, files: Files) -> Draft | None:
    if not (named := _NAMED_KEY.match(finding.message)):
        return None
    kind, key, program = Kind(named[1]), named[2], program_around(files, finding.file)
    if kind is Kind.SCENE:
        # A scene that exists was meant, and only needs registering.
        if any(scene_key(program, declared) for declared in scene_classes(program, key)):
            return None
        defined = registered_scenes(program)
        uses = started_scenes(program) + [use for order in level_orders(program) for use in order]
    else:
        defined, uses = defined_assets(program)[kind], used_assets(program)
    if not (meant := only_near_miss(key, defined.keys)):
        return None
    uses = [use for use in uses if use.kind is kind and use.key == key]
    literals = [use.literal for use in uses if use.certain] or [use.literal for use in uses]
    if not literals:
        # The key reaches Phaser through the game's own functions.
        spelled = [each for each in program.find("string") if each.string == key]
        literals = spelled if len(spelled) == 1 else []
    if program.page:
        literals = [each for each in literals if each.source in program.scripts]
    return draft_of(each.rename(meant) for each in literals)


def fix_level_order(finding: Finding, files: Files) -> Draft | None:
    """Puts the real level in place of a misspelled one, or of a template's sample."""
    if not (key := _scene_named(finding)):
        return None
    program = program_around(files, finding.file)
    registered = registered_scenes(program)
    levels = [level for order in level_orders(program) for level in order]
    unknown = [level for level in levels if level.key not in registered.keys]
    wrong = [level for level in unknown if level.key == key]
    if not wrong or scene_classes(program, key):
        return None
    meant = only_near_miss(key, registered.keys)
    if not meant and unknown == levels[:1] and not registered.patterns:
        reached = {use.key for use in (*levels, *started_scenes(program)) if program.runs(use.at)}
        left = registered.keys - reached - _opening_scenes(program)
        spare = [each for each in left if not _NOT_A_LEVEL.search(each)]
        meant = spare[0] if len(spare) == 1 else None
    return draft_of(level.literal.rename(meant) for level in wrong) if meant else None


def fix_unregistered_scene(finding: Finding, files: Files) -> Draft | None:
    if not (key := _scene_named(finding)):
        return None
    program = program_around(files, finding.file)
    classes = scene_classes(program, key)
    if len(classes) != 1 or key in registered_scenes(program).keys:
        return None
    scene = classes[0]
    if not (edit := _registration(program, scene, key)):
        return None
    place, registration = edit
    imports = _bring_in(program, scene, place)
    return None if imports is None else draft_of([*registration, *imports])


def _scene_named(finding: Finding) -> str | None:
    named = _NAMED_KEY.match(finding.message)
    return named[2] if named and named[1] == Kind.SCENE else None


def _opening_scenes(program: Program) -> set[str | None]:
    """Phaser starts the first scene in the list by itself."""
    firsts = [first for scenes in scene_lists(program) for first in scenes.children[:1]]
    keys = [scene_key(program, value_of(program, first)) for first in firsts]
    return {key.string for key in keys if key}


def _registration(program: Program, scene: Code, key: str) -> tuple[Code, list[Edit]] | None:
    """Adds the scene last, so that the game still opens as it did."""
    lists, name = scene_lists(program), scene.name
    additions = [call.parent for call in scene_additions(program) if not call.inside("class_body")]
    additions = [each for each in additions if each.type == "expression_statement"]
    additions = [each for each in additions if each.parent.type in ("program", "statement_block")]
    if len(lists) > 1:
        return None
    # A list cannot give a key to a scene that has none of its own.
    if lists and scene_key(program, scene) and not additions:
        given = lists[0]
        if given.type == "array" and given.children:
            last = given.children[-1]
            gap = _line_break(last) if last.line > given.line else " "
            return given, [last.append(f",{gap}{name}")]
        if single := _single_scene(program, given):
            return single, [single.prepend("["), single.append(f", {name}]")]
    if len({each.parent for each in additions}) != 1:
        return None
    last = additions[-1]
    call = last.children[0]
    quote = '"' if call.arguments[0].text[0] == '"' else "'"
    added = f"{call.field_text('function')}({quote}{key}{quote}, {name});"
    return last, [last.append(_line_break(last) + added)]


def _single_scene(program: Program, scene: Code) -> Code | None:
    """The `Main` of `scene: Main`."""
    if scene.type not in ("object", "class_declaration"):
        return None
    given = [pair.field("value") for pair in program.find("pair") if pair.name == "scene"]
    found = [each for each in given if each and value_of(program, each) == scene]
    return found[0] if len(found) == 1 else None


def _bring_in(program: Program, scene: Code, place: Code) -> list[Edit] | None:
    """The edits that let `place` name the scene's class. None if it cannot be done safely."""
    home, there = place.source, scene.source
    if found := binding(program, place, scene.name):
        if found.inside("import_statement"):
            names = [each for each in home.find("identifier") if each.text == scene.name]
            typed = any(each.has_keyword("type") for each in (found, *found.ancestors()))
            return [] if not typed and value_of(program, names[0]) == scene else None
        # A class cannot be named before its declaration has run.
        early = home.path == there.path and place.start < scene.start
        late_script = program.page and program.scripts.index(there) > program.scripts.index(home)
        deferred = place.inside("statement_block")
        return [] if found == scene and (deferred or not (early or late_script)) else None
    imports = home.find("import_statement")
    if not imports or there.path == home.path:
        return None
    default = scene in exported(program, there, "default")
    edits = []
    if not default and scene not in exported(program, there, scene.name):
        if scene.parent.type != "program":
            return None
        edits.append(scene.prepend("export "))
    local = [s.string for s in specifiers(home) if s.string and program.imported(s)]
    like = local[-1] if local else there.path if program.page else ""
    path = import_name(home.path, there.path, like)
    quote = imports[-1].field_text("source")[:1] or "'"
    what = scene.name if default else f"{{ {scene.name} }}"
    line = f"import {what} from {quote}{path}{quote};"
    return [*edits, imports[-1].append(_line_break(imports[-1]) + line)]


def _line_break(code: Code) -> str:
    """A new line, indented as the one that `code` is on."""
    content = code.source.content
    start = content.rfind(b"\n", 0, code.start) + 1
    line = content[start : code.start]
    indent = line[: len(line) - len(line.lstrip())].decode()
    return ("\r\n" if b"\r\n" in content else "\n") + indent
