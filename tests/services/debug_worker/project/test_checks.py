import pytest

from services.debug_worker.files import Folder, Overlay
from services.debug_worker.project.checks import CHECKS
from tests.support.phaser import changed_game

MAIN = "src/main.ts"
MEADOW = "src/scenes/MeadowScene.ts"
LEVELS = "src/LevelManager.ts"
PACK = "public/assets/asset-pack.json"
ANIMATIONS = "public/assets/animations.json"
SCENES = "[TitleScene, MeadowScene, GameOverScene]"


def said(files):
    found = [(name, finding) for name, check in CHECKS.items() for finding in check(files)]
    assert all(finding.code == name for name, finding in found)
    return [f"{finding.severity}: {finding.message}" for _, finding in found]


def playing(code, top="", **more):
    """The game with `code` in its level's `create`, and `top` above that class."""
    edits = (MEADOW, "this.score = 0;", code), (MEADOW, "export class", f"{top}\nexport class")
    return changed_game(*edits, **more)


def test_the_working_game_has_no_findings():
    assert said(changed_game()) == []


def test_a_finding_points_at_the_use():
    [finding] = CHECKS["ASSET_KEY_CONSISTENCY"](changed_game((MEADOW, "'pickup'", "'ding'")))

    assert (finding.file, finding.line) == (MEADOW, 28)


NO_GEM = "broken: Texture 'gem' is used but never loaded"
NO_RUN = "broken: Animation 'run' is played but never defined"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("this.physics.add.sprite(0, 0, 'gem')", NO_GEM),
        ("this.add.tileSprite(0, 0, 9, 9, `gem`)", NO_GEM),
        ("this.hero.setTexture(big ? 'gem' : 'coin')", NO_GEM),
        ("const KEYS = { gem: 'gem' } as const; this.add.image(0, 0, KEYS.gem)", NO_GEM),
        ("const all = this.physics.add.staticGroup(); all.create(0, 0, 'gem')", NO_GEM),
        ("this.anims.create({ key: 'a', frames: [{ key: 'gem' }] })", NO_GEM),
        ("/* this.load.image('gem', 'g.png') */ this.add.image(0, 0, 'gem')", NO_GEM),
        ("this.load.image(`tile_${n}`, url); this.add.image(0, 0, 'gem')", NO_GEM),
        (
            "this.load.image(name, url); this.add.image(0, 0, 'gem')",
            "hint: Texture 'gem' is used but never loaded",
        ),
        ("this.sound.add('coin')", "broken: Audio 'coin' is used but never loaded"),
        ("this.hero.play({ key: 'run' })", NO_RUN),
        ("enemy.anims.play('run', true)", NO_RUN),
        ("this.add.sprite(0, 0, 'coin').setScale(2).play('run')", NO_RUN),
        ("enemy.play('hero_wlak')", "hint: Animation 'hero_wlak' is played but never defined"),
        ("this.scene.launch('Shop')", "broken: Scene 'Shop' is started but never registered"),
        (
            "use(gameConfig.player.jump.value)",
            "broken: Field 'player.jump' is not in gameConfig.json",
        ),
        (
            "const { player: p } = gameConfig; const s = p.walkSpeed; use(s.max)",
            "broken: Field 'player.walkSpeed.max' is not in gameConfig.json",
        ),
        ("const { lives } = gameConfig", "broken: Field 'lives' is not in gameConfig.json"),
        (
            "use(gameConfig.coinsToWin.value.value)",
            "broken: Field 'coinsToWin.value.value' is not in gameConfig.json",
        ),
        ("use((gameConfig as any).lives ?? 3)", "hint: Field 'lives' is not in gameConfig.json"),
        ("use(gameConfig.lives?.value)", "hint: Field 'lives' is not in gameConfig.json"),
        ("const { lives = 3 } = gameConfig", "hint: Field 'lives' is not in gameConfig.json"),
    ],
)
def test_a_fault_in_a_scene_is_found(code, expected):
    assert said(playing(code)) == [expected]


