import pytest

from services.debug_worker.files import Folder, Overlay, text_of
from services.debug_worker.project.checks import CHECKS
from services.debug_worker.project.fixes import FIXES
from shared.site.findings import Finding, Severity
from tests.support.phaser import GAME, changed_game

MAIN = "src/main.ts"
MEADOW = "src/scenes/MeadowScene.ts"
TITLE = "src/scenes/TitleScene.ts"
BASE = "src/scenes/BaseLevel.ts"
LEVELS = "src/LevelManager.ts"
IMPORT_GAME_OVER = "import { GameOverScene } from './scenes/GameOverScene';\n"


def finding(code, message, file=None, line=None):
    return Finding(code=code, severity=Severity.BROKEN, message=message, file=file, line=line)


def not_found(kind, key, file="assets/index-abc123.js"):
    return finding(f"{kind.upper()}_NOT_FOUND", f"{kind} '{key}' not found", file)


def no_module(name, file):
    message = f"Cannot find module '{name}' or its corresponding type declarations."
    return finding("TS2307", message, file, 2)


def checked(files):
    return [found for check in CHECKS.values() for found in check(files)]


def original(path):
    return {path: (GAME / path).read_bytes()}


def offers(found, files):
    return {name: draft for name, fix in FIXES.items() if (draft := fix(found, files))}


@pytest.mark.parametrize(
    ("fix", "edit"),
    [
        ("asset_key", (TITLE, "'coin'", "'Coin'")),
        ("asset_key", (MEADOW, "'pickup'", "'pick-up'")),
        ("asset_key", (MEADOW, "'hero_walk'", "'heroWalk'")),
        ("asset_key", (BASE, "'GameOverScene'", "'GameoverScene'")),
        ("asset_key", ("public/assets/animations.json", "hero_stride", "hero_strde")),
        ("register_scene", (MAIN, ", GameOverScene]", "]")),
        ("config_field", (MEADOW, "walkSpeed", "walk_speed")),
        ("override_visibility", (MEADOW, "protected override", "private override")),
        ("level_order", (LEVELS, "MeadowScene", "Level1Scene")),
    ],
)
def test_one_fix_restores_what_a_check_found(fix, edit):
    files = changed_game(edit)
    [found] = checked(files)

    assert offers(found, files) == {fix: original(edit[0])}


@pytest.mark.parametrize(
    "edits",
    [
        [(TITLE, "'coin'", "'dragon'")],
        [
            (TITLE, "'coin'", "'coins'"),
            (TITLE, "this.load", "g.generateTexture('coinsy'); this.load"),
        ],
        [(BASE, "'GameOverScene'", "'ShopScene'")],
        [(MEADOW, "walkSpeed", "runSpeed")],
        [(LEVELS, "'MeadowScene'", "'MeadowScene', 'Level2Scene'")],
        [(LEVELS, "MeadowScene", "Level1Scene"), (MAIN, "Scene]", "Scene, { key: 'Cave' }]")],
    ],
)
def test_nothing_is_offered_without_exactly_one_candidate(edits):
    files = changed_game(*edits)
    [found] = checked(files)

    assert offers(found, files) == {}


@pytest.mark.parametrize("file", ["assets/index-abc123.js", "index.html", None])
def test_a_browsers_finding_in_the_built_game_is_fixed_in_the_source(file):
    label = (TITLE, "'Tap to start'", "'coins'")
    files = changed_game((TITLE, "'coin'", "'coins'"), label)

    draft = FIXES["asset_key"](not_found("Texture", "coins", file), files)

    assert draft == {TITLE: changed_game(label).read(TITLE)}


def test_a_key_that_is_loaded_is_not_renamed():
    assert offers(not_found("Texture", "hero_stand"), changed_game()) == {}
    assert offers(not_found("Scene", "TitleScene"), changed_game()) == {}


@pytest.mark.parametrize(
    ("exported", "imported"),
    [("export class", "{ GameOverScene }"), ("export default class", "GameOverScene")],
)
def test_a_forgotten_scene_is_imported_and_listed_last(exported, imported):
    files = changed_game(
        (MAIN, IMPORT_GAME_OVER, ""),
        (MAIN, ", GameOverScene]", "]"),
        ("src/scenes/GameOverScene.ts", "export class", exported),
    )

    draft = FIXES["register_scene"](not_found("Scene", "GameOverScene"), files)

    main = draft[MAIN].decode()
    assert f"TitleScene';\nimport {imported} from './scenes/GameOverScene';\n" in main
    assert "scene: [TitleScene, MeadowScene, GameOverScene]," in main
    assert checked(Overlay(files, draft)) == []


def test_a_scene_is_added_the_way_the_others_are():
    added = "game.scene.add('TitleScene', TitleScene, true);\n"
    added += "game.scene.add('GameOverScene', GameOverScene);"
    files = changed_game(
        (MAIN, "  scene: [TitleScene, MeadowScene, GameOverScene],\n});", f"}});\n{added}")
    )
    [found] = checked(files)

    [(fix, draft)] = offers(found, files).items()

    assert fix == "register_scene"
    assert draft[MAIN].decode().endswith(f"{added}\ngame.scene.add('MeadowScene', MeadowScene);\n")


