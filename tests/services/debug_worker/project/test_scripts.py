import pytest

from services.debug_worker.files import Folder
from services.debug_worker.project.fixes import FIXES
from services.debug_worker.project.scripts import built_site
from shared.errors import SetupError
from shared.site.findings import Severity
from tests.support.npm import package, probe_dev, run_script, running_in
from tests.support.phaser import copy_game, edit


def test_a_game_with_five_faults_is_mended_from_the_compilers_words(tmp_path):
    game = copy_game(tmp_path / "my game")
    scenes = game / "src/scenes"
    edit(scenes / "TitleScene.ts", "../LevelManager", "../../LevelManager")
    edit(scenes / "GameOverScene.ts", "import type", "import")
    edit(scenes / "MeadowScene.ts", "this.label.setText", "this.label.setTxet")
    edit(scenes / "MeadowScene.ts", "protected override", "private override")
    edit(game / "src/main.ts", "screen.width", "screen.widht")
    fixes = {
        ("TS2307", "src/scenes/TitleScene.ts", 2): "import_path",
        ("TS1484", "src/scenes/GameOverScene.ts", 2): "import_type",
        ("TS2551", "src/scenes/MeadowScene.ts", 29): "property_name",
        ("TS2415", "src/scenes/MeadowScene.ts", 5): "override_visibility",
        ("TS2551", "src/main.ts", 10): "config_field",
    }

    findings = {(f.code, f.file, f.line): f for f in run_script(game, "build")}

    assert findings.keys() == fixes.keys()
    assert built_site(game) is None
    folder = Folder(game)
    for place, fix in fixes.items():
        folder.write(FIXES[fix](findings[place], folder))
    assert run_script(game, "build") == []
    assert built_site(game) == game / "dist"
    assert (game / "dist/assets/asset-pack.json").is_file()


def test_the_games_tests_pass_until_it_is_broken(tmp_path):
    game = copy_game(tmp_path)
    assert run_script(game, "test") == []

    edit(game / "src/LevelManager.ts", "+ 1", "+ 0")
    [finding] = run_script(game, "test")

    assert (finding.code, finding.file) == ("TEST_FAILED", "test/LevelManager.test.ts")
    assert finding.message.endswith("expected 'MeadowScene' to be undefined")


def test_the_games_dev_server_answers(tmp_path):
    assert probe_dev(copy_game(tmp_path)) == []


@pytest.mark.parametrize("reporter", ["tap", "spec"])
def test_nodes_own_test_runner_is_read(tmp_path, reporter):
    script = """const { test, describe } = require('node:test');
        describe('sums', () => { test('adds', () => {
          require('assert').equal(1, 2) }) });
        test('jumps', () => hero.jump());"""
    package(tmp_path, script, scripts={"test": f"node --test --test-reporter {reporter} main.js"})

    assert [(f.code, f.message, f.file, f.line) for f in run_script(tmp_path, "test")] == [
        ("TEST_FAILED", "Test 'adds' failed: 1 == 2", "main.js", 3),
        ("ReferenceError", "hero is not defined", "main.js", 4),
    ]


def test_a_missing_script_is_no_failure(tmp_path):
    package(tmp_path, scripts={})

    assert run_script(tmp_path, "test") == run_script(tmp_path, "build") == []
    assert probe_dev(tmp_path) == []


def test_a_script_sees_no_keys_and_its_unknown_failure_is_quoted(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "secret")
    command = 'cat; echo "key=$OPENROUTER_API_KEY ci=$CI"; exit 3'
    package(tmp_path, scripts={"build": command})

    [finding] = run_script(tmp_path, "build")

    assert (finding.code, finding.severity) == ("SCRIPT_FAILED", Severity.BROKEN)
    assert finding.message == "`npm run build` exited with status 3:\nkey= ci=true"


def test_a_script_that_never_ends_is_a_failure(tmp_path):
    package(tmp_path, scripts={"test": "sleep 100", "dev": "sleep 100"})

    assert [f.code for f in run_script(tmp_path, "test", seconds=0.3)] == ["SCRIPT_TIMEOUT"]
    assert [f.code for f in probe_dev(tmp_path, seconds=0.3)] == ["DEV_SERVER_FAILED"]


def test_what_a_script_leaves_running_is_stopped(tmp_path):
    package(tmp_path, scripts={"build": "sleep 100 &"})

    assert run_script(tmp_path, "build") == []
    assert running_in(tmp_path) == []


@pytest.mark.parametrize(("status", "codes"), [(200, []), (500, ["DEV_SERVER_FAILED"])])
def test_a_dev_server_is_asked_and_then_stopped(tmp_path, status, codes):
    script = f"""const server = require('http').createServer((_, r) => r.writeHead({status}).end());
        server.listen(0, '127.0.0.1', () => {{
          console.log(`Local: http://127.0.0.1:${{server.address().port}}/`);
        }});"""
    package(tmp_path, script, scripts={"dev": "node main.js"})

    assert [finding.code for finding in probe_dev(tmp_path)] == codes
    assert running_in(tmp_path) == []


def test_a_dev_server_that_crashes_gives_its_error(tmp_path):
    package(tmp_path, "serve();", scripts={"dev": "node main.js"})

    [finding] = probe_dev(tmp_path)

    assert (finding.code, finding.file, finding.line) == ("ReferenceError", "main.js", 1)


def test_dependencies_are_installed_without_their_scripts(tmp_path):
    (tmp_path / "lib").mkdir()
    package(tmp_path / "lib", name="lib", main="main.js", scripts={"postinstall": "exit 1"})
    scripts = {"build": "node main.js", "postinstall": "exit 1"}
    package(tmp_path, "require('lib')", scripts=scripts, dependencies={"lib": "file:lib"})

    assert run_script(tmp_path, "build") == []


def test_a_failed_install_is_the_operators_to_mend(tmp_path):
    package(tmp_path, scripts={"build": "true"}, dependencies={"lib": "file:gone.tgz"})

    with pytest.raises(SetupError, match=r"`npm install` failed in .*ENOENT"):
        run_script(tmp_path, "build")


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"scripts": 1}', pytest.param("[" * 10_000, id="deep")]
)
def test_an_unreadable_package_file_is_named(tmp_path, text):
    (tmp_path / "package.json").write_text(text)

    with pytest.raises(SetupError, match=r"Cannot read .*package\.json"):
        run_script(tmp_path, "build")


def test_missing_npm_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(SetupError, match="npm is not on the PATH"):
        run_script(package(tmp_path, scripts={"build": "true"}), "build")