@pytest.mark.parametrize(
    "code",
    [
        "// this.add.image(0, 0, 'gem')\nlog(\"this.scene.start('Shop') gameConfig.lives\")",
        "this.load.image('gem', 'g.png'); this.add.image(0, 0, 'gem')",
        "this.load.spritesheet([{ key: 'gem', url: 'g.png' }]); this.add.image(0, 0, 'gem')",
        "this.load.image('a', 'a.png').image('gem', 'g.png'); this.add.image(0, 0, 'gem')",
        "const l = this.load; l.image('gem', 'g.png'); this.add.image(0, 0, 'gem')",
        "pen.generateTexture('gem', 8, 8); this.add.image(0, 0, 'gem')",
        "this.textures.addCanvas('gem', canvas); this.add.image(0, 0, 'gem')",
        "for (const k of ['gem']) this.load.image(k, url); this.add.image(0, 0, 'gem')",
        "if (this.textures.exists('gem')) this.add.image(0, 0, 'gem')",
        "this.add.image(0, 0, '__WHITE'); this.add.text(0, 0, 'gem'); this.add.image(0, 0, key)",
        "const key = 'gem'; list.forEach((key) => this.add.image(0, 0, key))",
        "let key = 'gem'; key = 'coin'; this.add.image(0, 0, key)",
        "this.anims.create({ key: 'run', frames }); this.hero.play('run')",
        "music.play('intro'); jukebox.sound.play('intro'); timer.start('Shop')",
        "this.scene.add('Shop', Phaser.Scene); this.scene.start('Shop')",
        "this.scene.stop('Shop'); if (this.scene.get('Map')) this.scene.launch('Map')",
        "list.map((gameConfig) => gameConfig.lives); other.gameConfig.lives",
        "gameConfig.player.walkSpeed.value.toFixed(1); gameConfig.hasOwnProperty('lives')",
        "gameConfig.lives = 3; use(gameConfig.lives)",
    ],
)
def test_working_look_alikes_are_left_alone(code):
    assert said(playing(code)) == []


def test_keys_are_followed_through_enums_and_index_files():
    new = {
        "src/keys/all.ts": "export enum Art { Coin = 'coin', Gem = 'gem' }",
        "src/keys/index.ts": "export * from './all'; export * from './index';",
    }
    code = "this.add.image(0, 0, A.Coin); this.add.image(0, 0, A.Gem);"

    assert said(playing(code, "import { Art as A } from '../keys';", new=new)) == [NO_GEM]


def test_a_sprite_class_is_checked_unless_it_has_its_own_play():
    sprite = "class Bat extends Phaser.GameObjects.Sprite { constructor(s) { %s } %s }"

    plain = sprite % ("super(s, 0, 0, 'gem'); this.play('run');", "")
    assert said(playing("", plain)) == [NO_GEM, NO_RUN]
    own = sprite % ("super(s, 0, 0, 'coin'); this.play('run');", "play(name) {}")
    assert said(playing("", own)) == []


def test_a_file_that_nothing_imports_gives_only_hints():
    files = changed_game(new={"src/_Sample.ts": "scene.add.image(0, 0, 'gem');"})

    assert said(files) == ["hint: Texture 'gem' is used but never loaded"]


def test_built_files_and_tests_are_not_read():
    code = "scene.add.image(0, 0, 'gem');"

    assert said(changed_game(new={"dist/a.js": code, "src/a.test.ts": code})) == []


def test_keys_loaded_by_the_games_page_are_known():
    page = {"boot.html": "<script>function preload() { this.load.image('gem', 'g.png') }</script>"}

    assert said(playing("this.add.image(0, 0, 'gem')", new=page)) == []


def test_a_packs_prefix_is_part_of_its_keys():
    pack = '{"a": {"prefix": "ui.", "files": [{"type": "image", "key": "gem"}]}}'

    assert said(playing("this.add.image(0, 0, 'ui.gem')", new={"ui.json": pack})) == []


def test_an_animations_frames_must_be_loaded():
    files = changed_game((ANIMATIONS, "hero_stride", "gem"))

    [finding] = CHECKS["ANIMATION_KEY_CONSISTENCY"](files)

    assert (finding.file, finding.line) == (ANIMATIONS, 7)
    assert said(files) == [NO_GEM]


def test_an_unreadable_pack_is_the_one_thing_broken():
    files = changed_game((PACK, '"files": [', '"files" ['))

    assert [line for line in said(files) if line.startswith("broken")] == [
        "broken: asset-pack.json is not valid JSON: Expecting ':' delimiter"
    ]


def test_a_scene_left_out_of_the_list_is_found():
    assert said(changed_game((MAIN, ", GameOverScene]", "]"))) == [
        "broken: Scene 'GameOverScene' is started but never registered"
    ]