PAGE = """<h1>Café coins</h1><script src="art.js"></script>
<script>
class Shop extends Phaser.Scene { constructor() { super("Shop"); } }
class Play extends Phaser.Scene {
  create() { this.add.image(0, 0, "coins"); this.scene.start("Shop"); }
}
new Phaser.Game({ scene: Play });
</script>"""


@pytest.fixture
def site(tmp_path):
    pages = {
        "src/a.html": PAGE,
        "src/art.js": "art = s => { s.load.image('coin', 'c.png'); s.add.image(0, 0, 'coins') }",
        "src/b.html": PAGE.replace("art.js", "other.js"),
        "src/other.js": "function art(s) { s.load.image('coins', 'c.png'); }",
    }
    return Overlay(Folder(tmp_path), {path: text.encode() for path, text in pages.items()})


@pytest.mark.parametrize("file", ["src/a.html", "src/art.js"])
def test_a_page_is_fixed_with_its_own_scripts_and_no_other_page(site, file):
    assert FIXES["asset_key"](not_found("Texture", "coins", file), site) == {
        "src/a.html": PAGE.replace('"coins"', '"coin"').encode(),
        "src/art.js": site.read("src/art.js").replace(b"'coins'", b"'coin'"),
    }
    assert FIXES["asset_key"](not_found("Texture", "coins", "src/b.html"), site) is None


def test_a_pages_scene_is_registered_only_if_it_is_declared_in_time(site):
    found = not_found("Scene", "Shop", "src/a.html")
    shop = PAGE.splitlines()[2]
    late = PAGE.replace(shop, "").replace("Play });", f"Play }});\n{shop}")

    assert FIXES["register_scene"](found, site) == {
        "src/a.html": PAGE.replace("scene: Play", "scene: [Play, Shop]").encode()
    }
    assert FIXES["register_scene"](found, Overlay(site, {"src/a.html": late.encode()})) is None


@pytest.mark.parametrize(
    ("file", "right", "wrong"),
    [
        (TITLE, "../LevelManager", "./LevelManager"),
        (TITLE, "../LevelManager", "../../../LevelManager"),
        (TITLE, "../LevelManager", "../levelManager"),
        (MAIN, "./scenes/TitleScene", "./screens/TitleScene"),
        (MEADOW, "../gameConfig.json", "./gameConfig.json"),
        ("test/LevelManager.test.ts", "../src/LevelManager", "../LevelManager"),
    ],
)
def test_an_import_is_pointed_at_the_file(file, right, wrong):
    files = changed_game((file, f"'{right}'", f"'{wrong}'"))
    bundlers = finding("UNRESOLVED_IMPORT", f"Cannot resolve import '{wrong}'", file)

    assert offers(no_module(wrong, file), files) == {"import_path": original(file)}
    assert FIXES["import_path"](bundlers, files) == original(file)


def test_files_of_one_name_are_told_apart_by_their_exports():
    wrong = (TITLE, "../LevelManager", "./LevelManager.js")
    found = no_module("./LevelManager.js", TITLE)
    other = changed_game(wrong, new={"src/old/LevelManager.ts": "export const levels = [];"})
    twin = changed_game(wrong, new={"src/old/LevelManager.ts": "export class LevelManager {}"})

    assert b"from '../LevelManager.js';" in FIXES["import_path"](found, other)[TITLE]
    assert FIXES["import_path"](found, twin) is None


def test_a_missing_package_or_file_is_not_guessed_at():
    gone = changed_game(new={LEVELS: None, "src/phaser.ts": "export default 1;"})

    assert offers(no_module("../LevelManager", TITLE), gone) == {}
    assert offers(no_module("phaser", TITLE), gone) == {}


def test_only_the_types_in_an_import_get_the_keyword():
    files = changed_game(
        (BASE, "type { Result }", "{ MAX, Result }"),
        ("src/types.ts", "export", "export const MAX = 1;\nexport"),
    )
    bundlers = finding("MISSING_EXPORT", "'Result' is not exported by 'src/types.ts'", BASE)

    for found in (*checked(files), bundlers):
        assert b"import { MAX, type Result } from" in FIXES["import_type"](found, files)[BASE]
    absent = finding("MISSING_EXPORT", "'MIN' is not exported by 'src/types.ts'", BASE)
    assert offers(absent, files) == {}


def test_an_unpacked_config_field_keeps_its_variable():
    files = changed_game((MEADOW, "this.score = 0;", "const { walkSped } = gameConfig.player;"))
    [found] = checked(files)

    fixed = Overlay(files, FIXES["config_field"](found, files))

    assert "const { walkSpeed: walkSped } = gameConfig.player;" in text_of(fixed, MEADOW)


def no_property(name, more=""):
    message = f"Property '{name}' does not exist on type 'MeadowScene'.{more}"
    return finding("TS2551" if more else "TS2339", message, MEADOW, 14)


def test_a_misspelled_property_is_found_in_a_base_class():
    files = changed_game((MEADOW, "this.score = 0", "this.scoer = 0"))

    assert offers(no_property("scoer"), files) == {"property_name": original(MEADOW)}


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("this.lives = 0", no_property("lives")),
        ("this.score2 = 0", no_property("score2", " Did you mean 'score'?")),
        ("this.scoer = other.scoer", no_property("scoer")),
    ],
)
def test_a_new_or_ambiguous_property_is_left_alone(code, found):
    assert offers(found, changed_game((MEADOW, "this.score = 0", code))) == {}