@pytest.mark.parametrize(
    ("scenes", "after"),
    [
        ("[TitleScene, ...rest]", "const rest = [new MeadowScene(), GameOverScene];"),
        ("[TitleScene, MeadowScene]", "game.scene.add('GameOverScene', GameOverScene);"),
        ("[TitleScene, MeadowScene, { key: 'GameOverScene', create() {} }]", ""),
        ("all", "const all = [TitleScene]; all.push(MeadowScene, GameOverScene);"),
        ("Object.values(everything)", ""),
    ],
)
def test_other_ways_to_register_scenes_are_known(scenes, after):
    assert said(changed_game((MAIN, SCENES, scenes), (MAIN, "});", f"}});{after}"))) == []


def test_a_base_class_that_computes_the_key_is_not_second_guessed():
    constructor = "constructor(name: string) { super(`${name}Scene`); } protected score"
    files = changed_game(
        ("src/scenes/BaseLevel.ts", "protected score", constructor),
        (MEADOW, "{ key: 'MeadowScene' }", "'Meadow'"),
    )

    assert not [line for line in said(files) if line.startswith("broken")]


def test_level_order_must_name_registered_scenes_unless_it_lists_maps():
    assert said(changed_game((LEVELS, "MeadowScene", "Level1Scene"))) == [
        "broken: Scene 'Level1Scene' is in LEVEL_ORDER but never registered"
    ]
    assert said(changed_game((LEVELS, "'MeadowScene'", "'forest', 'cave'"))) == []


def test_a_type_import_is_broken_only_where_the_compiler_keeps_it():
    plain = ("src/scenes/BaseLevel.ts", "import type", "import")
    lenient = ("tsconfig.json", '"verbatimModuleSyntax"', '// "verbatimModuleSyntax"')
    message = "'Result' is a type and must be imported with the `type` keyword"

    assert said(changed_game(plain)) == [f"broken: {message}"]
    assert said(changed_game(plain, lenient)) == [f"hint: {message}"]


def test_a_name_that_is_also_a_value_needs_no_type_keyword():
    files = changed_game(
        ("src/scenes/BaseLevel.ts", "import type", "import"),
        ("src/scenes/GameOverScene.ts", "type { Result }", "{ type Result }"),
        ("src/types.ts", "export", "export const Result = {};\nexport"),
    )

    assert said(files) == []


def test_an_override_may_widen_but_not_narrow():
    narrowed = (MEADOW, "protected override", "private override")
    message = "'collect' is private in 'MeadowScene' but protected in 'BaseLevel'"

    assert said(changed_game(narrowed)) == [f"broken: {message}"]
    assert said(changed_game(narrowed, ("package.json", "tsc && ", ""))) == [f"hint: {message}"]
    assert said(changed_game((MEADOW, "  update(", "  protected update("))) == [
        "broken: 'update' is protected in 'MeadowScene' but public in 'Phaser.Scene'"
    ]
    assert said(changed_game((MEADOW, "protected override", "public override"))) == []
    assert said(changed_game((MEADOW, "  create(", "  private create("))) == []


def test_a_site_of_pages_is_not_judged(tmp_path):
    game = b"new Phaser.Game({}); scene.add.image(0, 0, 'gem'); this.scene.start('Shop');"
    site = {
        "package.json": b'{"dependencies": {"discord.js": "14"}}',
        "src/a.html": b"<script>" + game + b"</script>",
        "src/b.js": game,
        "tools/deploy.ts": b"export const retries = 3;",
    }

    assert said(Folder(tmp_path)) == said(Overlay(Folder(tmp_path), site)) == []


def test_index_files_that_all_export_each_other_are_followed():
    everything = "".join(f"export * from './k{number}';" for number in range(8))
    new = {f"src/k{number}.ts": everything for number in range(8)}
    new["src/k7.ts"] += "export const GEM = 'gem';"

    assert said(playing("this.add.image(0, 0, GEM)", "import { GEM } from '../k0';", new=new)) == [
        NO_GEM
    ]


def test_a_key_computed_from_many_parts_is_told_from_a_long_one():
    code = f"this.load.image(`{'${n}a' * 30}b`, url); this.add.image(0, 0, '{'a' * 90}')"

    assert said(playing(code)) == [f"broken: Texture '{'a' * 90}' is used but never loaded"]


@pytest.mark.parametrize("path", [PACK, "src/gameConfig.json"])
def test_a_json_file_that_is_nested_absurdly_is_named(path):
    [line] = [line for line in said(changed_game(new={path: "[" * 10_000})) if "JSON" in line]

    assert line.startswith("broken") and line.endswith("nested more than 64 levels deep")
